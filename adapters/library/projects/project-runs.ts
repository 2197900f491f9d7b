import type { Project } from "../../../journal/base/location.js";
import { counted } from "../../../journal/base/units.js";
import { currentLosses } from "../../../journal/rollback/current-losses.js";
import {
  isRolledBack,
  type RollbacksOf,
  rollbackView,
  storedRollbacks,
} from "../../../journal/rollback/standing.js";
import { undoneParts } from "../../../journal/rollback/undone-parts.js";
import { type Acceptances, readAcceptances } from "../../../journal/run/acceptance.js";
import { hasLabels, type Labels } from "../../../journal/run/labels.js";
import { loadRun } from "../../../journal/run/load-run.js";
import { isLive, leasedRuns } from "../../../journal/storage/lease.js";
import type { Store } from "../../../journal/storage/store.js";
import { catchUp, openView, trySaving } from "../../../journal/storage/views.js";
import { type Activity, activityView, SLOT_MS } from "../../../projections/runs/activity.js";
import {
  describeFindings,
  type FindingCounts,
  NO_FINDINGS,
  openFindings,
  urgencyOf,
} from "../../../projections/runs/attention.js";
import { type RecordedStatus, type RunSummary, statusView } from "../../../projections/runs/status.js";
import { openProject } from "../../system/open-project.js";
import { readProgress } from "../runs/progress.js";
import { summarize } from "../runs/runs.js";

/** A run among those of all projects. */
export interface OverviewRun extends RunSummary {
  /** Such as `claude`. Null for a wrapped command. */
  agent: string | null;
  updated_at: string;
  changes: number;
  steps: number;
  /** Such as `1 loss`, the gravest first. What is undone or accepted is left out. */
  attention: string[];
}

export interface RunFilter {
  since: number;
  labels: Labels | undefined;
  limit: number;
}

/** What an overview needs of one project. */
export interface ProjectRuns {
  /** Every run that fits the filter. */
  all: RankedRun[];
  /** As many of them as the filter's limit allows, the most urgent first. */
  first: (RankedRun & { run: OverviewRun })[];
  activity: Activity[];
  warnings: string[];
}

interface RankedRun {
  status: RecordedStatus;
  open: FindingCounts;
}

export function byUrgency(a: RankedRun, b: RankedRun): number {
  return (
    urgencyOf(b.open) - urgencyOf(a.open) || Date.parse(b.status.updated_at) - Date.parse(a.status.updated_at)
  );
}

export function readProjectRuns(project: Project, { since, labels, limit }: RunFilter): ProjectRuns {
  using store = openProject(project);
  // Liveness is read first, so that a run which finishes meanwhile is not taken for an interrupted one.
  const live = new Set(leasedRuns(store).filter((run) => isLive(store, run)));
  const ids = new Set(store.runIds());
  // Together, the views read each run that has grown only once.
  trySaving(store, () => catchUp(store, [statusView, activityView, rollbackView]));
  const statuses = openView(store, statusView)
    .list([])
    .filter(({ run_id }) => ids.has(run_id));
  const [rollbacksOf, acceptances] = [storedRollbacks(store), readAcceptances(store)];
  const all = statuses
    .filter(
      (status) => Date.parse(status.updated_at) >= since && (!labels || hasLabels(status.labels, labels)),
    )
    .map((status) => ({ status, open: findingsLeft(store, status, rollbacksOf, acceptances) }))
    .sort(byUrgency);
  const first = all.slice(0, limit).map((ranked) => {
    const { run_id, agent, updated_at, changes, steps } = ranked.status;
    const summary = summarize(
      store,
      ranked.status,
      live.has(run_id),
      undoneParts(store, run_id, rollbacksOf),
      acceptances,
    );
    return {
      ...ranked,
      run: { ...summary, agent, updated_at, changes, steps, attention: describeFindings(ranked.open) },
    };
  });
  const own = new Set(
    all.map(({ status }) => status.run_id).filter((run) => !store.entry("run.imported", run)),
  );
  const between = [Math.floor(since / SLOT_MS), Math.ceil(Date.now() / SLOT_MS) + 1] as const;
  const activity = openView(store, activityView)
    .list([], { between })
    .filter(({ run }) => own.has(run));
  const unread = ids.size - statuses.length;
  const warning = `${project.root}: ${counted(unread, "run")} cannot be read. Run "agentdiff verify" there.`;
  return { all, first, activity, warnings: unread > 0 ? [warning] : [] };
}

/** The stored counts hold until part of the run is undone or accepted, so few runs need to be read. */
function findingsLeft(
  store: Store,
  { run_id, findings, changed_at, began_at }: RecordedStatus,
  rollbacksOf: RollbacksOf,
  acceptances: Acceptances,
): FindingCounts {
  if (urgencyOf(findings) === 0 || store.entry("run.imported", run_id)) return NO_FINDINGS;
  const until = acceptances.acceptedUntil(run_id);
  if (until > changed_at) return NO_FINDINGS;
  if (until < began_at && !acceptances.isNarrowed(run_id) && !isRolledBack(rollbacksOf, run_id))
    return findings;
  const run = loadRun(store, run_id);
  const losses = currentLosses(
    store,
    run,
    rollbacksOf,
    run.prompts.list.flatMap((prompt) => prompt.losses),
  );
  return openFindings(
    run,
    readProgress(store, run, rollbacksOf),
    losses.map(({ undone }) => undone),
  );
}
