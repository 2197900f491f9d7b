// Claude Code. Its payloads and answers are the common form.
import { homedir } from "node:os";
import { join } from "node:path";
import { isObject, type JsonObject, jsonText } from "../../../../journal/base/exact-json.js";
import { parseRecord, recordsWith } from "../log.js";
import type { AgentProfile, LogStatus } from "../profile.js";
import {
  BLOCKING_EVENTS,
  commonEvents,
  disablesAllHooks,
  mainCheckoutTop,
  TIMEOUT_SECONDS,
  toolRoles,
} from "./common.js";

const LONGEST_SESSION_END_SECONDS = 60;

export const claude: AgentProfile = {
  programs: ["claude"],
  settings: {
    userFolder: () => process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"),
    files: { project: ".claude/settings.json", local: ".claude/settings.local.json", user: "settings.json" },
    marker: ".claude",
    layout: "groups",
    entry: (event, command) => ({
      type: "command",
      command,
      timeout: event === "SessionEnd" ? LONGEST_SESSION_END_SECONDS : TIMEOUT_SECONDS,
      onFailure: BLOCKING_EVENTS.includes(event) ? "block" : undefined,
    }),
    // Release 0.1.0 did not install it.
    optionalEvents: ["StopFailure"],
    foldersLoaded: (folder, scope) => (scope === "local" ? [folder, mainCheckoutTop(folder)] : [folder]),
    initFolder: mainCheckoutTop,
    switchedOff: disablesAllHooks,
  },
  events: commonEvents("SubagentStop", "PostToolUseFailure", "PostToolBatch", "StopFailure"),
  translate: ({ prompt_id }) => ({ stamp: prompt_id }),
  canAsk: () => true,
  projectVariable: "CLAUDE_PROJECT_DIR",
  endsBatches: true,
  roleOf: toolRoles({
    subagent: "Agent Task",
    skill: "Skill SlashCommand",
    "task-stopper": "TaskStop KillShell KillBash",
    bookkeeping: `EnterPlanMode ExitPlanMode TaskCreate TaskGet TaskList TaskUpdate TaskOutput BashOutput SendMessage
      ListAgents ReportFindings ScheduleWakeup LSP`,
  }),
  log: {
    statusesOf: (lines, callId) => recordsWith(lines, callId).map((record) => statusIn(record, callId)),
    usageLines: /usage"/,
    responseIn: ({ message }) =>
      isObject(message) ? { id: message.id, counts: message.usage, model: message.model } : {},
    subagentFolder: (path) => join(path.replace(/\.jsonl$/, ""), "subagents"),
    lastError,
  },
};

/** A result is logged only after its hooks have run, so one that they never saw was cut short. */
function statusIn({ message, toolCallEnded }: JsonObject, callId: string): LogStatus | undefined {
  const blocks: unknown[] = isObject(message) && Array.isArray(message.content) ? message.content : [];
  const result = blocks.find((block) => isObject(block) && block.tool_use_id === callId);
  if (!isObject(result)) return undefined;
  const wasRunning =
    toolCallEnded === "stopped_during_run" || /(interrupted|aborted) by user/i.test(jsonText(result.content));
  return wasRunning ? "interrupted" : "refused";
}

/** It does not wait for its StopFailure hook before it exits, so the log may be the only sign. */
function lastError(lines: readonly string[]): string | undefined {
  const last = lines.findLast(
    (line) => line.includes('"assistant"') && parseRecord(line).type === "assistant",
  );
  const { isApiErrorMessage, message } = parseRecord(last ?? "");
  if (isApiErrorMessage !== true) return undefined;
  const block: unknown = isObject(message) && Array.isArray(message.content) ? message.content[0] : undefined;
  return isObject(block) ? jsonText(block.text) : "";
}
