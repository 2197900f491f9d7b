import * as z from "zod";
import { compiledOnUse } from "../../../journal/base/compiled-schema.js";
import type { Status, TranscriptBuilder } from "../builder.js";
import { anything, id, label, resultText, usageIn } from "../fields.js";
import { isObject, jsonText, objectsIn } from "../json.js";
import { messageText } from "../message.js";
import type { Reader } from "../reader.js";
import type { Turn } from "../turn.js";
import { isAmpResult, readAmpResult } from "./amp-result.js";
import { functionOutcome } from "./gemini-cli.js";

const messageSchema = compiledOnUse(
  z.object({
    role: z.enum(["system", "user", "assistant"]),
    id: label,
    content: anything,
    usage: anything,
    model: label,
  }),
);
const useSchema = compiledOnUse(z.object({ id, name: z.string(), input: anything }));
const resultSchema = compiledOnUse(z.object({ tool_use_id: id, content: anything, is_error: anything }));

/** How Claude Code words a call that a person, a permission rule or a hook refused. */
const REFUSAL =
  /^(The user doesn't want to (proceed|take this action)|Permission (to use|for this) .*(denied|rejected)|Claude requested permissions? to |PreToolUse:\S+ hook error)/;

/** The id and timing that Claude Code adds to a sub-agent's report, which change with every run. */
const AGENT_TRAILER = /\nagentId: .{1,300}\n<usage>[^<]{0,300}<\/usage>$/;

const IFLOW_MESSAGE = /^response-\d{13}/;

/** Anthropic Messages. Server and MCP tools have block types of their own, with the same endings. */
export const anthropic: Reader = {
  recognises: (record) =>
    "role" in record && objectsIn(record.content).some((block) => isUse(block) || isResult(block)),
  open(builder) {
    const messages = new AnthropicMessages(builder);
    return { read: (record) => messages.read(record) };
  },
};

/** Reads messages, joining those that are parts of one response. */
export class AnthropicMessages {
  private readonly latest = new Map<string | undefined, { id: string; turn: Turn }>();
  private readonly iflowCalls = new Set<string>();

  constructor(private readonly builder: TranscriptBuilder) {}

  /** `parent` is the call that started the sub-agent whose message this is. */
  read(value: unknown, parent?: string, promptRole?: "system"): Turn | undefined {
    const { builder } = this;
    const message = messageSchema.parse(value);
    const blocks: unknown[] = Array.isArray(message.content) ? message.content : [message.content ?? ""];
    const prose = blocks.filter((block) => !isUse(block) && !isResult(block));
    const text = messageText(builder, prose);
    if (message.role === "assistant") {
      const uses = blocks.filter((block) => isUse(block) && !this.isRepeat(block, message.id));
      if (uses.length === 0 && blocks.length > 0 && blocks.every(isUse)) return undefined;
      const turn = this.turnOf(message.id, parent);
      if (text !== "") turn.texts.push(text);
      turn.model = message.model;
      // Earlier parts of a response can hold partial counts.
      const usage = usageIn(message.usage);
      // iFlow writes zeros for what it does not know.
      if (usage?.input || usage?.output) turn.usage = usage;
      builder.warnings.each("a tool call", uses, (block) => {
        const use = useSchema.parse(block);
        builder.call(turn, use.id, use.name, use.input);
      });
      readResults(builder, blocks);
      return turn;
    }
    if (blocks.some(isUse)) builder.warnings.addUnread("skipped a tool call outside an assistant message");
    readResults(builder, blocks);
    if (prose.length > 0) builder.prompt(promptRole ?? message.role, text, parent);
    return undefined;
  }

  /** A retry writes a call again. iFlow writes every call twice, even after its result. */
  private isRepeat(block: unknown, messageId = ""): boolean {
    if (!isObject(block) || typeof block.name !== "string") return false;
    if (IFLOW_MESSAGE.test(messageId) && typeof block.id === "string") {
      if (this.iflowCalls.has(block.id)) return true;
      this.iflowCalls.add(block.id);
    }
    return this.builder.isWaiting(label.parse(block.id), block.name, block.input);
  }

  private turnOf(messageId: string | undefined, parent: string | undefined): Turn {
    const known = this.latest.get(parent);
    if (known && known.id === messageId) return known.turn;
    const turn = this.builder.turn("", { parent });
    if (messageId) this.latest.set(parent, { id: messageId, turn });
    return turn;
  }
}

function isUse(block: unknown): boolean {
  return isObject(block) && typeof block.type === "string" && block.type.endsWith("tool_use");
}

function isResult(block: unknown): boolean {
  return isObject(block) && typeof block.type === "string" && block.type.endsWith("tool_result");
}

function readResults(builder: TranscriptBuilder, blocks: unknown[]): void {
  for (const block of blocks) {
    if (isAmpResult(block)) readAmpResult(builder, block);
    else if (isResult(block)) readResult(builder, block);
  }
}

function readResult(builder: TranscriptBuilder, block: unknown): void {
  const { tool_use_id, content, is_error } = resultSchema.parse(block);
  if (isObject(content) && "responseParts" in content) {
    // iFlow keeps Gemini's parts here, beside the call's id.
    const result = [content.responseParts].flat();
    const status = is_error === true ? "error" : undefined;
    const { functionResponse: reply } = objectsIn(result)[0] ?? {};
    builder.result(
      tool_use_id,
      ...functionOutcome({ name: jsonText(isObject(reply) ? reply.name : ""), result, status }),
    );
    return;
  }
  const full = resultText(content);
  const text = full.endsWith("</usage>") ? full.replace(AGENT_TRAILER, "") : full;
  const serverFailed =
    isObject(content) && typeof content.type === "string" && content.type.endsWith("_error");
  let status: Status | undefined = is_error === false ? "ok" : undefined;
  if (is_error === true || serverFailed) status = REFUSAL.test(text.slice(0, 2000)) ? "denied" : "error";
  builder.result(tool_use_id, text, status);
}
