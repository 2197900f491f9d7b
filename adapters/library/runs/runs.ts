import type { Project } from "../../../journal/base/location.js";
import { damaged } from "../../../journal/base/store-errors.js";
import { isPaused } from "../../../journal/recording/pause.js";
import { storedRollbacks } from "../../../journal/rollback/standing.js";
import { type UndoneParts, undoneParts } from "../../../journal/rollback/undone-parts.js";
import { type Acceptances, isAccepted, readAcceptances } from "../../../journal/run/acceptance.js";
import { hasLabels, type Labels } from "../../../journal/run/labels.js";
import { gateOf } from "../../../journal/run/masking-gate.js";
import { isLive } from "../../../journal/storage/lease.js";
import type { Store } from "../../../journal/storage/store.js";
import { openView } from "../../../journal/storage/views.js";
import {
  type RecordedStatus,
  type RunSummary,
  statusView,
  summaryOf,
} from "../../../projections/runs/status.js";
import { openProject } from "../../system/open-project.js";
import { parseSince } from "./since.js";

export const DEFAULT_LIMIT = 20;

/** Which runs to list. */
export interface ListRunsOptions {
  /** The most to list. By default, 20. */
  limit?: number | undefined;
  /** Only the runs that have all of these. */
  labels?: Labels | undefined;
  /** Only the runs with an event since then: a date, an age such as `3d`, or a phrase such as `yesterday`. */
  since?: Date | string | undefined;
}

/** The newest runs first. Throws rather than leave out a run that is damaged. */
export function listRuns(
  project: Project,
  { limit = DEFAULT_LIMIT, labels, since }: ListRunsOptions = {},
): RunSummary[] {
  const earliest = parseSince(since);
  using store = openProject(project);
  const listed: { run: string; live: boolean }[] = [];
  // Liveness is read first, so that a run which finishes meanwhile is not taken for an interrupted one.
  for (const { run } of store.runs()) {
    if (labels && !hasLabels(labelsOf(store, run), labels)) continue;
    if (earliest > 0 && lastActive(store, run) < earliest) continue;
    if (listed.push({ run, live: isLive(store, run) }) >= limit) break;
  }
  const [statuses, rollbacksOf] = [openView(store, statusView), storedRollbacks(store)];
  const acceptances = readAcceptances(store);
  return listed.map(({ run, live }) => {
    const status = statuses.get(run);
    if (!status) throw damaged(`Run ${run} fails verification, or was written by a later release.`);
    return summarize(store, status, live, undoneParts(store, run, rollbacksOf), acceptances);
  });
}

/** A run whose last event cannot be read counts as recent, so that its damage is reported. */
function lastActive({ journal }: Store, run: string): number {
  const last = journal.at(run, journal.head(run).length - 1);
  return last ? Date.parse(last.at) : Number.POSITIVE_INFINITY;
}

function labelsOf({ journal }: Store, run: string): Labels {
  const first = journal.at(run, 0);
  return (first?.type === "run.started" && first.data.labels) || {};
}

export function summarize(
  store: Store,
  status: RecordedStatus,
  live: boolean,
  undone: UndoneParts | null,
  acceptances: Acceptances,
): RunSummary {
  const { run_id, kind, paused } = status;
  const stored = store.journal.at(run_id, 0);
  const [first] = gateOf(store).events(stored ? [stored] : []);
  const { task, command, labels = status.labels } = first?.type === "run.started" ? first.data : status;
  return summaryOf(
    { ...status, task, command, labels },
    {
      root: store.project.root,
      live,
      undone,
      accepted: isAccepted(store, acceptances, run_id, status.changed_at),
      imported: store.entry("run.imported", run_id) !== undefined,
      paused: isPaused(store, run_id, kind, paused),
    },
  );
}
