import * as z from "zod";
import { groupBy } from "../../journal/base/groups.js";
import { byTheRun, withoutImplied } from "../../journal/run/changes.js";
import { addCosts, costOf, reportsTokens } from "../../journal/run/cost.js";
import { type Run, runProjection } from "../../journal/run/run.js";
import type { View, ViewRows } from "../../journal/storage/views.js";

/** Every time zone's midnight is the start of a quarter of an hour, so stored rows serve them all. */
export const SLOT_MS = 15 * 60_000;

const activitySchema = z.object({
  run: z.string(),
  slot: z.int(),
  prompts: z.int(),
  steps: z.int(),
  changes: z.int(),
  cost_usd: z.number().nullable(),
});

/** What one run did in a quarter of an hour. */
export type Activity = z.infer<typeof activitySchema>;

/** What agents did on one day of the local calendar. */
export interface DayActivity {
  /** Such as `2026-12-25`. */
  day: string;
  runs: number;
  prompts: number;
  steps: number;
  /** How often a path was changed. */
  changes: number;
  /** Of the runs whose cost is known. Null if there is none. */
  cost_usd: number | null;
  /** How many of the runs have no known cost. */
  unpriced: number;
}

/** By time, so that the last days are read without the rest. An imported transcript does not say when it ran. */
export const activityView: View<Activity> = {
  ...runProjection("activity", 1, rowsOf),
  schema: activitySchema,
};

function rowsOf(run: Run): ViewRows<Activity> {
  if (!["command", "session", "ask"].includes(run.started.kind)) return [];
  const rows = new Map<number, Activity>();
  const rowAt = (at: string): Activity => {
    const slot = slotOf(at);
    const row = rows.get(slot) ?? { run: run.id, slot, prompts: 0, steps: 0, changes: 0, cost_usd: null };
    rows.set(slot, row);
    return row;
  };
  rowAt(run.created_at);
  for (const { at } of run.prompts.list) rowAt(at).prompts++;
  for (const { type, at } of run.transcript) if (type === "tool.requested") rowAt(at).steps++;
  for (const { capture } of withoutImplied([...run.mutations.values()].flat().filter(byTheRun)))
    rowAt(capture?.at ?? run.created_at).changes++;
  // Totals are reported from the run's start, so a slot has what the cost grew by.
  const reports = [...run.transcript, ...run.answers].filter(reportsTokens);
  let spent = 0;
  for (const [slot, last] of new Map(reports.map(({ at }) => [slotOf(at), at]))) {
    const isPast = ({ at }: { at: string }): boolean => slotOf(at) <= slot;
    const cost = costOf({
      ...run,
      transcript: run.transcript.filter(isPast),
      answers: run.answers.filter(isPast),
    });
    rowAt(last).cost_usd = cost === null ? null : cost - spent;
    spent = cost ?? spent;
  }
  return [...rows.values()].map((row) => [[row.slot, run.id], row]);
}

function slotOf(at: string): number {
  return Math.floor(Date.parse(at) / SLOT_MS);
}

/** Oldest first, and only the days with activity. `isPriced` says whether a run's whole cost is known. */
export function byDay(rows: readonly Activity[], isPriced: (run: string) => boolean): DayActivity[] {
  const sorted = rows.toSorted((a, b) => a.slot - b.slot);
  return [...groupBy(sorted, ({ slot }) => localDay(new Date(slot * SLOT_MS)))].map(([day, all]) => {
    const sum = (key: "prompts" | "steps" | "changes"): number =>
      all.reduce((total, row) => total + row[key], 0);
    const runs = [...new Set(all.map(({ run }) => run))];
    return {
      day,
      runs: runs.length,
      prompts: sum("prompts"),
      steps: sum("steps"),
      changes: sum("changes"),
      cost_usd: addCosts(all.flatMap(({ run, cost_usd }) => (isPriced(run) ? (cost_usd ?? []) : []))),
      unpriced: runs.filter((run) => !isPriced(run)).length,
    };
  });
}

function localDay(date: Date): string {
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
