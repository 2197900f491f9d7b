// The rounds in which a model calls tools before it answers. Each API only says how its messages look.
import type { AnswerBuilder } from "./exchange.js";
import { TransportError } from "./faults.js";
import type { ProviderCall } from "./settings.js";

const MOST_ROUNDS = 8;

export interface ToolCall {
  id: string;
  name: string;
  /** JSON text, as the model wrote it. */
  args: string;
}

/** `closed` asks for the answer. Some APIs still need the definitions of the tools that were called before. */
export type ToolMode = "offered" | "closed" | "absent";

export interface Turn<Message> {
  /** The model's reply, in the form in which the API takes it back. */
  messages: Message[];
  calls: ToolCall[];
}

export interface Dialect<Message> {
  /** Sends the prompt, followed by `history`. */
  send(history: Message[], mode: ToolMode): Promise<Turn<Message>>;
  results(answered: (ToolCall & { result: string })[]): Message[];
}

export function firstMode({ tools }: ProviderCall): ToolMode {
  return tools ? "offered" : "absent";
}

/** Returns once the model calls no more tools, or may not. */
export async function runToolLoop<Message>(
  call: ProviderCall,
  builder: AnswerBuilder,
  dialect: Dialect<Message>,
): Promise<void> {
  const { tools } = call;
  let mode = firstMode(call);
  let turn = await dialect.send([], mode).catch(async (error: unknown) => {
    if (!tools || !(error instanceof TransportError && error.mayRejectTools)) throw error;
    mode = "absent";
    const plain = await dialect.send([], mode);
    builder.answer.warnings.push(
      "The model or its server takes no tools, so it saw only the first evidence. With --no-tools, that gets the whole budget.",
    );
    return plain;
  });
  const history: Message[] = [];
  for (let round = 1; tools && mode === "offered" && turn.calls.length > 0; round++) {
    const answered = [];
    for (const made of turn.calls) answered.push({ ...made, result: await tools.call(made.name, made.args) });
    history.push(...turn.messages, ...dialect.results(answered));
    if (round === MOST_ROUNDS || tools.isSpent()) mode = "closed";
    builder.startRequest();
    turn = await dialect.send(history, mode);
  }
}
