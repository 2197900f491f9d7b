import { addAbortListener, setMaxListeners } from "node:events";
import type { Ollama } from "ollama/browser";
import * as z from "zod";
import { linesOf, parseLine } from "./json-lines.js";
import { type ModelClient, requirePart } from "./own-client.js";
import { patientFetch } from "./patient-fetch.js";
import { endpointOf, type ProviderCall } from "./settings.js";

const DEFAULT_PORT = 11434;

export function ollamaHost(call: ProviderCall): string {
  return endpointOf(call, "OLLAMA_HOST", `http://127.0.0.1:${DEFAULT_PORT}`, completeHost);
}

/** Ollama's own shorthand may leave out the scheme, and with it the host or the port. */
function completeHost(text: string): string {
  if (text === "" || text.includes("://")) return text;
  const [authority = "", ...path] = text.replace(/^:(?=\d)/, "127.0.0.1:").split("/");
  return [`http://${authority}${/:\d+$/.test(authority) ? "" : `:${DEFAULT_PORT}`}`, ...path].join("/");
}

/**
 * The SDK takes no signal, prints to stdout on an error page and skips a line that is not JSON. Its `fetch` is the
 * one place to fix all three.
 */
export async function openOllama(host: string, signal: AbortSignal): Promise<Ollama> {
  const { Ollama } = await import("ollama/browser");
  return new Ollama({
    host,
    async fetch(url, init) {
      const response = await patientFetch(url, { ...init, signal });
      if (!response.ok) throw await httpError(response);
      const streamed = response.headers.get("content-type")?.includes("ndjson");
      return streamed && response.body ? new Response(checkedLines(response.body)) : response;
    },
  });
}

const configSchema = z.object({ config: z.object({ host: z.string() }) });

/** A client's `chat`, made to end with a signal, which a caller's own client knows nothing of. */
export function ollamaChatOf(client: ModelClient): {
  host: string | undefined;
  chat: (body: object, signal: AbortSignal) => Promise<unknown>;
} {
  const chat = requirePart("ollama-api", "Ollama", typeof client.chat === "function" && client.chat);
  return {
    host: configSchema.safeParse(client).data?.config.host,
    chat: (body, signal) =>
      new Promise((resolve, reject) => {
        // Each round of tool calls adds two.
        setMaxListeners(0, signal);
        addAbortListener(signal, () => reject(new Error("aborted")));
        chat.call(client, body).then((stream) => {
          const abort = stream instanceof Object && "abort" in stream && stream.abort;
          if (typeof abort === "function") addAbortListener(signal, () => void abort.call(stream));
          resolve(stream);
        }, reject);
      }),
  };
}

async function* checkedLines(body: ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (const line of linesOf(body.pipeThrough(new TextDecoderStream()))) {
    parseLine(line);
    yield Buffer.from(`${line}\n`);
  }
}

async function httpError(response: Response): Promise<Error> {
  const body = z.object({ error: z.string() }).safeParse(await response.json().catch(() => undefined));
  const { status, statusText, headers } = response;
  return Object.assign(new Error(body.data?.error ?? statusText), { status, headers });
}
