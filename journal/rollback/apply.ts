import { baseName, childPath, parentPath } from "../base/paths.js";
import type { RollbackStep } from "../events/rollback.js";
import { loadRun } from "../run/load-run.js";
import type { Run } from "../run/run.js";
import type { Store } from "../storage/store.js";
import type { CurrentState } from "./current-state.js";
import { authorshipNotes, uncertainPaths } from "./doubts.js";
import { executePlan, type Purpose } from "./execute.js";
import { restoreFolderModes } from "./folder-modes.js";
import { planGit } from "./git-plan.js";
import { keepNeededStashes } from "./git-safety.js";
import { filesBeside, type GitSelection } from "./git-select.js";
import { irreversibleNotes } from "./losses.js";
import { planOutside } from "./outside.js";
import { type Plan, planRollback } from "./plan.js";
import { CurrentTree } from "./present.js";
import type { Outcome } from "./result.js";
import { leftByHunkUndo } from "./rewrites.js";
import type { Selection } from "./select.js";
import { withWholeDatabases } from "./select-database.js";
import { storedRollbacks } from "./standing.js";
import { undoneByState } from "./undone.js";

/** How to undo the newest rollback. */
export interface RedoOptions {
  /** Plans without touching the tree. */
  dryRun?: boolean | undefined;
  /** Where a text file was edited afterwards, undoes only the run's lines. */
  merge?: boolean | undefined;
}

export interface PlanWatcher {
  /** Is shown the steps in the root before any is taken, while the contents that they name can be read. */
  onPlan?: ((run: Run, steps: readonly RollbackStep[], tree: CurrentTree) => void) | undefined;
}

/** The changes of one run that are to be undone. */
export interface Job {
  run: Run;
  selection: Selection;
  git?: GitSelection;
  /** Where the record is to say something else than "this undoes that run". */
  purpose?: Partial<Purpose>;
}

/** Plans and carries out each job in turn, as one rollback each. A dry run plans on what the earlier plans would leave. */
export function applyJobs(
  store: Store,
  [first, ...rest]: readonly [Job, ...Job[]],
  options: RedoOptions & PlanWatcher,
): [Outcome, ...Outcome[]] {
  return store.exclusive(() => {
    if (!options.dryRun) restoreFolderModes(store);
    const outcomes: [Outcome, ...Outcome[]] = [applyJob(store, first, [], options)];
    for (const job of rest) outcomes.push(applyJob(store, job, outcomes, options));
    return outcomes;
  });
}

function applyJob(
  store: Store,
  job: Job,
  earlier: readonly Outcome[],
  { dryRun = false, merge = false, onPlan }: RedoOptions & PlanWatcher,
): Outcome {
  const { run } = job;
  const inGit = planGit(store, job, dryRun ? earlier.flatMap((outcome) => outcome.git.changes) : []);
  const selected = filesBeside(run, job.selection, inGit);
  const pruned = store.entry("run.pruned", run.id) !== undefined;
  const unfinished = openRollbacks(store, run);
  const unsettled = new Map(unfinished.flatMap((rollback) => [...rollback.unsettled]));
  const hunkUndos = leftByHunkUndo(store, run);
  const mergeable = merge || new Map([...hunkUndos].map(([path, { state }]) => [path, state]));
  const present = new CurrentTree(store, { merge: mergeable, pruned, unsettled });
  const assumed = dryRun ? earlier.flatMap(({ steps }) => steps) : [];
  const plan = planRollback(
    run,
    selected,
    assumed.length > 0 ? afterSteps(present, assumed) : present,
    hunkUndos,
  );
  const selection = withWholeDatabases(run, selected, plan);
  onPlan?.(run, plan.steps, present);
  const restoresAll = plan.conflicts.length + selection.skipped.length === 0;
  const git = run.started.kind === "rollback" ? inGit : keepNeededStashes(store, run, inGit, restoresAll);
  const outside = planOutside(store, run, selection.outside, {
    merge,
    pruned,
    killed: unfinished.filter(({ finished }) => !finished || finished.execution === "interrupted"),
    assume: (tree) =>
      afterSteps(
        tree,
        assumed.flatMap((step) => (step.path.startsWith("/") ? { ...step, path: step.path.slice(1) } : [])),
      ),
  });
  const done = dryRun
    ? {
        id: null,
        git,
        steps: [...plan.steps, ...outside.steps],
        conflicts: [...plan.conflicts, ...outside.conflicts],
        notes: [...plan.notes, ...outside.notes],
      }
    : executePlan(
        store,
        run,
        { ...plan, git },
        present,
        purposeOf({ ...job, selection: withWholeDatabases(run, job.selection, plan) }, plan, earlier.at(-1)),
        outside,
      );
  return {
    ...done,
    run,
    conflicts: [...done.conflicts, ...done.git.conflicts],
    skipped: selection.skipped,
    uncertain: uncertainPaths(run, selection, done.steps),
    notes: [
      ...done.notes,
      ...done.git.notes,
      ...authorshipNotes(run, selection, done.steps),
      ...irreversibleNotes(run, done.steps),
    ],
  };
}

function purposeOf(
  { run, selection, git, purpose }: Job,
  plan: Plan,
  previous: Outcome | undefined,
): Purpose {
  const blocked = new Set(plan.conflicts.map(({ path }) => path));
  const undoes = [
    ...selection.undoes.filter(({ path }) => !blocked.has(path)),
    ...selection.outside,
    // A path with both a step and a conflict goes only part of the way back.
    ...plan.steps.filter(({ path }) => blocked.has(path)).flatMap((step) => undoneByState(run, step)),
  ];
  return {
    task: `${run.started.kind === "rollback" ? "Redo" : "Undo"} ${run.id}`,
    target: run.id,
    partial: selection.skipped.length > 0 || undefined,
    continues: previous?.id ?? undefined,
    undoes: [...undoes, ...(git?.move ? git.records : [])].map(({ index }) => index),
    ...purpose,
  };
}

/** The rollbacks that a kill may have cut short: this run, if it is one, and its own since the last complete one. */
function openRollbacks(store: Store, run: Run): Run[] {
  const earlier = storedRollbacks(store)(run.id);
  const open = earlier.slice(earlier.findLastIndex(({ complete }) => complete) + 1);
  return [
    ...(run.started.kind === "rollback" ? [run] : []),
    ...open.map(({ rollback }) => loadRun(store, rollback)),
  ];
}

/** The tree as it would be after these steps. */
function afterSteps(tree: CurrentState, steps: readonly RollbackStep[]): CurrentState {
  const states = new Map(steps.map(({ path, after }) => [path, after]));
  return {
    stateAt: (path) => states.get(path) ?? tree.stateAt(path),
    namesIn(folder) {
      const now = tree.stateAt(folder);
      const listed = typeof now !== "string" && now.kind === "directory" ? tree.namesIn(folder) : [];
      const written = [...states.keys()].filter((path) => parentPath(path) === folder).map(baseName);
      return [...new Set([...listed, ...written])].filter(
        (name) => states.get(childPath(folder, name))?.kind !== "absent",
      );
    },
    faultOf: (file) => tree.faultOf(file),
    mergeAt: (path) => tree.mergeAt(path),
    databases: tree.databases,
    unsettled: tree.unsettled,
  };
}
