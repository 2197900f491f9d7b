import * as z from "zod";
import { type AnswerBuilder, type PreparedRequest, parseReply, tokenCount } from "./exchange.js";
import { TransportError } from "./faults.js";
import { readStream } from "./http.js";
import { ollamaChatOf, ollamaHost, openOllama } from "./ollama-client.js";
import type { ModelClient } from "./own-client.js";
import { type ProviderCall, requireModel } from "./settings.js";
import { firstMode, runToolLoop, type ToolMode, type Turn } from "./tool-loop.js";

const OUTPUT_TOKENS = 4096;
const SMALLEST_CONTEXT = 4096;
/** Prose takes about four bytes a token. Run ids, paths and diffs take fewer. */
const BYTES_PER_TOKEN = 2;

const callSchema = z.object({
  id: z.string().optional(),
  function: z.object({ name: z.string(), arguments: z.unknown().optional() }),
});
const chunkSchema = z.object({
  model: z.string(),
  message: z
    .object({
      content: z.string(),
      thinking: z.string().optional(),
      tool_calls: z.array(callSchema).optional(),
    })
    .optional(),
  done: z.boolean(),
  done_reason: z.string().optional(),
  prompt_eval_count: tokenCount,
  eval_count: tokenCount,
});

export function ollamaApi(call: ProviderCall): PreparedRequest {
  const own = call.client && ollamaChatOf(call.client);
  const host = own?.host ?? ollamaHost(call);
  const url = `${host}/api/chat`;
  const limit = call.maxOutputTokens ?? OUTPUT_TOKENS;
  const tools = call.tools?.definitions.map((tool) => ({ type: "function", function: tool }));
  const bodyOf = (history: object[], mode: ToolMode): object => ({
    model: requireModel(call),
    messages: [{ role: "system", content: call.system }, { role: "user", content: call.prompt }, ...history],
    ...(mode === "offered" && { tools }),
    options: { num_ctx: contextSize(call, history, mode, limit), num_predict: limit },
    // Left to itself, Ollama silently drops evidence that does not fit, both before and while it answers.
    truncate: false,
    shift: false,
    stream: true,
  });
  return {
    preview: { transport: "http", url, body: bodyOf([], firstMode(call)) },
    async send(builder, signal) {
      const client: ModelClient = call.client ?? (await openOllama(host, signal));
      const { chat } = ollamaChatOf(client);
      await runToolLoop<object>(call, builder, {
        async send(history, mode) {
          const reply = ollamaReply(builder, limit);
          await readStream({ url }, () => chat(bodyOf(history, mode), signal), reply.read);
          return reply.turn();
        },
        results: (answered) =>
          answered.map(({ name, result }) => ({ role: "tool", tool_name: name, content: result })),
      });
    },
  };
}

/** A power of two, because Ollama loads the model again whenever the size changes. */
function contextSize(call: ProviderCall, history: object[], mode: ToolMode, outputTokens: number): number {
  const more = mode === "absent" ? "" : JSON.stringify([call.tools?.definitions, history]);
  const needed = Buffer.byteLength(call.system + call.prompt + more) / BYTES_PER_TOKEN + outputTokens;
  return Math.max(SMALLEST_CONTEXT, 2 ** Math.ceil(Math.log2(needed)));
}

function ollamaReply(
  builder: AnswerBuilder,
  limit: number,
): { read: (chunk: unknown) => boolean; turn: () => Turn<object> } {
  const tool_calls: z.infer<typeof callSchema>[] = [];
  const said = { role: "assistant", content: "", thinking: "", tool_calls };
  return {
    read(raw) {
      const { model, message, ...chunk } = parseReply(chunkSchema, raw);
      builder.answer.model = model;
      builder.write(message?.content ?? "");
      builder.count(chunk.prompt_eval_count, chunk.eval_count);
      said.content += message?.content ?? "";
      said.thinking += message?.thinking ?? "";
      tool_calls.push(...(message?.tool_calls ?? []));
      if (chunk.done_reason !== "length") return chunk.done;
      if ((chunk.eval_count ?? limit) >= limit) throw new TransportError("cut-off");
      throw new TransportError("context-too-small", "it filled up during the answer");
    },
    turn: () => ({
      messages: [said],
      calls: tool_calls.map(({ id = "", function: made }) => ({
        id,
        name: made.name,
        args: JSON.stringify(made.arguments ?? {}),
      })),
    }),
  };
}
