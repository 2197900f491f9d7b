import type { Hit } from "../../../cortex/retrieval/search.js";
import { describeFailure } from "../../../journal/base/errors.js";
import { groupBy } from "../../../journal/base/groups.js";
import type { ComparisonView } from "../../export/report/comparison-view.js";
import { comparisonView } from "../../export/report/comparison-view.js";
import { searchMemory } from "../../library/memory/search.js";
import { type Overview, readOverview } from "../../library/projects/overview.js";
import { compareSideBySide } from "../../library/review/comparison.js";
import type { Projects } from "../projects.js";

const MOST_HITS = 20;
const MOST_PATHS = 5;

export function homeScreen(
  projects: Projects,
  { only, limit }: { only?: string | undefined; limit: number },
): Overview {
  const overview = readOverview({ store: projects.store, limit, project: only && projects.find(only).id });
  // Worktrees and clones often share a name, and their parent folders tell them apart.
  const byName = groupBy(overview.projects, ({ name }) => name);
  const named = overview.projects.map((project) =>
    byName.get(project.name)?.length === 1
      ? project
      : { ...project, name: project.root.split("/").slice(-2).join("/") },
  );
  // A rollback's task names its run by id, which tells a reader nothing.
  const tasks = new Map(overview.runs.map(({ run_id, task }) => [run_id, task]));
  const runs = overview.runs.map((run) => {
    const undone = run.target && tasks.get(run.target);
    return undone ? { ...run, task: run.task?.replace(run.target ?? "", () => `“${undone}”`) ?? null } : run;
  });
  return { ...overview, projects: named, runs };
}

export async function comparisonScreen(
  projects: Projects,
  { project, baseline, candidate }: Record<"project" | "baseline" | "candidate", string>,
): Promise<ComparisonView> {
  const { root, home } = projects.find(project);
  const id = (run: string): string => projects.runId({ project, run });
  return comparisonView(await compareSideBySide(id(baseline), id(candidate), { root, home }));
}

export interface Found
  extends Pick<Hit, "prompt" | "prompt_text" | "score" | "reasons">,
    Pick<Hit["card"], "run_id" | "created_at" | "task" | "command" | "paths" | "cautions"> {
  project: { id: string; name: string };
}

/** Searches each project's memory. One that cannot be read does not hide the others. */
export async function searchScreen(
  projects: Projects,
  { only, text }: { only?: string | undefined; text: string },
): Promise<{ hits: Found[]; warnings: string[] }> {
  const [found, warnings]: [Found[], string[]] = [[], []];
  for (const project of only === undefined ? projects.all() : [projects.find(only)]) {
    const { id, name } = project;
    const result = await searchMemory(project, text, { limit: MOST_HITS }).catch((error: unknown) => ({
      hits: [],
      warnings: [describeFailure(error)],
    }));
    warnings.push(...result.warnings.map((warning) => `${name}: ${warning}`));
    for (const { card, ...hit } of result.hits) {
      const { run_id, created_at, task, command, cautions } = card;
      const paths = card.paths.slice(0, MOST_PATHS);
      found.push({ ...hit, run_id, created_at, task, command, cautions, paths, project: { id, name } });
    }
  }
  return { hits: found.sort((a, b) => b.score - a.score).slice(0, MOST_HITS), warnings };
}
