import { JournalError } from "../../journal/base/errors.js";
import type { Project } from "../../journal/base/location.js";
import { ancestorsOf, isWithin, nameToBytes } from "../../journal/base/paths.js";
import { databasePathOf } from "../../journal/base/sqlite.js";
import { insideRoot } from "../../journal/capture/root.js";
import type { PathState } from "../../journal/events/workspace.js";
import { captureOpenSessions } from "../../journal/recording/unended.js";
import { memberPaths } from "../../journal/rollback/database-files.js";
import { whyNotRollbackable } from "../../journal/rollback/eligibility.js";
import {
  expired,
  findMoment,
  type Moment,
  momentBefore,
  stateAt,
  statesBelow,
} from "../../journal/rollback/moment.js";
import type { CurrentTree } from "../../journal/rollback/present.js";
import { currentTree, putBack } from "../../journal/rollback/put-back.js";
import type { RollbackResult } from "../../journal/rollback/result.js";
import { loadRun } from "../../journal/run/load-run.js";
import type { Store } from "../../journal/storage/store.js";
import { openView } from "../../journal/storage/views.js";
import { type BlameRow, blameView, contentId, rowsBefore } from "../../projections/runs/blame.js";
import { openProject } from "../system/open-project.js";
import { newestChanges } from "./runs/blame.js";

const OWN_EDITS = "it holds edits of your own; restore it by its own name to replace them";

/** Which version to bring back. */
export interface RestoreOptions {
  /** `RUN:STEP`, the state after that step. By default, the path as it was before its last recorded change. */
  at?: string | undefined;
  /** Plans without touching the tree. */
  dryRun?: boolean | undefined;
}

/** A file's exact bytes after a step, given as `RUN:STEP`. For a link, its target. Nothing is masked. */
export function showFile(project: Project, path: string, at: string): Uint8Array {
  using store = openProject(project);
  const subject = insideRoot(project.root, path);
  const moment = findMoment(store, at);
  const state = stateAt(store, moment, subject);
  if (state.kind === "symlink") return nameToBytes(state.target);
  if (state.kind === "file" && store.content.has(state.hash)) return store.content.read(state.hash);
  if (state.kind === "file" && state.stored) throw expired(moment.run.id);
  const fact = { absent: "did not exist", directory: "was a folder", file: "was too large to back up" }[
    state.kind
  ];
  throw new JournalError("usage", `"${subject || "."}" ${fact} at ${at}.`, {
    hint: `"agentdiff blame" lists the runs and steps that changed it.`,
  });
}

/**
 * Puts a file or folder back as it was. A file is replaced whatever it holds now, and `redo` brings that back. In a
 * folder, the files that the user has edited since stay, as conflicts.
 */
export async function restore(
  project: Project,
  path: string,
  options: RestoreOptions = {},
): Promise<RollbackResult> {
  using store = openProject(project);
  const subject = insideRoot(project.root, path);
  await captureOpenSessions(store);
  const moment = options.at === undefined ? beforeLastChange(store, subject) : findMoment(store, options.at);
  const obstacle = whyNotRollbackable(store, moment.run);
  if (obstacle)
    throw new JournalError("refused", `Nothing can be restored from run ${moment.run.id}: ${obstacle}.`, {
      hint: "Nothing was changed.",
    });
  return store.exclusive(() => {
    const tree = currentTree(store, moment.run);
    const goals = goalsOf(store, tree, moment, subject, options.at !== undefined);
    const databases = addDatabaseFiles(store, tree, moment, goals);
    const edited = [...goals]
      .filter(([name]) => !databases.has(name) || holdsData(tree, name))
      .filter(([name, goal]) => holdsOwnEdits(store, moment, name, goal, tree.stateAt(name)))
      .map(([name]) => name);
    const togetherWith = (name: string): string[] => databases.get(name) ?? [name];
    const kept = edited.filter((name) => !togetherWith(subject).includes(name));
    for (const name of kept.flatMap(togetherWith)) goals.delete(name);
    const order = {
      run: moment.run,
      task: `Restore ${subject || "."}`,
      states: new Map([...goals].map(([name, to]) => [name, { to }])),
      undoes: moment.later,
      conflicts: kept.map((name) => ({ path: name, reason: OWN_EDITS })),
      notes:
        edited.length > kept.length
          ? [`this includes your own edits to ${subject}, made outside the agent's calls`]
          : [],
    };
    return putBack(store, tree, order, { dryRun: options.dryRun });
  });
}

