import type { Action } from "../../journal/events/policy.js";
import type { Undone } from "../../journal/rollback/undone.js";
import type { Work } from "../../journal/rollback/undone-parts.js";
import { withoutImplied } from "../../journal/run/changes.js";
import { wordingOf } from "../../journal/run/prompt-index.js";
import { type Prompt, stepsOfPrompt } from "../../journal/run/prompts.js";
import type { Call } from "../../journal/run/transcript.js";
import { areAccepted, undoneOf } from "../runs/progress.js";
import type { Step } from "../runs/steps.js";
import { verdictsOn } from "./entries.js";
import { gistOf } from "./excerpt.js";
import type { Review } from "./file-rows.js";
import { rollbackCommand } from "./undo-commands.js";

export interface PromptRow {
  prompt: number;
  text: string | null;
  at: string;
  steps: number[];
  /** The paths that it changed, without the folders that came or went with them. */
  paths: string[];
  undone: Undone;
  /** It changed files, and the user has accepted all of that. */
  accepted: boolean;
  undo_command: string | null;
}

export interface StepRow extends Pick<Step, "step" | "prompt" | "tool" | "status" | "undone"> {
  gist: string;
  verdicts: Action[];
  nested: boolean;
  paths: string[];
  accepted: boolean;
  /** The blast radius after it. */
  score: number;
  undo_command: string | null;
}

export function promptRow(review: Review, prompt: Prompt, work: Work | undefined): PromptRow {
  const { run, progress, contents } = review;
  const files = work?.files ?? [];
  const undone = undoneOf(run, work, progress, contents);
  const canUndo = work !== undefined && undone !== "all";
  return {
    prompt: prompt.number,
    text: wordingOf(run.started, prompt.content),
    at: prompt.at,
    steps: stepsOfPrompt(run.prompts, prompt.number),
    paths: [...new Set(withoutImplied(files).map(({ path }) => path))],
    undone,
    accepted: files.length > 0 && areAccepted(files, progress),
    undo_command: canUndo ? rollbackCommand(review, ["--prompt", String(prompt.number)]) : null,
  };
}

export function stepRow(
  review: Review,
  step: Step,
  call: Call | undefined,
  work: Work | undefined,
  score: number,
): StepRow {
  const { run, progress, contents } = review;
  const undone = undoneOf(run, work, progress, contents) === "all";
  const canUndo = !undone && step.changes.some(({ reversible }) => reversible);
  return {
    step: step.step,
    prompt: step.prompt,
    tool: step.tool,
    status: step.status,
    gist: gistOf(step.args ?? ""),
    verdicts: verdictsOn(step),
    nested: call?.parent_call !== undefined,
    paths: step.changes.map(({ path }) => path),
    undone,
    accepted: work !== undefined && work.files.length > 0 && areAccepted(work.files, progress),
    score,
    undo_command: canUndo ? rollbackCommand(review, ["--step", String(step.step)]) : null,
  };
}
