import type { Project } from "../../../journal/base/location.js";
import { comparePaths } from "../../../journal/base/paths.js";
import { stretchesOf, withoutImplied } from "../../../journal/run/changes.js";
import { loadRun } from "../../../journal/run/load-run.js";
import { moveSource } from "../../../projections/runs/edits.js";
import { countLines, hunkHeader } from "../../../projections/runs/patch.js";
import { markedPatches } from "../../../projections/runs/progress.js";
import { openProject } from "../../system/open-project.js";
import { chosenChanges, type DiffOptions } from "../runs/diff.js";
import { readProgress, sourcesOf } from "../runs/progress.js";

/** Neighbouring changed lines of one file, which can be undone or accepted by themselves. */
export interface FileHunk {
  /** For `undoHunks` and `accept`. It holds for as long as these lines are part of the run's, a prompt's or a step's diff. */
  id: string;
  path: string;
  /** Such as `@@ -3,7 +3,8 @@`. */
  header: string;
  /** Masked. Each starts with a space, `+`, `-` or a backslash. */
  lines: string[];
  added: number;
  removed: number;
  undone: boolean;
  accepted: boolean;
}

/** A run's changes, hunk by hunk. */
export interface RunHunks {
  run_id: string;
  hunks: FileHunk[];
  /** The changed paths that have no hunk, such as a binary or a sensitive file. They are undone whole. */
  whole: { path: string; reason: string }[];
}

/** The hunks of a run, a prompt or a step, in path order. */
export function listHunks(
  project: Project,
  reference: string,
  options: Pick<DiffOptions, "paths" | "prompt" | "step"> = {},
): RunHunks {
  using store = openProject(project);
  const run = loadRun(store, reference);
  const wanted = chosenChanges(project, run, options);
  const [progress, sources] = [readProgress(store, run), sourcesOf(store, run.id)];
  const stretches = withoutImplied(
    [...run.mutations.values()].flatMap((mutations) => stretchesOf(mutations, wanted)),
  );
  const movedAway = new Set(stretches.map((stretch) => moveSource(run, stretch, wanted)?.path));
  const paths = [...new Set(stretches.map(({ path }) => path))].filter((path) => !movedAway.has(path));
  const patches = paths
    .sort(comparePaths)
    .flatMap((path) => markedPatches(run, path, options, progress, sources));
  return {
    run_id: run.id,
    hunks: patches.flatMap(({ path, hunks }) =>
      hunks.map((hunk) => {
        const { id, lines, undone, accepted } = hunk;
        return { id, path, header: hunkHeader(hunk), lines, ...countLines(hunk), undone, accepted };
      }),
    ),
    whole: patches
      .filter(({ hunks }) => hunks.length === 0)
      .map(({ path, omitted, stretch: { renamed_from } }) => ({
        path,
        reason: omitted ?? (renamed_from === undefined ? "no line changed" : `moved from ${renamed_from}`),
      })),
  };
}
