// Finds the newest prompts of all runs without reading the older ones.

import * as z from "zod";
import { shellQuote } from "../base/shell-quote.js";
import { shorten } from "../base/text.js";
import { hydrate } from "../events/payloads.js";
import type { RunStarted } from "../events/run.js";
import type { Payload } from "../events/transcript.js";
import type { Store } from "../storage/store.js";
import { openView, type View, type ViewRows } from "../storage/views.js";
import { effectsIn } from "./effects.js";
import { gateOf } from "./masking-gate.js";
import { type Run, runProjection } from "./run.js";

const PAGE = 32;
const LONGEST_TEXT = 2000;

const pointerSchema = z.object({ run: z.string(), prompt: z.int(), position: z.int() });
export type PromptPointer = z.infer<typeof pointerSchema>;

/**
 * `begun` holds each prompt that had an effect, by its start. `effects` holds it again for each moment at which it
 * had one, and `harms` for each at which it lost something or made a denied change.
 */
type Order = "begun" | "effects" | "harms";

export const promptView: View<PromptPointer> = {
  ...runProjection("prompts", 1, rowsOf),
  schema: pointerSchema,
};

function rowsOf(run: Run): ViewRows<PromptPointer> {
  const rows = new Map<string, [[Order, number, number], PromptPointer]>();
  const add = (order: Order, position: number, prompt: number): unknown =>
    rows.set(`${order} ${position} ${prompt}`, [
      [order, position, prompt],
      { run: run.id, prompt, position },
    ]);
  for (const { prompt, position, isHarm } of effectsIn(run)) {
    add("begun", run.prompts.list[prompt - 1]?.position ?? position, prompt);
    add("effects", position, prompt);
    if (isHarm) add("harms", position, prompt);
  }
  return rows.values();
}

/** This store's own prompts, newest first and each once, as far back as the position `after`. */
export function* newestPrompts(store: Store, order: Order, after = 0): Generator<PromptPointer, undefined> {
  const table = openView(store, promptView);
  const seen = new Set<string>();
  for (let end = store.journal.position() + 1, limit = PAGE; ; limit *= 2) {
    const page = table.list([order], { reverse: true, limit, between: [after + 1, end] });
    for (const pointer of page) {
      const key = `${pointer.run} ${pointer.prompt}`;
      if (!seen.has(key) && !store.entry("run.imported", pointer.run)) yield pointer;
      seen.add(key);
    }
    const last = page.at(limit - 1);
    if (!last) return;
    // Several prompts may share the last position.
    end = last.position + 1;
  }
}

/** What the user asked in the prompt that began at an event: their message, or else the run's task or command. */
export function promptText(store: Store, run: string, index: number): string | null {
  const { journal, content } = store;
  const mask = (text: string): string => gateOf(store).text(text, run);
  const [event, first] = [journal.at(run, index), journal.at(run, 0)];
  if (first?.type !== "run.started") return null;
  const message = event?.type === "message.recorded" ? hydrate(content, event).data.content : undefined;
  return wordingOf(first.data, message, mask);
}

/** The same from a prompt's message, if it has one. `mask` sees a long text before it is shortened. */
export function wordingOf(
  { task, command }: RunStarted,
  message: Payload | undefined,
  mask = (text: string): string => text,
): string | null {
  if (message) return "text" in message ? shorten(mask(message.text), LONGEST_TEXT) : null;
  const text = task ?? (command && shellQuote(command));
  return text && mask(text);
}
