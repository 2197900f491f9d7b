import { standingRollbacks, storedRollbacks } from "../../../journal/rollback/standing.js";
import { recordAcceptance } from "../../../journal/run/acceptance.js";
import type { Run } from "../../../journal/run/run.js";
import type { Store } from "../../../journal/storage/store.js";
import { markedPatches } from "../../../projections/runs/progress.js";
import { readProgress, sourcesOf } from "../runs/progress.js";
import { findHunks, scopesOf } from "./find.js";

export function acceptHunks(store: Store, run: Run, hunks: string[]): void {
  const found = findHunks(run, hunks, readProgress(store, run), sourcesOf(store, run.id));
  recordAcceptance(store, { run: run.id, paths: [], hunks });
  acceptDecidedFiles(
    store,
    run,
    found.map(({ stretch }) => stretch.path),
    hunks,
  );
}

/** Once each hunk of a file is accepted or undone, and these were the last, the file is accepted, so `status` moves on. */
export function acceptDecidedFiles(
  store: Store,
  run: Run,
  paths: readonly string[],
  ids: readonly string[],
): void {
  const [progress, sources] = [readProgress(store, run), sourcesOf(store, run.id)];
  if (progress.acceptedHunks.length === 0) return;
  for (const path of new Set(paths)) {
    for (const scope of scopesOf(run, path)) {
      const patches = markedPatches(run, path, scope, progress, sources);
      const hunks = patches.flatMap((patch) => patch.hunks);
      const isDecided =
        patches.every(({ omitted }) => omitted === undefined) &&
        hunks.every(({ accepted, undone }) => accepted || undone) &&
        hunks.some(({ accepted }) => accepted) &&
        hunks.some(({ id }) => ids.includes(id));
      if (!isDecided) continue;
      const { prompt, step } = scope;
      recordAcceptance(store, {
        run: run.id,
        paths: [path, ...patches.flatMap(({ stretch }) => stretch.renamed_from ?? [])],
        prompts: prompt === undefined ? undefined : [prompt],
        steps: step === undefined ? undefined : [step],
        until_redo: hunks.every(({ accepted }) => accepted) ? undefined : rollbacksOf(store, run, path),
      });
      if (step === undefined) break;
    }
  }
}

function rollbacksOf(store: Store, run: Run, path: string): string[] {
  return standingRollbacks(storedRollbacks(store), run.id).flatMap(({ rollback, paths }) =>
    paths.includes(path) ? rollback : [],
  );
}
