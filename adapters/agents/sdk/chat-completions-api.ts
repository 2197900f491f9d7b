import * as z from "zod";
import type { JsonObject } from "../../../journal/base/exact-json.js";
import { anything, count, label, usageIn } from "../../transcripts/fields.js";
import { type HttpApi, listOf, type ModelReply, proseOf, roleOf } from "./model-api.js";

const messagesSchema = listOf(z.object({ role: label, content: anything, tool_call_id: label }));

const callSchema = z.object({
  index: count,
  id: label,
  function: z.object({ name: label, arguments: label }).nullish(),
  custom: z.object({ name: label, input: label }).nullish(),
});
const partSchema = z.object({ content: anything, refusal: label, tool_calls: listOf(callSchema) }).nullish();
const frameSchema = z.object({
  id: label,
  model: label,
  usage: anything,
  choices: listOf(z.object({ index: count, message: partSchema, delta: partSchema, finish_reason: label })),
});

export const CHAT_COMPLETIONS: HttpApi = {
  path: "/chat/completions",
  streamType: "text/event-stream",

  readRequest: ({ messages, ...settings }) => ({
    settings,
    items: messagesSchema.parse(messages).map(({ role, content, tool_call_id }) => ({
      role: roleOf(role),
      text: proseOf(content),
      id: tool_call_id,
    })),
  }),

  read(reply, frame) {
    const { id, model, usage, choices } = frameSchema.parse(frame);
    reply.id ||= id;
    reply.model ||= model;
    reply.usage = usageIn(usage) ?? reply.usage;
    const choice = choices.find(({ index }) => !index);
    const part = choice?.message ?? choice?.delta;
    reply.text += proseOf(part?.content ?? part?.refusal);
    for (const piece of part?.tool_calls ?? []) addToCall(reply, piece, Boolean(choice?.message));
    reply.stop = choice?.finish_reason || (choice?.message ? "stop" : reply.stop);
    return false;
  },

  write: (reply) => ({
    ...envelope(reply, "chat.completion"),
    choices: [{ index: 0, message: messageOf(reply), logprobs: null, finish_reason: reply.stop }],
  }),

  writeStream: (reply) => [
    {
      ...envelope(reply, "chat.completion.chunk"),
      choices: [{ index: 0, delta: messageOf(reply, true), logprobs: null, finish_reason: reply.stop }],
    },
  ],
};

/** Some servers give every call the index 0, or none, so a new id always begins a new call. */
function addToCall({ calls }: ModelReply, piece: z.infer<typeof callSchema>, isWhole: boolean): void {
  const name = piece.function?.name ?? piece.custom?.name ?? "";
  const args = piece.function?.arguments ?? piece.custom?.input ?? "";
  const begun = calls[piece.index ?? -1] ?? calls.at(-1);
  const isNew = piece.id ? piece.id !== begun?.id : name !== "";
  const continued = isWhole || isNew ? undefined : begun;
  if (continued) continued.args += args;
  else calls.push({ id: piece.id, name, args });
}

function messageOf({ text, calls }: ModelReply, isDelta = false): JsonObject {
  const tool_calls = calls.map(({ id, name, args }, index) => ({
    ...(isDelta && { index }),
    id,
    type: "function",
    function: { name, arguments: args },
  }));
  const content = text === "" && calls.length > 0 ? null : text;
  return { role: "assistant", content, refusal: null, ...(calls.length > 0 && { tool_calls }) };
}

function envelope({ id, model, usage }: ModelReply, object: string): JsonObject {
  const { input = 0, output = 0, cached_input } = usage ?? {};
  const counts = {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: { cached_tokens: cached_input },
  };
  return { id, object, created: 0, model, usage: usage && counts };
}
