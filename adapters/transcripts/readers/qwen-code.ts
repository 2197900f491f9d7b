import * as z from "zod";
import type { TranscriptBuilder } from "../builder.js";
import { anything, count, id, label, object, usageOf } from "../fields.js";
import { isObject, type JsonObject, jsonText } from "../json.js";
import type { Reader } from "../reader.js";
import { unknownType } from "../warnings.js";
import { functionOutcome } from "./gemini-cli.js";

const lineSchema = z.object({
  message: z.object({ parts: z.array(object) }),
  model: label,
  usageMetadata: z
    .object({ promptTokenCount: count, candidatesTokenCount: count, cachedContentTokenCount: count })
    .nullish(),
  toolCallResult: z.object({ callId: id, status: label }).nullish(),
});
const callSchema = z.object({ id, name: z.string(), args: anything });
const responseSchema = z.object({ id, name: label });

const MESSAGES = new Set<unknown>(["user", "assistant", "tool_result"]);

/** The chats in ~/.qwen/projects: Gemini's parts in Claude Code's envelope. */
export const qwenCode: Reader = {
  recognises: (record) =>
    "sessionId" in record &&
    ("systemPayload" in record || (isObject(record.message) && "parts" in record.message)),
  isLog: true,
  // Telemetry repeats calls, and a compression repeats the history.
  isAside: (record) => record.type === "system" && "systemPayload" in record,
  open: (builder) => ({
    read(record) {
      if (isObject(record.forkedFrom)) builder.audit.inherit(record);
      else if (MESSAGES.has(record.type)) readMessage(builder, record);
      else if (record.type !== "system") throw unknownType(record.type);
      else if (record.subtype === "rewind")
        builder.warnings.add("the chat was rewound; calls made before that still count");
    },
  }),
};

function readMessage(builder: TranscriptBuilder, record: JsonObject): void {
  const { message, model, usageMetadata: tokens, toolCallResult } = lineSchema.parse(record);
  const partsOf = (key: string): JsonObject[] => message.parts.filter((part) => key in part);
  const text = partsOf("text")
    .filter((part) => !part.thought)
    .map((part) => jsonText(part.text))
    .join("");
  if (record.type === "assistant") {
    // Here the count of candidates includes the thoughts.
    const turn = builder.turn(text, {
      model,
      usage: usageOf(tokens?.promptTokenCount, tokens?.candidatesTokenCount, {
        cached_input: tokens?.cachedContentTokenCount,
      }),
    });
    builder.warnings.each("a tool call", partsOf("functionCall"), (part) => {
      const call = callSchema.parse(part.functionCall);
      builder.call(turn, call.id, call.name, call.args);
    });
  } else if (record.type === "user" && text !== "") builder.prompt("user", text);
  builder.warnings.each("a tool result", partsOf("functionResponse"), (part) => {
    const { id: callId = toolCallResult?.callId, name = "" } = responseSchema.parse(part.functionResponse);
    const status = (toolCallResult?.callId ?? callId) === callId ? toolCallResult?.status : undefined;
    builder.result(callId, ...functionOutcome({ name, result: [part], status }), name);
  });
}
