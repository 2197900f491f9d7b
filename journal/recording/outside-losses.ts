import { distinctLines } from "../base/lines.js";
import { changeListSchema, FILESYSTEM_ROOT, readList } from "../capture/outside-list.js";
import { isSidecar } from "../capture/sidecar.js";
import type { Draft } from "../events/catalog.js";
import { mutationsIn } from "../events/content-references.js";
import { type Mutation, type PathState, sameContent } from "../events/workspace.js";
import { promptOfStep } from "../run/prompts.js";
import { foldRun, type RecordedOutside, type Run } from "../run/run.js";
import type { Store } from "../storage/store.js";

/**
 * Those of a step's changes outside the root that destroyed data. Moving a file destroys none, nor does adding
 * lines to one, nor anything done to a file that the same prompt made.
 */
export function destroyedAmong(
  store: Store,
  id: string,
  step: number | null,
  mutations: readonly Mutation[],
  inside: readonly Draft[],
): Set<Mutation> {
  const arrived = arrivalsIn([...mutations, ...inside.flatMap(mutationsIn)]);
  const linesOf = (state: PathState): Set<string> | undefined => {
    const bytes = state.kind === "file" ? store.content.readIfIntact(state.hash) : undefined;
    return bytes && distinctLines(bytes);
  };
  const isExtended = ({ before, after }: Mutation): boolean => {
    const current = linesOf(after);
    const old = current && linesOf(before);
    return old !== undefined && [...old].every((line) => current?.has(line));
  };
  const suspects = mutations.filter((mutation) => {
    const { path, before, after } = mutation;
    const isBookkeeping = after.kind === "absent" && isSidecar(FILESYSTEM_ROOT, path);
    return (
      before.kind === "file" &&
      !sameContent(before, after) &&
      !arrived.has(before.hash) &&
      !isBookkeeping &&
      !isExtended(mutation)
    );
  });
  if (suspects.length === 0) return new Set();

  const run = foldRun(store.journal.read(id));
  const promptOf = (at: number | null): number => promptOfStep(run.prompts, at ?? 0);
  const earlier = outsideMutations(store, run, (change) => promptOf(change.step) === promptOf(step));
  const found = new Map(earlier.toReversed().map(({ path, before }) => [path, before]));
  return new Set(suspects.filter(({ path }) => found.get(path)?.kind !== "absent"));
}

/** The contents that these mutations put at a path. */
export function arrivalsIn(mutations: readonly Mutation[]): Set<string> {
  return new Set(
    mutations.flatMap(({ before, after }) =>
      after.kind === "file" && !sameContent(before, after) ? after.hash : [],
    ),
  );
}

/** The files of the picked changes outside the root, oldest first. */
export function outsideMutations(
  { content }: Store,
  run: Run,
  isPicked: (change: RecordedOutside) => boolean,
): Mutation[] {
  return run.outside.filter(isPicked).flatMap(({ list }) => readList(content, changeListSchema, list) ?? []);
}
