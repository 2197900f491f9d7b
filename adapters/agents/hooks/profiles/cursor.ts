// Cursor, the editor and its CLI. This follows its documentation: it cannot be run without an account.
import { homedir } from "node:os";
import { join } from "node:path";
import { isObject, type JsonObject } from "../../../../journal/base/exact-json.js";
import { parseArguments } from "../../../../journal/policy/tool-effects/tools.js";
import { readText } from "../../../system/git/repository.js";
import type { AgentProfile } from "../profile.js";
import { TIMEOUT_SECONDS, toolRoles } from "./common.js";

const userFolder = (): string => join(homedir(), ".cursor");

export const cursor: AgentProfile = {
  programs: ["cursor", "cursor-agent"],
  settings: {
    userFolder,
    files: { project: ".cursor/hooks.json", user: "hooks.json" },
    marker: ".cursor",
    layout: "list",
    // `failClosed` would take silence for a failure, and "allow" might skip Cursor's own prompt.
    entry: (_event, command) => ({ command, timeout: TIMEOUT_SECONDS }),
    foldersLoaded: (folder) => [folder],
    borrows: ["local", "project", "user"],
    advice: "Cursor runs a project's hooks only in a workspace that you trust.",
  },
  events: {
    sessionStart: "SessionStart",
    beforeSubmitPrompt: "UserPromptSubmit",
    preToolUse: "PreToolUse",
    beforeShellExecution: "PreShellExecution",
    postToolUse: "PostToolUse",
    postToolUseFailure: "PostToolUseFailure",
    afterAgentResponse: "AssistantMessage",
    stop: "Stop",
    sessionEnd: "SessionEnd",
  },
  recognizes: (payload) => "cursor_version" in payload || "workspace_roots" in payload,
  translate: (payload) => {
    const { hook_event_name: event, conversation_id, session_id, workspace_roots: roots, command } = payload;
    return {
      session_id: conversation_id ?? session_id,
      stamp: payload.generation_id,
      cwd: payload.cwd || (Array.isArray(roots) ? roots[0] : undefined),
      last_assistant_message: payload.text,
      ...(event === "beforeShellExecution" ? { tool_name: "Shell", tool_input: { command } } : {}),
      ...(event === "postToolUse" ? resultOf(payload) : {}),
      ...(event === "postToolUseFailure" ? failureOf(payload) : {}),
      ...(event === "stop" ? endOfTurn(payload) : {}),
    };
  },
  answer: ({ hookSpecificOutput: specific }) => {
    const {
      hookEventName,
      permissionDecision: permission,
      permissionDecisionReason: reason,
    } = specific ?? {};
    // It heeds a question only just before a shell command, where it is put again.
    if (permission === "ask" && hookEventName === "PreToolUse") return undefined;
    if (permission) return { permission, user_message: reason, agent_message: reason };
    return specific?.additionalContext ? { additional_context: specific.additionalContext } : undefined;
  },
  canAsk: ({ tool_name, installed_for, cwd = "" }, { env }) =>
    tool_name === "Shell" && (installed_for === "cursor" || hasOwnHooks(env.CURSOR_PROJECT_DIR ?? cwd)),
  projectVariable: "CURSOR_PROJECT_DIR",
  roleOf: toolRoles({
    subagent: "Task",
    bookkeeping: "ReadLints SemanticSearch AskQuestion SwitchMode Await AwaitShell List",
  }),
};

/** Claude Code's settings, which Cursor also loads, have no hook before a shell command. */
function hasOwnHooks(project: string): boolean {
  return [join(project, ".cursor"), userFolder()].some((folder) =>
    /"beforeShellExecution".*hooks handle cursor/s.test(readText(join(folder, "hooks.json")) ?? ""),
  );
}

function resultOf({ tool_output }: JsonObject): JsonObject {
  const output = typeof tool_output === "string" ? parseArguments(tool_output) : tool_output;
  if (!isObject(output) || typeof output.exitCode !== "number") return { tool_response: output };
  return { tool_response: { stdout: output.output, ...output, isError: output.exitCode !== 0 } };
}

function failureOf({ error_message, failure_type, is_interrupt }: JsonObject): JsonObject {
  const cut_short = is_interrupt
    ? "interrupted"
    : failure_type === "permission_denied"
      ? "refused"
      : undefined;
  return { error: error_message, cut_short };
}

function endOfTurn(payload: JsonObject): JsonObject {
  const {
    status,
    input_tokens: input,
    output_tokens: output,
    cache_read_tokens,
    cache_write_tokens,
  } = payload;
  const usage =
    input === undefined
      ? undefined
      : { input, output, cached_input: cache_read_tokens, cache_write: cache_write_tokens };
  if (status === "aborted") return { hook_event_name: "Interrupt", usage };
  return status === "error"
    ? { hook_event_name: "StopFailure", error: "Cursor reported an error", usage }
    : { usage };
}
