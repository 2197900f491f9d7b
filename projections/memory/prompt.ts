// Memory's unit is the prompt: one request, with all that was done to answer it.
import type { JournalEvent } from "../../journal/events/envelope.js";
import { byTheRun, type MutationFilter } from "../../journal/run/changes.js";
import { promptOfStep } from "../../journal/run/prompts.js";
import type { Run } from "../../journal/run/run.js";
import { emptyPairing, pairEvent } from "../../journal/run/transcript.js";
import type { FilePatch } from "../runs/patch.js";
import { changesIn, type RunFacts } from "./card.js";

const LONGEST_TEXT = 6000;
/** A failure is explained at the end of its output. */
const ERROR_TAIL = 1500;
const MOST_ERRORS = 20;
/** So that a lockfile cannot crowd out the source beside it. */
const LONGEST_PER_FILE = 20_000;

/** What a run's events say of one of its prompts. */
export interface PromptOutline {
  number: number;
  /** The run's facts, with only this prompt's changes, steps and failures. */
  facts: RunFacts;
  /** The events whose texts it is remembered by. */
  request: JournalEvent | undefined;
  answer: JournalEvent | undefined;
  /** The step is null for the output of a wrapped command that failed. */
  errors: { step: number | null; event: JournalEvent }[];
  /** Selects its changes. */
  made: MutationFilter;
}

/** A masked text, and the index of its event. */
export interface Quoted {
  event: number;
  text: string;
}

/** What the content store adds to an outline, until it expires. */
export interface PromptTexts {
  request: Quoted | undefined;
  /** The agent's own account. Nothing in it was observed. */
  answer: Quoted | undefined;
  errors: (Quoted & { step: number | null })[];
  /** For each file, its added and removed lines. */
  changed: string[];
}

export const NO_TEXTS: PromptTexts = { request: undefined, answer: undefined, errors: [], changed: [] };

/** Reads a run's content through the masking gate. */
export interface TextReader {
  text(event: JournalEvent): string | undefined;
  patches(wanted: MutationFilter): FilePatch[];
}

/** There is at least one, since a run without prompts counts as one. */
export function outlinesOf(run: Run, facts: RunFacts): PromptOutline[] {
  const { list } = run.prompts;
  const numberAt = (index: number): number => list.findLast((prompt) => prompt.index <= index)?.number ?? 1;
  const outlines = Array.from({ length: Math.max(1, list.length) }, (_, at): PromptOutline => {
    const number = at + 1;
    const made: MutationFilter = (mutation) => byTheRun(mutation) && (mutation.prompt ?? 1) === number;
    const texts = { request: undefined, answer: undefined, errors: [] };
    if (list.length <= 1) return { number, facts, made, ...texts };
    const changes = changesIn(run, made);
    const own = {
      ...facts,
      task: number === 1 ? facts.task : null,
      paths: changes.map(({ path }) => path),
      changes,
      lost: run.losses.flatMap(({ step, subject }) =>
        step !== null && promptOfStep(run.prompts, step) === number ? subject : [],
      ),
      steps: facts.steps.filter(({ step }) => promptOfStep(run.prompts, step) === number),
      failures: facts.failures.filter(({ event }) => numberAt(event) === number),
    };
    return { number, facts: own, made, ...texts };
  });
  const pairing = emptyPairing();
  for (const event of run.transcript) {
    const step = pairEvent(pairing, event)?.step;
    const outline =
      outlines[(step === undefined ? numberAt(event.index) : promptOfStep(run.prompts, step)) - 1];
    if (!outline) continue;
    if (event.type === "tool.returned" && event.data.status === "error" && step !== undefined)
      outline.errors.push({ step, event });
    if (event.type !== "message.recorded" || event.data.parent_call !== undefined) continue;
    const { role, content } = event.data;
    if (role === "user") outline.request ??= event;
    else if (role === "assistant" && ("blob" in content || content.text !== "")) outline.answer = event;
  }
  if (run.failedOutput) outlines.at(-1)?.errors.push({ step: null, event: run.failedOutput });
  return outlines;
}

/** The indexes of the events that a prompt's texts come from. While they stay the same, so do the texts. */
export function sourceEventsOf({ request, answer, errors, facts }: PromptOutline): (number | undefined)[] {
  return [
    request?.index,
    answer?.index,
    ...errors.map(({ event }) => event.index),
    ...facts.changes.map(({ event }) => event),
  ];
}

export function promptTexts(
  { request, answer, errors, made }: PromptOutline,
  reader: TextReader,
): PromptTexts {
  const quoted = (event: JournalEvent | undefined, from: number, to?: number): Quoted | undefined => {
    const text = event && reader.text(event)?.trim().slice(from, to).toWellFormed();
    return event && text ? { event: event.index, text } : undefined;
  };
  return {
    request: quoted(request, 0, LONGEST_TEXT),
    answer: quoted(answer, 0, LONGEST_TEXT),
    errors: errors.slice(-MOST_ERRORS).flatMap(({ step, event }) => {
      const tail = quoted(event, -ERROR_TAIL);
      return tail ? { ...tail, step } : [];
    }),
    changed: reader
      .patches((mutation) => made(mutation) && !mutation.ignored)
      .map((patch) => [...new Set(changedLines(patch))].join("\n").slice(0, LONGEST_PER_FILE)),
  };
}

/** Each with its sign. */
export function changedLines({ hunks }: FilePatch): string[] {
  return hunks.flatMap(({ lines }) => lines).filter((line) => /^[+-]/.test(line));
}
