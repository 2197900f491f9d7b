// A SQLite database and its -wal, -shm and -journal files hold one state between them. A log beside another
// version of its database corrupts it, so they go back together or not at all.
import { groupBy } from "../base/groups.js";
import { databasePathOf } from "../base/sqlite.js";
import type { RollbackStep } from "../events/rollback.js";
import { ABSENT, type PathState, sameContent, sameState } from "../events/workspace.js";
import type { MutationFilter } from "../run/changes.js";
import type { RecordedMutation, Run } from "../run/run.js";
import type { CurrentState } from "./current-state.js";
import { type Members, memberPaths } from "./database-files.js";
import { rewind } from "./rewind.js";

type History = Pick<Run, "mutations">;

/** What one capture found changed in a database. `mutation` speaks of its data, and not of any one file. */
interface Revision {
  mutation: RecordedMutation;
  before: Members;
  isWanted: boolean;
}

/** The databases to which any of these paths belongs. */
export function databasesAmong(paths: Iterable<string>, run: History, tree: CurrentState): string[] {
  const statesOf = (path: string): PathState[] =>
    (run.mutations.get(path) ?? []).flatMap(({ before, after }) => [before, after]);
  const isSqlite = (path: string): boolean =>
    [tree.stateAt(path), ...statesOf(path)].some((state) => tree.databases.isSqlite(path, state));
  const found = [...paths]
    .filter((path) => isSqlite(path) || isSqlite(databasePathOf(path)))
    .map(databasePathOf);
  return [...new Set(found)].filter((database) =>
    memberPaths(database)
      .flatMap(statesOf)
      .every(({ kind }) => kind === "file" || kind === "absent"),
  );
}

/** A step for each file that exists or will, changed or not, so that a redo knows the whole database. */
export function planDatabase(
  database: string,
  run: History,
  wanted: MutationFilter,
  tree: CurrentState,
): { steps: RollbackStep[]; conflict?: string | undefined } {
  const current = new Map<string, PathState>();
  for (const path of memberPaths(database)) {
    const state = tree.stateAt(path);
    if (typeof state === "string") return { steps: [], conflict: state };
    if (state.kind !== "file" && state.kind !== "absent")
      return { steps: [], conflict: `${path} is no file now` };
    current.set(path, state);
  }
  const found = beforeInterruption(database, current, tree);
  const data = tree.databases.dataOf(database, found);
  const revisions = revisionsOf(database, run, wanted, tree);
  const chosen = revisions.filter(({ isWanted }) => isWanted);
  const { target, conflict: outdated } = rewind(
    revisions.map(({ mutation }) => mutation).filter(({ before, after }) => !sameState(before, after)),
    (mutation) => chosen.some((revision) => revision.mutation === mutation),
    data,
  );
  const conflict = outdated?.replace(/^it was changed afterwards.*/, "the database was changed afterwards");
  const isSameData = sameState(target, data);
  const earlier =
    conflict && isSameData ? undefined : chosen.find(({ mutation }) => sameState(mutation.before, target));
  const steps = [...current].flatMap(([path, before]): RollbackStep[] => {
    const after = (earlier?.before ?? found).get(path) ?? ABSENT;
    return before.kind === "absent" && after.kind === "absent"
      ? []
      : [{ path, before, after, database: true }];
  });
  const isIdle = steps.every(({ before, after }) => sameState(before, after));
  if (isIdle && !conflict) return { steps: [] };

  const inUse = tree.databases.whyInUse(database);
  // A query changes the -shm file and no data, which is no reason to stop a server.
  if (inUse) return { steps: [], conflict: conflict || !isSameData || found !== current ? inUse : undefined };
  const fault = steps
    .map(({ before, after }) =>
      after.kind === "file" && !sameContent(before, after) ? tree.faultOf(after) : undefined,
    )
    .find(Boolean);
  return { steps: isIdle || fault ? [] : steps, conflict: fault ?? conflict };
}

function revisionsOf(
  database: string,
  run: History,
  wanted: MutationFilter,
  { databases }: CurrentState,
): Revision[] {
  const paths = memberPaths(database);
  const mutations = paths.flatMap((path) => run.mutations.get(path) ?? []).sort((a, b) => a.index - b.index);
  const tree = mutations[0]?.capture?.data.tree;
  let members: Members = new Map(
    paths.map((path) => [path, run.mutations.get(path)?.[0]?.before ?? databases.captured(tree, path)]),
  );
  const together = groupBy(mutations, ({ capture, steps }) => capture?.index ?? steps?.[0]);
  return [...together.values()].flatMap((group) => {
    const withStates = (side: "before" | "after"): Members =>
      new Map([...members, ...group.map((mutation) => [mutation.path, mutation[side]] as const)]);
    const before = withStates("before");
    members = withStates("after");
    const ofData = group.filter(({ path }) => path !== `${database}-shm`);
    const chosen = (ofData.length > 0 ? ofData : group).find(wanted);
    const [first] = group;
    if (!first) return [];
    // Choosing one file chooses what its author wrote to the others, but not what someone else wrote.
    const kept = chosen && ofData.find((other) => !wanted(other) && !sameAuthors(chosen, other));
    const mutation = {
      ...first,
      before: databases.dataOf(database, before),
      after: databases.dataOf(database, members),
      irreversible:
        group.find(({ irreversible }) => irreversible)?.irreversible ?? (kept && tiedTo(kept.path)),
    };
    return { mutation, before, isWanted: chosen !== undefined };
  });
}

function sameAuthors(a: RecordedMutation, b: RecordedMutation): boolean {
  return a.attribution === b.attribution && a.steps?.join() === b.steps?.join();
}

export function tiedTo(path: string): string {
  return `it is part of one database with ${path}, which stays`;
}

/** The files as a killed rollback found them, if it left some replaced and some not. */
function beforeInterruption(database: string, current: Members, { unsettled }: CurrentState): Members {
  const files = [...current].map(([path, state]) => ({
    path,
    state,
    before: ABSENT,
    after: ABSENT,
    ...unsettled.get(path),
  }));
  const isExplained = files.every(
    ({ path, state, before, after }) =>
      sameState(state, before) || sameState(state, after) || (path !== database && state.kind === "absent"),
  );
  const isWhole = (["before", "after"] as const).some((side) =>
    files.every((file) => sameState(file.state, file[side])),
  );
  return isExplained && !isWhole ? new Map(files.map(({ path, before }) => [path, before])) : current;
}
