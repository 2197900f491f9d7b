// The Messages stream, which the API sends and Claude Code passes on.
import * as z from "zod";
import type { ProviderFault } from "../../cortex/provider.js";
import { type AnswerBuilder, eventReader, tokenCount } from "./exchange.js";
import { TransportError } from "./faults.js";

export const anthropicUsage = z
  .looseObject({
    input_tokens: tokenCount,
    cache_creation_input_tokens: tokenCount,
    cache_read_input_tokens: tokenCount,
    output_tokens: tokenCount,
  })
  .nullish();

const readEvent = eventReader(
  z.discriminatedUnion("type", [
    z.object({
      type: z.literal("message_start"),
      message: z.object({ id: z.string(), model: z.string(), usage: anthropicUsage }),
    }),
    z.object({ type: z.literal("content_block_delta"), delta: z.object({ text: z.string().optional() }) }),
    z.object({
      type: z.literal("message_delta"),
      delta: z.object({
        stop_reason: z.string().nullish(),
        stop_details: z.object({ explanation: z.string().nullish() }).nullish(),
      }),
      usage: anthropicUsage,
    }),
  ]),
);

const EARLY_STOPS = new Map<string, ProviderFault>([
  ["max_tokens", "cut-off"],
  ["refusal", "refusal"],
  ["model_context_window_exceeded", "context-too-small"],
]);

/** Adds an event to the draft, and returns the reason once the message has stopped. */
export function applyAnthropicEvent(builder: AnswerBuilder, raw: unknown): string | undefined {
  const event = readEvent(raw);
  if (event?.type === "message_start") {
    builder.startParagraph();
    builder.answer.model = event.message.model;
    builder.answer.responseId = event.message.id;
    // The output count here is a placeholder, and would pass for the real one if the stream broke.
    builder.count(inputTokens(event.message.usage), undefined, event.message.usage);
  }
  if (event?.type === "content_block_delta") builder.write(event.delta.text ?? "");
  if (event?.type !== "message_delta") return undefined;
  builder.count(inputTokens(event.usage), event.usage?.output_tokens, event.usage);
  const fault = EARLY_STOPS.get(event.delta.stop_reason ?? "");
  if (fault) throw new TransportError(fault, event.delta.stop_details?.explanation ?? "");
  return event.delta.stop_reason ?? undefined;
}

/** Anthropic counts cached tokens apart from the rest, where the other providers include them. */
export function inputTokens(usage: z.infer<typeof anthropicUsage>): number | undefined {
  if (typeof usage?.input_tokens !== "number") return undefined;
  return usage.input_tokens + (usage.cache_creation_input_tokens ?? 0) + (usage.cache_read_input_tokens ?? 0);
}
