import { STORE_STREAM } from "../../../journal/events/store.js";
import { isPaused } from "../../../journal/recording/pause.js";
import { currentLosses } from "../../../journal/rollback/current-losses.js";
import { whyNotRollbackable } from "../../../journal/rollback/eligibility.js";
import { type RollbacksOf, storedRollbacks } from "../../../journal/rollback/standing.js";
import { undoneParts } from "../../../journal/rollback/undone-parts.js";
import { resultOf } from "../../../journal/run/result.js";
import type { Run } from "../../../journal/run/run.js";
import type { Store } from "../../../journal/storage/store.js";
import type { OutlineFacts, OutlineState } from "../../../projections/report/outline.js";
import type { Progress } from "../../../projections/runs/progress.js";
import { asRecoverableToday } from "../runs/inspect.js";
import { readProgress, sourcesOf } from "../runs/progress.js";

/** Reads what the store knows of a run as it is folded so far. `live` must have been read before the events. */
export function factsReader(
  store: Store,
  { table: { run }, card }: OutlineState,
): (live: boolean) => OutlineFacts {
  let known: { length: number; rollbacksOf: RollbacksOf; progress: Progress } | undefined;
  return (isLive) => {
    // Only the store stream tells of a rollback or an acceptance, and catching their views up is costly.
    const { length } = store.journal.head(STORE_STREAM);
    if (known?.length !== length) {
      const rollbacksOf = storedRollbacks(store);
      known = { length, rollbacksOf, progress: readProgress(store, run, rollbacksOf) };
    }
    const { rollbacksOf, progress } = known;
    const live = isLive && !isPaused(store, run.id, run.started.kind, run.paused);
    const result = resultOf(run, live, card);
    const barred = whyNotRollbackable(store, run);
    const mayHaveExpired = store.entry("run.pruned", run.id) !== undefined;
    const isUnderWay = live && run.started.kind !== "session" && run.mutations.size === 0;
    return {
      run,
      ...sourcesOf(store, run.id),
      progress,
      result: {
        ...result,
        changes: asRecoverableToday(store, run, result.changes, {
          barred,
          pruned: mayHaveExpired,
          sound: true,
        }),
        losses: currentLosses(store, run, rollbacksOf),
      },
      undone: undoneParts(store, run, rollbacksOf, progress.undone),
      whyNoRollback: barred ?? (isUnderWay ? "the run has not finished" : null),
      isRedo: isRedo(store, run.started),
    };
  };
}

function isRedo(store: Store, { target }: Run["started"]): boolean {
  const first = target === undefined ? undefined : store.journal.at(target, 0);
  return first?.type === "run.started" && first.data.kind === "rollback" && !isRedo(store, first.data);
}
