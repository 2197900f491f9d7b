import { surfaceOf } from "../../journal/policy/tool-effects/surface.js";
import { exposureOf, WITHHELD, withholdArgs, withholdResult } from "../../journal/recording/withhold.js";
import { type Call, textOf } from "../../journal/run/transcript.js";
import { redactJsonText } from "../../journal/secrets/redact.js";
import type { Alignment } from "../rundiff/align.js";
import type { Comparison, NewSurface, ValueChange } from "../rundiff/report.js";
import type { ComparedCall } from "../rundiff/steps.js";
import { type Excerpt, excerptOf, formatArgs, gistOf } from "./excerpt.js";

export interface CallCell {
  step: number;
  tool: string;
  gist: string;
  /** In full, unless they are very long. */
  args: Excerpt;
  status: Call["status"];
}

export type CallDifference = "added" | "removed" | "moved" | "arguments" | "result" | "fails";

/** A call of either run, or of both, and what the comparison says of it. */
export interface CallRow {
  baseline: CallCell | undefined;
  candidate: CallCell | undefined;
  /** Empty for a call that counts as no difference. */
  marks: CallDifference[];
  args: ValueChange[];
  result: ValueChange[];
}

export interface SideBySide {
  rows: CallRow[];
  /** The new surface, in which a host that may come from a sensitive file's content is withheld. */
  surface: NewSurface[];
  /** How many rows had no room. The unmarked ones go first. */
  cut: number;
}

interface Slot {
  baseline?: ComparedCall;
  candidate?: ComparedCall;
}

const MOST_ROWS = 3000;
const LONGEST_ARGS = 100_000;
const ALL_ARGS = 3_000_000;

/** The calls of two runs next to each other, in the candidate's order. */
export function sideBySide(diff: Comparison, aligned: Alignment): SideBySide {
  const byCandidate = <Item extends { candidate_index: number }>(
    items: Item[],
  ): Map<number | undefined, Item> => new Map(items.map((item) => [item.candidate_index, item]));
  const [moved, args] = [byCandidate(diff.reordered), byCandidate(diff.arg_changes)];
  const [results, errors] = [byCandidate(diff.result_divergence), byCandidate(diff.new_errors)];
  const [added, removed] = [diff.added, diff.removed].map(
    (calls) => new Set(calls.map(({ index }) => index)),
  );
  const marked = interleave(aligned, moved).map((slot) => {
    const at = slot.candidate?.index;
    const marks: (CallDifference | false | undefined)[] = [
      slot.candidate && added?.has(slot.candidate.index) && "added",
      slot.baseline && removed?.has(slot.baseline.index) && "removed",
      moved.has(at) && "moved",
      args.has(at) && "arguments",
      errors.has(at) ? "fails" : results.has(at) && "result",
    ];
    return { ...slot, marks: marks.filter((mark) => typeof mark === "string") };
  });
  const kept = new Set(
    marked.toSorted((a, b) => Math.sign(b.marks.length) - Math.sign(a.marks.length)).slice(0, MOST_ROWS),
  );
  const differing = marked.filter(({ marks }) => marks.length > 0).length;
  // A call with a difference shares its room only with others that have one.
  const roomFor = (marks: readonly CallDifference[]): number =>
    Math.min(
      LONGEST_ARGS,
      Math.floor(ALL_ARGS / 2 / Math.min(MOST_ROWS, marks.length > 0 ? differing : kept.size)),
    );
  const rows = marked
    .filter((slot) => kept.has(slot))
    .map(({ baseline, candidate, marks }) => {
      const [left, right] = [baseline, candidate].map((call) => call && maskCall(call, roomFor(marks)));
      return {
        baseline: left?.cell,
        candidate: right?.cell,
        marks,
        args: withheld(args.get(candidate?.index)?.changes, left?.args || right?.args),
        result: withheld(results.get(candidate?.index)?.changes, left?.result || right?.result),
      };
    });
  return { rows, surface: maskSurface(diff.new_surface, marked), cut: marked.length - rows.length };
}

/** A call that only the baseline made goes before the first pair that comes later there and has not moved. */
function interleave({ pairs, added, removed }: Alignment, moved: ReadonlyMap<unknown, unknown>): Slot[] {
  const waiting = removed.toSorted((a, b) => b.index - a.index);
  const slots: Slot[] = [];
  const release = (before: number): void => {
    while ((waiting.at(-1)?.index ?? before) < before) slots.push({ baseline: waiting.pop() });
  };
  const made: (Slot & { candidate: ComparedCall })[] = [
    ...pairs,
    ...added.map((candidate) => ({ candidate })),
  ];
  for (const slot of made.sort((a, b) => a.candidate.index - b.candidate.index)) {
    if (slot.baseline && !moved.has(slot.candidate.index)) release(slot.baseline.index);
    slots.push(slot);
  }
  release(Number.POSITIVE_INFINITY);
  return slots;
}

/** Redacts and withholds a call as the recorder would, since a transcript file never passed through it. */
function maskCall(
  { call: { step, tool, args, status } }: ComparedCall,
  room = LONGEST_ARGS,
): {
  cell: CallCell;
  args: boolean;
  result: boolean;
} {
  const text = redactJsonText(textOf(args) ?? "");
  const surface = surfaceOf(tool, text);
  const exposure = exposureOf(text, surface);
  const shown = exposure.args ? withholdArgs(text, surface) : text;
  return {
    ...exposure,
    cell: { step, tool, status, gist: gistOf(shown), args: excerptOf(formatArgs(shown), room) },
  };
}

function maskSurface(items: readonly NewSurface[], slots: readonly Slot[]): NewSurface[] {
  const steps = new Map(slots.map(({ candidate }) => [candidate?.index, candidate]));
  const isWithheld = (step: ComparedCall | undefined): boolean => step !== undefined && maskCall(step).args;
  return items.map((item) =>
    item.kind === "host" && item.calls.every((index) => isWithheld(steps.get(index)))
      ? { ...item, value: WITHHELD }
      : item,
  );
}

function withheld(changes: readonly ValueChange[] = [], isSensitive = false): ValueChange[] {
  if (isSensitive && changes.length > 0)
    return [{ path: "(raw)", change: "changed", old: WITHHELD, new: WITHHELD }];
  const maskValue = (value: unknown): unknown =>
    typeof value === "string" ? withholdResult(value, false) : value;
  return changes.map((change) => ({ ...change, old: maskValue(change.old), new: maskValue(change.new) }));
}
