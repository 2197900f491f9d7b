// What the Vercel AI SDK passes to a language model and gets back, from version 3 of its specification on.
import * as z from "zod";
import type { JsonObject } from "../../../journal/base/exact-json.js";
import { anything, count, label } from "../../transcripts/fields.js";
import { listOf, type ModelApi, type ModelReply, type RequestItem, roleOf } from "./model-api.js";
import { valueText } from "./value-text.js";

const optional = <Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> =>
  schema.optional().catch(undefined);

const partSchema = z.object({
  type: label,
  text: label,
  delta: label,
  id: label,
  modelId: label,
  mediaType: label,
  toolCallId: label,
  toolName: label,
  input: label,
  providerExecuted: anything,
  output: optional(z.object({ type: z.string(), value: anything, reason: label })),
});
const partsSchema = listOf(partSchema);
const promptSchema = listOf(z.object({ role: label, content: anything }));
const endSchema = z.object({
  content: partsSchema,
  response: optional(z.object({ id: label, modelId: label })),
  finishReason: optional(z.object({ unified: label })),
  usage: optional(
    z.object({
      inputTokens: z.object({ total: count, cacheRead: count, cacheWrite: count }),
      outputTokens: z.object({ total: count }),
    }),
  ),
});

export const LANGUAGE_MODEL: ModelApi = {
  path: "ai",

  readRequest: ({
    prompt,
    abortSignal: _signal,
    headers: _headers,
    includeRawChunks: _raw,
    ...settings
  }) => ({
    settings: Object.fromEntries(
      Object.entries(settings).flatMap(([name, value]) =>
        value === undefined ? [] : [[name, valueText(value)]],
      ),
    ),
    items: promptSchema.parse(prompt).flatMap(requestItems),
  }),

  read(reply, frame) {
    const { content, response, finishReason, usage } = endSchema.parse(frame);
    for (const part of [partSchema.parse(frame), ...content]) {
      if (part.type === "text" || part.type === "text-delta") reply.text += part.text ?? part.delta ?? "";
      if (part.type === "response-metadata") Object.assign(reply, { id: part.id, model: part.modelId });
      if (part.type === "tool-call" && !part.providerExecuted)
        reply.calls.push({ id: part.toolCallId, name: part.toolName ?? "", args: part.input ?? "" });
    }
    reply.id ??= response?.id;
    reply.model ??= response?.modelId;
    reply.stop ??= finishReason?.unified;
    if (usage) {
      const { inputTokens, outputTokens } = usage;
      reply.usage = {
        input: inputTokens.total,
        cached_input: inputTokens.cacheRead,
        cache_write: inputTokens.cacheWrite || undefined,
        output: outputTokens.total,
      };
    }
    return reply.calls.length > 0;
  },

  write: (reply) => ({
    ...endOf(reply),
    content: [...(reply.text === "" ? [] : [{ type: "text", text: reply.text }]), ...callsOf(reply)],
    response: { id: reply.id, modelId: reply.model },
    warnings: [],
  }),

  writeStream(reply) {
    const text = [{ type: "text-start" }, { type: "text-delta", delta: reply.text }, { type: "text-end" }];
    return [
      { type: "stream-start", warnings: [] },
      { type: "response-metadata", id: reply.id, modelId: reply.model },
      ...(reply.text === "" ? [] : text.map((part) => ({ ...part, id: "text" }))),
      ...callsOf(reply),
      { type: "finish", ...endOf(reply) },
    ];
  },
};

function requestItems({ role, content }: z.infer<typeof promptSchema>[number]): RequestItem[] {
  if (typeof content === "string") return [{ role: roleOf(role), text: content }];
  const parts = partsSchema.parse(content);
  if (role === "tool")
    return parts.flatMap(({ toolCallId: id, output }) =>
      output
        ? {
            role,
            id,
            text: valueText(output.value ?? output.reason),
            failed: /error|denied/.test(output.type),
          }
        : [],
    );
  const texts = parts.map(({ type, text, mediaType }) =>
    type === "file" ? `[file ${mediaType}]` : type === "text" ? text : "",
  );
  return [{ role: roleOf(role), text: texts.join("") }];
}

function callsOf({ calls }: ModelReply): JsonObject[] {
  return calls.map(({ id, name, args }) => ({
    type: "tool-call",
    toolCallId: id,
    toolName: name,
    input: args,
  }));
}

function endOf({ stop, usage }: ModelReply): JsonObject {
  const inputTokens = { total: usage?.input, cacheRead: usage?.cached_input, cacheWrite: usage?.cache_write };
  return { finishReason: { unified: stop }, usage: { inputTokens, outputTokens: { total: usage?.output } } };
}
