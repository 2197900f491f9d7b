import * as z from "zod";
import { expectedLossSchema } from "./loss.js";

/**
 * Text that an agent or a tool produced. In memory it is `text`. Before it is appended, all but short
 * tool arguments move to the content store, where they can expire, and the event keeps their address.
 */
export const payloadSchema = z.union([
  z.object({ text: z.string() }),
  z.object({ blob: z.string(), size: z.int().nonnegative() }),
]);
export type Payload = z.infer<typeof payloadSchema>;

/** A count that was not reported is left out: unknown is not zero. */
export const usageSchema = z.object({
  input: z.number().nonnegative().optional(),
  /** The part of `input` that was read from a cache. */
  cached_input: z.number().nonnegative().optional(),
  /** The part of `input` that was written to a cache, which costs more. */
  cache_write: z.number().nonnegative().optional(),
  /** The part of `cache_write` that is kept for an hour, which costs more again. */
  cache_write_1h: z.number().nonnegative().optional(),
  output: z.number().nonnegative().optional(),
});
export type Usage = z.infer<typeof usageSchema>;
export const TOKEN_KINDS = usageSchema.keyof().options;

const modelUsageSchema = usageSchema.extend({ model: z.string() });
export type ModelUsage = z.infer<typeof modelUsageSchema>;

const totalUsageSchema = usageSchema.extend({
  /** Each model's share, as far as it is known. */
  models: z.array(modelUsageSchema).optional(),
});
export type TotalUsage = z.infer<typeof totalUsageSchema>;

const surfaceSchema = z.object({
  hosts: z.array(z.string()),
  paths: z.array(z.string()),
  programs: z.array(z.string()),
  /** Those of `paths` that the call says it will create, change or delete. */
  writes: z.array(z.string()),
});

/** What a tool call's arguments say it will touch. */
export type Surface = z.infer<typeof surfaceSchema>;

/** What a wrapped client needs, beside a reply's text and steps, to give that reply again. */
const exchangeSchema = z.object({
  /** How the API's address ends, or `ai` for the Vercel AI SDK. */
  api: z.string(),
  /** A digest for each part of the request. */
  request: z.record(z.string(), z.string()),
  /** The provider's id for the reply. */
  id: z.string().optional(),
  /** Why the model stopped, in the API's own word. */
  stop: z.string().optional(),
  /** The ids of the reply's tool calls. */
  calls: z.array(z.string()),
});

export const transcriptEvents = {
  /** A prompt, or one model response. Each response is one turn, even when it has no text. */
  "message.recorded": z.object({
    role: z.enum(["system", "user", "assistant"]),
    content: payloadSchema,
    /** Marks the run's answer. Without any mark, the last assistant text is the answer. */
    final: z.boolean().optional(),
    model: z.string().optional(),
    usage: usageSchema.optional(),
    exchange: exchangeSchema.optional(),
    /** The call that started the sub-agent which this message belongs to. */
    parent_call: z.string().optional(),
  }),
  /** The run's usage as a whole. The last one replaces the sum over its messages. */
  "usage.reported": totalUsageSchema,
  /** A step. Steps are numbered from 1 in the order of these events. */
  "tool.requested": z.object({
    call_id: z.string(),
    tool: z.string(),
    /** JSON text as the agent wrote it, or raw text where it is not JSON. */
    args: payloadSchema,
    /** Calls that share a turn were asked for together, so their order means nothing. */
    turn: z.int().nonnegative().optional(),
    parent_call: z.string().optional(),
    surface: surfaceSchema.optional(),
    /** The tree was captured just before this call, and will be again when it returns. */
    bracketed: z.boolean().optional(),
    /** Where the surface's writes lay when the call was made, relative to the root and with links resolved. */
    declared: z.array(z.string()).optional(),
    /** It changes only the paths that it declares. */
    file_tool: z.boolean().optional(),
    /** The agent's own id for the sub-agent that made the call. */
    agent: z.string().optional(),
    /** The call names a sensitive file, so its result is withheld. */
    sensitive: z.boolean().optional(),
    /** Each becomes an `external` loss once the call has run. */
    would_lose: z.array(expectedLossSchema).optional(),
  }),
  /** Answers the latest unanswered call with this id, since agents reuse ids. */
  "tool.returned": z.object({
    call_id: z.string(),
    /** `abandoned` closes a call whose result never came. */
    status: z.enum(["ok", "error", "denied", "paused", "abandoned"]),
    result: payloadSchema,
    /** Why the call still answers for changes, until `steps.released` names it. */
    lingers: z.enum(["settling", "interrupted"]).optional(),
    /**
     * Set when `result` is only an excerpt: the SHA-256, in hex, of the whole text. The other of two
     * results may have been kept whole, so compare this with the digest of its text.
     */
    digest: z.string().optional(),
  }),
};

type TranscriptEvents = typeof transcriptEvents;

/** One thing that an agent said or asked for. */
export type TranscriptEvent = {
  [Type in keyof TranscriptEvents]: { type: Type; data: z.infer<TranscriptEvents[Type]> };
}[keyof TranscriptEvents];
