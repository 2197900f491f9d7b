import type { Project } from "../../../journal/base/location.js";
import { damaged } from "../../../journal/base/store-errors.js";
import type { Policy } from "../../../journal/events/policy.js";
import type { RunStarted } from "../../../journal/events/run.js";
import type { TreeCaptured } from "../../../journal/events/workspace.js";
import { type Verification, verifyRun } from "../../../journal/maintenance/verify.js";
import { isPaused } from "../../../journal/recording/pause.js";
import { currentLosses, stuckOutside } from "../../../journal/rollback/current-losses.js";
import { whyNotRollbackable } from "../../../journal/rollback/eligibility.js";
import { type RollbacksOf, storedRollbacks } from "../../../journal/rollback/standing.js";
import { type UndoneParts, undoneParts } from "../../../journal/rollback/undone-parts.js";
import { byTheRun, type Change, netMutations, type ResultChange } from "../../../journal/run/changes.js";
import { eventsAsOf, resolveRun } from "../../../journal/run/load-run.js";
import { gateOf } from "../../../journal/run/masking-gate.js";
import { type RunResult, resultOf } from "../../../journal/run/result.js";
import { foldRun, type Run } from "../../../journal/run/run.js";
import { foldTranscript } from "../../../journal/run/transcript.js";
import { isLive } from "../../../journal/storage/lease.js";
import type { Store } from "../../../journal/storage/store.js";
import { undoneOf } from "../../../projections/runs/progress.js";
import { type Step, stepsOf } from "../../../projections/runs/steps.js";
import { openProject } from "../../system/open-project.js";
import { storedContents } from "./diff.js";
import { readProgress } from "./progress.js";

/** All that is known of one run. */
export interface Inspection {
  run_id: string;
  metadata: Omit<RunStarted, "rules"> & {
    created_at: string;
    finished_at: string | null;
    policy_path: string | null;
    /** It was recorded in another store. */
    imported: boolean;
    rolled_back: boolean;
    /** What its rollbacks have undone. Null if none stands. */
    undone: UndoneParts | null;
    /** It is open, and waits for its agent to be resumed. */
    paused: boolean;
    baseline: Pick<TreeCaptured, "tree" | "counts" | "unobserved"> | null;
  };
  /** The policy as it was frozen at the start. Null for a run that observed no tree. */
  policy: Policy | null;
  result: RunResult;
  /** How many tool calls are on record. */
  calls: number;
  /** The steps whose changes differ from what their arguments declared. */
  discrepancies: Pick<Step, "step" | "tool" | "undeclared" | "unfulfilled">[];
  /** The part of those that should surprise: a test run declares no writes, and `rm -f` may find nothing. */
  surprises: Inspection["discrepancies"];
  integrity: Verification;
}

/** Which moment of a run to read. */
export interface AsOfOptions {
  /** The index of the last event to take in. By default, all are. */
  asOf?: number | undefined;
}

/** A run's result, and whether it still verifies. A damaged run is shown as far as it can be read. */
export function inspectRun(project: Project, reference: string, { asOf }: AsOfOptions = {}): Inspection {
  using store = openProject(project);
  const id = resolveRun(store, reference);
  const isLiveNow = isLive(store, id);
  const { events, issues } = store.journal.check(id);
  if (events[0]?.index !== 0) throw damaged(`The first event of run ${id} cannot be read.`);
  const shown = eventsAsOf(events, asOf);
  const run = foldRun(gateOf(store).events(shown));
  // A run that has later events was still being recorded.
  const isPast = shown.length < events.length;
  const paused = isPast ? run.paused === true : isPaused(store, id, run.started.kind, run.paused);
  const live = (isPast || isLiveNow) && !paused;
  const rollbacksOf = storedRollbacks(store, asOf === undefined ? undefined : shown.at(-1)?.position);
  const integrity = verifyRun(store, id);
  const { rules, ...started } = run.started;
  const imported = store.entry("run.imported", id) !== undefined;
  const baseline = run.baseline?.data;
  const result = resultOf(run, live);
  const steps = stepsOf(run);
  const undone = undoneParts(store, run, rollbacksOf);
  const changes = asRecoverableToday(store, run, result.changes, {
    barred:
      whyNotRollbackable(store, run) ?? (issues.length > 0 ? "its events fail verification" : undefined),
    pruned: integrity.pruned,
    sound: integrity.ok && !integrity.salvaged,
  });
  return {
    run_id: id,
    metadata: {
      ...started,
      created_at: run.created_at,
      finished_at: run.finished ? run.updated_at : null,
      policy_path: rules?.policy_path ?? null,
      imported,
      rolled_back: undone !== null,
      undone,
      paused,
      baseline: baseline
        ? { tree: baseline.tree, counts: baseline.counts, unobserved: baseline.unobserved }
        : null,
    },
    policy: rules?.policy ?? null,
    result: {
      ...result,
      changes: undone ? withUndoneMarks(store, run, changes, rollbacksOf) : changes,
      losses: currentLosses(store, run, rollbacksOf),
      observation_warnings: [...result.observation_warnings, ...stuckOutside(store, run)],
    },
    calls: steps.length,
    discrepancies: discrepanciesOf(steps),
    surprises: discrepanciesOf(withoutRoutine(run, steps)),
    integrity,
  };
}

function withUndoneMarks(
  store: Store,
  run: Run,
  changes: readonly Change[],
  rollbacksOf: RollbacksOf,
): ResultChange[] {
  const [progress, contents] = [readProgress(store, run, rollbacksOf), storedContents(store.content)];
  return changes.map((change) => {
    const files = (run.mutations.get(change.path) ?? []).filter(byTheRun);
    return { ...change, undone: undoneOf(run, { files, outside: [], git: [] }, progress, contents) };
  });
}

function discrepanciesOf(steps: readonly Step[]): Inspection["discrepancies"] {
  return steps
    .filter(({ undeclared, unfulfilled }) => undeclared.length + unfulfilled.length > 0)
    .map(({ step, tool, undeclared, unfulfilled }) => ({ step, tool, undeclared, unfulfilled }));
}

function withoutRoutine(run: Run, steps: readonly Step[]): Step[] {
  const { calls } = foldTranscript(run.transcript);
  return steps
    .filter(({ declared }) => declared.length > 0)
    .map((step) => {
      const ignored = new Set(step.changes.flatMap((change) => (change.ignored ? change.path : [])));
      const isShell = (calls[step.step - 1]?.surface?.programs.length ?? 0) > 0;
      const undeclared = step.undeclared.filter((path) => !ignored.has(path));
      return { ...step, undeclared, unfulfilled: isShell ? [] : step.unfulfilled };
    });
}

/** What could be undone when it was recorded may have expired or been damaged since. */
export function asRecoverableToday(
  store: Store,
  run: Run,
  changes: readonly Change[],
  { barred, pruned, sound }: { barred: string | undefined; pruned: boolean; sound: boolean },
): Change[] {
  if (!barred && sound && !pruned) return [...changes];
  const earlier = new Map(netMutations(run).map(({ path, before }) => [path, before]));
  return changes.map((change) => {
    const before = earlier.get(change.path);
    const lost = change.content_changed && before?.kind === "file" && store.content.faultOf(before.hash);
    const reason =
      barred ?? (lost ? `its backup ${pruned ? "has expired" : "is missing or damaged"}` : undefined);
    return reason && change.reversible ? { ...change, reversible: false, recovery_reason: reason } : change;
  });
}
