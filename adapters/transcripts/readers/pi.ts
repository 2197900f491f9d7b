import * as z from "zod";
import type { TranscriptBuilder } from "../builder.js";
import { anything, commandResult, count, id, label, plus, resultText, usageOf } from "../fields.js";
import { isObject, objectsIn } from "../json.js";
import { messageText } from "../message.js";
import type { Reader } from "../reader.js";
import { NotUnderstood, quoted, unknownType } from "../warnings.js";

const messageSchema = z.object({
  role: z.string(),
  content: anything,
  model: label,
  usage: z.object({ input: count, output: count, cacheRead: count, cacheWrite: count }).nullish(),
  errorMessage: label,
  toolCallId: id,
  toolName: label,
  isError: anything,
});
const callSchema = z.object({ id, name: z.string(), arguments: anything });
const shellSchema = z.object({ command: z.string(), output: anything, exitCode: count });

const BOOKKEEPING = /^(session|session_info|\w+_change|compaction|branch_summary|label|custom)$/;
const NOTICES = /^(system|custom|hookMessage|branchSummary|compactionSummary)$/;

/** The sessions in ~/.pi/agent/sessions. Every branch of a session counts, since its calls ran. */
export const pi: Reader = {
  recognises: (record) =>
    (record.type === "session" && "cwd" in record && "id" in record) ||
    (record.type === "message" && isObject(record.message) && "parentId" in record),
  isLog: true,
  open: (builder) => ({
    read(record) {
      if (record.type === "message") readMessage(builder, record.message);
      else if (record.type === "custom_message")
        builder.prompt("system", messageText(builder, record.content));
      else if (!BOOKKEEPING.test(label.parse(record.type) ?? "")) throw unknownType(record.type);
    },
  }),
};

function readMessage(builder: TranscriptBuilder, value: unknown): void {
  const { role, content, model, usage, errorMessage, toolCallId, toolName, isError } =
    messageSchema.parse(value);
  if (role === "assistant") {
    const calls = new Set<unknown>(objectsIn(content).filter(({ type }) => type === "toolCall"));
    const prose = Array.isArray(content) ? content.filter((part) => !calls.has(part)) : content;
    const input = plus(usage?.input, plus(usage?.cacheRead, usage?.cacheWrite));
    const cache = { cached_input: usage?.cacheRead, cache_write: usage?.cacheWrite };
    const turn = builder.turn(messageText(builder, prose), {
      usage: usageOf(input, usage?.output, cache),
      model,
    });
    builder.warnings.each("a tool call", [...calls], (block) => {
      const call = callSchema.parse(block);
      builder.call(turn, call.id, call.name, call.arguments);
    });
    if (errorMessage) builder.warnings.add(`pi reported an error: ${quoted(errorMessage)}`);
  } else if (role === "toolResult")
    builder.result(toolCallId, resultText(content), isError === true ? "error" : "ok", toolName);
  else if (role === "bashExecution") {
    // The user typed this command, so it is no call of the agent's.
    const { command, output, exitCode = 0 } = shellSchema.parse(value);
    builder.prompt("system", `$ ${command}\n${commandResult(resultText(output), exitCode)[0]}`);
  } else if (role === "user" || NOTICES.test(role))
    builder.prompt(role === "user" ? role : "system", messageText(builder, content));
  else throw new NotUnderstood(`its role is ${quoted(role)}`);
}
