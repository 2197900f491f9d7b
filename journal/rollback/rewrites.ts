import { type PathState, sameState } from "../events/workspace.js";
import { loadRun } from "../run/load-run.js";
import type { Run } from "../run/run.js";
import type { Store } from "../storage/store.js";
import { type RollbackRow, type RollbacksOf, standingRollbacks, storedRollbacks } from "./standing.js";

/** What a run's rollbacks, and their redos, last wrote to a path. */
export interface Rewrite {
  state: PathState;
  /** What the path held before, back through all the rollbacks that nobody's edit came between. */
  from: PathState;
  /** Of the rollback that wrote it. */
  position: number;
  /** A rollback that still stands undid some of a mutation's hunks, and not the whole of it. */
  inPart: boolean;
}

/** For each path that a standing rollback of the run has changed. */
export function rewritesOf(store: Store, run: Run, rollbacksOf: RollbacksOf): Map<string, Rewrite> {
  const standing = new Map(
    standingRollbacks(rollbacksOf, run.id).map((row) => [row.rollback, new Set(row.paths)]),
  );
  const rewrites = new Map<string, Rewrite>();
  if (standing.size === 0) return rewrites;
  const family = (id: string): RollbackRow[] =>
    rollbacksOf(id).flatMap((row) => [row, ...family(row.rollback)]);
  const paths = new Set([...standing.values()].flatMap((stands) => [...stands]));
  for (const { rollback, position } of family(run.id).sort((a, b) => a.position - b.position)) {
    const { mutations, undoes, started } = loadRun(store, rollback);
    const whole = new Set(undoes);
    for (const [path, written] of mutations) {
      const [found, state] = [written[0]?.before, written.at(-1)?.after];
      if (!found || !state || !paths.has(path)) continue;
      const last = rewrites.get(path);
      const from = last && sameState(last.state, found) ? last.from : found;
      const isPart =
        started.partial === true &&
        standing.get(rollback)?.has(path) === true &&
        !run.mutations.get(path)?.some(({ index }) => whole.has(index));
      rewrites.set(path, { state, from, position, inPart: isPart || last?.inPart === true });
    }
  }
  return rewrites;
}

/** The files as an undo of single hunks left them. That is no later work, so undoing the rest needs no `--merge`. */
export function leftByHunkUndo(store: Store, run: Run): Map<string, Rewrite> {
  return new Map([...rewritesOf(store, run, storedRollbacks(store))].filter(([, { inPart }]) => inPart));
}
