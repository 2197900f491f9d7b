import * as z from "zod";
import type { ModelAnswer, RequestPreview } from "../../cortex/provider.js";
import { JournalError, messageOf } from "../../journal/base/errors.js";
import { TOKEN_KINDS, type Usage } from "../../journal/events/transcript.js";
import { usageIn, usageOf } from "../transcripts/fields.js";
import { TransportError, toProviderError } from "./faults.js";
import type { ProviderCall } from "./settings.js";

/** A request that is ready to go. `send` sends what `preview` shows, and throws unless the answer is whole. */
export interface PreparedRequest {
  preview: RequestPreview;
  send(builder: AnswerBuilder, signal: AbortSignal): Promise<void>;
}

export const tokenCount = z.number().nonnegative().nullish();
type TokenCount = z.infer<typeof tokenCount>;

/** An answer as far as it has arrived. */
export class AnswerBuilder {
  readonly answer: ModelAnswer;
  readonly #onText: ProviderCall["onText"];
  /** The text's length and the usage before the present request. */
  #earlier: { length: number; usage: Usage } = { length: 0, usage: {} };
  #usage: Usage = {};

  constructor({ model, onText }: ProviderCall) {
    this.answer = { text: "", model, usage: {}, warnings: [] };
    this.#onText = onText;
  }

  write(text: string): void {
    if (text === "") return;
    this.answer.text += text;
    this.#onText?.(text);
  }

  /** Keeps the texts of a client's successive messages apart. */
  startParagraph(): void {
    if (/[^\n]$/.test(this.answer.text)) this.write("\n\n");
  }

  /** Begins another request for the same answer, whose counts are added to those so far. */
  startRequest(): void {
    this.startParagraph();
    this.#earlier = { length: this.answer.text.length, usage: { ...this.answer.usage } };
    this.#usage = {};
  }

  /** Whether the present request has brought any text. */
  get hasReplied(): boolean {
    return this.answer.text.slice(this.#earlier.length).trim() !== "";
  }

  /** `reported` is the provider's own object, which says how much of the input was cached. */
  count(input: TokenCount, output: TokenCount, reported?: unknown): void {
    // Clients and gateways report zeros for counts that they lack. No real request has zero input tokens.
    if (input) Object.assign(this.#usage, usageOf(input, undefined, usageIn(reported)));
    if (output || (output === 0 && this.#usage.input)) this.#usage.output = output;
    for (const key of TOKEN_KINDS) {
      const count = this.#usage[key];
      if (count !== undefined) this.answer.usage[key] = (this.#earlier.usage[key] ?? 0) + count;
    }
  }
}

/** Runs `work` under the call's timeout and signal. Whatever goes wrong comes out as a `ProviderError`. */
export async function runWithTimeout<Result>(
  call: ProviderCall,
  work: (builder: AnswerBuilder, signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const builder = new AnswerBuilder(call);
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), call.timeoutSeconds * 1000);
  const signal = call.signal ? AbortSignal.any([call.signal, deadline.signal]) : deadline.signal;
  try {
    signal.throwIfAborted();
    return await work(builder, signal);
  } catch (error) {
    // The SDKs end an aborted stream quietly, so it looks broken. The signals tell the real cause.
    if (call.signal?.aborted) throw toProviderError(new TransportError("cancelled"), call, builder.answer);
    if (deadline.signal.aborted) throw toProviderError(new TransportError("timeout"), call, builder.answer);
    // A tool could not read or write the store, which is no fault of the provider.
    if (error instanceof JournalError) throw error;
    throw toProviderError(
      error instanceof TransportError ? error : new TransportError("failed", messageOf(error)),
      call,
      builder.answer,
    );
  } finally {
    clearTimeout(timer);
  }
}

/** Reads the events that `schema` names. Other types pass as `undefined`, since providers keep adding them. */
export function eventReader<Schema extends z.ZodDiscriminatedUnion<readonly TypedEvent[]>>(
  schema: Schema,
): (event: unknown) => z.infer<Schema> | undefined {
  const known = new Set(schema.options.flatMap((option) => [...option.shape.type.values]));
  const envelope = z.object({ type: z.string() });
  return (event) => (known.has(parseReply(envelope, event).type) ? parseReply(schema, event) : undefined);
}

type TypedEvent = z.ZodObject<{ type: z.ZodLiteral<string> }>;

export function parseReply<Schema extends z.ZodType>(schema: Schema, reply: unknown): z.infer<Schema> {
  const result = schema.safeParse(reply);
  if (result.success) return result.data;
  throw new TransportError(
    "broken-stream",
    `a reply was malformed at "${result.error.issues[0]?.path.join(".")}"`,
  );
}
