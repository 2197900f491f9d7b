import { DAY_MS } from "../base/units.js";
import type { JournalEvent } from "../events/envelope.js";

/** What retention needs to know of a run whose content has not expired. */
export interface RunAge {
  id: string;
  live: boolean;
  finished: boolean;
  /** It finished and left nothing undone. */
  complete: boolean;
  unknown: boolean;
  /** For a rollback, the run that it undoes. */
  target: string | undefined;
  /** When it was last written to, or arrived in this store. */
  activeAt: number;
  /** The positions of its last event and its last capture. */
  position: number;
  capturedAt: number | undefined;
}

export interface Retention {
  /** These keep their content whatever its size. */
  held: { run_id: string; reason: string }[];
  /** These keep it as far as there is room, newest first. */
  recent: string[];
  expired: string[];
}

export function ageOf(
  history: readonly JournalEvent[],
  opened: JournalEvent,
  id: string,
  live: boolean,
): RunAge {
  const [first] = history;
  const started = first?.type === "run.started" ? first.data : undefined;
  const last = history.at(-1) ?? opened;
  return {
    id,
    live,
    finished: last.type === "run.finished",
    complete: last.type === "run.finished" && last.data.execution === "ok" && !started?.partial,
    unknown: history.some(({ type }) => type === "unknown"),
    target: started?.target,
    activeAt: Math.max(Date.parse(opened.at), Date.parse(last.at) || 0),
    position: last.position,
    capturedAt: history.findLast(({ type }) => type === "tree.captured")?.position,
  };
}

/** Decides which runs keep their content. `spared` holds more runs back, each with its reason. */
export function decideRetention(
  runs: readonly RunAge[],
  now: number,
  keepDays: number,
  spared?: ReadonlyMap<string, string>,
): Retention {
  const oldestFirst = runs.toSorted((a, b) => a.position - b.position);
  const lastRollback = new Map(oldestFirst.map((run) => [run.target, run]));
  const watchedFrom = Math.min(...runs.flatMap(({ live, capturedAt }) => (live ? (capturedAt ?? []) : [])));
  const isRecent = ({ activeAt }: RunAge): boolean => keepDays > 0 && now - activeAt < keepDays * DAY_MS;

  const reasonToHold = (run: RunAge): string | undefined => {
    if (run.unknown) return "a later release wrote events in it";
    if (!run.finished) return run.live ? "it is running" : "it was interrupted, and is not recovered yet";
    const undo = lastRollback.get(run.id);
    if (undo && !undo.finished) return "a rollback of it was interrupted";
    if (run.capturedAt !== undefined && run.position > watchedFrom) return "it overlaps a running run";
    const isInEffect = run.target !== undefined && !undo?.complete;
    return isInEffect && isRecent(run) ? "it is a rollback that can still be redone" : undefined;
  };

  const retention: Retention = { held: [], recent: [], expired: [] };
  for (const run of oldestFirst.reverse()) {
    const reason = reasonToHold(run) ?? spared?.get(run.id);
    if (reason) retention.held.push({ run_id: run.id, reason });
    else (isRecent(run) ? retention.recent : retention.expired).push(run.id);
  }
  return retention;
}

/**
 * How many runs keep their content within a size. `added` lists the held runs and then the recent ones,
 * each with the bytes that no run before it needs.
 */
export function countThatFit(added: readonly number[], held: number, maxBytes: number): number {
  let total = 0;
  const first = added.findIndex((bytes, rank) => {
    total += bytes;
    return rank >= held && total > maxBytes;
  });
  return first < 0 ? added.length : first;
}
