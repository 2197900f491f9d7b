import * as z from "zod";
import { type Action, actionSchema } from "../../journal/events/policy.js";
import type { Projection } from "../../journal/events/projection.js";
import { type RunKind, runEvents, runKindSchema } from "../../journal/events/run.js";
import { type BlastRadius, blastRadiusSchema } from "../../journal/events/score.js";
import type { UndoneParts } from "../../journal/rollback/undone-parts.js";
import { assess } from "../../journal/run/assess.js";
import { costOf, reportsTokens } from "../../journal/run/cost.js";
import { isEffect } from "../../journal/run/effects.js";
import type { Labels } from "../../journal/run/labels.js";
import { type RunStatus, statusOf } from "../../journal/run/result.js";
import { evolve, type Run, startOf } from "../../journal/run/run.js";
import { emptyScorecard, type Scorecard, updateScorecard } from "../../journal/run/scorecard.js";
import type { View } from "../../journal/storage/views.js";
import { findingCountsSchema } from "./attention.js";

/** One line of a project's history. */
export interface RunSummary {
  run_id: string;
  /** The folder of the project whose store holds it. */
  root: string;
  kind: RunKind;
  created_at: string;
  task: string | null;
  command: string[] | null;
  status: RunStatus;
  safety_outcome: Action;
  blast_radius: BlastRadius;
  returncode: number | null;
  /** Whether a rollback of it, whole or in part, still stands. */
  rolled_back: boolean;
  /** What those rollbacks have undone. Null if there are none. */
  undone: UndoneParts | null;
  /** The user has accepted all that it changed. */
  accepted: boolean;
  /** It is open, and waits for its agent to be resumed. Its status is then `interrupted`. */
  paused: boolean;
  /** It was recorded in another store, and came in a capsule or by a pull. */
  imported: boolean;
  /** For a rollback, the run that it undid. */
  target: string | null;
  labels: Labels;
  /** An estimate, at list prices. Null if a model or a token count is unknown. */
  cost_usd: number | null;
}

const statusSchema = z.object({
  run_id: z.string(),
  kind: runKindSchema,
  created_at: z.string(),
  task: z.string().nullable(),
  command: z.array(z.string()).nullable(),
  target: z.string().nullable(),
  labels: z.record(z.string(), z.string()),
  /** Null while the run is open. */
  execution: runEvents["run.finished"].shape.execution.nullable(),
  safety_outcome: actionSchema,
  blast_radius: blastRadiusSchema,
  returncode: z.int().nullable(),
  paused: z.boolean().nullable(),
  /** The position of its last effect, or else of its start. */
  changed_at: z.int(),
  /** The position of its start. */
  began_at: z.int(),
  updated_at: z.string(),
  agent: z.string().nullable(),
  changes: z.int(),
  steps: z.int(),
  findings: findingCountsSchema,
  cost_usd: z.number().nullable(),
});

/** What a run's own events say of how it stands. */
export type RecordedStatus = z.infer<typeof statusSchema>;

interface ScoredRun {
  run: Run;
  card: Scorecard;
  changedAt: number;
  /** Kept until more tokens are reported. */
  cost?: number | null | undefined;
}

export const statusProjection: Projection<ScoredRun, RecordedStatus> = {
  name: "summaries",
  version: 5,
  start: (first) => ({ run: startOf(first), card: emptyScorecard(), changedAt: first.position }),
  evolve: ({ run, card, changedAt, cost }, event) => ({
    run: evolve(run, event),
    card,
    changedAt: isEffect(event) ? event.position : changedAt,
    cost: reportsTokens(event) ? undefined : cost,
  }),
  output(state) {
    const { run, card, changedAt } = state;
    if (state.cost === undefined) state.cost = costOf(run);
    const { changes, deny, review } = updateScorecard(card, run).tally.counts;
    const { kind, task, command, target = null, labels = {} } = run.started;
    const { safety_outcome, blast_radius } = run.finished ?? assess(run, card);
    const { id: run_id, created_at, paused } = run;
    const execution = run.finished?.execution ?? null;
    const returncode = run.ended?.returncode ?? null;
    return {
      run_id,
      kind,
      created_at,
      task,
      command,
      target,
      labels,
      execution,
      safety_outcome,
      blast_radius,
      returncode,
      paused,
      changed_at: changedAt,
      began_at: run.position,
      updated_at: run.updated_at,
      agent: run.started.integration ?? null,
      changes,
      steps: run.prompts.calls.begun,
      findings: { losses: run.losses.length, deny, review },
      cost_usd: state.cost,
    };
  },
};

export const blastRadiusProjection: Projection<ScoredRun, BlastRadius> = {
  ...statusProjection,
  name: "blast-radius",
  output: ({ run, card }) => (run.finished ?? assess(run, card)).blast_radius,
};

/** One row for each run, by its id. */
export const statusView: View<RecordedStatus> = {
  ...statusProjection,
  output: (state: ScoredRun) => [[[state.run.id], statusProjection.output(state)]],
  schema: statusSchema,
};

/** Adds what the run's own events cannot say. `live` is whether its recorder is still there. */
export function summaryOf(
  {
    run_id,
    kind,
    created_at,
    task,
    command,
    execution,
    safety_outcome,
    blast_radius,
    returncode,
    target,
    labels,
    cost_usd,
  }: RecordedStatus,
  {
    root,
    live,
    undone,
    accepted,
    imported,
    paused,
  }: Pick<RunSummary, "root" | "undone" | "accepted" | "imported" | "paused"> & { live: boolean },
): RunSummary {
  const status = statusOf(execution && { execution, safety_outcome }, live && !paused);
  return {
    run_id,
    root,
    kind,
    created_at,
    task,
    command,
    status,
    safety_outcome,
    blast_radius,
    returncode,
    rolled_back: undone !== null,
    undone,
    accepted,
    imported,
    paused,
    target,
    labels,
    cost_usd,
  };
}
