import { ancestorsOf, childPath, comparePaths, parentPath } from "../base/paths.js";
import type { Conflict, RollbackStep } from "../events/rollback.js";
import { type PathState, sameContent, sameState } from "../events/workspace.js";
import type { MutationFilter } from "../run/changes.js";
import type { RecordedMutation, Run } from "../run/run.js";
import type { CurrentState } from "./current-state.js";
import { memberPaths } from "./database-files.js";
import { databasesAmong, planDatabase, tiedTo } from "./plan-database.js";
import { type Rewound, rewind } from "./rewind.js";
import type { Rewrite } from "./rewrites.js";
import type { Selection } from "./select.js";

export interface Plan {
  /** In the order of execution. */
  steps: RollbackStep[];
  conflicts: Conflict[];
  notes: string[];
}

type History = Pick<Run, "mutations">;

interface PlanBuilder {
  steps: Map<string, RollbackStep>;
  conflicts: Map<string, string>;
  notes: string[];
}

/** Decides what to do with each selected path, and in which order. It changes nothing. */
export function planRollback(
  run: History,
  selection: Pick<Selection, "paths" | "wanted" | "conflicts">,
  tree: CurrentState,
  hunkUndos?: ReadonlyMap<string, Rewrite>,
): Plan {
  const open = selection.conflicts.filter(({ path }) => !isAlreadyUndone(path, run, selection.wanted, tree));
  const conflicts = new Map(open.map(({ path, reason }) => [path, reason]));
  const plan: PlanBuilder = { steps: new Map(), conflicts, notes: [] };
  const databases = databasesAmong(selection.paths, run, tree);
  const ofDatabases = new Set(databases.flatMap(memberPaths));
  for (const path of selection.paths) {
    if (ofDatabases.has(path)) continue;
    const { step, conflict } = planPath(path, run, selection.wanted, tree, hunkUndos?.get(path));
    if (step) plan.steps.set(path, step);
    if (conflict) conflicts.set(path, conflict);
  }
  const units = databases.map((database) => addDatabase(plan, database, run, selection, tree));
  plan.steps = new Map([...plan.steps].sort(([a], [b]) => comparePaths(a, b)));
  // Dropping one step can invalidate another, so repeat until nothing changes.
  for (let size = -1; size !== plan.steps.size; ) {
    size = plan.steps.size;
    keepOccupiedFolders(plan, tree);
    dropStepsWithoutFolder(plan, tree);
    dropBlockedMoves(plan);
    for (const paths of units) keepTogether(plan, paths);
  }
  return {
    steps: inExecutionOrder([...plan.steps.values()]),
    conflicts: [...conflicts]
      .map(([path, reason]) => ({ path, reason }))
      .sort((a, b) => comparePaths(a.path, b.path)),
    notes: plan.notes,
  };
}

/** A change that would need `--path` is not a conflict once it has been undone, by a rollback or by hand. */
function isAlreadyUndone(path: string, run: History, wanted: MutationFilter, tree: CurrentState): boolean {
  const [first, current] = [run.mutations.get(path)?.find(wanted), tree.stateAt(path)];
  return first !== undefined && typeof current !== "string" && sameState(first.before, current);
}

/** A path can have both a step and a conflict, when only its latest changes can be undone. */
function planPath(
  path: string,
  run: History,
  wanted: MutationFilter,
  tree: CurrentState,
  hunkUndo: Rewrite | undefined,
): { step?: RollbackStep; conflict?: string | undefined } {
  const current = tree.stateAt(path);
  if (typeof current === "string") return { conflict: current };
  const mutations = run.mutations.get(path) ?? [];
  const found = beforeInterruption(path, current, tree);
  const { target, merged, conflict } =
    removalAfter(hunkUndo, mutations, wanted, found) ?? rewind(mutations, wanted, found, tree.mergeAt(path));
  if (sameState(target, current)) return { conflict };
  const fault = target.kind === "file" && !sameContent(target, current) ? tree.faultOf(target) : undefined;
  if (fault) return { conflict: fault };
  const moves_to = movedFrom(run, path, wanted);
  return { step: { path, before: current, after: target, merged: merged || undefined, moves_to }, conflict };
}

/** No merge removes a file. One that the run created or moved here still goes if only an undo of hunks has changed it. */
function removalAfter(
  hunkUndo: Rewrite | undefined,
  mutations: readonly RecordedMutation[],
  wanted: MutationFilter,
  current: PathState,
): Rewound | undefined {
  if (hunkUndo?.from.kind !== "file" || !sameState(hunkUndo.state, current)) return undefined;
  const rewound = rewind(mutations, wanted, hunkUndo.from);
  return rewound.target.kind === "absent" && rewound.conflict === undefined ? rewound : undefined;
}

