import * as z from "zod";
import { messageOf } from "../../../journal/base/errors.js";
import { isObject, jsonText } from "../../../journal/base/exact-json.js";
import type { EventData } from "../../../journal/events/catalog.js";
import type { CallResult } from "../../../journal/recording/calls.js";
import { anything, label, partText, usageIn } from "../../transcripts/fields.js";
import { valueText } from "../sdk/value-text.js";

export type ToolOutcome = Pick<CallResult, "status" | "result">;

const callsSchema = z.array(z.object({ id: label, name: label, args: anything, error: label })).catch([]);

// Messages are read by shape, since an application may hold more than one copy of LangChain.
const messageSchema = z.object({
  type: label,
  role: label,
  id: label,
  content: anything,
  tool_calls: callsSchema,
  invalid_tool_calls: callsSchema,
  tool_call_id: label,
  status: label,
  usage_metadata: anything,
  response_metadata: z.object({ model_name: label, model: label }).optional().catch(undefined),
});

export type Message = z.infer<typeof messageSchema>;

/** One answer of a model. */
export interface ModelReply {
  message: Message;
  usage: EventData["message.recorded"]["usage"];
  model: string | undefined;
}

const resultSchema = z.object({
  generations: z.array(z.array(z.object({ text: label, message: anything }).nullish())),
  llmOutput: z.object({ tokenUsage: anything, usage: anything }).nullish().catch(undefined),
});

/** Takes any form that LangChain does: a message, `{role, content}`, `[role, content]` or a string. */
export function readMessage(value: unknown): Message {
  if (Array.isArray(value)) {
    const pair: unknown[] = value;
    return messageSchema.parse({ role: pair[0], content: pair[1] });
  }
  return messageSchema.parse(isObject(value) ? value : { role: "user", content: value });
}

/** The messages of a graph's state, of a `Command`, or of a list. */
export function messagesIn(value: unknown): Message[] {
  if (!isObject(value)) return Array.isArray(value) ? value.map(readMessage) : [];
  const found = value.messages ?? (isObject(value.update) ? value.update.messages : undefined);
  return found === undefined ? [] : [found].flat().map(readMessage);
}

export function roleOf({ type, role }: Message): "system" | "user" | "assistant" | "tool" {
  const name = role ?? type;
  if (name === "system" || name === "developer") return "system";
  if (name === "ai" || name === "assistant") return "assistant";
  return name === "tool" || name === "function" ? "tool" : "user";
}

export function proseOf({ content }: Message): string {
  return Array.isArray(content)
    ? content.flatMap((part) => partText(part) ?? []).join("\n")
    : jsonText(content);
}

/** What a model is being asked now. The rest of its input is the history of earlier turns. */
export function promptsIn(messages: readonly Message[]): Message[] {
  const answered = messages.findLastIndex((message) => roleOf(message) === "assistant");
  return messages.filter(
    (message, at) => roleOf(message) === "system" || (roleOf(message) === "user" && at > answered),
  );
}

export function replyOf(message: Message, reported?: unknown): ModelReply {
  const usage = usageIn(message.usage_metadata) ?? usageIn(reported);
  const { model_name, model } = message.response_metadata ?? {};
  // Some providers fill in zeros when the server reported nothing. No real call reads zero tokens.
  return { message, usage: usage?.input || usage?.output ? usage : undefined, model: model_name ?? model };
}

/** Reads the first choice of an `LLMResult`. */
export function replyIn(result: unknown): ModelReply {
  const { generations, llmOutput } = resultSchema.parse(result);
  const first = generations[0]?.[0];
  const tokens = llmOutput?.tokenUsage;
  return replyOf(
    readMessage(first?.message ?? { role: "assistant", content: first?.text }),
    isObject(tokens) ? { input: tokens.promptTokens, output: tokens.completionTokens } : llmOutput?.usage,
  );
}

/** A tool gives a `ToolMessage` if it was called with an id, and otherwise its own value or a `Command`. */
export function outcomeOf(output: unknown): ToolOutcome {
  const isCommand = isObject(output) && output.lg_name === "Command";
  const message = isCommand
    ? messagesIn(output).findLast((found) => roleOf(found) === "tool")
    : isObject(output) && "tool_call_id" in output
      ? readMessage(output)
      : undefined;
  const status = message?.status === "error" ? "error" : "ok";
  return { status, result: valueText(message ? message.content : output) };
}

/**
 * LangGraph pauses a graph, and hands control to its parent, by throwing. Neither is a failure.
 * An abort rejects a tool's promise at once, while its function may well go on.
 */
export function outcomeOfThrow(error: unknown, isAborted = false): ToolOutcome {
  if (isObject(error) && error.name === "ParentCommand") return outcomeOf(error.command);
  const failure = isAborted ? "abandoned" : "error";
  return { status: isPause(error) ? "paused" : failure, result: messageOf(error) };
}

export function isPause(error: unknown): boolean {
  return isObject(error) && ["GraphInterrupt", "NodeInterrupt", "GraphDrained"].includes(String(error.name));
}
