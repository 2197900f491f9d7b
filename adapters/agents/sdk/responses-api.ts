import * as z from "zod";
import type { JsonObject } from "../../../journal/base/exact-json.js";
import { anything, label, usageIn } from "../../transcripts/fields.js";
import { type HttpApi, listOf, type ModelReply, proseOf, type RequestItem, roleOf } from "./model-api.js";
import { valueText } from "./value-text.js";

const itemSchema = z.object({
  type: label,
  role: label,
  status: label,
  content: anything,
  call_id: label,
  name: label,
  arguments: label,
  input: label,
  action: anything,
  operation: anything,
  output: anything,
});
const itemsSchema = listOf(itemSchema);
const responseSchema = z.object({
  id: label,
  model: label,
  status: label,
  usage: anything,
  output: itemsSchema,
});
const frameSchema = z.object({
  type: label,
  delta: label,
  item: itemSchema.optional().catch(undefined),
  response: responseSchema.optional().catch(undefined),
});

const CALL_COMPLETE = /^response\.(function_call_arguments|custom_tool_call_input)\.done$/;

export const RESPONSES: HttpApi = {
  path: "/responses",
  streamType: "text/event-stream",

  readRequest: ({ input, instructions, ...settings }) => ({
    settings,
    items: [
      { role: "system", text: proseOf(instructions) },
      ...itemsSchema
        .parse(typeof input === "string" ? [{ role: "user", content: input }] : input)
        .map(requestItem),
    ],
  }),

  read(reply, frame) {
    const { type, delta = "", item, response } = frameSchema.parse(frame);
    if (type === "response.output_text.delta") reply.text += delta;
    if (type === undefined || type === "response.completed" || type === "response.incomplete")
      readResponse(reply, response ?? responseSchema.parse(frame));
    reply.model ??= response?.model;
    return (
      CALL_COMPLETE.test(type ?? "") || (type === "response.output_item.done" && item?.call_id !== undefined)
    );
  },

  write: responseOf,

  writeStream(reply) {
    const response = responseOf(reply);
    const items = outputOf(reply).flatMap((item, output_index) => {
      const place = { item_id: item.id, output_index };
      const part = { ...place, content_index: 0 };
      const isText = item.type === "message";
      const deltas = isText
        ? [
            { type: "response.content_part.added", ...part, part: textPart("") },
            { type: "response.output_text.delta", ...part, delta: reply.text },
            { type: "response.output_text.done", ...part, text: reply.text },
          ]
        : [
            { type: "response.function_call_arguments.delta", ...place, delta: item.arguments },
            { type: "response.function_call_arguments.done", ...place, arguments: item.arguments },
          ];
      const empty = isText ? { content: [] } : { arguments: "" };
      return [
        { type: "response.output_item.added", output_index, item: { ...item, ...empty } },
        ...deltas,
        { type: "response.output_item.done", output_index, item },
      ];
    });
    return [
      { type: "response.created", response: { ...response, status: "in_progress", output: [] } },
      ...items,
      { type: `response.${reply.stop}`, response },
    ].map((frame, sequence_number) => ({ ...frame, sequence_number }));
  },
};

/** An item that is neither a message nor a result, such as a call or reasoning, is the model's own. */
function requestItem({
  type,
  role,
  status,
  content,
  call_id,
  output,
}: z.infer<typeof itemSchema>): RequestItem {
  if (type?.endsWith("_output"))
    return { role: "tool", text: valueText(output), id: call_id, failed: status === "failed" };
  return role === undefined
    ? { role: "assistant", text: "" }
    : { role: roleOf(role), text: proseOf(content) };
}

/** Only the calls that the application must run have a `call_id`. */
function readResponse(
  reply: ModelReply,
  { id, model, status, usage, output }: z.infer<typeof responseSchema>,
): void {
  const text = proseOf(output.flatMap(({ type, content }) => (type === "message" ? content : [])));
  const calls = output
    .filter(({ type, call_id }) => call_id !== undefined && !type?.endsWith("_output"))
    .map((call) => ({
      id: call.call_id,
      name: call.name ?? call.type?.replace(/_call$/, "") ?? "",
      args: call.arguments ?? call.input ?? valueText(call.action ?? call.operation),
    }));
  Object.assign(reply, { id, model, text, calls, usage: usageIn(usage), stop: status ?? "completed" });
}

function responseOf(reply: ModelReply): JsonObject {
  const { id, model, stop: status, usage } = reply;
  const { input = 0, output = 0, cached_input } = usage ?? {};
  const counts = {
    input_tokens: input,
    input_tokens_details: { cached_tokens: cached_input },
    output_tokens: output,
    total_tokens: input + output,
  };
  return { id, object: "response", model, status, output: outputOf(reply), usage: usage && counts };
}

function outputOf({ id, text, calls }: ModelReply): JsonObject[] {
  const message = { type: "message", id: `msg_${id}`, role: "assistant", content: [textPart(text)] };
  return [
    ...(text === "" ? [] : [message]),
    ...calls.map(({ id: call_id, name, args }) => ({
      type: "function_call",
      id: `fc_${call_id}`,
      call_id,
      name,
      arguments: args,
    })),
  ].map((item) => ({ ...item, status: "completed" }));
}

function textPart(text: string): JsonObject {
  return { type: "output_text", text, annotations: [] };
}
