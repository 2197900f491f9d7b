import type { Command } from "commander";
import { escapeLine } from "../../../journal/base/text.js";
import { parseLabels } from "../../../journal/run/labels.js";
import { relinkHint } from "../../../journal/storage/orphans.js";
import { type OverviewOptions, readOverview } from "../../library/projects/overview.js";
import { DEFAULT_LIMIT, listRuns } from "../../library/runs/runs.js";
import { findProject } from "../../system/project.js";
import { type CommonOptions, collect, defineCommand, positiveInteger, present } from "../options.js";
import { dayTable, runTable } from "../summaries/runs.js";
import { warn } from "../terminal.js";

interface RunsFlags extends CommonOptions {
  limit: number;
  label?: string[];
  since?: string;
  allProjects?: boolean;
  byDay?: boolean;
}

export function register(program: Command): void {
  defineCommand(program, "runs", "list the project's runs, newest first", "agentdiff runs --limit 5")
    .option("--limit <count>", "how many to list", positiveInteger, DEFAULT_LIMIT)
    .option("--label <key=value>", "only the runs with this label (repeatable)", collect)
    .option(
      "--since <when>",
      "all the runs that were active since then, such as 2h, 7d, yesterday or 2026-12-01",
    )
    .option("--all-projects", "those of every project, with what needs attention first")
    .option("--by-day", "activity and estimated cost for each day, instead of the runs")
    .action(list);
}

function list(flags: RunsFlags, command: Command): void {
  const { since, store } = flags;
  const isAll = since !== undefined && command.getOptionValueSource("limit") === "default";
  const labels = flags.label && parseLabels(flags.label);
  const options = { store, since, labels, limit: isAll ? Number.POSITIVE_INFINITY : flags.limit };
  if (flags.allProjects || flags.byDay) listOverview(flags, options);
  else listHere(flags, options);
}

function listHere(flags: RunsFlags, options: OverviewOptions): void {
  const project = findProject(flags);
  present(flags, listRuns(project, options), (runs, paint) => {
    if (runs.length > 0) return runTable(runs, paint);
    const hint = flags.label || flags.since ? undefined : relinkHint(project);
    return [noRuns(flags), ...(hint ? [escapeLine(hint)] : [])];
  });
}

function listOverview(flags: RunsFlags, options: OverviewOptions): void {
  const project = flags.allProjects ? undefined : findProject(flags).root;
  const { runs, more, days, warnings } = readOverview({
    ...options,
    project,
    ...(flags.byDay && { limit: 0 }),
  });
  for (const warning of warnings) warn(warning);
  if (flags.byDay)
    present(flags, days, (_, paint) => (days.length > 0 ? dayTable(days, paint) : [noRuns(flags)]));
  else
    present(flags, runs, (_, paint) => [
      ...(runs.length > 0 ? runTable(runs, paint, true) : [noRuns(flags)]),
      ...(more > 0 ? [paint("dim", `... and ${more} more, which a higher --limit lists`)] : []),
    ]);
}

function noRuns({ label, since }: RunsFlags): string {
  if (since !== undefined) return `No run${label ? " with these labels" : ""} was active in that time.`;
  return label ? "No run has these labels." : 'No runs yet. Record one with "agentdiff run -- COMMAND".';
}
