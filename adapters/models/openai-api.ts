import * as z from "zod";
import { baseUrlOf, OPENAI, previewHeaders } from "./environment-headers.js";
import { type AnswerBuilder, eventReader, type PreparedRequest, tokenCount } from "./exchange.js";
import { classify, TransportError } from "./faults.js";
import { HOSTED_OUTPUT_TOKENS, keySourceOf, readKey, readStream } from "./http.js";
import { openOpenAI } from "./openai-client.js";
import { requirePart } from "./own-client.js";
import { type ProviderCall, requireModel } from "./settings.js";
import { firstMode, runToolLoop, type ToolMode } from "./tool-loop.js";

const IGNORED_ID = "The server ignored --previous-response-id, so the model did not see the earlier answer.";

const text = z.string().optional();
/** Loose, because it goes back to the server as it came. */
const itemSchema = z.looseObject({ type: z.string(), call_id: text, name: text, arguments: text });
type Item = z.infer<typeof itemSchema>;

const errorSchema = z.object({ code: z.string().nullish(), message: z.string() });

const responseSchema = z.object({
  id: z.string(),
  model: z.string().optional(),
  previous_response_id: z.string().nullish(),
  usage: z.looseObject({ input_tokens: tokenCount, output_tokens: tokenCount }).nullish(),
  incomplete_details: z.object({ reason: z.string().optional() }).nullish(),
  error: errorSchema.nullish(),
});

const readEvent = eventReader(
  z.discriminatedUnion("type", [
    z.object({
      type: z.literal(["response.created", "response.completed", "response.incomplete", "response.failed"]),
      response: responseSchema,
    }),
    z.object({
      type: z.literal(["response.output_text.delta", "response.refusal.delta"]),
      delta: z.string(),
    }),
    z.object({ type: z.literal("response.output_item.done"), item: itemSchema }),
    errorSchema.extend({ type: z.literal("error") }),
  ]),
);

export function openaiApi(call: ProviderCall): PreparedRequest {
  const own = call.client && requirePart(call.provider, "OpenAI", call.client.responses);
  const url = `${baseUrlOf(call, OPENAI)}/responses`;
  const tools = call.tools?.definitions.map((tool) => ({ type: "function", ...tool, strict: false }));
  const bodyOf = (history: object[], mode: ToolMode): object => ({
    model: requireModel(call),
    max_output_tokens: limitOf(call),
    instructions: call.system,
    input: history.length === 0 ? call.prompt : [{ role: "user", content: call.prompt }, ...history],
    ...(call.previousResponseId !== undefined && { previous_response_id: call.previousResponseId }),
    ...(mode !== "absent" && { tools }),
    ...(mode === "closed" && { tool_choice: "none" }),
    stream: true,
  });
  return {
    preview: { transport: "http", url, body: bodyOf([], firstMode(call)), ...previewHeaders(call, OPENAI) },
    async send(builder, signal) {
      const responses: NonNullable<typeof own> =
        own ?? (await openOpenAI(call, readKey(call, OPENAI))).responses;
      await runToolLoop<object>(call, builder, {
        async send(history, mode) {
          const items: Item[] = [];
          await readStream(
            { url, keySource: keySourceOf(call, OPENAI) },
            () => responses.create(bodyOf(history, mode), { signal }),
            responseReader(builder, call, items),
          );
          const calls = items
            .filter(({ type }) => type === "function_call")
            .map(({ call_id: id = "", name = "", arguments: args = "" }) => ({ id, name, args }));
          return { messages: items, calls };
        },
        results: (answered) =>
          answered.map(({ id, result }) => ({ type: "function_call_output", call_id: id, output: result })),
      });
    },
  };
}

function limitOf({ maxOutputTokens }: ProviderCall): number {
  return maxOutputTokens ?? HOSTED_OUTPUT_TOKENS;
}

function responseReader(
  builder: AnswerBuilder,
  call: ProviderCall,
  items: Item[],
): (event: unknown) => boolean {
  let refused = false;
  return (raw) => {
    const event = readEvent(raw);
    if (event === undefined) return false;
    if (event.type === "error") throw reportedError(event);
    if (event.type === "response.output_item.done") {
      items.push(event.item);
      return false;
    }
    if ("delta" in event) {
      refused ||= event.type === "response.refusal.delta";
      builder.write(event.delta);
      return false;
    }
    const { id, model, usage, previous_response_id } = event.response;
    builder.answer.responseId = id;
    builder.answer.model = model || builder.answer.model;
    if (event.type === "response.created") return false;
    builder.count(usage?.input_tokens, usage?.output_tokens, usage);
    if (refused) throw new TransportError("refusal");
    if (event.type !== "response.completed") throw unfinished(event.response);
    // Ollama's Responses endpoint says "completed" even when the limit stopped the model.
    if ((usage?.output_tokens ?? 0) >= limitOf(call)) throw new TransportError("cut-off");
    const { warnings } = builder.answer;
    if (
      call.previousResponseId !== undefined &&
      previous_response_id === null &&
      !warnings.includes(IGNORED_ID)
    )
      warnings.push(IGNORED_ID);
    return true;
  };
}

function unfinished({ error, incomplete_details }: z.infer<typeof responseSchema>): TransportError {
  if (error) return reportedError(error);
  const reason = incomplete_details?.reason;
  return reason === "max_output_tokens"
    ? new TransportError("cut-off")
    : reportedError({ message: reason ?? "" });
}

function reportedError({ code, message }: z.infer<typeof errorSchema>): TransportError {
  return new TransportError(classify(`${code} ${message}`) ?? "failed", message);
}
