// The ways in which the index suggests runs by id, time and state. Nothing here is verified yet.
import type { Posting } from "../../projections/memory/views.js";
import { runTerm, traitTerm } from "../../projections/memory/weights.js";
import type { MemoryIndex, Period } from "../memory.js";
import { type Match, newestFirst } from "./bm25.js";
import type { Question, State } from "./question.js";

export const MOST_CANDIDATES = 300;

export interface RunCandidate {
  run: string;
  /** The prompt that has the `matches`, or that the question selects. */
  prompt?: number | undefined;
  /** From 0 to 1. */
  score: number;
  /** The question selects this run by id, time or state, not by similar words. */
  asked: boolean;
  /** The run must turn out to be in one of these, if there are any. */
  states: readonly State[];
  matches: readonly Match[];
  reasons: string[];
}

export function requestedRun(run: string, reasons: string[], states: readonly State[] = []): RunCandidate {
  return { run, score: 1, asked: true, states, matches: [], reasons };
}

export function byId(index: MemoryIndex, { runs }: Question): RunCandidate[] {
  return runs.flatMap((id) =>
    [...new Set(promptsOf(index, id).map(({ run }) => run))].map((run) =>
      requestedRun(run, ["named in the question"]),
    ),
  );
}

/** The prompts of the runs whose ids end so, newest first. */
export function promptsOf(
  index: MemoryIndex,
  id: string,
): { run: string; prompt: number; posting: Posting }[] {
  return index.postings(runTerm(id), MOST_CANDIDATES).flatMap((posting) => {
    const entry = index.entry(posting[1]);
    return entry?.run.endsWith(id) ? { ...entry, posting } : [];
  });
}

/** The runs of the question's states, kind and time, in its order. They are read as they are asked for. */
export function* byHistory(index: MemoryIndex, question: Question): Generator<RunCandidate> {
  const { states, time, kinds, oldest } = question;
  const postings = (states.length > 0 ? states : [kinds[0] ?? "run"]).flatMap((state) =>
    state === "rolled_back"
      ? undoneIn(index, time?.period)
      : index.postings(traitTerm(state), MOST_CANDIDATES, time?.period, oldest),
  );
  const selected = new Set(postings.map(([, position]) => position));
  for (const posting of inOrder(postings, question, (each) => each)) {
    const entry = index.entry(posting[1]);
    if (!entry || !isOfKind(index, question, posting)) continue;
    const isWhole = promptsOf(index, entry.run).every((each) => selected.has(each.posting[1]));
    const reasons = [orderReason(question), ...selectionReasons(question)];
    yield {
      ...requestedRun(entry.run, reasons, states),
      prompt: isWhole && !question.nearest ? undefined : entry.prompt,
    };
  }
}

export function inOrder<Item>(
  items: Item[],
  { oldest }: Question,
  postingOf: (item: Item) => Posting,
): Item[] {
  return items.toSorted((a, b) => newestFirst(postingOf(a), postingOf(b)) * (oldest ? -1 : 1));
}

export function isOfKind(index: MemoryIndex, { kinds }: Question, posting: Posting): boolean {
  return kinds.every((kind) => index.weight(traitTerm(kind), posting) > 0);
}

export const orderReason = ({ oldest }: Question): string => (oldest ? "oldest first" : "newest first");

export function selectionReasons({ time, kinds }: Question): string[] {
  return [...(time ? [`time: ${time.phrase}`] : []), ...kinds.map((kind) => `kind: ${kind}`)];
}

/** "Rolled back on Monday" is about the time of the rollback. */
function undoneIn(index: MemoryIndex, period: Period | undefined): Posting[] {
  return index
    .rollbacks(MOST_CANDIDATES, period)
    .flatMap(({ target }) => index.postings(runTerm(target), MOST_CANDIDATES));
}
