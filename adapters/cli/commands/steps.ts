import type { Command } from "commander";
import { isObject } from "../../../journal/base/exact-json.js";
import { isWithin } from "../../../journal/base/paths.js";
import { escapeLine, type Paint, type Style, shorten } from "../../../journal/base/text.js";
import { parseArguments } from "../../../journal/policy/tool-effects/tools.js";
import type { Step } from "../../../projections/runs/steps.js";
import { listPrompts, listSteps, type PromptSummary } from "../../library/runs/steps.js";
import { findProject } from "../../system/project.js";
import { type CommonOptions, defineCommand, present } from "../options.js";
import { quotedPrompt, UNDONE_LABELS } from "../summaries/prompt.js";
import { ACTION_STYLES, changeLines } from "../summaries/run.js";

const SHOWN_CHANGES = 12;
const MAIN_ARGUMENT_KEYS = ["command", "cmd", "pattern", "file_path", "path", "url", "query", "description"];
const STATUS_STYLES: Record<Step["status"], Style> = {
  ok: "green",
  error: "red",
  denied: "red",
  paused: "yellow",
  abandoned: "yellow",
  unanswered: "yellow",
};

export function register(program: Command): void {
  defineCommand(
    program,
    "steps [run=latest]",
    "list a run's tool calls by prompt, each with what it changed",
    "agentdiff steps latest",
  ).action((run: string, flags: CommonOptions) => {
    const project = findProject(flags);
    const prompts = listPrompts(project, run);
    present(flags, listSteps(project, prompts[0]?.run_id ?? run), (steps, paint) =>
      steps.length > 0
        ? prompts.flatMap((prompt) => promptLines(prompt, steps, paint)).slice(1)
        : [
            'This run has no tool calls on record. "agentdiff hooks install" records those of a coding agent.',
          ],
    );
  });
}

function promptLines(
  { prompt, prompt_text, undone, steps: own }: PromptSummary,
  steps: readonly Step[],
  paint: Paint,
): string[] {
  const title = [
    paint("bold", `Prompt ${prompt}`),
    quotedPrompt(prompt_text, 80),
    undone !== "none" && paint("magenta", `(${UNDONE_LABELS[undone]})`),
  ];
  return [
    "",
    title.filter(Boolean).join(" "),
    ...own.flatMap((number) => steps[number - 1] ?? []).flatMap((step) => stepLines(step, paint)),
  ];
}

function stepLines(step: Step, paint: Paint): string[] {
  const { status, changes, parallel } = step;
  const details = [
    // A write that happened is listed as a change, with its verdict.
    ...step.decisions
      .filter(({ subject }) => !changes.some(({ path }) => isWithin(path, subject)))
      .map(
        ({ action, subject, rule }) =>
          `  ${paint(ACTION_STYLES[action], action.padEnd(6))} declared ${escapeLine(subject)}  ${paint("dim", `(${rule})`)}`,
      ),
    ...changeLines(changes, paint, SHOWN_CHANGES, `diff --step ${step.step} shows`),
    ...(parallel.length > 0
      ? [paint("dim", `  ambiguous: step ${parallel.join(" and ")} ran at the same time`)]
      : []),
  ];
  const call = `${paint("bold", escapeLine(shorten(step.tool, 40)))} ${escapeLine(shorten(mainArgumentOf(step), 80))}`;
  return [
    `${String(step.step).padStart(3)}  ${paint(STATUS_STYLES[status], status.padEnd(10))} ${call}`.trimEnd() +
      (step.undone ? paint("magenta", "  (undone)") : ""),
    ...details.map((line) => `   ${line}`),
  ];
}

/** The argument that best identifies the call, such as its command or path. */
function mainArgumentOf({ args, declared }: Step): string {
  const value = parseArguments(args ?? "");
  const argument = isObject(value)
    ? MAIN_ARGUMENT_KEYS.map((key) => value[key]).find((item) => typeof item === "string")
    : undefined;
  const isCommand =
    isObject(value) && argument !== undefined && (argument === value.command || argument === value.cmd);
  const namesFiles = declared.length > 0 && (!isCommand || argument.startsWith("*** Begin Patch"));
  return namesFiles ? declared.join(" ") : (argument ?? args ?? "");
}
