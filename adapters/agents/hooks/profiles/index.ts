import type { JsonObject } from "../../../../journal/base/exact-json.js";
import { AGENTS, type Agent } from "../../../../journal/recording/agents.js";
import type { HookOutput } from "../output.js";
import type { AgentProfile } from "../profile.js";
import { claude } from "./claude.js";
import { codex } from "./codex.js";
import { copilot } from "./copilot.js";
import { cursor } from "./cursor.js";
import { gemini } from "./gemini.js";
import { opencode } from "./opencode.js";

export const PROFILES: Record<Agent, AgentProfile> = { claude, codex, gemini, copilot, cursor, opencode };

/** Copilot CLI and Cursor also run the hooks in Claude Code's settings, and others copy them from there. */
export function senderOf(payload: JsonObject, installedFor: Agent): Agent {
  return [installedFor, ...AGENTS].find((agent) => PROFILES[agent].recognizes?.(payload)) ?? installedFor;
}

/** The line that a hook prints for its agent, which may be empty. */
export function answerLine(agent: Agent, output: HookOutput | undefined): string {
  const { answer } = PROFILES[agent];
  const worded = output && answer ? answer(output) : output;
  return worded ? JSON.stringify(worded) : "";
}
