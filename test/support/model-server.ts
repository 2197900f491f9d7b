// A stand-in for a hosted model, which plays a script over the real wire formats.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import {
  anthropicFrames,
  chatFrames,
  geminiFrames,
  ollamaFrames,
  openaiFrames,
  type Reply,
} from "./model-frames.js";

export type Turn = Reply & {
  /** Answers with this HTTP error instead. */
  error?: { status: number; body: unknown; headers?: Record<string, string> };
  /** After the text and before the closing events: end the response, reset the connection or go silent. */
  interrupt?: "end" | "reset" | "hang";
  /** Sent as it is, just before the interruption. */
  raw?: string;
};

/** A string is a turn of text. A function is called with the request's body when its turn comes. */
export type Script = (string | Turn | ((body) => Turn | Promise<Turn>))[];

const FORMATS = {
  "/v1/messages": { frames: anthropicFrames, type: "text/event-stream" },
  "/v1/responses": { frames: openaiFrames, type: "text/event-stream" },
  "/v1/chat/completions": { frames: chatFrames, type: "text/event-stream" },
  "/api/chat": { frames: ollamaFrames, type: "application/x-ndjson" },
  "/v1beta/models/scripted:streamGenerateContent": {
    frames: geminiFrames,
    type: "text/event-stream",
    streams: true,
  },
};

/**
 * Answers each model request with the next turn, and keeps it in `requests`. Listens on a free loopback
 * port, or on `socket`.
 */
export async function startModelServer(script: Script = [], socket?) {
  let turns = [...script];
  const requests: { path: string; headers; body }[] = [];
  const server = createServer((request, response) => {
    answer(request, response).catch((error) =>
      fail(response, { status: 400, body: { error: { message: String(error) } } }),
    );
  });
  async function answer(request, response) {
    const path = request.url.split("?")[0];
    const format = request.method === "POST" && FORMATS[path];
    if (!format)
      return fail(response, { status: 404, body: { error: { message: `${path} is not scripted` } } });
    const body = await json(request);
    const serial = requests.push({ path, headers: request.headers, body });
    const next = turns.shift();
    if (next === undefined) throw new Error("the script has no turn left");
    const turn =
      typeof next === "string" ? { text: next } : typeof next === "function" ? await next(body) : next;
    if (turn.error) return fail(response, turn.error);
    const frames = format.frames(turn, body.model, serial);
    const streams = format.streams ?? body.stream;
    response.writeHead(200, { "content-type": streams ? format.type : "application/json" });
    if (streams) stream(response, turn, frames);
    else response.end(JSON.stringify(frames.whole));
  }
  await once(socket ? server.listen(socket) : server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    /** Starts a new script, and forgets the requests so far. */
    play(next: Script) {
      turns = [...next];
      requests.length = 0;
    },
    async close() {
      server.close();
      server.closeAllConnections();
      await once(server, "close");
    },
  };
}

function stream(response: ServerResponse, { interrupt, raw = "" }: Turn, { content, closing }) {
  response.write(content.join("") + raw, () => {
    if (interrupt === "reset") response.destroy();
    else if (interrupt !== "hang") response.end(interrupt ? "" : closing.join(""));
  });
}

function fail(response: ServerResponse, { status, body, headers = {} }) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}
