// All that a page shows of a run but for diffs and long texts, which it asks for one at a time.
import { baseName } from "../../journal/base/paths.js";
import { shellQuote } from "../../journal/base/shell-quote.js";
import type { Action } from "../../journal/events/policy.js";
import type { Projection } from "../../journal/events/projection.js";
import type { Conflict } from "../../journal/events/rollback.js";
import { describeParts, type UndoneParts, workBy, workOf } from "../../journal/rollback/undone-parts.js";
import { assess } from "../../journal/run/assess.js";
import type { Change } from "../../journal/run/changes.js";
import { beginsPrompt } from "../../journal/run/prompts.js";
import type { RunResult } from "../../journal/run/result.js";
import { emptyScorecard, type Scorecard } from "../../journal/run/scorecard.js";
import type { Progress } from "../runs/progress.js";
import { type Step, type StepTable, stepsProjection } from "../runs/steps.js";
import { type FileRow, fileRow, type Review, withoutMoveSources } from "./file-rows.js";
import { type Findings, findingsOf } from "./findings.js";
import { countByVerdict, type Headline, headlineOf } from "./headline.js";
import { type PromptRow, promptRow, type StepRow, stepRow } from "./prompt-rows.js";
import { type UndoCommand, undoCommands } from "./undo-commands.js";

/** Plain JSON. Its strings are masked recorded text, and not yet escaped. */
export interface RunOutline
  extends Pick<RunResult, "run_id" | "kind" | "status" | "usage" | "models" | "blast_radius" | "losses"> {
  /** It is not sealed, so it may still grow. */
  open: boolean;
  headline: Headline;
  task: string | null;
  project: string;
  root: string;
  agent: string | undefined;
  command: string | undefined;
  started_at: string;
  seconds: number | undefined;
  counts: Record<Action, number>;
  findings: Findings[];
  undone: UndoneParts | null;
  /** The same in words, such as `Partly undone: step 2`. */
  since: string | null;
  whyNoRollback: string | null;
  commands: UndoCommand[];
  /** Null unless the run is itself a rollback. */
  rollback: { target: string | null; conflicts: Conflict[]; undoWord: "Redo" | "Undo" } | null;
  prompts: PromptRow[];
  steps: StepRow[];
  files: FileRow[];
}

export interface OutlineState {
  table: StepTable;
  card: Scorecard;
  /** The blast radius after each step, where a result came before the next step began. */
  scores: number[];
  /** Rows by what they were made from. They hold for as long as the progress stays the same. */
  rows?: { progress: Progress; files: WeakMap<Change, FileRow>; steps: WeakMap<Step, StepRow> };
}

/** Its output is its state, since an outline also needs what only the store knows. */
export const outlineProjection: Projection<OutlineState, OutlineState> = {
  name: "outline",
  version: 1,
  start: (first) => ({
    table: stepsProjection.start(first),
    card: emptyScorecard(),
    scores: [],
  }),
  evolve(state, event) {
    const { run } = stepsProjection.evolve(state.table, event);
    if (event.type === "tool.returned")
      state.scores[run.prompts.calls.begun] = assess(run, state.card).blast_radius.score;
    return state;
  },
  output: (state) => state,
  needsText: (event) => event.type === "tool.requested" || beginsPrompt(event),
};

export interface OutlineFacts extends Review {
  result: RunResult;
  undone: UndoneParts | null;
  /** A rollback of a rollback is a redo, and taking that back is an undo again. */
  isRedo: boolean;
}

/** A row that has not changed is the same object as in the outline before. */
export function outlineOf(state: OutlineState, facts: OutlineFacts): RunOutline {
  const { run, result, undone, whyNoRollback } = facts;
  const { task, root, integration, command, kind, target = null } = run.started;
  const rows = rowsOf(state, facts);
  const elapsed = (Date.parse(run.updated_at) - Date.parse(run.created_at)) / 1000;
  const outside = result.outside_changes.map(({ change_type, path }) => `${change_type} ${path}`);
  const undoWord = facts.isRedo ? "Undo" : "Redo";
  return {
    run_id: run.id,
    kind,
    status: result.status,
    open: !run.finished,
    headline: headlineOf({ ...result, changes: rows.files }, facts.isRedo),
    task,
    project: baseName(root),
    root,
    agent: integration,
    models: result.models,
    command: command ? shellQuote(command) : undefined,
    started_at: run.created_at,
    seconds: kind !== "import" && elapsed >= 0 ? elapsed : undefined,
    usage: result.usage,
    counts: countByVerdict(rows.files),
    blast_radius: result.blast_radius,
    losses: result.losses,
    findings: [
      { title: "Why it did not run", items: failuresOf(result) },
      ...findingsOf(result),
      { title: "Changed outside the agent's calls", items: outside },
    ].filter(({ items }) => items.length > 0),
    undone,
    since: undone && sinceOf(undone, kind === "rollback" && !facts.isRedo),
    whyNoRollback,
    commands: undoCommands(facts, rows.files, result.losses),
    rollback: kind === "rollback" ? { target, conflicts: run.conflicts, undoWord } : null,
    ...rows,
  };
}

function rowsOf(state: OutlineState, facts: OutlineFacts): Pick<RunOutline, "prompts" | "steps" | "files"> {
  const { run, progress, result } = facts;
  if (state.rows?.progress !== progress)
    state.rows = { progress, files: new WeakMap(), steps: new WeakMap() };
  const known = state.rows;
  const work = workOf(run);
  const [byPrompt, byStep] = [workBy("prompt", work), workBy("steps", work)];
  const files = result.changes.map((change) => {
    // The row of a moved file also depends on the path that it came from.
    const row = (change.renamed_from === undefined && known.files.get(change)) || fileRow(facts, change);
    known.files.set(change, row);
    return row;
  });
  let score = 0;
  const steps = stepsProjection.output(state.table).map((step) => {
    score = state.scores[step.step] ?? score;
    const last = known.steps.get(step);
    const call = state.table.pairing.calls[step.step - 1];
    const row = last?.score === score ? last : stepRow(facts, step, call, byStep.get(step.step), score);
    known.steps.set(step, row);
    return row;
  });
  return {
    prompts: run.prompts.list.map((prompt) => promptRow(facts, prompt, byPrompt.get(prompt.number))),
    steps,
    files: withoutMoveSources(files),
  };
}

function sinceOf(undone: UndoneParts, isRedone: boolean): string {
  if (!undone.partly) return isRedone ? "Redone" : "Rolled back";
  return `Partly ${isRedone ? "redone" : "undone"}: ${describeParts(undone)}`;
}

function failuresOf({ command_decision: decision, execution_error }: RunResult): string[] {
  if (decision?.action === "deny") return [`${decision.subject} (${decision.rule}: ${decision.reason})`];
  return execution_error === null ? [] : [execution_error];
}
