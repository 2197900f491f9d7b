import { JournalError } from "../../../journal/base/errors.js";
import type { RecordedMutation, Run } from "../../../journal/run/run.js";
import type { Scope } from "../../../projections/runs/edits.js";
import { mayNamePath, type Sources } from "../../../projections/runs/hunks.js";
import { type MarkedHunk, markedPatches, type Progress } from "../../../projections/runs/progress.js";

/** A stretch with all its hunks, of which some were named. */
export interface FoundHunks {
  scope: Scope;
  stretch: RecordedMutation;
  hunks: MarkedHunk[];
  named: MarkedHunk[];
}

/** Finds each hunk in the diff of the whole run, or else of a prompt or a step. Throws unless all are found. */
export function findHunks(
  run: Run,
  ids: readonly string[],
  progress: Progress,
  sources: Sources,
): FoundHunks[] {
  const hint = `List the hunks as they are now with "agentdiff hunks ${run.id}". Nothing was changed.`;
  if (ids.length === 0) throw new JournalError("usage", "The list of hunks is empty.", { hint });
  const sought = new Set(ids);
  const found: FoundHunks[] = [];
  for (const path of run.mutations.keys()) {
    for (const scope of scopesOf(run, path)) {
      if (![...sought].some((id) => mayNamePath(id, path))) break;
      for (const { stretch, hunks } of markedPatches(run, path, scope, progress, sources)) {
        const named = hunks.filter(({ id }) => sought.delete(id));
        if (named.length > 0) found.push({ scope, stretch, hunks, named });
      }
    }
  }
  const [missing] = sought;
  if (missing !== undefined)
    throw new JournalError("usage", `Run ${run.id} has no hunk "${missing}".`, { hint });
  return found;
}

/** The whole run, and then each prompt and each step that changed a path. */
export function* scopesOf(run: Run, path: string): Generator<Scope> {
  yield {};
  const mutations = run.mutations.get(path) ?? [];
  for (const prompt of new Set(mutations.flatMap((mutation) => mutation.prompt ?? []))) yield { prompt };
  for (const step of new Set(mutations.flatMap(({ steps = [] }) => steps))) yield { step };
}
