// How far the user has got with reviewing a run: what is undone, and what is accepted.
import type { Rewrite } from "../../journal/rollback/rewrites.js";
import type { Undone } from "../../journal/rollback/undone.js";
import { howMuchUndone, type Work } from "../../journal/rollback/undone-parts.js";
import type { AcceptedHunk } from "../../journal/run/acceptance.js";
import { stretchesOf } from "../../journal/run/changes.js";
import { changeEffect, type Effect } from "../../journal/run/effects.js";
import type { RecordedMutation, Run } from "../../journal/run/run.js";
import { editsOf, inScope, type Scope } from "./edits.js";
import { type HunkPatch, hunkPatchOf, type NamedHunk, type Sources, withoutPlace } from "./hunks.js";
import { type Contents, exactHunks, type Hunk, splitKindChange } from "./patch.js";

/** What a store knows of a run that the run's own events cannot say. */
export interface Progress {
  /** The indexes of the mutations that are undone. */
  undone: ReadonlySet<number>;
  rewrites: ReadonlyMap<string, Rewrite>;
  isAccepted: (effect: Effect) => boolean;
  acceptedHunks: readonly AcceptedHunk[];
}

/** For a run in a capsule. */
export const NO_PROGRESS: Progress = {
  undone: new Set(),
  rewrites: new Map(),
  isAccepted: () => false,
  acceptedHunks: [],
};

export interface MarkedHunk extends NamedHunk {
  undone: boolean;
  accepted: boolean;
}

/** A file's patches in a part of a run, masked, with what has become of each hunk. */
export function markedPatches(
  run: Pick<Run, "mutations">,
  path: string,
  scope: Scope,
  progress: Progress,
  sources: Sources,
): (Omit<HunkPatch, "hunks"> & { hunks: MarkedHunk[] })[] {
  const wanted = inScope(scope);
  const own = (run.mutations.get(path) ?? []).filter(wanted);
  return editsOf(run, path, wanted).flatMap((stretch) =>
    splitKindChange(stretch).map((half) => {
      const patch = { ...hunkPatchOf(half, sources), stretch };
      return { ...patch, hunks: markHunks(patch, own, progress, sources.contents) };
    }),
  );
}

/** `own` are the mutations of the patch's path that are under review. */
function markHunks(
  { stretch, hunks }: HunkPatch,
  own: readonly RecordedMutation[],
  progress: Progress,
  contents: Contents,
): MarkedHunk[] {
  const later = progress.acceptedHunks.filter(({ position }) => position > (stretch.capture?.position ?? 0));
  const earlier = own.filter(({ index }) => index <= stretch.index);
  const isWhollyAccepted = areAccepted(earlier, progress);
  const isWhollyUndone = earlier.every(({ index }) => progress.undone.has(index));
  const isBack = isWhollyUndone ? () => true : revertedIn(stretch, progress, contents);
  const isUnique = (id: string): boolean =>
    hunks.filter((other) => withoutPlace(other.id) === withoutPlace(id)).length === 1;
  const isKept = ({ id }: NamedHunk): boolean =>
    later.some((kept) => kept.id === id || (withoutPlace(kept.id) === withoutPlace(id) && isUnique(id)));
  return hunks.map((hunk) => ({ ...hunk, undone: isBack(hunk), accepted: isWhollyAccepted || isKept(hunk) }));
}

export function areAccepted(mutations: readonly RecordedMutation[], { isAccepted }: Progress): boolean {
  return mutations.every((mutation) => {
    const effect = changeEffect(mutation);
    return effect !== undefined && isAccepted(effect);
  });
}

/** Like `howMuchUndone`, but it also sees single hunks. */
export function undoneOf(
  run: Pick<Run, "mutations">,
  work: Work | undefined,
  progress: Progress,
  contents: Contents,
): Undone {
  if (!work || progress.undone.size + progress.rewrites.size === 0) return "none";
  const whole = howMuchUndone(work, progress.undone);
  if (whole !== "none") return whole;
  const own = new Set(work.files.filter(({ path }) => progress.rewrites.get(path)?.inPart));
  const hasUndoneHunk = (path: string): boolean =>
    stretchesOf(run.mutations.get(path) ?? [], (mutation) => own.has(mutation)).some((stretch) =>
      exactHunks(stretch, contents)?.some(revertedIn(stretch, progress, contents)),
    );
  return [...new Set([...own].map(({ path }) => path))].some(hasUndoneHunk) ? "partly" : "none";
}

/** A hunk is undone if what a later rollback wrote is, at its lines, as the file was before the stretch. */
function revertedIn(
  stretch: RecordedMutation,
  { rewrites }: Progress,
  contents: Contents,
): (hunk: Hunk) => boolean {
  const rewrite = rewrites.get(stretch.path);
  if (!rewrite || rewrite.position < (stretch.capture?.position ?? 0)) return () => false;
  const left = exactHunks({ ...stretch, after: rewrite.state }, contents);
  if (!left) return () => false;
  const differing = new Set(left.flatMap(placesOf));
  return (hunk) => !placesOf(hunk).some((place) => differing.has(place));
}

/** The earlier file's lines that a hunk removes. A line that it only adds lies halfway between two. */
function placesOf({ oldStart, lines }: Hunk): number[] {
  let next = oldStart;
  let replaces = false;
  return lines.flatMap((line) => {
    if (line.startsWith("\\")) return [];
    if (line.startsWith("+")) return replaces ? [] : next - 0.5;
    replaces = line.startsWith("-");
    next++;
    return replaces ? next - 1 : [];
  });
}
