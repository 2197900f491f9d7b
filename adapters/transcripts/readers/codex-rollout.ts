import * as z from "zod";
import type { Usage } from "../../../journal/events/transcript.js";
import type { Status, TranscriptBuilder } from "../builder.js";
import {
  addUsage,
  anything,
  commandResult,
  label,
  object,
  ofModel,
  partText,
  resultText,
  usageIn,
} from "../fields.js";
import { isObject, type JsonObject, objectsIn, parseEmbedded } from "../json.js";
import type { Reader } from "../reader.js";
import { unknownType } from "../warnings.js";
import { CodexChildren } from "./codex-children.js";
import { inheritedUsage, isFork, startOfOwn, usageSince } from "./codex-fork.js";
import { readResponseItem } from "./openai-responses.js";

const lineSchema = z.object({ type: z.string(), payload: object });
const eventSchema = z.object({ type: label, info: anything, last_agent_message: label });

const WRAPPERS = new Set<unknown>([
  "session_meta",
  "response_item",
  "event_msg",
  "turn_context",
  "compacted",
  "world_state",
  "token_usage_record",
]);

/** Instructions that Codex sends in the user's name. */
const INJECTED =
  /^\s*(# AGENTS\.md instructions|<(environment_context|user_instructions|turn_aborted|subagent_notification|user_shell_command|skill)>)/;

/** The lines before a command's output. Most of them change with every run. */
const HEADER =
  /^(?:(?:Chunk ID|Wall time|Exit code|Process (?:exited|running)|Original token count|Total output lines|Script \w+)\b.*\n){1,8}Output:\n?/;
const REFUSAL = /^((exec command|patch) rejected|rejected by user|aborted by user)/;
const FAILURE =
  /^(apply_patch verification failed|failed (in sandbox|to parse function)|execution error|unsupported call|\w+ failed[: ])/;

/** The logs in ~/.codex/sessions: Responses items, which newer versions wrap in `{type, payload}`. */
export const codexRollout: Reader = {
  recognises: (record) => (WRAPPERS.has(record.type) && isObject(record.payload)) || isOldBookkeeping(record),
  isLog: true,
  // Events repeat the items for display, and give the commands within one script ids of their own.
  isAside: ({ type, payload }) =>
    type === "compacted" ||
    (type === "event_msg" && isObject(payload) && !/_call(_output)?$/.test(String(payload.type))),
  open(builder) {
    const children = new CodexChildren(builder);
    const main = new Rollout(builder, children, true);
    return {
      read: (record) => main.read(record),
      async finish() {
        main.finish();
        await children.readEach(() => new Rollout(builder, children, false));
      },
    };
  },
};

class Rollout {
  private model: string | undefined;
  private isStarted = false;
  /** A fork's records wait here, because only the whole file shows where its own begin. */
  private fork: { header: JsonObject; records: JsonObject[] } | undefined;
  private total: Usage | undefined;
  /** A fork's running total starts from its parent's. */
  private inherited: Usage | undefined;

  constructor(
    private readonly builder: TranscriptBuilder,
    private readonly children: CodexChildren,
    private readonly isMain: boolean,
  ) {}

  read(record: JsonObject): void {
    if (this.fork) this.fork.records.push(record);
    else if (!this.isStarted && isFork(record)) this.fork = { header: record, records: [] };
    else this.readOwn(record);
    this.isStarted = true;
  }

  finish(): void {
    const { builder, fork } = this;
    if (fork) {
      const start = startOfOwn(fork.header, fork.records);
      if (start === undefined)
        builder.warnings.add("this fork does not show where its inherited history ends, so all of it counts");
      const [copied, own] = [fork.records.slice(0, start ?? 0), fork.records.slice(start ?? 0)];
      for (const record of copied) builder.audit.inherit(record);
      this.inherited = inheritedUsage(copied, own);
      builder.warnings.each("a record", own, (record) => this.readOwn(record));
    }
    builder.total = addUsage(builder.total, ofModel(this.model, usageSince(this.inherited, this.total)));
  }

  private readOwn(record: JsonObject): void {
    if (isOldBookkeeping(record)) return;
    const { builder } = this;
    const { type, payload } =
      "payload" in record ? lineSchema.parse(record) : { type: "response_item", payload: record };
    this.children.note(payload);
    if (type === "response_item") readItem(builder, payload);
    else if (type === "event_msg") this.readEvent(payload);
    else if (type === "turn_context") this.model = label.parse(payload.model);
    else if (!WRAPPERS.has(type)) throw unknownType(type);
    if (this.isMain && builder.lastTurn) builder.lastTurn.model ??= this.model;
  }

  /** Other events echo the items, or are only for display. */
  private readEvent(payload: JsonObject): void {
    const { builder } = this;
    const { type, info, last_agent_message } = eventSchema.parse(payload);
    if (type === "token_count" && isObject(info)) this.total = usageIn(info.total_token_usage) ?? this.total;
    if (type !== "task_complete" || !this.isMain) return;
    if (last_agent_message && !builder.lastTurn?.texts.length) builder.answer(last_agent_message);
    builder.endTurn();
  }
}

function isOldBookkeeping(record: JsonObject): boolean {
  if (record.record_type === "state") return true;
  return (
    "id" in record &&
    "timestamp" in record &&
    Object.keys(record).every((key) => ["id", "timestamp", "instructions", "git"].includes(key))
  );
}

function readItem(builder: TranscriptBuilder, item: JsonObject): void {
  if (item.type === "ghost_snapshot") return;
  const isInjected = item.role === "user" && INJECTED.test(partText(objectsIn(item.content)[0]) ?? "");
  readResponseItem(builder, isInjected ? { ...item, role: "system" } : item, readOutput);
}

function readOutput(output: unknown): [text: string, status?: Status] {
  const isParts = Array.isArray(output) && output.some((part) => partText(part) !== undefined);
  const parts = (isParts ? output : [output]).map((part: unknown) =>
    readOutputText(partText(part) ?? resultText(part)),
  );
  const texts = parts.map(([text]) => text).filter((text) => text !== "");
  const status = parts.find((part) => part[1] && part[1] !== "ok")?.[1] ?? parts[0]?.[1];
  return [texts.join("\n"), status];
}

function readOutputText(text: string): [text: string, status?: Status] {
  const header = HEADER.exec(text)?.[0];
  if (header) {
    const output = text.slice(header.length);
    if (header.startsWith("Script failed")) return [output, "error"];
    return commandResult(output, Number(/code:? (-?\d+)/.exec(header)?.[1] ?? 0));
  }
  const wrapped = text.includes('"exit_code"') ? parseEmbedded(text) : undefined;
  if (isObject(wrapped) && typeof wrapped.output === "string") {
    const code = isObject(wrapped.metadata) ? wrapped.metadata.exit_code : wrapped.exit_code;
    if (typeof code === "number") return commandResult(wrapped.output, code);
  }
  if (REFUSAL.test(text)) return [text, "denied"];
  return FAILURE.test(text) ? [text, "error"] : [text];
}
