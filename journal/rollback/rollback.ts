import { JournalError } from "../base/errors.js";
import { counted } from "../base/units.js";
import { insideRoot } from "../capture/root.js";
import type { Mutation } from "../events/workspace.js";
import { isPaused } from "../recording/pause.js";
import { captureOpenWork } from "../recording/unended.js";
import { isUncertain, type MutationFilter } from "../run/changes.js";
import { loadRun, resolveRun } from "../run/load-run.js";
import type { Run } from "../run/run.js";
import { isLive } from "../storage/lease.js";
import type { Store } from "../storage/store.js";
import { applyJobs, type Job, type RedoOptions } from "./apply.js";
import { isLate } from "./doubts.js";
import { whyNotRollbackable } from "./eligibility.js";
import { type GitNarrowing, selectGit } from "./git-select.js";
import { recover } from "./recover.js";
import { type RollbackResult, resultOfAll } from "./result.js";
import { type Narrowing, selectChanges } from "./select.js";
import { storedRollbacks } from "./standing.js";
import { checkScope, listOf, type Undo } from "./undo-scope.js";

/** How to undo changes that may be the user's own. */
export interface ConfirmOptions extends RedoOptions {
  /**
   * Shown the plan if it holds uncertain changes that no `step` names, or those of an interrupted run. Without it,
   * such a rollback is refused.
   */
  confirm?: ((plan: RollbackResult) => boolean | Promise<boolean>) | undefined;
}

/** Which of a run's changes to undo, and how. */
export interface RollbackOptions extends ConfirmOptions {
  undo: Undo;
  /** Only the changes at or below these paths, which are absolute or relative to the root. */
  paths?: readonly string[] | undefined;
  /** Also moves refs and the index back, where they are as the run left them. What is gone returns either way. */
  git?: boolean | undefined;
}

/** A job, and whether it may take the user's own edits along. */
export interface RollbackJob extends Job {
  needsConsent: boolean;
}

export async function rollbackRun(
  store: Store,
  reference: string,
  options: RollbackOptions,
): Promise<RollbackResult> {
  const run = await rollbackTarget(store, resolveRun(store, reference));
  checkScope(run, options.undo);
  const named = (options.paths ?? []).map((path) => insideRoot(store.project.root, path));
  return await applyWithConsent(
    store,
    [jobFor(store, run, options.undo, { named, move: options.git })],
    options,
  );
}

export function jobFor(store: Store, run: Run, undo: Undo, narrowing: Narrowing & GitNarrowing): RollbackJob {
  const selection = selectChanges(run, undo, { ...narrowing, undone: undoneSteps(store, run) });
  const prompts = typeof undo !== "string" && "prompt" in undo ? listOf(undo.prompt) : undefined;
  const isDoubtful: MutationFilter = (mutation) =>
    mutation.late || (prompts !== undefined && isUncertain(mutation));
  const task = prompts && !run.prompts.wrapped && `Undo prompt ${prompts.join(", ")} of ${run.id}`;
  return {
    run,
    selection,
    git: selectGit(run, undo, narrowing),
    needsConsent:
      selection.undoes.some(isDoubtful) ||
      selection.outside.some((change) => isLate(run, change) || (prompts !== undefined && change.uncertain)),
    ...(task && { purpose: { task } }),
  };
}

export async function applyWithConsent(
  store: Store,
  jobs: readonly [RollbackJob, ...RollbackJob[]],
  options: ConfirmOptions,
): Promise<RollbackResult> {
  const doubtful = jobs.find(({ needsConsent }) => needsConsent)?.run;
  if (doubtful && !options.dryRun) {
    const plan = resultOfAll(applyJobs(store, jobs, { ...options, dryRun: true }));
    store.release();
    if (plan.uncertain.length > 0 && !(await options.confirm?.(plan))) {
      const cause =
        doubtful.lastCapture?.data.phase === "late"
          ? `Run ${doubtful.id} was interrupted, so its changes`
          : `A call was interrupted or ran in the background, so ${counted(plan.uncertain.length, "change")}`;
      throw new JournalError("refused", `${cause} may include your own later edits.`, {
        hint: "Check the plan, then confirm it with --yes. Nothing was changed.",
      });
    }
  }
  return resultOfAll(applyJobs(store, jobs, options));
}

/** The run as a rollback needs it. One whose recorder died is closed first. */
export async function rollbackTarget(store: Store, id: string): Promise<Run> {
  await captureOpenWork(store, id);
  const live = isLive(store, id);
  const run = loadRun(store, id);
  const obstacle = whyNotRollbackable(store, run);
  if (obstacle)
    throw new JournalError("refused", `Run ${id} cannot be rolled back: ${obstacle}.`, {
      hint: "Nothing was changed.",
    });
  // An open conversation has its steps on record already. A command in mid-flight has nothing yet.
  const hasRecord = live && (run.started.kind === "session" || run.mutations.size > 0);
  if (run.finished || hasRecord || isPaused(store, id, run.started.kind, run.paused)) return run;
  await recover(store, id);
  return loadRun(store, id);
}

/** Only a run with steps can have been taken part of the way back. */
function undoneSteps(store: Store, run: Run): Mutation[] {
  const earlier = run.transcript.length > 0 ? storedRollbacks(store)(run.id) : [];
  return earlier.flatMap(({ rollback }) => [...loadRun(store, rollback).mutations.values()].flat());
}
