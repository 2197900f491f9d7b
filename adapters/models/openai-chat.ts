// Chat Completions, which most servers that are compatible with OpenAI speak.
import * as z from "zod";
import { argumentsOf } from "../../cortex/tools/definitions.js";
import { baseUrlOf, isConfiguredServer, OPENAI, previewHeaders } from "./environment-headers.js";
import { type AnswerBuilder, type PreparedRequest, parseReply, tokenCount } from "./exchange.js";
import { TransportError } from "./faults.js";
import { keySourceOf, readKey, readStream } from "./http.js";
import { openOpenAI } from "./openai-client.js";
import { requirePart } from "./own-client.js";
import { type ProviderCall, requireModel } from "./settings.js";
import { firstMode, runToolLoop, type ToolCall, type ToolMode, type Turn } from "./tool-loop.js";

const text = z.string().nullish();
const callSchema = z.object({
  index: z.int().nullish(),
  id: text,
  function: z.object({ name: text, arguments: text }).nullish(),
  /** Gemini signs a call here, and wants the signature back. */
  extra_content: z.unknown().optional(),
});
const chunkSchema = z.object({
  model: text,
  choices: z
    .array(
      z.object({
        delta: z
          .object({
            content: text,
            refusal: text,
            reasoning_content: text,
            tool_calls: z.array(callSchema).nullish(),
          })
          .nullish(),
        finish_reason: text,
      }),
    )
    .nullish(),
  usage: z.looseObject({ prompt_tokens: tokenCount, completion_tokens: tokenCount }).nullish(),
});

export function openaiChat(call: ProviderCall): PreparedRequest {
  const chat = call.client?.chat;
  const own =
    call.client && requirePart(call.provider, "OpenAI", typeof chat === "object" && chat.completions);
  const url = `${baseUrlOf(call, OPENAI)}/chat/completions`;
  const tools = call.tools?.definitions.map((tool) => ({ type: "function", function: tool }));
  const bodyOf = (history: object[], mode: ToolMode): object => ({
    model: requireModel(call),
    messages: [{ role: "system", content: call.system }, { role: "user", content: call.prompt }, ...history],
    // No limit by default: some servers refuse one that is larger than their model's context.
    ...(call.maxOutputTokens !== undefined && { max_tokens: call.maxOutputTokens }),
    ...(mode !== "absent" && { tools }),
    ...(mode === "closed" && { tool_choice: "none" }),
    stream: true,
    stream_options: { include_usage: true },
  });
  return {
    preview: { transport: "http", url, body: bodyOf([], firstMode(call)), ...previewHeaders(call, OPENAI) },
    async send(builder, signal) {
      const key = own || !takesKey(call) ? undefined : readKey(call, OPENAI);
      const completions: NonNullable<typeof own> = own ?? (await openOpenAI(call, key)).chat.completions;
      const keySource = own || key ? keySourceOf(call, OPENAI) : null;
      await runToolLoop<object>(call, builder, {
        async send(history, mode) {
          const reply = chatReply(builder);
          const open = (): PromiseLike<unknown> => completions.create(bodyOf(history, mode), { signal });
          await readStream({ url, keySource }, open, reply.read, reply.isWhole);
          return reply.turn();
        },
        results: (answered) =>
          answered.map(({ id, result }) => ({ role: "tool", tool_call_id: id, content: result })),
      });
    },
  };
}

/** A local server needs no key, and OpenAI's is not handed to another unasked. */
function takesKey(call: ProviderCall): boolean {
  // Whoever has forgotten --endpoint must not send the evidence to OpenAI only to be turned away.
  if (call.endpoint === undefined && !process.env[OPENAI.addressVariable]?.trim()) return true;
  const isSet = Boolean(process.env[OPENAI.keyVariable]?.trim());
  return (call.apiKey ?? call.apiKeyEnv) !== undefined || (isSet && isConfiguredServer(call, OPENAI));
}

/** The counts follow the finish reason, so the stream is read to its end. */
function chatReply(builder: AnswerBuilder): {
  read: (chunk: unknown) => boolean;
  isWhole: () => boolean;
  turn: () => Turn<object>;
} {
  const said = { content: "", reasoning: "", finish: "", refused: false };
  const calls: (ToolCall & Pick<z.infer<typeof callSchema>, "index" | "extra_content">)[] = [];
  return {
    read(raw) {
      const { model, choices, usage } = parseReply(chunkSchema, raw);
      const { delta, finish_reason } = choices?.[0] ?? {};
      builder.answer.model = model || builder.answer.model;
      builder.count(usage?.prompt_tokens, usage?.completion_tokens, usage);
      builder.write(delta?.content || delta?.refusal || "");
      said.content += delta?.content ?? "";
      said.reasoning += delta?.reasoning_content ?? "";
      said.refused ||= Boolean(delta?.refusal);
      said.finish = finish_reason || said.finish;
      for (const { index, id, function: piece, extra_content } of delta?.tool_calls ?? []) {
        // Some servers number every call 0, or not at all. A new id then tells them apart.
        const begun = calls.findLast((made) => made.index === index && (!id || made.id === id));
        const args = piece?.arguments ?? "";
        if (begun) begun.args += args;
        else
          calls.push({
            index,
            id: id || `call_${calls.length}`,
            name: piece?.name ?? "",
            args,
            extra_content,
          });
      }
      return false;
    },
    isWhole: () => said.finish !== "",
    turn() {
      if (said.refused || said.finish === "content_filter") throw new TransportError("refusal");
      if (said.finish === "length") throw new TransportError("cut-off");
      if (said.finish === "error" || said.finish === "abort") throw new TransportError("broken-stream");
      const tool_calls = calls.map(({ id, name, args, extra_content }) => ({
        id,
        type: "function",
        // Some servers refuse a request that repeats broken arguments.
        function: { name, arguments: JSON.stringify(argumentsOf(args)) },
        extra_content,
      }));
      const reasoning_content = said.reasoning || undefined;
      return {
        messages: [{ role: "assistant", content: said.content, reasoning_content, tool_calls }],
        calls,
      };
    },
  };
}
