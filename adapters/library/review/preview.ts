import type { Project } from "../../../journal/base/location.js";
import type { RollbackStep } from "../../../journal/events/rollback.js";
import type { PlanWatcher, RedoOptions } from "../../../journal/rollback/apply.js";
import { changeBetween } from "../../../journal/rollback/change-between.js";
import type { CurrentTree } from "../../../journal/rollback/present.js";
import { redoRollback } from "../../../journal/rollback/redo.js";
import type { RollbackResult } from "../../../journal/rollback/result.js";
import { type RollbackOptions, rollbackRun } from "../../../journal/rollback/rollback.js";
import { withoutImplied } from "../../../journal/run/changes.js";
import type { Run } from "../../../journal/run/run.js";
import type { Store } from "../../../journal/storage/store.js";
import { changedKeys } from "../../../projections/report/changed-keys.js";
import { type DiffView, diffOf } from "../../../projections/report/diffs.js";
import { hunkPatchOf } from "../../../projections/runs/hunks.js";
import { LARGEST_BYTES } from "../../../projections/runs/patch.js";
import { openProject } from "../../system/open-project.js";
import { undoHunksIn } from "../hunks/undo.js";
import { sourcesOf } from "../runs/progress.js";

const MOST_FILES = 20;
const LINES_PER_FILE = 300;

/** The arguments of `rollback`, `undoHunks` or `redo`. */
export type UndoRequest =
  | ({ run: string } & Pick<RollbackOptions, "undo" | "paths" | "merge" | "git">)
  | { run: string; hunks: readonly string[] }
  | ({ redo: true } & Pick<RedoOptions, "merge">);

export interface UndoPreview {
  result: RollbackResult;
  /** From each file as it is now to what would be written, masked. Only the first files in the root have one. */
  diffs: { path: string; diff: DiffView }[];
}

/** A dry run, with the lines that it would change. */
export async function previewUndo(project: Project, request: UndoRequest): Promise<UndoPreview> {
  using store = openProject(project);
  const diffs: UndoPreview["diffs"] = [];
  const options: RedoOptions & PlanWatcher = {
    dryRun: true,
    onPlan(run, steps, tree) {
      for (const step of withoutImplied(steps).slice(0, MOST_FILES - diffs.length))
        diffs.push({ path: step.path, diff: diffOfStep(store, run, step, tree) });
    },
  };
  if ("redo" in request) return { result: redoRollback(store, { ...request, ...options }), diffs };
  const result =
    "hunks" in request
      ? await undoHunksIn(store, request.run, { ...request, ...options })
      : await rollbackRun(store, request.run, { ...request, ...options });
  return { result, diffs };
}

function diffOfStep(
  store: Store,
  run: Run,
  { path, before, after }: RollbackStep,
  tree: CurrentTree,
): DiffView {
  // An edit that no capture has seen is not in the store yet.
  const isUnseen = before.kind === "file" && before.size <= LARGEST_BYTES && !store.content.has(before.hash);
  const change = changeBetween(path, isUnseen ? tree.keep(path, before) : before, after);
  const sources = sourcesOf(store, run.id);
  const patch = hunkPatchOf(change, sources);
  const hunks = patch.hunks.map((hunk) => ({ ...hunk, undone: false, accepted: false }));
  return diffOf([{ ...patch, hunks, keys: changedKeys(change, sources) }], LINES_PER_FILE);
}
