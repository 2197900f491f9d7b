import { JournalError } from "../../../journal/base/errors.js";
import { storeHome } from "../../../journal/base/location.js";
import { addCosts } from "../../../journal/run/cost.js";
import { storesIn } from "../../../journal/storage/orphans.js";
import { byDay, type DayActivity } from "../../../projections/runs/activity.js";
import { urgencyOf } from "../../../projections/runs/attention.js";
import type { ProjectOptions } from "../../system/project.js";
import { DEFAULT_LIMIT, type ListRunsOptions } from "../runs/runs.js";
import { parseSince } from "../runs/since.js";
import { type KnownProject, listProjects } from "./known.js";
import {
  byUrgency,
  type OverviewRun,
  type ProjectRuns,
  type RunFilter,
  readProjectRuns,
} from "./project-runs.js";

/** What an overview takes in. `limit` bounds only its `runs`. */
export interface OverviewOptions extends ListRunsOptions, Pick<ProjectOptions, "store"> {
  /** The id or root of a known project, to which `runs` and `days` are narrowed. */
  project?: string | undefined;
}

/** What agents did in all of the user's projects. */
export interface Overview {
  projects: ProjectOverview[];
  /** Those with a loss first, then a denied change, then a change to review. Otherwise, the last active first. */
  runs: OverviewRun[];
  /** How many runs `limit` left out. */
  more: number;
  days: DayActivity[];
  /** A damaged store is named here, and hides no other. */
  warnings: string[];
}

/** A known project, with the totals of its runs. */
export interface ProjectOverview extends KnownProject {
  runs: number;
  /** How many of the runs need it. */
  attention: number;
  /** Of the runs whose cost is known. */
  cost_usd: number | null;
  updated_at: string | null;
}

/** The runs of every known project, with what needs attention first, and activity and cost by day. */
export function readOverview(options: OverviewOptions = {}): Overview {
  return overviewOf(options, readOrWarn);
}

export function overviewOf(options: OverviewOptions, read: typeof readOrWarn): Overview {
  const { limit = DEFAULT_LIMIT, labels, project: only } = options;
  const filter = { limit, labels, since: parseSince(options.since) };
  const parts = listProjects(options).map((project) => ({ project, ...read(project, filter) }));
  const chosen = parts.filter(
    ({ project }) => only === undefined || only === project.id || only === project.root,
  );
  const all = chosen.flatMap((part) => part.all);
  const priced = new Set(all.flatMap(({ status }) => (status.cost_usd === null ? [] : status.run_id)));
  const runs = chosen
    .flatMap(({ first }) => first)
    .sort(byUrgency)
    .slice(0, limit)
    .map(({ run }) => run);
  return {
    projects: parts.map(({ project, all: own }) => ({
      ...project,
      runs: own.length,
      attention: own.filter(({ open }) => urgencyOf(open) > 0).length,
      cost_usd: addCosts(own.flatMap(({ status }) => status.cost_usd ?? [])),
      updated_at:
        own
          .map(({ status }) => status.updated_at)
          .sort()
          .at(-1) ?? null,
    })),
    runs,
    more: all.length - runs.length,
    days: byDay(
      chosen.flatMap(({ activity }) => activity),
      (run) => priced.has(run),
    ),
    warnings: [...storesIn(storeHome(options.store)).faults, ...chosen.flatMap(({ warnings }) => warnings)],
  };
}

export function readOrWarn(project: KnownProject, filter: RunFilter): ProjectRuns {
  try {
    return readProjectRuns(project, filter);
  } catch (error) {
    if (!(error instanceof JournalError)) throw error;
    return { all: [], first: [], activity: [], warnings: [`${project.root}: ${error.message}`] };
  }
}
