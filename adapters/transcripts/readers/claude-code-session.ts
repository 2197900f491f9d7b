import { basename } from "node:path";
import * as z from "zod";
import { compiledOnUse } from "../../../journal/base/compiled-schema.js";
import type { TranscriptBuilder } from "../builder.js";
import { anything, label, object } from "../fields.js";
import { isObject, type JsonObject, objectsIn, parseEmbedded } from "../json.js";
import { LinkedFiles } from "../linked.js";
import { messageText } from "../message.js";
import type { Reader, Reading } from "../reader.js";
import type { Call, Turn } from "../turn.js";
import { unknownType } from "../warnings.js";
import { AnthropicMessages } from "./anthropic.js";
import { WorkflowAgents } from "./claude-code-workflows.js";

const lineSchema = compiledOnUse(
  z.object({
    message: object,
    uuid: label,
    parentUuid: label,
    sessionId: label,
    isSidechain: anything,
    isMeta: anything,
    isCompactSummary: anything,
    toolUseResult: anything,
  }),
);

/** Lines to skip without a warning. So is any session line without a message, since each release adds new types. */
const BOOKKEEPING = new Set<unknown>(["api-request-blob", "file-history-snapshot", "summary"]);

/** Text that Claude Code writes in the user's name. */
const NOTICE =
  /^(\[Request interrupted by user|<(local-command-|system-reminder>|task-notification>|bash-std))/;

/** The logs in ~/.claude/projects, with the sub-agents' logs beside them. */
export const claudeCodeSession: Reader = {
  recognises: (record) =>
    "parentUuid" in record || (typeof record.sessionId === "string" && isObject(record.message)),
  isLog: true,
  open: (builder) => new SessionLog(builder),
};

/** Reads a message of Claude Code's, of which some come from neither the user nor the model. */
export function readClaudeMessage(
  builder: TranscriptBuilder,
  messages: AnthropicMessages,
  message: JsonObject,
  parent: string | undefined,
  isNotice: boolean,
): Turn | undefined {
  if (message.model === "<synthetic>") {
    builder.prompt("system", messageText(builder, message.content), parent);
    return undefined;
  }
  const opening =
    typeof message.content === "string"
      ? message.content
      : objectsIn(message.content).findLast((block) => block.type === "text")?.text;
  return messages.read(
    message,
    parent,
    isNotice || (typeof opening === "string" && NOTICE.test(opening)) ? "system" : undefined,
  );
}

class SessionLog implements Reading {
  private readonly messages: AnthropicMessages;
  /** Every line read, with the call that started its sub-agent. A resumed session repeats earlier lines. */
  private readonly parents = new Map<string, string | undefined>();
  /** Calls whose sub-agent has no lines yet. */
  private readonly delegations = new Map<string, Call>();
  private readonly failed = new Set<unknown>();
  private readonly agentCalls = new Map<string, string>();
  private readonly workflows = new WorkflowAgents();
  private sessionId = "";

  constructor(private readonly builder: TranscriptBuilder) {
    this.messages = new AnthropicMessages(builder);
  }

  read(record: JsonObject, caller?: string): void {
    if (record.type !== "user" && record.type !== "assistant") {
      this.readBookkeeping(record, caller);
      return;
    }
    if (isObject(record.forkedFrom)) {
      this.builder.audit.inherit(record);
      return;
    }
    const line = lineSchema.parse(record);
    if (line.uuid && this.parents.has(line.uuid)) return;
    const parent = caller ?? (line.isSidechain === true ? this.callerOf(line) : undefined);
    if (line.uuid) this.parents.set(line.uuid, parent);
    this.sessionId ||= line.sessionId ?? "";
    const before = this.builder.callCount;
    const isNotice = line.isMeta === true || line.isCompactSummary === true;
    const turn = readClaudeMessage(this.builder, this.messages, line.message, parent, isNotice);
    for (const call of turn?.calls.slice(turn.calls.length - (this.builder.callCount - before)) ?? []) {
      if (call.tool === "Task" || call.tool === "Agent") this.delegations.set(call.id, call);
      if (call.tool === "Workflow") this.workflows.expect(call.id);
    }
    const [block] = objectsIn(line.message.content);
    if (block) this.workflows.readResult(block, line.toolUseResult);
    if (block?.is_error === true) this.failed.add(block.tool_use_id);
    if (isObject(line.toolUseResult)) this.link(line.toolUseResult.agentId, block?.tool_use_id);
  }

  async finish(): Promise<void> {
    const files = new LinkedFiles(this.builder);
    const folders = [basename(this.builder.source, ".jsonl"), this.sessionId].map(
      (name) => `${name}/subagents`,
    );
    if (this.delegations.size > 0) await this.linkInterrupted(files, folders);
    const workflowLogs = this.workflows.logsIn(files, folders, this.builder.warnings);
    for (const { agentId, callId } of workflowLogs)
      if (!this.agentCalls.has(agentId)) this.agentCalls.set(agentId, callId);
    const places = new Set([...folders, "subagents", ".", ...workflowLogs.map(({ folder }) => folder)]);
    // A sub-agent's log can name further sub-agents, which this loop then reaches too.
    for (const [agentId, callId] of this.agentCalls) {
      const paths = [...places].map((folder) => `${folder}/agent-${agentId}.jsonl`);
      await this.builder.within(callId, () => files.read(paths, (record) => this.read(record, callId)));
    }
    const unseen = [...this.delegations.keys()].filter((callId) => !this.failed.has(callId)).length;
    if (unseen > 0) {
      this.builder.warnings.add(
        `sub-agents whose log is not named, so their calls are not counted: ${unseen}`,
      );
    }
  }

  /** A result names its sub-agent. Where there is none, the note beside the sub-agent's log names the call. */
  private async linkInterrupted(files: LinkedFiles, folders: string[]): Promise<void> {
    for (const path of folders.flatMap((folder) => files.list(folder))) {
      const agentId = /\/agent-([^/]+)\.meta\.json$/.exec(path)?.[1];
      if (agentId) await files.read([path], (note) => this.link(agentId, note.toolUseId));
    }
  }

  private readBookkeeping(record: JsonObject, caller: string | undefined): void {
    const isOwn = "sessionId" in record && !isObject(record.message);
    if (!isOwn && !BOOKKEEPING.has(record.type)) throw unknownType(record.type);
    if (record.type === "progress" && isObject(record.data))
      this.link(record.data.agentId, record.parentToolUseID);
    if (caller || record.isSidechain !== true || typeof record.uuid !== "string") return;
    this.parents.set(
      record.uuid,
      typeof record.parentUuid === "string" ? this.parents.get(record.parentUuid) : undefined,
    );
  }

  private link(agentId: unknown, callId: unknown): void {
    if (typeof agentId !== "string" || typeof callId !== "string") return;
    if (this.delegations.delete(callId) && !this.agentCalls.has(agentId))
      this.agentCalls.set(agentId, callId);
  }

  /** Early versions interleave sub-agents' lines. Each chain opens with the prompt that its call gave it. */
  private callerOf(line: ReturnType<typeof lineSchema.parse>): string | undefined {
    const inherited = line.parentUuid && this.parents.get(line.parentUuid);
    if (inherited) return inherited;
    const open = [...this.delegations.values()].filter((call) => !call.answered);
    const prompt = open.length > 1 ? messageText(this.builder, line.message.content) : undefined;
    const call = open.find((candidate) => promptOf(candidate) === prompt) ?? open[0];
    if (call) this.delegations.delete(call.id);
    return call?.id;
  }
}

function promptOf(call: Call): unknown {
  const args = parseEmbedded(call.args);
  return isObject(args) ? args.prompt : undefined;
}
