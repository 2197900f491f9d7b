import type { Project } from "../../../journal/base/location.js";
import { storedRollbacks } from "../../../journal/rollback/standing.js";
import type { PromptName } from "../../../journal/rollback/undo.js";
import type { Undone } from "../../../journal/rollback/undone.js";
import { undoneParts, workBy, workOf } from "../../../journal/rollback/undone-parts.js";
import { loadRun, readRun, resolveRun } from "../../../journal/run/load-run.js";
import { promptText } from "../../../journal/run/prompt-index.js";
import { stepsOfPrompt } from "../../../journal/run/prompts.js";
import { undoneOf } from "../../../projections/runs/progress.js";
import { type Step, stepsProjection, undoneMarker } from "../../../projections/runs/steps.js";
import { openProject } from "../../system/open-project.js";
import { storedContents } from "./diff.js";
import { readProgress } from "./progress.js";

/** One message from the user, with the steps that answer it. */
export interface PromptSummary extends PromptName {
  at: string;
  steps: number[];
  undone: Undone;
}

/** A run's tool calls in order, each with what changed while it ran. The run may still be open. */
export function listSteps(project: Project, reference: string): Step[] {
  using store = openProject(project);
  const id = resolveRun(store, reference);
  const mark = undoneMarker(undoneParts(store, id, storedRollbacks(store))?.steps ?? []);
  return readRun(store, stepsProjection, id).map(mark);
}

/** A run's prompts in order. A wrapped command is one. */
export function listPrompts(project: Project, reference: string): PromptSummary[] {
  using store = openProject(project);
  const run = loadRun(store, reference);
  const progress = readProgress(store, run);
  const work = workBy("prompt", workOf(run));
  return run.prompts.list.map(({ number, index, at }) => ({
    run_id: run.id,
    prompt: number,
    prompt_text: promptText(store, run.id, index),
    at,
    steps: stepsOfPrompt(run.prompts, number),
    undone: undoneOf(run, work.get(number), progress, storedContents(store.content)),
  }));
}
