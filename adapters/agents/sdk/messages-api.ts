// Anthropic's Messages API.
import * as z from "zod";
import { isObject, type JsonObject, jsonText } from "../../../journal/base/exact-json.js";
import { parseArguments } from "../../../journal/policy/tool-effects/tools.js";
import { anything, label, usageIn } from "../../transcripts/fields.js";
import { type HttpApi, listOf, type ModelReply, proseOf, type RequestItem, roleOf } from "./model-api.js";
import { valueText } from "./value-text.js";

const blockSchema = z.object({
  type: label,
  id: label,
  name: label,
  text: label,
  input: anything,
  tool_use_id: label,
  content: anything,
  is_error: anything,
});
const blocksSchema = listOf(blockSchema);
const messagesSchema = listOf(z.object({ role: label, content: anything }));
const messageSchema = z.object({
  id: label,
  model: label,
  content: blocksSchema,
  stop_reason: label,
  usage: anything,
});
const frameSchema = z.object({
  type: label,
  message: messageSchema.optional().catch(undefined),
  content_block: blockSchema.optional().catch(undefined),
  delta: z.object({ text: label, partial_json: label, stop_reason: label }).optional().catch(undefined),
  usage: anything,
});

/** The pieces of the arguments that are being streamed. A tool that the server runs has none here. */
const streaming = new WeakMap<ModelReply, string[]>();

export const MESSAGES: HttpApi = {
  path: "/v1/messages",
  streamType: "text/event-stream",

  readRequest: ({ system, messages, ...settings }) => ({
    settings,
    items: [
      { role: "system", text: proseOf(system) },
      ...messagesSchema.parse(messages).flatMap(requestItems),
    ],
  }),

  read(reply, frame) {
    const { type, message, content_block, delta, usage } = frameSchema.parse(frame);
    if (message || type === "message") readMessage(reply, message ?? messageSchema.parse(frame));
    if (content_block) addBlock(reply, content_block);
    if (content_block?.type === "tool_use") streaming.set(reply, []);
    reply.text += delta?.text ?? "";
    streaming.get(reply)?.push(delta?.partial_json ?? "");
    if (type === "message_delta") {
      reply.stop = delta?.stop_reason;
      // Its counts replace the first ones, but input that it gives without the cache's share is not the whole.
      const isWhole = isObject(usage) && (usage.cache_read_input_tokens != null || !reply.usage?.input);
      const later = usageIn(usage);
      if (later) reply.usage = { ...reply.usage, ...(isWhole ? later : { output: later.output }) };
    }
    const [call, pieces] = [reply.calls.at(-1), streaming.get(reply)];
    if (type !== "content_block_stop" || !call || !pieces) return false;
    call.args = pieces.join("") || call.args;
    return streaming.delete(reply);
  },

  write: messageOf,

  writeStream(reply) {
    const blocks = [
      ...(reply.text === ""
        ? []
        : [
            [
              { type: "text", text: "" },
              { type: "text_delta", text: reply.text },
            ],
          ]),
      ...reply.calls.map(({ id, name, args }) => [
        { type: "tool_use", id, name, input: {} },
        { type: "input_json_delta", partial_json: args },
      ]),
    ];
    return [
      { type: "message_start", message: { ...messageOf(reply), content: [], stop_reason: null } },
      ...blocks.flatMap(([content_block, delta], index) => [
        { type: "content_block_start", index, content_block },
        { type: "content_block_delta", index, delta },
        { type: "content_block_stop", index },
      ]),
      {
        type: "message_delta",
        delta: { stop_reason: reply.stop },
        usage: { output_tokens: reply.usage?.output },
      },
      { type: "message_stop" },
    ];
  },
};

function requestItems({ role, content }: z.infer<typeof messagesSchema>[number]): RequestItem[] {
  const results = blocksSchema
    .parse(content)
    .filter(({ type }) => type === "tool_result")
    .map(
      (block): RequestItem => ({
        role: "tool",
        text: valueText(block.content),
        id: block.tool_use_id,
        failed: block.is_error === true,
      }),
    );
  const text = proseOf(content);
  return results.length > 0 && text === "" ? results : [...results, { role: roleOf(role), text }];
}

function readMessage(
  reply: ModelReply,
  { id, model, content, stop_reason, usage }: z.infer<typeof messageSchema>,
): void {
  Object.assign(reply, { id, model, stop: stop_reason, usage: usageIn(usage) });
  for (const block of content) addBlock(reply, block);
}

function addBlock(
  reply: ModelReply,
  { type, text = "", id, name = "", input }: z.infer<typeof blockSchema>,
): void {
  if (type === "text") reply.text += reply.text === "" ? text : `\n${text}`;
  if (type === "tool_use") reply.calls.push({ id, name, args: jsonText(input) });
}

function messageOf({ id, model, text, calls, stop, usage = {} }: ModelReply): JsonObject {
  const { input = 0, output = 0, cached_input, cache_write } = usage;
  const content = [
    ...(text === "" ? [] : [{ type: "text", text }]),
    ...calls.map((call) => ({
      type: "tool_use",
      id: call.id,
      name: call.name,
      input: parseArguments(call.args),
    })),
  ];
  const counts = {
    input_tokens: input - (cached_input ?? 0) - (cache_write ?? 0),
    cache_creation_input_tokens: cache_write,
    cache_read_input_tokens: cached_input,
    output_tokens: output,
  };
  return { id, type: "message", role: "assistant", model, content, stop_reason: stop, usage: counts };
}
