import { rewritesOf } from "../../../journal/rollback/rewrites.js";
import { type RollbacksOf, storedRollbacks } from "../../../journal/rollback/standing.js";
import { undoneMutations } from "../../../journal/rollback/undone.js";
import { readAcceptances } from "../../../journal/run/acceptance.js";
import { gateOf } from "../../../journal/run/masking-gate.js";
import type { Run } from "../../../journal/run/run.js";
import type { Store } from "../../../journal/storage/store.js";
import type { Sources } from "../../../projections/runs/hunks.js";
import type { Progress } from "../../../projections/runs/progress.js";
import { storedContents } from "./diff.js";

export function readProgress(
  store: Store,
  run: Run,
  rollbacksOf: RollbacksOf = storedRollbacks(store),
): Progress {
  const acceptances = readAcceptances(store);
  return {
    undone: undoneMutations(store, run, rollbacksOf),
    rewrites: rewritesOf(store, run, rollbacksOf),
    isAccepted: (effect) => acceptances.covers(run.id, effect),
    acceptedHunks: acceptances.hunks(run.id),
  };
}

export function sourcesOf(store: Store, run: string): Sources {
  return { contents: storedContents(store.content), secrets: gateOf(store).secrets(run) };
}
