import { ancestorsOf, nameToBytes } from "../../../journal/base/paths.js";
import { counted, namesOf } from "../../../journal/base/units.js";
import type { Conflict } from "../../../journal/events/rollback.js";
import { type PathState, sameState } from "../../../journal/events/workspace.js";
import type { PlanWatcher, RedoOptions } from "../../../journal/rollback/apply.js";
import { changeBetween } from "../../../journal/rollback/change-between.js";
import type { CurrentTree } from "../../../journal/rollback/present.js";
import { currentTree, type Goal, putBack } from "../../../journal/rollback/put-back.js";
import type { RollbackResult } from "../../../journal/rollback/result.js";
import { rewind } from "../../../journal/rollback/rewind.js";
import { undoneByState } from "../../../journal/rollback/undone.js";
import { byTheRun, changeTypeOf } from "../../../journal/run/changes.js";
import type { RecordedMutation, Run } from "../../../journal/run/run.js";
import { isSensitivePath } from "../../../journal/secrets/sensitive-paths.js";
import type { Store } from "../../../journal/storage/store.js";
import { withoutHunks } from "../../../projections/runs/hunks.js";
import { fileText, type Hunk } from "../../../projections/runs/patch.js";

interface Revert {
  stretch: RecordedMutation;
  named: Hunk[];
  /** The stretch's hunks that are undone already. */
  undone: Hunk[];
}

/** Takes hunks out of the files as they are now, working on the exact bytes. Needs the exclusive lock. */
export function revertHunks(
  store: Store,
  run: Run,
  reverts: readonly Revert[],
  options: Pick<RedoOptions, "dryRun"> & PlanWatcher,
): RollbackResult {
  const tree = currentTree(store, run, true);
  const states = new Map<string, Goal>();
  const undoes: RecordedMutation[] = [];
  const conflicts: Conflict[] = [];
  for (const { stretch, named, undone } of reverts.toSorted((a, b) => b.stretch.index - a.stretch.index)) {
    const { path } = stretch;
    // Starting from what earlier undos left, no merge is needed unless someone has edited the file.
    const [from, to] = [
      without(store, stretch, undone),
      without(store, stretch, [...new Set([...undone, ...named])]),
    ];
    if (sameState(from, to)) continue;
    const current = states.get(path)?.to ?? tree.stateAt(path);
    const { target, merged, conflict } =
      typeof current === "string"
        ? { target: to, merged: false, conflict: current }
        : rewind([changeBetween(path, to, from)], () => true, current, tree.mergeAt(path));
    if (conflict !== undefined) {
      conflicts.push({ path, reason: conflict });
      continue;
    }
    states.set(path, { to: target, merged: merged || states.get(path)?.merged });
    undoes.push(...undoneByState(run, { path, before: stretch.after, after: to }));
    for (const folder of changeTypeOf(stretch) === "modified" ? [] : impliedFolders(run, stretch, tree)) {
      states.set(folder.path, { to: folder.before });
      undoes.push(folder);
    }
  }
  const count = reverts.flatMap(({ named }) => named).length;
  const paths = [...new Set(reverts.map(({ stretch }) => stretch.path))];
  const task = `Undo ${count === 1 ? "a hunk" : counted(count, "hunk")} of ${namesOf(paths)}`;
  return putBack(
    store,
    tree,
    { run, task, states, undoes, isPartOfRun: true, conflicts, notes: [] },
    options,
  );
}

/** What a stretch would have left without these hunks. A file that came or went is a single hunk. */
function without(
  { content }: Store,
  { path, before, after }: RecordedMutation,
  hunks: readonly Hunk[],
): PathState {
  if (hunks.length === 0) return after;
  if (before.kind !== "file" || after.kind !== "file") return before;
  const [old, current] = [before, after].map(({ hash }) => fileText(content.read(hash)));
  if (old === undefined || current === undefined) throw new Error(`"${path}" has hunks, but is not text.`);
  const bytes = nameToBytes(withoutHunks(old, current, hunks));
  return { ...after, hash: content.put(bytes, { sensitive: isSensitivePath(path) }), size: bytes.length };
}

/** The folders that came or went with a file, and are still as the run left them. */
function impliedFolders(run: Run, file: RecordedMutation, tree: CurrentTree): RecordedMutation[] {
  return ancestorsOf(file.path).flatMap((folder) => {
    const last = run.mutations.get(folder)?.at(-1);
    const now = tree.stateAt(folder);
    const isAlike = last && byTheRun(last) && changeTypeOf(last) === changeTypeOf(file);
    return isAlike && typeof now !== "string" && sameState(now, last.after) ? last : [];
  });
}