/** Returns the paths of the database's steps. A conflict is named for each of its files that was selected. */
function addDatabase(
  plan: PlanBuilder,
  database: string,
  run: History,
  { paths, wanted }: Pick<Selection, "paths" | "wanted">,
  tree: CurrentState,
): string[] {
  const members = memberPaths(database);
  const held = members.find((path) => plan.conflicts.has(path));
  const { steps, conflict } =
    held === undefined ? planDatabase(database, run, wanted, tree) : { steps: [], conflict: tiedTo(held) };
  for (const step of steps)
    plan.steps.set(step.path, { ...step, moves_to: movedFrom(run, step.path, wanted) });
  for (const path of members) if (conflict && paths.has(path)) plan.conflicts.set(path, conflict);
  return steps.map(({ path }) => path);
}

function keepTogether(plan: PlanBuilder, paths: readonly string[]): void {
  const dropped = paths.find((path) => !plan.steps.has(path));
  if (dropped !== undefined)
    for (const path of paths) if (plan.steps.has(path)) refuse(plan, path, tiedTo(dropped));
}

function movedFrom(run: History, path: string, wanted: MutationFilter): string | undefined {
  const arrival = run.mutations
    .get(path)
    ?.findLast((mutation) => wanted(mutation) && mutation.renamed_from !== undefined);
  return arrival && originOf(run, arrival);
}

/** Follows a file back through every move, to where it was before the first. */
export function originOf(
  run: History,
  last: { renamed_from?: string | undefined; index: number },
): string | undefined {
  const earlier = run.mutations
    .get(last.renamed_from ?? "")
    ?.findLast(({ index, renamed_from }) => index < last.index && renamed_from !== undefined);
  return earlier ? originOf(run, earlier) : last.renamed_from;
}

/**
 * Changing a path's kind takes a removal and a rename. A rollback killed between them left nothing at the
 * path.
 */
function beforeInterruption(path: string, current: PathState, { unsettled }: CurrentState): PathState {
  const step = unsettled.get(path);
  const halfDone =
    step && current.kind === "absent" && step.after.kind !== "absent" && step.before.kind !== step.after.kind;
  return halfDone ? step.before : current;
}

/** A folder is removed only when empty: what was added to it, or is not observed, stays. */
function keepOccupiedFolders(plan: PlanBuilder, tree: CurrentState): void {
  for (const { path, before, after } of [...plan.steps.values()].reverse()) {
    if (before.kind !== "directory" || after.kind === "directory") continue;
    const stays = tree
      .namesIn(path)
      .find((name) => plan.steps.get(childPath(path, name))?.after.kind !== "absent");
    if (stays === undefined) continue;
    const reason = `the folder stays, since it holds ${stays}`;
    plan.steps.delete(path);
    if (after.kind !== "absent") plan.conflicts.set(path, reason);
    else plan.notes.push(`${path}: ${reason}`);
  }
}

/** Nothing is written through a link, and no folder that someone else removed is made again. */
function dropStepsWithoutFolder(plan: PlanBuilder, tree: CurrentState): void {
  for (const { path, after } of plan.steps.values()) {
    const folder = parentPath(path);
    if (after.kind === "absent" || folder === "") continue;
    const parent = plan.steps.get(folder)?.after ?? tree.stateAt(folder);
    if (typeof parent === "string" || parent.kind !== "directory")
      refuse(plan, path, `${folder} is not a folder any more`);
  }
}

/** A moved file stays where it is if it cannot return to where it was. */
function dropBlockedMoves(plan: PlanBuilder): void {
  for (const { path, moves_to } of plan.steps.values()) {
    if (moves_to !== undefined && plan.conflicts.has(moves_to) && !plan.steps.has(moves_to))
      refuse(plan, path, blockedMoveReason(moves_to));
  }
}

export function blockedMoveReason(origin: string): string {
  return `it was moved from ${origin}, which cannot be restored`;
}

function refuse(plan: PlanBuilder, path: string, reason: string): void {
  plan.steps.delete(path);
  plan.conflicts.set(path, reason);
}

/**
 * First the removals that block a write, deepest first. Then the writes, from the top. Then the other
 * removals, so that a moved file always exists in at least one place. Folder modes come last, as they may
 * forbid writing.
 */
function inExecutionOrder(steps: readonly RollbackStep[]): RollbackStep[] {
  const isFolderMode = ({ before, after }: RollbackStep): boolean =>
    before.kind === "directory" && after.kind === "directory";
  const writes = steps.filter((step) => step.after.kind !== "absent" && !isFolderMode(step));
  // Where names ignore case, `Readme` stands in the way of `README`.
  const claimed = new Set(
    writes.filter(({ before, after }) => before.kind !== after.kind).map(({ path }) => path.toLowerCase()),
  );
  const blocks = ({ path }: RollbackStep): boolean =>
    [...ancestorsOf(path), path].some((above) => claimed.has(above.toLowerCase()));
  const overwritesMoved = ({ moves_to, after }: RollbackStep): boolean =>
    moves_to !== undefined && after.kind !== "directory";
  const removals = steps.filter(({ after }) => after.kind === "absent").reverse();
  return [
    ...removals.filter(blocks),
    ...writes.filter((step) => !overwritesMoved(step)),
    ...writes.filter(overwritesMoved),
    ...removals.filter((step) => !blocks(step)),
    ...steps.filter(isFolderMode).reverse(),
  ];
}
