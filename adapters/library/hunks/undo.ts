import { JournalError } from "../../../journal/base/errors.js";
import type { Project } from "../../../journal/base/location.js";
import { insideRoot } from "../../../journal/capture/root.js";
import type { PlanWatcher } from "../../../journal/rollback/apply.js";
import type { RollbackResult } from "../../../journal/rollback/result.js";
import { rollbackTarget } from "../../../journal/rollback/rollback.js";
import { stretchesOf } from "../../../journal/run/changes.js";
import { resolveRun } from "../../../journal/run/load-run.js";
import type { Store } from "../../../journal/storage/store.js";
import { inScope } from "../../../projections/runs/edits.js";
import { patchOf } from "../../../projections/runs/patch.js";
import { openProject } from "../../system/open-project.js";
import { storedContents } from "../runs/diff.js";
import { readProgress, sourcesOf } from "../runs/progress.js";
import { acceptDecidedFiles } from "./accept.js";
import { findHunks } from "./find.js";
import { revertHunks } from "./revert.js";

/** Which hunks to undo. */
export interface UndoHunksOptions {
  /** Their ids, as `listHunks` gives them. They may lie in several files. */
  hunks: readonly string[];
  /** Plans without touching the tree. */
  dryRun?: boolean | undefined;
}

/** Undoes hunks as one rollback. Later edits to other lines stay, and one to the same lines is a conflict. */
export async function undoHunks(
  project: Project,
  reference: string,
  options: UndoHunksOptions,
): Promise<RollbackResult> {
  using store = openProject(project);
  return await undoHunksIn(store, reference, options);
}

export async function undoHunksIn(
  store: Store,
  reference: string,
  options: UndoHunksOptions & PlanWatcher,
): Promise<RollbackResult> {
  const run = await rollbackTarget(store, resolveRun(store, reference));
  const result = store.exclusive(() => {
    const found = findHunks(run, options.hunks, readProgress(store, run), sourcesOf(store, run.id));
    const reverts = found.map(({ hunks, ...rest }) => ({
      ...rest,
      undone: hunks.filter(({ undone }) => undone),
    }));
    return revertHunks(store, run, reverts, options);
  });
  if (!options.dryRun)
    acceptDecidedFiles(
      store,
      run,
      result.actions.map(({ path }) => path),
      options.hunks,
    );
  return result;
}

/** One hunk of the patch that `diffRun` gives for the same `path`, `prompt` and `step`. */
export interface HunkOptions {
  path: string;
  /** The numbers in its header, `@@ -oldStart,… +newStart,… @@`. */
  oldStart: number;
  newStart: number;
  prompt?: number | undefined;
  step?: number | undefined;
  /** Plans without touching the tree. */
  dryRun?: boolean | undefined;
}

/** Like `undoHunks`, for one hunk of a modified file that is named by its place in a patch. */
export async function undoHunk(
  project: Project,
  reference: string,
  options: HunkOptions,
): Promise<RollbackResult> {
  using store = openProject(project);
  const { oldStart, newStart } = options;
  const run = await rollbackTarget(store, resolveRun(store, reference));
  const path = insideRoot(project.root, options.path);
  for (const stretch of stretchesOf(run.mutations.get(path) ?? [], inScope(options)).reverse()) {
    const { hunks } = patchOf(stretch, storedContents(store.content), true);
    const named = hunks.filter((hunk) => hunk.oldStart === oldStart && hunk.newStart === newStart);
    if (named.length > 0 && stretch.before.kind === "file" && stretch.after.kind === "file")
      return store.exclusive(() => revertHunks(store, run, [{ stretch, named, undone: [] }], options));
  }
  throw new JournalError(
    "usage",
    `Run ${run.id} has no hunk -${oldStart} +${newStart} in a file "${path}" that it modified.`,
    {
      hint: "Take the numbers from its diff. A created or deleted file is undone whole, by a rollback of its path.",
    },
  );
}
