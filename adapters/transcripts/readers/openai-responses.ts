import * as z from "zod";
import type { Status, TranscriptBuilder } from "../builder.js";
import { addUsage, anything, id, label, object, ofModel, resultText, usageIn } from "../fields.js";
import { type JsonObject, objectsIn } from "../json.js";
import { messageText } from "../message.js";
import type { Reader } from "../reader.js";
import { unknownType } from "../warnings.js";
import { readChatMessage } from "./openai.js";

const callSchema = z.object({ id, call_id: id, name: z.string(), arguments: anything, input: anything });
const outputSchema = z.object({ id, call_id: id, output: anything, tools: anything, status: label });
const builtInSchema = z.looseObject({
  type: z.string(),
  id,
  call_id: id,
  name: label,
  status: label,
  error: anything,
});
const responseSchema = z.object({
  instructions: label,
  input: anything,
  output: z.array(z.unknown()),
  usage: anything,
});

const WITHOUT_BEHAVIOUR = new Set<unknown>([
  "reasoning",
  "compaction",
  "item_reference",
  "additional_tools",
  "mcp_list_tools",
  "mcp_approval_request",
  "mcp_approval_response",
]);

/** Tools that run at the provider, and have no output item. */
const HOSTED = new Set<unknown>([
  "web_search_call",
  "file_search_call",
  "code_interpreter_call",
  "image_generation_call",
  "mcp_call",
]);

/** OpenAI Responses: a list of items, or response objects that hold them. */
export const openaiResponses: Reader = {
  recognises: (record) =>
    record.object === "response" ||
    (isCall(record.type) && ("call_id" in record || HOSTED.has(record.type))) ||
    (isOutput(record.type) && "call_id" in record) ||
    objectsIn(record.content).some((part) => part.type === "input_text" || part.type === "output_text"),
  open: (builder) => ({ read: (record) => readResponseItem(builder, record) }),
};

type OutputReader = (output: unknown) => [text: string, status?: Status];

export function readResponseItem(
  builder: TranscriptBuilder,
  item: JsonObject,
  readOutput: OutputReader = (output) => [resultText(output)],
): void {
  const { type } = item;
  if (type === "function_call" || type === "custom_tool_call") {
    const call = callSchema.parse(item);
    builder.call(
      builder.openTurn(),
      call.call_id ?? call.id,
      call.name,
      call.arguments === undefined ? call.input : call.arguments,
    );
  } else if (isOutput(type)) {
    const result = outputSchema.parse(item);
    const [text, status] = readOutput(result.output ?? result.tools);
    builder.result(result.call_id ?? result.id, text, result.status === "failed" ? "error" : status);
  } else if (isCall(type)) readBuiltInCall(builder, item);
  else if (item.role === "assistant" && !item.tool_calls) {
    const open = builder.openTurn();
    const text = messageText(builder, item.content);
    // Commentary and the answer after it are separate messages, and only the last one is the answer.
    if (open.texts.length > 0) builder.turn(text);
    else if (text !== "") open.texts.push(text);
  } else if ("role" in item) readChatMessage(builder, item);
  else if (item.object === "response") readResponse(builder, item);
  else if (!WITHOUT_BEHAVIOUR.has(type)) throw unknownType(type);
}

function readResponse(builder: TranscriptBuilder, record: JsonObject): void {
  const { instructions, input, output, usage } = responseSchema.parse(record);
  const read = (item: unknown): void => readResponseItem(builder, object.parse(item));
  if (instructions && builder.isEmpty) builder.prompt("system", instructions);
  if (typeof input === "string") builder.prompt("user", input);
  else if (Array.isArray(input)) builder.warnings.each("an item", input, read);
  builder.endTurn();
  builder.warnings.each("an item", output, read);
  builder.total = addUsage(builder.total, ofModel(record.model, usageIn(usage)));
}

/** A built-in tool is named by its item's type. Whatever is neither bookkeeping nor outcome is its arguments. */
function readBuiltInCall(builder: TranscriptBuilder, item: JsonObject): void {
  const {
    type,
    id: itemId,
    call_id,
    name,
    status,
    error,
    output,
    outputs,
    result,
    results,
    container_id: _,
    ...rest
  } = builtInSchema.parse(item);
  const args = rest.arguments ?? rest.action ?? rest.operation ?? rest;
  const call = builder.call(builder.openTurn(), call_id ?? itemId, name ?? type.replace(/_call$/, ""), args);
  if (!HOSTED.has(type)) return;
  const text = resultText(error ?? output ?? outputs ?? results ?? result ?? undefined);
  builder.settle(call, text, error || status === "failed" ? "error" : "ok");
}

function isCall(type: unknown): boolean {
  return typeof type === "string" && type.endsWith("_call") && type !== "tool_call";
}

function isOutput(type: unknown): boolean {
  return typeof type === "string" && (type.endsWith("_call_output") || type === "tool_search_output");
}
