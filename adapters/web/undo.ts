// Keep, undo and redo, which are the library's own.
import { hash } from "node:crypto";
import * as z from "zod";
import { JournalError } from "../../journal/base/errors.js";
import type { Project } from "../../journal/base/location.js";
import type { RollbackResult } from "../../journal/rollback/result.js";
import { standingRollbacks, storedRollbacks } from "../../journal/rollback/standing.js";
import type { Undo } from "../../journal/rollback/undo-scope.js";
import type { PaintedDiff } from "../export/report/views.js";
import { views } from "../export/report/views.js";
import { undoHunks } from "../library/hunks/undo.js";
import { previewUndo, type UndoPreview, type UndoRequest } from "../library/review/preview.js";
import { rollback } from "../library/rollback.js";
import { type AcceptResult, accept } from "../library/runs/accept.js";
import { openProject } from "../system/open-project.js";
import type { Projects, RunAddress } from "./projects.js";

const numbers = z.array(z.int().min(1)).min(1).optional();
const names = z.array(z.string()).min(1).optional();

/** A part of a run. Each key narrows it, so one that is misspelt must not pass for the whole run. */
export const targetSchema = z.strictObject({
  prompts: numbers,
  steps: numbers,
  paths: names,
  hunks: names,
  /** Only what the policy did not allow. */
  disallowed: z.literal(true).optional(),
  /** Not a part of the run, but its newest rollback. */
  redo: z.literal(true).optional(),
});

export type Target = z.infer<typeof targetSchema>;

type Order = RunAddress & { target: Target };

export interface Preview {
  result: RollbackResult;
  /** What would be written, from now to afterwards. */
  files: { path: string; diff: PaintedDiff }[];
  fingerprint: string;
}

export function keep(projects: Projects, order: Order): AcceptResult {
  const { prompts, steps, paths, hunks } = order.target;
  return accept(projects.find(order.project), { run: projects.runId(order), prompts, steps, paths, hunks });
}

export async function preview(projects: Projects, order: Order): Promise<Preview> {
  const { result, diffs } = await previewUndo(projects.find(order.project), requestOf(projects, order));
  const files = diffs.map(({ path, diff }) => ({ path, diff: views().paintDiff(path, diff) }));
  return { result, files, fingerprint: fingerprintOf({ result, diffs }) };
}

/** The user agreed to what the preview showed, and an agent may have gone on working since. */
export async function undoAsPreviewed(
  projects: Projects,
  order: Order & { fingerprint: string },
): Promise<RollbackResult> {
  const [project, request] = [projects.find(order.project), requestOf(projects, order)];
  if (fingerprintOf(await previewUndo(project, request)) !== order.fingerprint)
    throw new JournalError("refused", "The files have changed since the preview, so nothing was done.", {
      hint: "Look at the new preview.",
    });
  if ("hunks" in request) return await undoHunks(project, request.run, request);
  // The preview lists the changes that may be the user's own, so agreeing to it covers them.
  return await rollback(project, request.run, { ...request, confirm: () => true });
}

function fingerprintOf({ result: { run_id, actions, conflicts }, diffs }: UndoPreview): string {
  return hash("sha256", JSON.stringify([run_id, actions, conflicts, diffs]));
}

function requestOf(projects: Projects, order: Order): Extract<UndoRequest, { run: string }> {
  const { hunks, paths, redo } = order.target;
  const id = projects.runId(order);
  if (hunks) return { run: id, hunks };
  const run = redo ? newestRollback(projects.find(order.project), id) : id;
  return { run, undo: scopeOf(order.target), paths, merge: true, git: paths === undefined };
}

function scopeOf({ prompts, steps, disallowed }: Target): Undo {
  if (steps) return { step: steps };
  if (prompts) return { prompt: prompts };
  return disallowed ? "safe-only" : "all";
}

function newestRollback(project: Project, run: string): string {
  using store = openProject(project);
  const newest = standingRollbacks(storedRollbacks(store), run).at(-1);
  if (newest) return newest.rollback;
  throw new JournalError("usage", "Nothing of this run is undone.", { hint: "There is nothing to redo." });
}
