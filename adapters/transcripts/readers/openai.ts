import * as z from "zod";
import { compiledOnUse } from "../../../journal/base/compiled-schema.js";
import type { TranscriptBuilder } from "../builder.js";
import { anything, id, label, list, resultText, usageIn } from "../fields.js";
import { isObject, type JsonObject, objectsIn } from "../json.js";
import { messageText } from "../message.js";
import type { Reader } from "../reader.js";
import type { Turn } from "../turn.js";
import { NotUnderstood, quoted } from "../warnings.js";

const functionSchema = compiledOnUse(
  z.object({ name: z.string(), arguments: anything, input: anything, args: anything }),
);
const callSchema = compiledOnUse(z.object({ id, function: anything, custom: anything }));
const assistantSchema = compiledOnUse(
  z.object({
    content: anything,
    refusal: label,
    tool_calls: list,
    function_call: anything,
    usage: anything,
    model: label,
  }),
);
const resultSchema = compiledOnUse(
  z.object({
    tool_call_id: id,
    name: label,
    tool_name: label,
    content: anything,
    is_error: anything,
    status: label,
  }),
);
const completionSchema = z.object({
  choices: z.tuple([z.object({ message: z.looseObject({}) })], z.unknown()),
  usage: anything,
  model: label,
});

/** Where other libraries keep the calls of a message that otherwise looks like OpenAI's. */
const FOREIGN_KEY = /^(?!tool_calls$|function_call$).*(call|invocation|tool_?use)s?$|^(parts|blocks)$/i;

/** OpenAI Chat Completions: messages, or whole completions, with `tool_calls` or the older `function_call`. */
export const openai: Reader = {
  recognises: (record) =>
    record.role === "tool" ||
    record.role === "function" ||
    (record.role === "assistant" &&
      (objectsIn(record.tool_calls).length > 0 || isObject(record.function_call))) ||
    objectsIn(record.choices).some((choice) => isObject(choice.message)),
  // Only the first choice of a completion is acted on.
  isAside: (object) => Boolean(object.index) && "message" in object,
  open: (builder) => ({ read: (record) => readChatMessage(builder, record) }),
};

export function readChatMessage(builder: TranscriptBuilder, record: JsonObject): void {
  const { role } = record;
  if (role === "assistant") readAssistant(builder, record);
  else if (role === "tool" || role === "function") readResult(builder, record);
  else if (role === "user") builder.prompt("user", messageText(builder, record.content));
  else if (role === "system" || role === "developer")
    builder.prompt("system", messageText(builder, record.content));
  else if ("choices" in record) {
    const { choices, usage, model } = completionSchema.parse(record);
    builder.warnings.each("a message", objectsIn(record.messages), (message) =>
      readChatMessage(builder, message),
    );
    readAssistant(builder, { ...choices[0].message, usage, model });
    if (choices.length > 1) builder.warnings.add("read only the first choice of a completion");
  } else throw new NotUnderstood(role === undefined ? "it has no role" : `its role is ${quoted(role)}`);
}

export function readChatCalls(
  builder: TranscriptBuilder,
  turn: Turn,
  calls: unknown[] | null | undefined,
): void {
  builder.warnings.each("a tool call", calls, (item) => {
    const call = callSchema.parse(item);
    const {
      name,
      input,
      args,
      arguments: written,
    } = functionSchema.parse(call.function ?? call.custom ?? item);
    builder.call(turn, call.id, name, written === undefined ? (input ?? args) : written);
  });
}

function readAssistant(builder: TranscriptBuilder, record: JsonObject): void {
  const message = assistantSchema.parse(record);
  for (const key of Object.keys(record)) {
    const value = record[key];
    const isFilled =
      typeof value === "object" && value !== null && FOREIGN_KEY.test(key) && Object.keys(value).length > 0;
    if (isFilled) builder.warnings.add(`skipped the field ${quoted(key)}`, !/^(parts|blocks)$/i.test(key));
  }
  const text = messageText(builder, message.content ?? message.refusal);
  const turn = builder.turn(text, { usage: usageIn(message.usage), model: message.model });
  readChatCalls(
    builder,
    turn,
    message.tool_calls?.length || !message.function_call ? message.tool_calls : [message.function_call],
  );
}

function readResult(builder: TranscriptBuilder, record: JsonObject): void {
  const result = resultSchema.parse(record);
  const failed = result.is_error === true || result.status === "error";
  builder.result(
    result.tool_call_id,
    resultText(result.content),
    failed ? "error" : undefined,
    result.name ?? result.tool_name,
  );
}
