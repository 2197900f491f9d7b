export const AGENTS = ["claude", "codex", "gemini", "copilot", "cursor", "opencode"] as const;

/** A coding agent whose conversations can be recorded through its hooks. */
export type Agent = (typeof AGENTS)[number];

export const AGENT_NAMES: Record<Agent, string> = {
  claude: "Claude Code",
  codex: "Codex",
  gemini: "Gemini CLI",
  copilot: "Copilot CLI",
  cursor: "Cursor",
  opencode: "OpenCode",
};

export function isAgent(name: string | undefined): name is Agent {
  return AGENTS.some((agent) => agent === name);
}
