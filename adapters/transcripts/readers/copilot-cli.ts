import * as z from "zod";
import type { Status, TranscriptBuilder } from "../builder.js";
import {
  addUsage,
  anything,
  commandResult,
  count,
  id,
  label,
  list,
  object,
  ofModel,
  resultText,
  usageOf,
} from "../fields.js";
import { isObject, type JsonObject } from "../json.js";
import { messageText } from "../message.js";
import type { Reader } from "../reader.js";
import { quoted, unknownType } from "../warnings.js";

const eventSchema = z.object({ type: z.string(), data: object.default({}), agentId: label });
const messageSchema = z.object({ content: anything, toolRequests: list, model: label, outputTokens: count });
const requestSchema = z.object({ toolCallId: id, name: z.string(), arguments: anything });
const startSchema = z.object({ toolCallId: id, toolName: z.string(), arguments: anything });
const endSchema = z.object({ toolCallId: id, success: anything, result: anything, error: anything });
const metricsSchema = z.object({
  usage: z
    .object({ inputTokens: count, outputTokens: count, cacheReadTokens: count, cacheWriteTokens: count })
    .optional(),
});

const OWN_TYPE = /^(session\.(start|resume)|(user|assistant)\.message|tool\.execution_(start|complete))$/;
/** Each release adds events to these families. */
const FAMILY = /^(abort$|(session|assistant|user|system|tool|subagent|permission|hook|skill)\.)/;
/** Ends a command's output. The shell's number differs from run to run. */
const EXIT = /\n?<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>\s*$/;

/** The `events.jsonl` files in ~/.copilot/session-state. Sub-agents' events are in the same file. */
export const copilotCli: Reader = {
  recognises: ({ type, data }) => typeof type === "string" && OWN_TYPE.test(type) && isObject(data),
  isLog: true,
  open(builder) {
    const requested = new Set<string | undefined>();
    const callers = new Map<string | undefined, string | undefined>();
    return {
      read(record) {
        const { type, data, agentId } = eventSchema.parse(record);
        const parent = label.parse(data.parentToolCallId) ?? callers.get(agentId) ?? agentId;
        if (type === "user.message" || type === "system.message")
          builder.prompt(
            type === "user.message" ? "user" : "system",
            messageText(builder, data.content),
            parent,
          );
        else if (type === "assistant.message") {
          const { content, toolRequests, model, outputTokens } = messageSchema.parse(data);
          const usage = usageOf(undefined, outputTokens);
          const turn = builder.turn(messageText(builder, content), { usage, model, parent });
          builder.warnings.each("a tool call", toolRequests, (item) => {
            const request = requestSchema.parse(item);
            requested.add(request.toolCallId);
            builder.call(turn, request.toolCallId, request.name, request.arguments);
          });
        } else if (type === "tool.execution_start" || type === "tool.user_requested") {
          // This repeats a request, unless the user or the program itself made the call.
          const start = startSchema.parse(data);
          if (!requested.has(start.toolCallId))
            builder.call(builder.turn("", { parent }), start.toolCallId, start.toolName, start.arguments);
          requested.add(start.toolCallId);
        } else if (type === "tool.execution_complete") {
          const end = endSchema.parse(data);
          if (end.result === undefined && end.error === undefined && end.success !== false)
            builder.warnings.addUnread("a finished call does not hold its result");
          builder.result(end.toolCallId, ...outcomeOf(end));
        } else if (type === "subagent.started" && agentId) callers.set(agentId, id.parse(data.toolCallId));
        else if (type === "session.shutdown") addTotals(builder, data);
        else if (type === "session.error")
          builder.warnings.add(`Copilot reported an error: ${quoted(data.message)}`);
        else if (!FAMILY.test(type)) throw unknownType(type);
      },
    };
  },
};

function addTotals(builder: TranscriptBuilder, { modelMetrics }: JsonObject): void {
  for (const [model, metrics] of Object.entries(isObject(modelMetrics) ? modelMetrics : {})) {
    const { usage } = metricsSchema.parse(metrics);
    const cache = { cached_input: usage?.cacheReadTokens, cache_write: usage?.cacheWriteTokens };
    builder.total = addUsage(
      builder.total,
      ofModel(model, usageOf(usage?.inputTokens, usage?.outputTokens, cache)),
    );
  }
}

function outcomeOf({ success, result, error }: z.infer<typeof endSchema>): [text: string, status: Status] {
  const text = resultText(isObject(result) ? (result.content ?? result) : result);
  if (success === false) {
    const { message = error ?? text, code } = isObject(error) ? error : {};
    return [resultText(message), code === "denied" || code === "rejected" ? "denied" : "error"];
  }
  const exit = EXIT.exec(text.slice(-200));
  return exit ? commandResult(text.slice(0, -exit[0].length), Number(exit[1])) : [text, "ok"];
}