function beforeLastChange(store: Store, path: string): Moment {
  const [last] = newestChanges(store, path, 1);
  if (last) return momentBefore(loadRun(store, last.run_id), last);
  throw new JournalError("usage", `No recorded run changed "${path || "."}".`, {
    hint: 'Name a moment with --at, such as "--at latest:0".',
  });
}

/** What each path is to become. `isWhole` takes all below a folder, and not only what one change touched. */
function goalsOf(
  store: Store,
  tree: CurrentTree,
  moment: Moment,
  subject: string,
  isWhole: boolean,
): Map<string, PathState> {
  const goals = isWhole
    ? statesBelow(store, moment, subject)
    : new Map([...moment.overrides].filter(([path]) => isWithin(path, subject)));
  const add = (path: string): unknown => goals.has(path) || goals.set(path, stateAt(store, moment, path));
  if (isWhole) {
    for (const { path } of changesSince(store, moment, subject))
      for (const name of [...ancestorsOf(path), path]) if (isWithin(name, subject)) add(name);
    if (goals.size <= 1 && goals.get(subject)?.kind === "absent" && isAbsent(tree, subject))
      throw new JournalError("usage", `"${subject}" did not exist then, and does not now.`, {
        hint: 'Give a path as "agentdiff blame ." lists it.',
      });
  } else {
    // Taking a moved file away from its new place alone would leave it nowhere.
    for (const { path, renamed_from } of moment.later)
      if (renamed_from !== undefined && goals.has(path) && isAbsent(tree, renamed_from)) add(renamed_from);
  }
  for (const [path, goal] of goals) {
    if (goal.kind === "absent") continue;
    for (const folder of ancestorsOf(path)) if (isAbsent(tree, folder)) add(folder);
  }
  return goals;
}

function isAbsent(tree: CurrentTree, path: string): boolean {
  const state = tree.stateAt(path);
  return typeof state !== "string" && state.kind === "absent";
}

/** Whether recorded changes by agents and rollbacks fail to account for the way from the goal to the present. */
function holdsOwnEdits(
  store: Store,
  moment: Moment,
  path: string,
  goal: PathState,
  now: PathState | string,
): boolean {
  if (typeof now === "string" || contentId(now) === null || contentId(now) === contentId(goal)) return false;
  let content = contentId(now);
  for (const { attribution, before, after, path: changed } of changesSince(store, moment, path)) {
    if (changed !== path || attribution === "outside" || attribution === "uncertain" || after !== content)
      continue;
    content = before;
    if (content === contentId(goal)) return false;
  }
  return true;
}

function* changesSince(store: Store, { position }: Moment, path: string): Generator<BlameRow> {
  for (const row of rowsBefore(openView(store, blameView), path)) {
    if (row.position < position) return;
    if (!store.entry("run.imported", row.run_id)) yield row;
  }
}

/** A database goes back together with its logs. Returns, for each such file, all the files of its database. */
function addDatabaseFiles(
  store: Store,
  tree: CurrentTree,
  moment: Moment,
  goals: Map<string, PathState>,
): Map<string, string[]> {
  const databases = new Map<string, string[]>();
  for (const [path, goal] of new Map(goals)) {
    if (![goal, tree.stateAt(path)].some((state) => tree.databases.isSqlite(path, state))) continue;
    const members = memberPaths(databasePathOf(path));
    for (const member of members) {
      goals.set(member, stateAt(store, moment, member));
      databases.set(member, members);
    }
  }
  return databases;
}

/** A mere query leaves a `-shm` file and an empty log. */
function holdsData(tree: CurrentTree, member: string): boolean {
  const state = tree.stateAt(member);
  return (
    !member.endsWith("-shm") && !(typeof state !== "string" && state.kind === "file" && state.size === 0)
  );
}
