import type { Action, Decision } from "../events/policy.js";
import type { Port, ProcessEnd, Survivor } from "../events/process.js";
import type { Conflict } from "../events/rollback.js";
import type { Execution, RunFinished, RunKind } from "../events/run.js";
import type { BlastRadius, LimitViolation } from "../events/score.js";
import { assess, type Warning, warningsOf } from "./assess.js";
import { byTheRun, type Change, changesOf, type ResultChange } from "./changes.js";
import { costOf, modelsOf, tokensOf } from "./cost.js";
import type { Labels } from "./labels.js";
import { type Loss, lossesOf } from "./losses.js";
import { writersOf } from "./open-calls.js";
import { describeMoves } from "./ref-moves.js";
import type { Run } from "./run.js";
import { changesIn, emptyScorecard, type Scorecard, updateScorecard } from "./scorecard.js";

/** How a run stands: its execution and its verdict in one word. */
export type RunStatus = "running" | Exclude<Execution, "ok"> | "denied" | "review" | "passed";

/** What a run did and what the policy makes of it. */
export interface RunResult {
  run_id: string;
  kind: RunKind;
  labels: Labels;
  status: RunStatus;
  safety_outcome: Action;
  /** The verdict on the wrapped program. Null for a run without one. */
  command_decision: Decision | null;
  /** The tool calls that were refused or marked for review before they ran. */
  call_decisions: { call_id: string; enforced: boolean; decision: Decision }[];
  changes: ResultChange[];
  /** What changed between a session's tool calls. It is neither scored nor rolled back. */
  outside_changes: Change[];
  /** The work and data that it destroyed, judged step by step. */
  losses: Loss[];
  limit_violations: LimitViolation[];
  observation_warnings: Warning[];
  notes: string[];
  blast_radius: BlastRadius;
  /** The tokens that the agent reported, and an estimate of their price. Each is null if unknown. */
  usage: Record<"input" | "cached_input" | "output" | "cost_usd", number | null>;
  models: string[];
  /** The paths that a rollback left as they were. Only a rollback that met some has the key. */
  conflicts?: Conflict[];
  runtime: Runtime | null;
  execution_error: string | null;
}

/** How the wrapped command ran. */
export interface Runtime {
  argv: string[];
  backend: string;
  returncode: number | null;
  timed_out: boolean;
  duration_seconds: number;
  survivors: Survivor[];
  ports: Port[];
}

/** `live` says whether the run's recorder is still there, which no event can. `card` is as for `assess`. */
export function resultOf(run: Run, live: boolean, card: Scorecard = emptyScorecard()): RunResult {
  const changes = changesIn(updateScorecard(card, run));
  const { input = null, cached_input = null, output = null } = tokensOf(run);
  const outcome = run.finished ?? assess(run, card);
  return {
    run_id: run.id,
    kind: run.started.kind,
    labels: run.started.labels ?? {},
    status: statusOf(run.finished, live),
    safety_outcome: outcome.safety_outcome,
    command_decision: run.preflight.find(({ call_id }) => call_id === undefined)?.decision ?? null,
    call_decisions: run.preflight.flatMap(({ call_id, enforced, decision }) =>
      call_id === undefined || decision.action === "allow" ? [] : { call_id, enforced, decision },
    ),
    changes,
    outside_changes: changesOf(run, (mutation) => !byTheRun(mutation)),
    losses: lossesOf(run),
    limit_violations: outcome.limit_violations,
    observation_warnings: warningsOf(run, card),
    notes: [...uncaptured(run, live), ...notesOf(run)],
    blast_radius: outcome.blast_radius,
    usage: { input, cached_input, output, cost_usd: costOf(run) },
    models: modelsOf(run),
    ...(run.conflicts.length > 0 && { conflicts: [...run.conflicts] }),
    runtime: runtimeOf(run),
    execution_error: run.finished?.error ?? null,
  };
}

export function statusOf(
  finished: Pick<RunFinished, "execution" | "safety_outcome"> | null | undefined,
  live: boolean,
): RunStatus {
  if (!finished) return live ? "running" : "interrupted";
  if (finished.execution !== "ok") return finished.execution;
  return ({ deny: "denied", review: "review", allow: "passed" } as const)[finished.safety_outcome];
}

export function executionOf({ error, timed_out, returncode }: ProcessEnd): Execution {
  if (error !== null) return "error";
  if (timed_out) return "timed_out";
  return returncode === 0 ? "ok" : "failed";
}

/** Without this, a run that has no closing capture reads as one that changed nothing. */
export function uncaptured({ id, started, finished, prompts }: Run, live: boolean): string[] {
  if (finished || !started.rules) return [];
  // A session answers only for its calls, so one that is paused or was left between them lacks nothing.
  if (
    started.kind === "session" &&
    writersOf("session", prompts.calls).every(({ state }) => state !== "open")
  )
    return [];
  if (!live)
    return [
      `it was interrupted, so changes may be missing here until "agentdiff recover ${id}" captures them`,
    ];
  return started.kind === "command" ? ["it is running, and its changes are captured when it ends"] : [];
}

function notesOf(run: Run): string[] {
  const { unobserved = [], counts } = run.baseline?.data ?? {};
  const hidden = unobserved.filter(({ reason }) => reason !== "excluded");
  const unlisted = (counts?.unobserved ?? 0) - unobserved.length;
  return [
    ...(run.rules?.policy_source?.slips ?? []),
    ...run.notices
      .filter(({ level }) => level === "note")
      .map(({ path, reason }) => (path === null ? reason : `${path}: ${reason}`)),
    ...hidden.map(
      ({ path, reason }) =>
        `${path}: unobserved (${reason === "special" ? "a socket, pipe or device" : reason})`,
    ),
    ...(unlisted > 0 && hidden.length === unobserved.length ? [`${unlisted} more paths are unobserved`] : []),
    ...describeMoves(run.moves),
    ...new Set(run.outside.flatMap(({ paths }) => paths.map((path) => `${path}: changed outside the root`))),
    ...[...run.overlaps].map((other) => `run ${other} was at work in the same tree`),
    ...[...run.unknown].map(
      (type) => `a later release wrote "${type}" events, which this one does not understand`,
    ),
  ];
}

function runtimeOf({ started, process, ended }: Run): Runtime | null {
  if (started.kind !== "command") return null;
  return {
    argv: started.command ?? [],
    backend: process?.runtime ?? "local",
    returncode: ended?.returncode ?? null,
    timed_out: ended?.timed_out ?? false,
    duration_seconds: ended?.duration_seconds ?? 0,
    survivors: ended?.survivors ?? [],
    ports: ended?.ports ?? [],
  };
}
