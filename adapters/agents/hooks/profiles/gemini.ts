// Gemini CLI.
import { readlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { isObject, type JsonObject, jsonText } from "../../../../journal/base/exact-json.js";
import { isWithin } from "../../../../journal/base/paths.js";
import { realPathOf } from "../../../../journal/capture/root.js";
import { reader } from "../../../system/processes/identity.js";
import { type LoggedCall, statusAmong } from "../call-ids.js";
import { agentPid, type Caller } from "../caller.js";
import { recordsWith } from "../log.js";
import type { AgentProfile, SettingsFile } from "../profile.js";
import { TIMEOUT_SECONDS, toolRoles } from "./common.js";

/** It shows a hook by its name, and runs two of one name and command only once. */
const HOOK_NAME = "agentdiff";
const TRUST_FILE = "trustedFolders.json";

export const gemini: AgentProfile = {
  programs: ["gemini"],
  settings: {
    userFolder: () => join(process.env.GEMINI_CLI_HOME || homedir(), ".gemini"),
    files: { project: ".gemini/settings.json", user: "settings.json" },
    marker: ".gemini",
    layout: "groups",
    commentedFiles: /\.json$/,
    needsPlainUtf8: true,
    entry: (_event, command) => ({
      type: "command",
      name: HOOK_NAME,
      // It puts variables' values for `$NAME` throughout its settings. Each `$` here is between single quotes.
      command: command.replace(/\$(?=[\w{])/g, () => "$''"),
      timeout: TIMEOUT_SECONDS * 1000,
    }),
    foldersLoaded: (folder) => [folder],
    advice:
      'Gemini CLI runs hooks only in a folder that you trust, and a project\'s only when it starts in that very folder; "--user" covers every folder.',
    switches: { project: [], user: [TRUST_FILE] },
    switchedOff,
    untrusted: (files, folder) =>
      isTrusted(files, folder) ? undefined : "Gemini CLI skips them until you trust this folder in it",
  },
  events: {
    SessionStart: "SessionStart",
    BeforeAgent: "UserPromptSubmit",
    BeforeTool: "PreToolUse",
    AfterTool: "PostToolUse",
    AfterAgent: "Stop",
    SessionEnd: "SessionEnd",
  },
  recognizes: ({ hook_event_name, transcript_path }) =>
    /^(Before|After)[A-Z]/.test(jsonText(hook_event_name)) ||
    /\/chats\/session-[^/]+\.jsonl?$/.test(jsonText(transcript_path)),
  translate: (payload) => ({
    stamp: payload.timestamp,
    last_assistant_message: payload.prompt_response,
    ...toolOf(payload),
    ...(isObject(payload.tool_response) ? resultOf(payload.tool_name, payload.tool_response) : {}),
  }),
  answer: ({ systemMessage, hookSpecificOutput: specific }) => {
    const {
      permissionDecision: decision,
      permissionDecisionReason: reason,
      additionalContext,
    } = specific ?? {};
    if (decision) return { decision, reason, systemMessage: decision === "ask" ? reason : systemMessage };
    return { systemMessage, hookSpecificOutput: additionalContext ? { additionalContext } : undefined };
  },
  canAsk: (_input, caller) => !isHeadless(caller),
  projectVariable: "GEMINI_PROJECT_DIR",
  lacksCallIds: true,
  roleOf: toolRoles({
    subagent: "invoke_agent delegate_to_agent generalist codebase_investigator",
    bookkeeping: `update_topic activate_skill ask_user enter_plan_mode exit_plan_mode complete_task get_internal_docs
      list_background_processes read_background_output`,
  }),
  log: {
    statusesOf: (lines, callId) => [statusAmong(loggedCalls(lines), callId)],
    usageLines: /"tokens"/,
    responseIn: ({ id, tokens, model }) => {
      if (!isObject(tokens)) return {};
      // Other providers count reasoning as output.
      const output = Number(tokens.output ?? 0) + Number(tokens.thoughts ?? 0);
      return { id, counts: { ...tokens, output }, model };
    },
    subagentFolder: (path, session) => join(dirname(path), session),
  },
};

/** In `mcp_SERVER_TOOL` nothing shows where the tool's own name begins, by which it is judged. */
function toolOf({ mcp_context: mcp }: JsonObject): JsonObject {
  return isObject(mcp) && typeof mcp.server_name === "string" && typeof mcp.tool_name === "string"
    ? { tool_name: `mcp__${mcp.server_name}__${mcp.tool_name}` }
    : {};
}

function resultOf(tool: unknown, { llmContent, error }: JsonObject): JsonObject {
  const parts: unknown[] = Array.isArray(llmContent) ? llmContent : [llmContent];
  const stdout = parts
    .map((part) => (isObject(part) ? jsonText(part.text ?? "[media]") : jsonText(part)))
    .join("\n")
    .replace(/^<untrusted_context>\n|\n<\/untrusted_context>$/g, "")
    // It differs from run to run.
    .replace(/\nProcess Group PGID: \d+$/, "");
  const shellText = tool === "run_shell_command" ? stdout : "";
  return {
    tool_response: {
      stdout,
      isError: error != null || /\nExit Code: -?[1-9]\d*(\n(Signal|Background PIDs): .*)*$/.test(shellText),
      interrupted: shellText.startsWith("Command was cancelled by user"),
      backgroundTaskId: /^Command (?:moved to|is running in) background\W+PID: (\d+)/.exec(shellText)?.[1],
    },
  };
}

/** Each change to a message logs it again, with all its calls. */
function loggedCalls(lines: readonly string[]): LoggedCall[] {
  const calls = new Map<unknown, LoggedCall>();
  for (const { toolCalls } of recordsWith(lines, "toolCalls")) {
    for (const { id, args, status, timestamp, result } of Array.isArray(toolCalls)
      ? toolCalls.filter(isObject)
      : []) {
      const isOver = status === "success" || status === "error" || status === "cancelled";
      const wasRunning = status === "cancelled" && !jsonText(result).includes("User denied");
      calls.set(id, { args, end: isOver ? { at: jsonText(timestamp), wasRunning } : undefined });
    }
  }
  return [...calls.values()];
}

/** With nobody to ask, a question makes it exit in the middle of its turn, with code 0. */
function isHeadless(caller: Caller): boolean {
  const pid = agentPid(caller);
  const command = reader.commandOf(pid);
  if (!/(^|[\s/])gemini(-cli\/|\.js|\s|$)/.test(command)) return false;
  const { CI, GITHUB_ACTIONS } = caller.env;
  return (
    CI === "true" ||
    GITHUB_ACTIONS === "true" ||
    /\s(-p|--prompt)(\s|=|$)/.test(command) ||
    hasNoTerminal(pid)
  );
}

/** False where there is no /proc to tell. */
function hasNoTerminal(pid: number): boolean {
  try {
    return [0, 1].some((fd) => !/^\/dev\/(pts|tty)/.test(readlinkSync(`/proc/${pid}/fd/${fd}`)));
  } catch {
    return false;
  }
}

/** Of the rules that cover a folder, the one with the longest path decides. */
function isTrusted(files: readonly SettingsFile[], folder: string): boolean {
  const { GEMINI_CLI_TRUST_WORKSPACE: forced } = process.env;
  if (forced === "true" || forced === "false") return forced === "true";
  const [user, rules] = files.slice(-2).map(({ settings }) => settings);
  const folderTrust = isObject(user?.security) ? user.security.folderTrust : undefined;
  if (isObject(folderTrust) && folderTrust.enabled === false) return true;
  const [decisive] = Object.entries(rules ?? {})
    .filter(([path, level]) => isWithin(folder, realPathOf(level === "TRUST_PARENT" ? dirname(path) : path)))
    .sort(([one], [other]) => other.length - one.length);
  return decisive !== undefined && decisive[1] !== "DO_NOT_TRUST";
}

function switchedOff(files: readonly SettingsFile[]): string | undefined {
  const configs = files.map(({ path, settings }) => ({
    path,
    config: isObject(settings.hooksConfig) ? settings.hooksConfig : {},
  }));
  const decisive = configs.find(({ config }) => config.enabled !== undefined);
  if (decisive?.config.enabled === false) return `${decisive.path} sets hooksConfig.enabled to false`;
  const listing = configs.find(
    ({ config }) => Array.isArray(config.disabled) && config.disabled.includes(HOOK_NAME),
  );
  return listing && `${listing.path} lists ${HOOK_NAME} in hooksConfig.disabled`;
}
