import { JournalError } from "../../../journal/base/errors.js";
import type { Project } from "../../../journal/base/location.js";
import { comparePaths, isWithin } from "../../../journal/base/paths.js";
import { counted } from "../../../journal/base/units.js";
import { insideRoot } from "../../../journal/capture/root.js";
import { checkScope } from "../../../journal/rollback/undo-scope.js";
import {
  byTheRun,
  type ChangeType,
  changeTypeOf,
  type MutationFilter,
  stretchesOf,
  withoutImplied,
} from "../../../journal/run/changes.js";
import { loadRun } from "../../../journal/run/load-run.js";
import { gateOf } from "../../../journal/run/masking-gate.js";
import { uncaptured } from "../../../journal/run/result.js";
import { observesFiles, type Run } from "../../../journal/run/run.js";
import { foldTranscript } from "../../../journal/run/transcript.js";
import type { ContentStore } from "../../../journal/storage/content/content-store.js";
import { isLive } from "../../../journal/storage/lease.js";
import type { Store } from "../../../journal/storage/store.js";
import { inScope } from "../../../projections/runs/edits.js";
import {
  type Contents,
  type FilePatch,
  formatPatch,
  maskedContents,
  patchOf,
  splitKindChange,
} from "../../../projections/runs/patch.js";
import { openProject } from "../../system/open-project.js";

/** Which of a run's changes to show. */
export interface DiffOptions {
  /** Only the changes at or below these paths. */
  paths?: readonly string[] | undefined;
  /** Only this step's changes. */
  step?: number | undefined;
  /** Only this prompt's changes. */
  prompt?: number | undefined;
  /** Shows sensitive files and secrets as they are. */
  showSensitive?: boolean | undefined;
  /** Leaves a value that was copied from a sensitive file as it is, so that `git apply` takes the patch. */
  raw?: boolean | undefined;
}

/** A run's changes as patches in git's format. */
export interface RunDiff {
  run_id: string;
  files: { path: string; change_type: ChangeType; patch: string; omitted: string | null }[];
  /** Why the patches may not be all. */
  notes: string[];
}

/** What a run changed, line by line. Sensitive files and secrets are masked unless asked for. */
export function diffRun(project: Project, reference: string, options: DiffOptions = {}): RunDiff {
  const { step, showSensitive, raw } = options;
  using store = openProject(project);
  const run = loadRun(store, reference);
  const wanted = chosenChanges(project, run, options);
  const contents = showSensitive || raw ? storedContents(store.content) : shownContents(store, run.id);
  const files = patchesOf(run, contents, wanted, showSensitive).map((patch) => ({
    path: patch.path,
    change_type: changeTypeOf(patch),
    patch: formatPatch(patch),
    omitted: patch.omitted ?? null,
  }));
  const notes = uncaptured(run, isLive(store, run.id));
  if (step !== undefined && !foldTranscript(run.transcript).calls[step - 1]?.bracketed)
    notes.push(`the tree was not captured around step ${step}, so no change is attributed to it`);
  return { run_id: run.id, files, notes };
}

/** Throws if the run lacks a path, step or prompt that is named. */
export function chosenChanges(
  project: Project,
  run: Run,
  { paths = [], step, prompt }: DiffOptions,
): MutationFilter {
  if (!observesFiles(run.started)) {
    throw new JournalError(
      "usage",
      `Run ${run.id} has no diff: a run of kind ${run.started.kind} observes no files.`,
      {
        hint: `See "agentdiff inspect ${run.id}".`,
      },
    );
  }
  const steps = foldTranscript(run.transcript).calls.length;
  if (step !== undefined && (step < 1 || step > steps)) {
    throw new JournalError(
      "usage",
      `Run ${run.id} has ${counted(steps, "step")}, so there is no step ${step}.`,
      { hint: `See "agentdiff steps ${run.id}".` },
    );
  }
  if (prompt !== undefined) checkScope(run, { prompt });
  const named = paths.map((path) => insideRoot(project.root, path));
  const unmatched = named.find((folder) => ![...run.mutations.keys()].some((path) => isWithin(path, folder)));
  if (unmatched !== undefined) {
    throw new JournalError("usage", `Run ${run.id} changed nothing at or below "${unmatched}".`, {
      hint: `Give a path as "agentdiff inspect ${run.id}" lists it.`,
    });
  }
  const isInScope = inScope({ step, prompt });
  return (mutation) =>
    isInScope(mutation) && (named.length === 0 || named.some((folder) => isWithin(mutation.path, folder)));
}

/** A path has several patches where someone else's edit came between the run's own. */
export function patchesOf(
  run: Run,
  contents: Contents,
  wanted: MutationFilter = byTheRun,
  reveal = false,
): FilePatch[] {
  const stretches = [...run.mutations.values()].flatMap((mutations) => stretchesOf(mutations, wanted));
  return withoutImplied(stretches)
    .sort((a, b) => comparePaths(a.path, b.path))
    .flatMap(splitKindChange)
    .map((mutation) => patchOf(mutation, contents, reveal));
}

/** A run's files, through the masking gate. */
export function shownContents(store: Store, run: string): Contents {
  return maskedContents(storedContents(store.content), gateOf(store).secrets(run));
}

export function storedContents(content: ContentStore): Contents {
  return {
    read: ({ hash }) => (content.has(hash) ? content.read(hash) : undefined),
    isCopyOfSecret: ({ hash, size }) => size > 0 && content.has(content.addressOf(hash, true)),
  };
}
