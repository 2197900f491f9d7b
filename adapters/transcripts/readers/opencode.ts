import * as z from "zod";
import type { Status, TranscriptBuilder } from "../builder.js";
import { anything, commandResult, count, id, label, object, plus, resultText, usageOf } from "../fields.js";
import { isObject, type JsonObject } from "../json.js";
import { messageText } from "../message.js";
import type { Reader } from "../reader.js";
import type { Turn } from "../turn.js";

const tokensSchema = z.object({
  input: count,
  output: count,
  reasoning: count,
  cache: z.object({ read: count, write: count }).nullish(),
});
const messageSchema = z.object({
  info: z.object({ role: z.enum(["user", "assistant"]), modelID: label, tokens: tokensSchema.nullish() }),
  parts: z.array(object),
});
const stateSchema = z.object({
  status: z.string(),
  input: anything,
  output: anything,
  error: anything,
  metadata: object.nullish(),
});
const toolSchema = z.object({ tool: z.string(), callID: id, state: stateSchema });

const BOOKKEEPING = /^(step-start|step-finish|snapshot|patch|agent|retry|compaction|subtask)$/;
const REFUSAL = /^(Error: )?The user (rejected permission|has specified a rule)/;

/** The messages in the output of `opencode export`. */
export const opencode: Reader = {
  recognises: ({ info, parts }) => isObject(info) && "role" in info && Array.isArray(parts),
  open: (builder) => ({ read: (record) => readMessage(builder, record) }),
};

function readMessage(builder: TranscriptBuilder, record: JsonObject): void {
  const { info, parts } = messageSchema.parse(record);
  const prose = parts.filter(({ type }) => type !== "tool" && !BOOKKEEPING.test(label.parse(type) ?? ""));
  if (info.role === "user") {
    const [injected, typed] = [
      prose.filter((part) => part.synthetic),
      prose.filter((part) => !part.synthetic),
    ];
    if (typed.length > 0) builder.prompt("user", unquoted(messageText(builder, typed)));
    if (injected.length > 0) builder.prompt("system", messageText(builder, injected));
    return;
  }
  const { input, output, reasoning, cache } = info.tokens ?? {};
  const usage = usageOf(plus(input, plus(cache?.read, cache?.write)), plus(output, reasoning), {
    cached_input: cache?.read,
    cache_write: cache?.write,
  });
  const turn = builder.turn(messageText(builder, prose), { usage, model: info.modelID });
  const tools = parts.filter(({ type }) => type === "tool");
  builder.warnings.each("a tool call", tools, (part) => readTool(builder, turn, part));
}

function readTool(builder: TranscriptBuilder, turn: Turn, part: JsonObject): void {
  const { tool, callID, state } = toolSchema.parse(part);
  const call = builder.call(turn, callID, tool, state.input);
  if (state.status === "pending" || state.status === "running") return;
  if (state.input === undefined || (state.output ?? state.error) === undefined)
    builder.warnings.addUnread("a finished call lacks its input or its output");
  builder.settle(call, ...outcomeOf(state));
  if (tool === "task" && state.metadata?.sessionId)
    builder.warnings.add("a sub-agent's session is absent from an export, so its calls are not counted");
}

function outcomeOf({
  status,
  output,
  error,
  metadata,
}: z.infer<typeof stateSchema>): [text: string, status: Status] {
  const text = resultText(output ?? error);
  if (status === "error") return [text, REFUSAL.test(text) ? "denied" : "error"];
  return commandResult(text, typeof metadata?.exit === "number" ? metadata.exit : 0);
}

/** `opencode run` puts quotes around an argument that has spaces. */
function unquoted(text: string): string {
  const inner = /^"(.*)"\n?$/s.exec(text)?.[1];
  return inner === undefined || /(?<!\\)"/.test(inner) ? text : inner.replaceAll('\\"', '"');
}
