// GitHub Copilot CLI. A hook whose event is named in PascalCase gets a payload much like Claude Code's.
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isObject, type JsonObject, jsonText } from "../../../../journal/base/exact-json.js";
import { isWithin } from "../../../../journal/base/paths.js";
import { realPathOf } from "../../../../journal/capture/root.js";
import { inMainCheckout } from "../../../../journal/capture/worktrees.js";
import { parseArguments } from "../../../../journal/policy/tool-effects/tools.js";
import { type LoggedCall, statusAmong } from "../call-ids.js";
import type { HookInput } from "../common-form.js";
import { lastLines, recordsWith } from "../log.js";
import type { AgentProfile, SettingsFile } from "../profile.js";
import { checkoutTop, commonEvents, disablesAllHooks, TIMEOUT_SECONDS, toolRoles } from "./common.js";

const LOG_WAIT_MS = 1000;
const LOG_POLL_MS = 20;

const CANNOT_START = JSON.stringify({
  permissionDecision: "deny",
  permissionDecisionReason:
    "The AgentDiff hook could not start. Install Node and agentdiff-journal, and run: agentdiff hooks install copilot. Or delete agentdiff.json from .github/hooks or ~/.copilot/hooks.",
});
/** Any failure denies the call, but a reason is shown only with exit code 2. With that code, the program gave its own. */
const EXPLAIN_FAILURE = `{ [ $? = 2 ] || echo '${CANNOT_START}'; exit 2; }`;

/** A payload in camelCase names no event. The first of these keys that it has tells which. */
const EVENT_BY_KEY = Object.entries({
  toolResult: "PostToolUse",
  errorContext: "ErrorOccurred",
  error: "PostToolUseFailure",
  toolName: "PreToolUse",
  prompt: "UserPromptSubmit",
  stopReason: "Stop",
  reason: "SessionEnd",
  source: "SessionStart",
});

/** The names that its own tools have in PascalCase payloads. */
const TOOL_NAMES = new Map(
  Object.entries({
    bash: "Bash",
    view: "Read",
    create: "Write",
    edit: "Edit",
    apply_patch: "Edit",
    grep: "Grep",
    glob: "Glob",
    task: "Agent",
  }),
);

const userFolder = (env = process.env): string => env.COPILOT_HOME || join(env.HOME || homedir(), ".copilot");

export const copilot: AgentProfile = {
  programs: ["copilot"],
  settings: {
    userFolder,
    files: { project: ".github/hooks/agentdiff.json", user: "hooks/agentdiff.json" },
    marker: ".github/hooks",
    layout: "list",
    commentedFiles: /\/(settings|settings\.local|config)\.json$/,
    needsPlainUtf8: true,
    entry: (event, command) => ({
      type: "command",
      command: event === "PreToolUse" ? `${command} || ${EXPLAIN_FAILURE}` : command,
      timeout: TIMEOUT_SECONDS,
    }),
    foldersLoaded: (folder) => [checkoutTop(folder)],
    borrows: ["local", "project"],
    initFolder: checkoutTop,
    advice: "Copilot CLI runs a project's hooks only once you trust its folder.",
    switches: {
      project: [".github/copilot/settings.local.json", ".github/copilot/settings.json"],
      user: ["settings.json", "config.json"],
    },
    switchedOff: disablesAllHooks,
    untrusted: (files, folder) =>
      isTrusted(files, folder) ? undefined : "Copilot CLI skips them until you trust this folder in it",
  },
  events: commonEvents("PostToolUseFailure"),
  // Gemini CLI has a timestamp too, and names its log in every payload.
  recognizes: (payload) =>
    "timestamp" in payload &&
    !/^(Before|After)[A-Z]/.test(jsonText(payload.hook_event_name)) &&
    ("stop_reason" in payload || !("transcript_path" in payload)),
  translate: (payload, env) =>
    translate("hook_event_name" in payload ? payload : fromCamelCase(payload), env),
  // VS Code loads the same files, and reads only the nested form.
  answer: (output) => ({ ...output, ...output.hookSpecificOutput, hookEventName: undefined }),
  // With nobody to ask, it refuses the call.
  canAsk: () => true,
  hidesErrors: true,
  projectVariable: "COPILOT_PROJECT_DIR",
  lacksCallIds: true,
  roleOf: toolRoles({
    subagent: "Agent Task",
    "task-stopper": "stop_bash",
    bookkeeping: `read_bash list_bash read_agent list_agents write_agent skill sql session_store_sql report_intent
      task_complete exit_plan_mode ask_user fetch_copilot_cli_documentation`,
  }),
  log: {
    statusesOf: (lines, callId) => [statusAmong(loggedCalls(lines), callId)],
    usageLines: /"type":"session\.usage_record"/,
    responseIn: ({ id, data }) => {
      if (!isObject(data) || !isObject(data.usage)) return {};
      const {
        inputTokens: input,
        outputTokens: output,
        cacheReadTokens,
        cacheWriteTokens,
        model,
      } = data.usage;
      return {
        id,
        counts: { input, output, cached_input: cacheReadTokens, cache_write_tokens: cacheWriteTokens },
        model,
      };
    },
    answerOf,
  },
};

