// A run can hold thousands of steps and files, so the page gets only those that it shows.
import { JournalError } from "../../../journal/base/errors.js";
import { shorten } from "../../../journal/base/text.js";
import type { Action } from "../../../journal/events/policy.js";
import { worstFirst } from "../../../journal/policy/judge.js";
import type { MessageView, StepView } from "../../../projections/report/entries.js";
import type { FileRow } from "../../../projections/report/file-rows.js";
import { searchFiles } from "../../../projections/report/file-search.js";
import { countByVerdict } from "../../../projections/report/headline.js";
import type { RunOutline } from "../../../projections/report/outline.js";
import type { PromptRow, StepRow } from "../../../projections/report/prompt-rows.js";
import { curveOf, type ScoreCurve } from "../../export/report/score-curve.js";
import type { PaintedDiff } from "../../export/report/views.js";
import { views } from "../../export/report/views.js";
import type { RunReader } from "../../library/review/reader.js";

/** The newest prompts show their steps without being selected. */
const OPEN_PROMPTS = 3;
const PROMPT_WIDTH = 300;
/** Where diffs are longer than this on average, fewer files come at once. */
const LINES_PER_FILE = 80;

/** A row of the outline stays the same object until its file, or the progress of the review, changes. */
const painted = new WeakMap<FileRow, PaintedDiff>();

interface Part {
  prompt?: number | undefined;
  step?: number | undefined;
}

export type StepLine = Omit<StepRow, "paths"> & { kind: "step"; files: number };

export interface PromptLine extends Pick<PromptRow, "prompt" | "text" | "undone" | "accepted"> {
  steps: number;
  files: number;
  verdict: Action | undefined;
  /** Null while it is closed. */
  entries: (StepLine | MessageView)[] | null;
  hiddenSteps: number;
}

export interface RunScreen extends Omit<RunOutline, "prompts" | "steps" | "files"> {
  curve: ScoreCurve;
  /** No change is left that is neither kept nor undone. */
  accepted: boolean;
  /** Newest first. */
  prompts: PromptLine[];
  earlierPrompts: number;
}

export function runScreen(reader: RunReader, input: Part & { prompts: number; steps: number }): RunScreen {
  const { prompts, steps, files, ...heading } = reader.outline();
  const selected = steps[(input.step ?? 0) - 1]?.prompt ?? input.prompt;
  const isNew = ({ prompt }: PromptRow, count: number): boolean => prompt > prompts.length - count;
  const shown = prompts.filter((row) => row.prompt === selected || isNew(row, input.prompts));
  const lines = shown.reverse().map((row): PromptLine => {
    const own = row.steps.flatMap((step) => steps[step - 1] ?? []);
    const isOpen = row.prompt === selected || isNew(row, OPEN_PROMPTS);
    const listed = listedSteps(own, input.steps, input.step);
    return {
      prompt: row.prompt,
      text: row.text && shorten(row.text, PROMPT_WIDTH),
      undone: row.undone,
      accepted: row.accepted,
      steps: own.length,
      files: row.paths.length,
      verdict: worstFirst(own.flatMap(({ verdicts }) => verdicts.map((decision) => ({ decision }))))[0]
        ?.decision,
      entries: isOpen ? entriesOf(reader, row.prompt, listed, own) : null,
      hiddenSteps: own.length - listed.length,
    };
  });
  const accepted =
    files.some((file) => file.accepted) && files.every((file) => file.accepted || file.undone === "all");
  return {
    ...heading,
    accepted,
    curve: curveOf(steps),
    prompts: lines,
    earlierPrompts: prompts.length - shown.length,
  };
}

/** The newest steps, the selected one with its neighbours, and the first that were denied. */
function listedSteps(steps: readonly StepRow[], most: number, selected = Number.NaN): StepRow[] {
  const denied = new Set(steps.filter(({ verdicts }) => verdicts[0] === "deny").slice(0, most));
  return steps.filter(
    (row, at) => at >= steps.length - most || Math.abs(row.step - selected) <= 2 || denied.has(row),
  );
}

function entriesOf(
  reader: RunReader,
  prompt: number,
  listed: StepRow[],
  all: StepRow[],
): (StepLine | MessageView)[] {
  const shown = new Set(listed.map(({ step }) => step));
  const hidden = new Set(all.flatMap(({ step }) => (shown.has(step) ? [] : step)));
  const messages = reader
    .messages(prompt)
    .filter(({ role, nested, after_step }) => (role !== "user" || nested) && !hidden.has(after_step));
  const steps = listed.map(({ paths, ...row }): StepLine => ({ ...row, kind: "step", files: paths.length }));
  const place = (entry: StepLine | MessageView): number =>
    entry.kind === "step" ? entry.step : entry.after_step + 0.5;
  return [...steps, ...messages].sort((a, b) => place(a) - place(b));
}

export interface ChangesScreen {
  /** The selected prompt in full, or the selected step. */
  asked: MessageView | undefined;
  step: StepView | undefined;
  standing: Pick<PromptRow, "undone" | "accepted"> | Pick<StepRow, "undone" | "accepted"> | undefined;
  counts: Record<Action, number>;
  matching: number;
  files: { file: FileRow; diff: PaintedDiff }[];
}

interface ChangesInput extends Part {
  verdict?: Action | undefined;
  text: string;
  limit: number;
  /** The paths whose diffs are wanted uncut. */
  whole: string[];
}

export function changesScreen(reader: RunReader, input: ChangesInput): ChangesScreen {
  const { step, prompt, verdict } = input;
  const scope = step === undefined ? { prompt } : { step };
  const outline = reader.outline();
  const standing = standingOf(outline, input);
  const all = standing ? reader.files(scope) : outline.files;
  const matching = searchFiles(
    worstFirst(all.filter(({ decision }) => !verdict || decision === verdict)),
    input.text,
  );
  let room = input.limit * LINES_PER_FILE;
  const files: ChangesScreen["files"] = [];
  for (const file of matching.slice(0, input.limit)) {
    if (room <= 0) break;
    const whole = input.whole.includes(file.path);
    const diff =
      (!whole && painted.get(file)) ||
      views().paintDiff(file.path, reader.fileDiff(file.path, { ...scope, whole }));
    if (!whole) painted.set(file, diff);
    room -= whole ? 0 : diff.lines.length;
    files.push({ file, diff });
  }
  const detail = step === undefined ? undefined : reader.stepDetail(step);
  const messages = step === undefined && prompt !== undefined ? reader.messages(prompt) : [];
  return {
    asked: messages.find(({ role, nested }) => role === "user" && !nested),
    step: detail && { ...detail, changes: [], undeclared: [], declared: [] },
    standing,
    counts: countByVerdict(all),
    matching: matching.length,
    files,
  };
}

function standingOf({ prompts, steps }: RunOutline, { prompt, step }: Part): ChangesScreen["standing"] {
  const number = step ?? prompt;
  if (number === undefined) return undefined;
  const row = (step === undefined ? prompts : steps)[number - 1];
  if (row) return { undone: row.undone, accepted: row.accepted };
  throw new JournalError("usage", `This run has no ${step === undefined ? "prompt" : "step"} ${number}.`, {
    hint: "Choose one from the timeline.",
  });
}
