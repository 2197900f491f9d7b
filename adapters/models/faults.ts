// Three SDKs and three clients fail in their own ways. This file turns those into one vocabulary.

import { stripVTControlCharacters } from "node:util";
import { type ModelAnswer, ProviderError, type ProviderFault } from "../../cortex/provider.js";
import { shorten } from "../../journal/base/text.js";
import { redactText } from "../../journal/secrets/redact.js";
import { REDACTED } from "../../journal/secrets/span.js";
import { headerValues } from "./environment-headers.js";
import type { ProviderCall } from "./settings.js";

/** Thrown inside a transport, which knows what happened but not how to say it. */
export class TransportError extends Error {
  readonly kind: ProviderFault;
  readonly hint: string | undefined;
  /** The server refused the request, and might take it without tools. */
  mayRejectTools = false;

  /** `detail` may be the provider's own words. `hint` replaces the usual next step. */
  constructor(kind: ProviderFault, detail = "", hint?: string) {
    super(detail);
    this.kind = kind;
    this.hint = hint;
  }
}

const BY_STATUS: Record<number, ProviderFault> = {
  401: "rejected-key",
  403: "rejected-key",
  408: "timeout",
  413: "context-too-small",
  429: "rate-limit",
  504: "timeout",
};

// Errors within a stream and from clients come without a status, so their codes and words decide.
const BY_WORDS: [RegExp, ProviderFault][] = [
  [/context.(length|window)|prompt is too long/i, "context-too-small"],
  [
    /model_not_found|not_found_error.*model|model\b.*(not found|does not exist|is not supported)/i,
    "unknown-model",
  ],
  [/rate.limit|usage limit|quota|too many requests/i, "rate-limit"],
  [/no_credential|missing environment variable|missing bearer/i, "missing-key"],
  [/authentication_|invalid_api_key|unauthorized/i, "rejected-key"],
  [/content_filter|content_policy/i, "refusal"],
  [/reason: max_output_tokens/i, "cut-off"],
  [
    /ECONNREFUSED|ENOTFOUND|connection (refused|failed)|could not connect|error sending request/i,
    "unreachable",
  ],
  [/stream disconnected|connection lost|unexpected EOF/i, "broken-stream"],
];

/** The kind of an error that a server or a client reported. */
export function classify(words: string, status?: number | null): ProviderFault | undefined {
  return BY_STATUS[status ?? 0] ?? BY_WORDS.find(([pattern]) => pattern.test(words))?.[1];
}

/** The error has no `cause`, because an SDK's error can carry the key. */
export function toProviderError(
  fault: TransportError,
  call: ProviderCall,
  partial: ModelAnswer,
): ProviderError {
  const [summary, hint] = wording(call)[fault.kind];
  // Servers echo part of a key that they reject, which no search for the whole key would find.
  const detail = fault.kind === "rejected-key" ? "" : quote(fault.message, call);
  const message = detail === "" ? `${summary}.` : `${summary}: ${detail.replace(/\.$/, "")}.`;
  return new ProviderError(fault.kind, message, { hint: fault.hint ?? hint, partial });
}

function wording({
  provider,
  model,
  timeoutSeconds,
}: ProviderCall): Record<ProviderFault, [summary: string, hint: string]> {
  const local = provider.startsWith("ollama");
  const named = model === undefined ? "its default model" : `the model ${model}`;
  const signIn = "Sign in to the client, or give it a valid key.";
  return {
    "missing-key": [`${provider} has no key`, signIn],
    "rejected-key": [`${provider} rejected the key, or denied it access to ${named}`, signIn],
    "unknown-model": [
      `${provider} does not know ${named}`,
      local
        ? `Run \`ollama pull ${model}\`, or choose one from \`ollama list\`.`
        : "Pass --model with one that your account can use.",
    ],
    "rate-limit": [
      `${provider} hit a rate limit or quota`,
      "Wait and ask again, or check your plan's limits.",
    ],
    timeout: [
      `${provider} timed out`,
      `Ask again, with a --timeout over ${timeoutSeconds} or a faster model.`,
    ],
    refusal: [
      `${provider} refused to answer`,
      "Rephrase the question, or check the evidence with --dry-run.",
    ],
    "cut-off": [`The answer from ${provider} was cut off at the output limit`, "Ask a narrower question."],
    "empty-answer": [`${provider} finished without any text`, "Rephrase the question, or try another model."],
    "broken-stream": [`The stream from ${provider} broke before the answer was complete`, "Ask again."],
    unreachable: [
      `${provider} could not be reached`,
      local
        ? "Start it with `ollama serve`, or correct --endpoint."
        : "Check the endpoint and your connection.",
    ],
    "context-too-small": [
      `The request does not fit the context of ${named}`,
      "Send less text, for example with --max-memories, or choose a model with a larger context.",
    ],
    "missing-executable": [
      `${provider} could not start its client`,
      "Install the client, or pass its path with --executable.",
    ],
    cancelled: [`The request to ${provider} was cancelled`, "Ask again for a whole answer."],
    failed: [`${provider} failed`, "Check the request with --dry-run, or ask again later."],
  };
}

const LONGEST_DETAIL = 300;
/** A shorter value is a placeholder or a switch, and hiding it would mangle ordinary words. */
const SHORTEST_SECRET = 8;

/** Outside text as one short line, without the value of any variable that may hold a key. */
function quote(text: string, { apiKeyEnv, apiKey, client }: ProviderCall): string {
  const inVariables = Object.entries(process.env)
    .filter(([name]) => name === apiKeyEnv || /KEY|TOKEN|SECRET|PASSWORD/i.test(name))
    .map(([, value]) => value);
  const masked = [apiKey, client?.apiKey, ...inVariables, ...headerValues()]
    .flatMap((value) => (typeof value === "string" ? value.trim() : []))
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .reduce((rest, secret) => rest.replaceAll(secret, REDACTED), stripVTControlCharacters(text));
  const line = redactText(masked)
    .replace(/[\s\p{Cc}\p{Cf}]+/gu, " ")
    .trim();
  return shorten(line, LONGEST_DETAIL);
}