/** The user's own hooks need no trust, and a linked worktree has that of its main checkout. */
function isTrusted(files: readonly SettingsFile[], folder: string): boolean {
  const own = files.filter(({ path }) => isWithin(path, userFolder()));
  if (process.env.COPILOT_ALLOW_ALL === "true" || own.some(({ hooks }) => hooks.length > 0)) return true;
  const folders = [folder, inMainCheckout(folder) ?? folder];
  return own
    .flatMap(({ settings }): unknown => settings.trustedFolders)
    .some((path) => typeof path === "string" && folders.some((at) => isWithin(at, realPathOf(path))));
}

function translate(payload: JsonObject, env: NodeJS.ProcessEnv): JsonObject {
  const { hook_event_name: event, agent_id, parent_agent_id, tool_input, tool_result, reason } = payload;
  // A sub-agent is a session of its own, and ends as a turn does.
  const session_id = parent_agent_id ?? payload.session_id ?? payload.sessionId;
  const prompt = jsonText(payload.prompt);
  return {
    ...payload,
    hook_event_name: event === "Stop" && agent_id ? "SubagentStop" : event,
    session_id,
    stamp: payload.timestamp,
    transcript_path:
      payload.transcript_path ?? join(userFolder(env), "session-state", jsonText(session_id), "events.jsonl"),
    tool_input: typeof tool_input === "string" ? parseArguments(tool_input) : tool_input,
    tool_response: isObject(tool_result) ? resultOf(tool_result) : payload.tool_response,
    error: event === "SessionEnd" && reason === "error" ? "Copilot CLI ended with an error" : payload.error,
    ended_tasks: prompt.startsWith("<system_notification>")
      ? Array.from(prompt.matchAll(/\(shellId: ([^)]+)\) has /g), ([, id]) => id)
      : undefined,
  };
}

function fromCamelCase(payload: JsonObject): JsonObject {
  const snakeCase = (record: JsonObject): JsonObject =>
    Object.fromEntries(
      Object.entries(record).map(([key, value]) => [key.replace(/[A-Z]/g, "_$&").toLowerCase(), value]),
    );
  const { timestamp, toolName, toolArgs, toolResult } = payload;
  return {
    ...snakeCase(payload),
    hook_event_name: EVENT_BY_KEY.find(([key]) => key in payload)?.[1] ?? "Notification",
    timestamp: typeof timestamp === "number" ? new Date(timestamp).toJSON() : timestamp,
    tool_name: TOOL_NAMES.get(jsonText(toolName)) ?? toolName,
    tool_input: toolArgs,
    tool_result: isObject(toolResult) ? snakeCase(toolResult) : undefined,
  };
}

function resultOf({ result_type = "success", text_result_for_llm }: JsonObject): JsonObject {
  const text = jsonText(text_result_for_llm);
  const exit = /\n?<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>\s*$/.exec(text);
  return {
    stdout: text.slice(0, exit?.index),
    isError: result_type !== "success" || Number(exit?.[1] ?? 0) !== 0,
    backgroundTaskId: /<command (?:started in [\w ]*background )?with shellId: ([^\s>]+)[^<]*$/.exec(
      text,
    )?.[1],
  };
}

function loggedCalls(lines: readonly string[]): LoggedCall[] {
  const calls = new Map<unknown, LoggedCall>();
  for (const { type, data, timestamp } of recordsWith(lines, "toolCallId")) {
    if (!isObject(data)) continue;
    if (type === "tool.execution_start") calls.set(data.toolCallId, { args: data.arguments, end: undefined });
    const call = type === "tool.execution_complete" ? calls.get(data.toolCallId) : undefined;
    const code = isObject(data.error) ? data.error.code : undefined;
    if (call) call.end = { at: jsonText(timestamp), wasRunning: code !== "denied" && code !== "rejected" };
  }
  return [...calls.values()];
}

/** The log is written about a tenth of a second late. It has caught up when it shows this very hook. */
async function answerOf({ transcript_path, stamp = "" }: HookInput): Promise<string | undefined> {
  const isWritten = (lines: readonly string[]): boolean =>
    lines.length === 0 ||
    recordsWith(lines, "agentStop").some(({ timestamp }) => jsonText(timestamp) >= stamp);
  let lines = lastLines(transcript_path);
  for (let waited = 0; waited < LOG_WAIT_MS && !isWritten(lines); waited += LOG_POLL_MS) {
    await sleep(LOG_POLL_MS);
    lines = lastLines(transcript_path);
  }
  const turn = lines.slice(lines.findLastIndex((line) => line.includes('"type":"assistant.turn_start"')) + 1);
  const { data } = recordsWith(turn, "assistant.message").findLast(({ agentId }) => !agentId) ?? {};
  return isObject(data) ? jsonText(data.content) : undefined;
}
