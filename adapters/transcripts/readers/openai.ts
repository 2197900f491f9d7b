import * as z from "zod";
import type { Draft, Turn } from "../draft.js";
import { anything, hot, id, label, list, resultText, usageIn } from "../fields.js";
import { isObject, type JsonObject, objectsIn } from "../json.js";
import { messageText } from "../message.js";
import type { Reader } from "../reader.js";
import { NotUnderstood, quoted } from "../warnings.js";

const functionSchema = hot(
  z.object({ name: z.string(), arguments: anything, input: anything, args: anything }),
);
const callSchema = hot(z.object({ id, function: anything, custom: anything }));
const assistantSchema = hot(
  z.object({
    content: anything,
    refusal: label,
    tool_calls: list,
    function_call: anything,
    usage: anything,
    model: label,
  }),
);
const resultSchema = hot(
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
  open: (draft) => ({ read: (record) => readChatMessage(draft, record) }),
};

export function readChatMessage(draft: Draft, record: JsonObject): void {
  const { role } = record;
  if (role === "assistant") readAssistant(draft, record);
  else if (role === "tool" || role === "function") readResult(draft, record);
  else if (role === "user") draft.prompt("user", messageText(draft, record.content));
  else if (role === "system" || role === "developer")
    draft.prompt("system", messageText(draft, record.content));
  else if ("choices" in record) {
    const { choices, usage, model } = completionSchema.parse(record);
    draft.warnings.each("a message", objectsIn(record.messages), (message) =>
      readChatMessage(draft, message),
    );
    readAssistant(draft, { ...choices[0].message, usage, model });
    if (choices.length > 1) draft.warnings.add("read only the first choice of a completion");
  } else throw new NotUnderstood(role === undefined ? "it has no role" : `its role is ${quoted(role)}`);
}

export function readChatCalls(draft: Draft, turn: Turn, calls: unknown[] | null | undefined): void {
  draft.warnings.each("a tool call", calls, (item) => {
    const call = callSchema.parse(item);
    const {
      name,
      input,
      args,
      arguments: written,
    } = functionSchema.parse(call.function ?? call.custom ?? item);
    draft.call(turn, call.id, name, written === undefined ? (input ?? args) : written);
  });
}

function readAssistant(draft: Draft, record: JsonObject): void {
  const message = assistantSchema.parse(record);
  for (const key of Object.keys(record)) {
    const value = record[key];
    const isFilled =
      typeof value === "object" && value !== null && FOREIGN_KEY.test(key) && Object.keys(value).length > 0;
    if (isFilled) draft.warnings.add(`skipped the field ${quoted(key)}`);
  }
  const text = messageText(draft, message.content ?? message.refusal);
  const turn = draft.turn(text, { usage: usageIn(message.usage), model: message.model });
  readChatCalls(
    draft,
    turn,
    message.tool_calls?.length || !message.function_call ? message.tool_calls : [message.function_call],
  );
}

function readResult(draft: Draft, record: JsonObject): void {
  const result = resultSchema.parse(record);
  const failed = result.is_error === true || result.status === "error";
  draft.result(
    result.tool_call_id,
    resultText(result.content),
    failed ? "error" : undefined,
    result.name ?? result.tool_name,
  );
}
