import * as z from "zod";
import type { Status, TranscriptBuilder } from "../builder.js";
import { anything, count, id, label, list, plus, resultText, usageOf } from "../fields.js";
import { isObject, type JsonObject, jsonText, objectsIn } from "../json.js";
import { LinkedFiles } from "../linked.js";
import type { Reader, Reading } from "../reader.js";
import type { Call, Turn } from "../turn.js";
import { unknownType } from "../warnings.js";

const tokensSchema = z.object({ input: count, output: count, thoughts: count, cached: count });
const messageSchema = z.object({
  id,
  type: z.string(),
  content: anything,
  toolCalls: list,
  tokens: tokensSchema.nullish(),
  model: label,
});
const callSchema = z.object({
  id,
  name: z.string(),
  args: anything,
  result: anything,
  status: label,
  agentId: label,
});

const NOTICES = new Set(["info", "warning", "error"]);

/** The logs in ~/.gemini/tmp: JSON Lines, or in older versions one object with `messages`. */
export const geminiCli: Reader = {
  recognises: (record) =>
    ("sessionId" in record && "projectHash" in record) || record.type === "gemini" || isObject(record.$set),
  isLog: true,
  open: (builder) => new GeminiLog(builder),
};

class GeminiLog implements Reading {
  /** A message is written again whenever it grows, so each copy only adds what is new. */
  private readonly seen = new Map<string, { turn: Turn; calls: Map<string, Call> } | undefined>();
  private readonly agentCalls = new Map<string, string>();
  private sessionId = "";

  constructor(private readonly builder: TranscriptBuilder) {}

  read(record: JsonObject, parent?: string): void {
    if ("$rewindTo" in record)
      this.builder.warnings.add("the chat was rewound; calls made before that still count");
    else if (isObject(record.$set)) this.readSnapshot(record.$set.messages, parent);
    else if ("type" in record) this.readMessage(record, parent);
    else if (typeof record.sessionId === "string") {
      this.sessionId ||= record.sessionId;
      this.builder.warnings.each("a message", list.parse(record.messages), (message) =>
        this.readMessage(message, parent),
      );
      // A patch shortens what the model is shown next, and changes nothing that happened.
    } else if (!("$patch" in record)) throw unknownType(undefined);
  }

  async finish(): Promise<void> {
    const files = new LinkedFiles(this.builder);
    for (const [agentId, callId] of this.agentCalls) {
      const paths = [`${this.sessionId}/${agentId}.jsonl`];
      await this.builder.within(callId, () => files.read(paths, (record) => this.read(record, callId)));
    }
  }

  /** After a compression the history comes again under new ids. Only a real response has tokens. */
  private readSnapshot(messages: unknown, parent: string | undefined): void {
    const isFirst = this.builder.lastTurn === undefined;
    const news = list.parse(messages)?.filter((message) => isFirst || (isObject(message) && message.tokens));
    this.builder.warnings.each("a message", news, (message) => this.readMessage(message, parent));
  }

  private readMessage(value: unknown, parent: string | undefined): void {
    const { builder } = this;
    const message = messageSchema.parse(value);
    const key = `${parent} ${message.id ?? this.seen.size}`;
    const text = textOf(message.content);
    if (message.type === "user") {
      if (text !== "" && !this.seen.has(key))
        builder.prompt(text.startsWith("<session_context>") ? "system" : "user", text, parent);
      this.seen.set(key, undefined);
    } else if (message.type === "gemini") {
      const { turn, calls } = this.seen.get(key) ?? {
        turn: builder.turn("", { parent }),
        calls: new Map<string, Call>(),
      };
      this.seen.set(key, { turn, calls });
      if (text !== "") turn.texts[0] = text;
      turn.model = message.model;
      // Other providers count reasoning as output.
      if (message.tokens)
        turn.usage = usageOf(message.tokens.input, plus(message.tokens.output, message.tokens.thoughts), {
          cached_input: message.tokens.cached,
        });
      let position = 0;
      builder.warnings.each("a tool call", message.toolCalls, (item) =>
        this.readCall(item, position++, turn, calls),
      );
    } else if (!NOTICES.has(message.type)) throw unknownType(message.type);
  }

  private readCall(item: unknown, position: number, turn: Turn, calls: Map<string, Call>): void {
    const logged = callSchema.parse(item);
    const key = `${position} ${logged.id}`;
    const call = calls.get(key) ?? this.builder.call(turn, logged.id, logged.name, logged.args);
    calls.set(key, call);
    if (logged.agentId) this.agentCalls.set(logged.agentId, call.id);
    const hasEnded = logged.result != null || logged.status === "cancelled" || logged.status === "error";
    if (hasEnded && !call.answered) this.builder.settle(call, ...functionOutcome(logged));
  }
}

/** Results are echoed as parts of user messages; they have no text, and neither have thoughts. */
function textOf(content: unknown): string {
  if (typeof content === "string") return content;
  const parts: unknown[] = Array.isArray(content) ? content : [content];
  return parts
    .map((part) => (isObject(part) ? (part.thought ? "" : jsonText(part.text)) : jsonText(part ?? undefined)))
    .join("");
}

/** The text and status in a list of parts with a `functionResponse`, which forks of Gemini CLI write too. */
export function functionOutcome({
  name,
  result,
  status,
}: Pick<z.infer<typeof callSchema>, "name" | "result" | "status">): [text: string, status: Status] {
  const wrapper = objectsIn(result).find((part) => isObject(part.functionResponse))?.functionResponse;
  const response = isObject(wrapper) ? (wrapper.response ?? wrapper) : (result ?? undefined);
  const text = resultText(isObject(response) ? (response.output ?? response.error ?? response) : response);
  if (status === "cancelled") return [text, "denied"];
  const failed = status === "error" || (isObject(response) && Boolean(response.error));
  if (name !== "run_shell_command") return [text, failed ? "error" : "ok"];
  // A command that exits with an error still has the status "success".
  const exited = /^Exit Code: -?[1-9]/m.test(text.slice(-300));
  return [text.replace(/\nProcess Group PGID: \d+/, ""), failed || exited ? "error" : "ok"];
}
