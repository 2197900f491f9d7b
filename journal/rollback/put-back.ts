// Writes chosen states to paths, as a rollback: what it replaces is stored, and `redo` takes it back.

import type { Conflict } from "../events/rollback.js";
import type { PathState } from "../events/workspace.js";
import type { RecordedMutation, Run } from "../run/run.js";
import type { Store } from "../storage/store.js";
import type { PlanWatcher, RedoOptions } from "./apply.js";
import { changeBetween } from "./change-between.js";
import { executePlan } from "./execute.js";
import { restoreFolderModes } from "./folder-modes.js";
import { emptyGitPlan } from "./git-planning.js";
import { planRollback } from "./plan.js";
import { CurrentTree } from "./present.js";
import { type RollbackResult, resultOfAll } from "./result.js";

/** What a path is to become. */
export interface Goal {
  to: PathState;
  /** It is a three-way merge, and no earlier state. */
  merged?: boolean | undefined;
}

export interface PutBack {
  /** The run that the states come from. */
  run: Run;
  task: string;
  states: ReadonlyMap<string, Goal>;
  /** The run's mutations that this undoes, if their paths are written. */
  undoes: readonly RecordedMutation[];
  /** It undoes some of the run's work, although no mutation whole. */
  isPartOfRun?: boolean;
  conflicts: Conflict[];
  notes: string[];
}

export function currentTree(store: Store, run?: Run, merge = false): CurrentTree {
  const pruned = run !== undefined && store.entry("run.pruned", run.id) !== undefined;
  return new CurrentTree(store, { merge, pruned, unsettled: new Map() });
}

/** Needs the exclusive lock, under which `tree` must have been made. */
export function putBack(
  store: Store,
  tree: CurrentTree,
  order: PutBack,
  { dryRun, onPlan }: Pick<RedoOptions, "dryRun"> & PlanWatcher,
): RollbackResult {
  const { run, task, states } = order;
  // The planner undoes changes, so each path is given the one change that would lead from its goal to its present.
  const mutations = new Map(
    [...states].map(([path, { to }]) => {
      const now = tree.stateAt(path);
      return [path, [changeBetween(path, to, typeof now === "string" ? to : now)]];
    }),
  );
  if (!dryRun) restoreFolderModes(store);
  const plan = planRollback(
    { mutations },
    { paths: new Set(states.keys()), wanted: () => true, conflicts: [] },
    tree,
  );
  plan.conflicts.push(...order.conflicts);
  for (const step of plan.steps) step.merged = states.get(step.path)?.merged || undefined;
  onPlan?.(run, plan.steps, tree);
  const written = new Set(plan.steps.map(({ path }) => path));
  const undoes = order.undoes.filter(({ path }) => written.has(path)).map(({ index }) => index);
  const target = undoes.length > 0 || order.isPartOfRun ? run.id : undefined;
  const git = emptyGitPlan();
  const done = dryRun
    ? { ...plan, git, id: null }
    : executePlan(store, run, { ...plan, git }, tree, { task, target, partial: true, undoes });
  const notes = [...done.notes, ...order.notes];
  const result = resultOfAll([{ ...done, run, skipped: [], uncertain: [], notes }]);
  return { ...result, redo: result.redo && target !== undefined };
}
