// What the SDK transports share.
import * as z from "zod";
import { errnoOf, messageOf } from "../../journal/base/errors.js";
import { baseUrlOf, type Vendor } from "./environment-headers.js";
import { classify, TransportError } from "./faults.js";
import { patientFetch } from "./patient-fetch.js";
import type { ProviderCall } from "./settings.js";

/** Enough for a model that reasons at length before it writes. */
export const HOSTED_OUTPUT_TOKENS = 16_000;

const CHAT_ONLY = " For a server that has only Chat Completions, use --provider openai-chat.";

/** Where a request goes, and what holds its key: null if none is sent although the server may want one. */
interface Target {
  url: string;
  keySource?: string | null;
}

/** One attempt and no redirect: what is sent, and where, is what the preview shows. */
export function sdkOptions(
  call: ProviderCall,
  vendor: Vendor,
): { baseURL: string; timeout: number; maxRetries: 0; logLevel: "off"; fetch: typeof fetch } {
  const timeout = Math.ceil(call.timeoutSeconds * 1000);
  return { baseURL: baseUrlOf(call, vendor), timeout, maxRetries: 0, logLevel: "off", fetch: patientFetch };
}

export function keySourceOf({ client, apiKey, apiKeyEnv }: ProviderCall, vendor: Vendor): string {
  if (client) return "the client";
  return apiKey === undefined ? (apiKeyEnv ?? vendor.keyVariable) : "the apiKey option";
}

/** Checked here, because an SDK without a key goes looking for profiles on disk. */
export function readKey(call: ProviderCall, vendor: Vendor): string {
  const source = keySourceOf(call, vendor);
  const key = (call.apiKey ?? process.env[source] ?? "").trim();
  if (/^[!-~]+$/.test(key)) return key;
  const problem = key === "" ? "is not set" : "holds characters that no key has";
  throw new TransportError(
    "missing-key",
    `${source} ${problem}`,
    call.apiKey === undefined
      ? `Export the key as ${source}, or name another variable with --api-key-env.`
      : "Pass the key as the provider issued it.",
  );
}

/** The fields that the SDKs' errors have in common. */
const sdkErrorSchema = z.object({
  status: z.number().optional(),
  headers: z.instanceof(Headers).optional(),
  type: z.string().nullish().catch(undefined),
  code: z.string().nullish().catch(undefined),
  apiMessage: z.string().nullish(),
});

const streamSchema = z.custom<AsyncIterable<unknown>>(
  (value) => value instanceof Object && Symbol.asyncIterator in value,
);

/** Hands a stream's events to `read` until it returns true for the last one, or the stream ends and `isWhole`. */
export async function readStream(
  target: Target,
  open: () => PromiseLike<unknown>,
  read: (event: unknown) => boolean,
  isWhole = () => false,
): Promise<void> {
  const events = await open().then(undefined, (error: unknown) => {
    const fault = requestFault(error, target);
    const { status = 0, words } = inspect(error);
    // Servers word this in many ways, and some only say that the request is invalid.
    const isSuspect =
      /tool|function/i.test(words) || (fault.kind === "failed" && [400, 422].includes(status));
    fault.mayRejectTools = isSuspect && status >= 400 && ["failed", "unknown-model"].includes(fault.kind);
    throw fault;
  });
  try {
    for await (const event of streamSchema.parse(events)) if (read(event)) return;
  } catch (error) {
    if (error instanceof TransportError) throw error;
    // A parser's message quotes a fragment of the input, which may be part of a key.
    if (error instanceof SyntaxError) throw new TransportError("broken-stream", "an event was not JSON");
    const { words, detail } = inspect(error);
    throw new TransportError(classify(words) ?? (timedOut(error) ? "timeout" : "broken-stream"), detail);
  }
  if (!isWhole()) throw new TransportError("broken-stream");
}

/** Why a request got no successful response. */
export function requestFault(error: unknown, { url, keySource }: Target): TransportError {
  if (error instanceof TransportError) return error;
  const { status, headers, words, detail } = inspect(error);
  if (status === undefined) {
    const reason = rootCause(error);
    return new TransportError(
      timedOut(error) ? "timeout" : "unreachable",
      `${url} (${errnoOf(reason) ?? messageOf(reason)})`,
    );
  }
  const kind = classify(words, status);
  if (kind === "rejected-key" && keySource === null)
    return new TransportError("missing-key", `${url} wants one`, "Name its variable with --api-key-env.");
  if (kind === "rejected-key") {
    return new TransportError(
      kind,
      "",
      keySource ? `Check the key in ${keySource}, and that it belongs to ${new URL(url).host}.` : undefined,
    );
  }
  const wait = Number(headers?.get("retry-after"));
  const hint = wait > 0 ? `Ask again in ${wait} seconds.` : undefined;
  if (kind) return new TransportError(kind, detail, hint);
  const misplaced = status < 400 || status === 404 || status === 405;
  return new TransportError(
    "failed",
    `${url} answered ${status} (${detail.replace(`${status} `, "")})`,
    misplaced ? `Check --endpoint.${status === 404 && url.endsWith("/responses") ? CHAT_ONLY : ""}` : hint,
  );
}

function inspect(error: unknown): { status?: number; headers?: Headers; words: string; detail: string } {
  const { status, headers, type, code, apiMessage } = sdkErrorSchema.safeParse(error).data ?? {};
  const detail = apiMessage ?? messageOf(error);
  return { status, headers, detail, words: [type, code, detail].join(" ") };
}

/** A connection attempt, or a caller's own client, can give up before our own timeout. */
function timedOut(error: unknown): boolean {
  const reason = rootCause(error);
  return /TIME_?D? ?OUT/i.test(errnoOf(reason) ?? messageOf(reason));
}

function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause !== undefined ? rootCause(error.cause) : error;
}
