import { JournalError } from "../../journal/base/errors.js";

interface Endpoint {
  create(body: object, options: { signal: AbortSignal }): PromiseLike<unknown>;
}

/** An `Anthropic`, `OpenAI` or `Ollama` client. It is typed by its shape, so that any version of an SDK fits. */
export interface ModelClient {
  baseURL?: string;
  apiKey?: unknown;
  messages?: Endpoint;
  responses?: Endpoint;
  chat?: { completions: Endpoint } | { send(body: object): PromiseLike<unknown> }["send"];
}

/** The part of the caller's client that a provider uses. */
export function requirePart<Part>(provider: string, sdk: string, part: Part | false | undefined): Part {
  if (part) return part;
  throw new JournalError("usage", `The client is not one that ${provider} can use.`, {
    hint: `Pass an instance of ${sdk}, or name the provider that fits the client.`,
  });
}
