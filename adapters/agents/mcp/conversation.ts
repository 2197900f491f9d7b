import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { describeFailure } from "../../../journal/base/errors.js";
import { ExactNumber, type JsonObject, jsonText } from "../../../journal/base/exact-json.js";
import { refusalWithAdvice } from "../../../journal/policy/wording.js";
import type { CallResult } from "../../../journal/recording/calls.js";
import type { LiveSession } from "../../../journal/recording/live-session.js";
import { anything, resultText } from "../../transcripts/fields.js";
import { argumentsText, type McpHook } from "./hook.js";
import { MAX_LINE_BYTES, readFrame, writeFrame } from "./wire.js";

type ToolOutcome = Pick<CallResult, "status" | "result">;

/** A client request whose response the proxy needs to see. One without `call_id` asks for the list of tools. */
interface PendingRequest {
  id: unknown;
  call_id?: string;
  /** The tool's name and arguments, by which a call is known when the client resumes it. */
  call?: unknown;
}

const paramsSchema = z.object({
  name: z.string().catch(""),
  arguments: anything,
  requestId: anything,
  inputResponses: anything,
  requestState: anything,
});
const resultSchema = z.object({
  tools: z.array(z.unknown()).catch([]),
  content: z.array(z.unknown()).min(1).optional().catch(undefined),
  isError: anything,
  resultType: anything,
});

/** Follows the messages between an MCP client and its server, and judges and records the tool calls. */
export class ProxyConversation {
  readonly #session: LiveSession;
  readonly #hook: McpHook;
  readonly #report: (problem: string) => void;
  readonly #pending: PendingRequest[] = [];
  /** Calls whose result was `input_required`. The client sends each again, with the input and a new id. */
  readonly #suspended: PendingRequest[] = [];
  /** Request ids are reused, and several proxies may record into one run. */
  readonly #tag = randomBytes(3).toString("hex");
  #calls = 0;

  constructor(session: LiveSession, hook: McpHook, report: (problem: string) => void) {
    this.#session = session;
    this.#hook = hook;
    this.#report = report;
  }

  get isBusy(): boolean {
    return this.#pending.length > 0;
  }

  /** What to send on, and what to answer in the server's place. Only a refused call is taken out of a line. */
  async fromClient(line: Buffer): Promise<{ forward: Buffer; reply: Buffer }> {
    if (line.length > MAX_LINE_BYTES) {
      const error = { code: -32600, message: "The AgentDiff proxy cannot judge a message over 256 MB." };
      this.#report(error.message);
      return { forward: Buffer.alloc(0), reply: writeFrame([encode({ id: null, error })], false) };
    }
    const { packets, isBatch } = readFrame(line);
    const kept: Buffer[] = [];
    const replies: Buffer[] = [];
    for (const { bytes, message } of packets) {
      const text = await this.#refusalFor(message);
      if (text === undefined) kept.push(bytes);
      else if ("id" in message) replies.push(toolError(message, text));
    }
    const forward = kept.length === packets.length ? line : writeFrame(kept, isBatch);
    return { forward, reply: writeFrame(replies, isBatch) };
  }

  async fromServer(line: Buffer): Promise<void> {
    for (const { message } of readFrame(line).packets) {
      if (message.method === "notifications/tools/list_changed") this.#hook.forget();
      // The server numbers its own requests, so their ids say nothing about the client's.
      const request = "method" in message ? undefined : this.#take(message.id);
      if (!request) continue;
      const result = resultSchema.safeParse(message.result).data;
      if (!request.call_id) this.#hook.learn(result?.tools ?? []);
      else if (result?.resultType === "input_required") this.#suspended.push(request);
      else await this.#answer(request, outcomeOf(message));
    }
  }

  /** Fails the calls that the server will never answer. */
  async serverGone(result: string): Promise<void> {
    for (const request of this.#pending.splice(0)) await this.#answer(request, { status: "error", result });
    for (const request of this.#suspended.splice(0))
      await this.#answer(request, {
        status: "abandoned",
        result: "The server asked for input that never came.",
      });
  }

  async #refusalFor(message: JsonObject): Promise<string | undefined> {
    const params = paramsSchema.safeParse(message.params).data;
    if (message.method === "tools/list") this.#pending.push({ id: message.id });
    if (message.method === "notifications/cancelled") {
      const outcome = { status: "abandoned", result: "The client cancelled the call." } as const;
      await this.#answer(this.#take(params?.requestId), outcome);
    }
    if (message.method !== "tools/call" || this.#resumes(message, params)) return undefined;
    try {
      return await this.#request(message, params?.name ?? "", params?.arguments);
    } catch (error) {
      const problem = `The call was not run, because AgentDiff could not record it. ${describeFailure(error)}`;
      this.#report(problem);
      return problem;
    }
  }

  /** Only the very call that was judged goes on without a new verdict. */
  #resumes(message: JsonObject, params: z.infer<typeof paramsSchema> | undefined): boolean {
    if (!("id" in message) || (params?.inputResponses ?? params?.requestState) === undefined) return false;
    const at = this.#suspended.findIndex(({ call }) =>
      isDeepStrictEqual(call, [params?.name, params?.arguments]),
    );
    const [request] = at < 0 ? [] : this.#suspended.splice(at, 1);
    if (request) this.#pending.push({ ...request, id: message.id });
    return request !== undefined;
  }

  async #request(message: JsonObject, tool: string, args: unknown): Promise<string | undefined> {
    const call_id = `${this.#tag}-${++this.#calls}`;
    const call = { call_id, tool, args: argumentsText(args) ?? "", ...this.#hook.contextOf(tool) };
    const refusal = await this.#session.request(call, this.#hook.enforcementOf(tool, args));
    if (refusal) return refusalWithAdvice(refusal);
    if ("id" in message) this.#pending.push({ id: message.id, call_id, call: [tool, args] });
    else await this.#answer({ id: null, call_id }, { status: "abandoned", result: "The call had no id." });
    return undefined;
  }

  /** The tool has run, so the client gets its result even if that cannot be recorded. */
  async #answer(request: PendingRequest | undefined, outcome: ToolOutcome): Promise<void> {
    try {
      if (request?.call_id) await this.#session.answer({ call_id: request.call_id, ...outcome });
    } catch (error) {
      this.#report(`A call's result was not recorded. ${describeFailure(error)}`);
    }
  }

  /** A server that is written in JavaScript rounds a 64-bit id, so the exact one is only tried first. */
  #take(id: unknown): PendingRequest | undefined {
    const rounded = (value: unknown): unknown =>
      value instanceof ExactNumber ? Number(value.digits) : value;
    const request =
      this.#pending.find((pending) => isDeepStrictEqual(pending.id, id)) ??
      this.#pending.find((pending) => rounded(pending.id) === rounded(id));
    if (request) this.#pending.splice(this.#pending.indexOf(request), 1);
    return request;
  }
}

function outcomeOf({ result, error }: JsonObject): ToolOutcome {
  if (error != null) return { status: "error", result: jsonText(error) };
  const { content, isError } = resultSchema.safeParse(result).data ?? {};
  return {
    status: isError === true ? "error" : "ok",
    result: content ? resultText(content) : jsonText(result),
  };
}

/** A tool error reaches the model, which can then try something else. A protocol error often does not. */
function toolError({ id }: JsonObject, text: string): Buffer {
  return encode({ id, result: { resultType: "complete", content: [{ type: "text", text }], isError: true } });
}

function encode(response: JsonObject): Buffer {
  return Buffer.from(jsonText({ jsonrpc: "2.0", ...response }));
}
