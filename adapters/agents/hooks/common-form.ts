// The one form in which every agent's hook events are handled. It is Claude Code's, with a few additions.
import * as z from "zod";
import { isObject, jsonText } from "../../../journal/base/exact-json.js";
import { usageSchema } from "../../../journal/events/transcript.js";
import type { Agent } from "../../../journal/recording/agents.js";

export type HookEvent =
  | "SessionStart"
  | "UserPromptSubmit"
  | "PreToolUse"
  /** Follows `PreToolUse`, for an agent that heeds a question only now. */
  | "PreShellExecution"
  | "PostToolUse"
  | "PostToolUseFailure"
  | "PostToolBatch"
  | "SubagentStop"
  /** For an agent whose `Stop` does not hold the answer. */
  | "AssistantMessage"
  | "Interrupt"
  | "Stop"
  | "StopFailure"
  | "SessionEnd";

/** Codex writes null where Claude Code leaves a key out. */
const text = z
  .string()
  .nullish()
  .transform((value) => value ?? undefined);

/** Accepts any JSON value as text. */
const prose = z
  .unknown()
  .optional()
  .transform((value) => (value == null ? undefined : jsonText(value)));

export const inputSchema = z.object({
  hook_event_name: z.string().min(1),
  session_id: z.string().min(1),
  cwd: text,
  transcript_path: text,
  model: text.catch(undefined),
  /** Present in the hooks of a sub-agent. */
  agent_id: text,
  /** Why a session starts: `startup`, `resume`, `clear` or `compact`. */
  source: text.catch(undefined),
  prompt: prose,
  last_assistant_message: prose,
  tool_name: text,
  tool_use_id: text,
  tool_input: z.unknown().optional(),
  tool_response: z.unknown().optional(),
  error: z.unknown().optional(),
  tool_calls: z.array(z.object({ tool_use_id: text })).optional(),
  /** What still runs when a turn ends. */
  background_tasks: z
    .array(z.object({ id: z.string(), type: text, status: text, command: text }))
    .optional()
    .catch(undefined),

  // A profile adds the rest.
  /** The time or the turn, which with all else tells this event from every other of the conversation. */
  stamp: text.catch(undefined),
  /** Why a failed call has no result. */
  cut_short: z.enum(["refused", "interrupted"]).optional(),
  /** The prompt is the agent's own report that these background tasks are over. */
  ended_tasks: z.array(z.string()).optional(),
  /** The tokens of the turn that ends. */
  usage: usageSchema.optional().catch(undefined),
});

/** What an agent writes to a hook's standard input, in the common form. */
export type HookInput = z.infer<typeof inputSchema> & {
  agent: Agent;
  /** The agent in whose settings the hook stands. */
  installed_for: Agent;
};

/** A tool's response as the text that the model saw, where its shape is known. */
export function responseText(response: unknown): string {
  if (!isObject(response)) return jsonText(response);
  const { stdout, stderr, file } = response;
  if (typeof stdout === "string") return [stdout, jsonText(stderr)].filter(Boolean).join("\n");
  if (isObject(file) && typeof file.content === "string") return file.content;
  if (isObject(file) && "base64" in file) return `[${jsonText(response.type)}]`;
  if (response.mode === "content" && typeof response.content === "string") return response.content;
  // An edit echoes the whole file, which the capture holds already.
  return jsonText({ ...response, originalFile: undefined });
}
