import { checksumMatches, type Location, type PackPosition, readEntries } from "../storage/content/pack.js";
import type { Store } from "../storage/store.js";

type Copy = [hash: string, location: Location];

/** Blobs by the pack in which the old index had them. */
export type FormerIndex = ReadonlyMap<string, readonly Copy[]>;

/**
 * Indexes the intact packs, and copies every blob that still matches its address out of the others,
 * whose ids it returns. The old index finds the blobs of a pack that has lost its own list.
 */
export function salvagePacks(staging: Store, former: FormerIndex): string[] {
  const { content } = staging;
  const damaged = content.packs().filter((pack) => !indexIfIntact(staging, pack));
  const copiesIn = (pack: string): Copy[] =>
    [...(damaged.includes(pack) ? (former.get(pack) ?? []) : []), ...(listBlobs(staging, pack) ?? [])]
      .map(([hash, place]): Copy => [hash, { ...place, pack }])
      .sort(([, a], [, b]) => a.block - b.block);
  const save = (copies: readonly Copy[]): void =>
    staging.commit(() => {
      for (const [hash, location] of copies) {
        const isIntact = !damaged.includes(location.pack);
        if ((!isIntact && content.has(hash)) || content.verify(hash, location)) continue;
        if (isIntact) content.index.put(hash, location);
        else content.move(hash, location, "files");
      }
    });
  for (const pack of damaged) save(copiesIn(pack).filter(([, { chunked }]) => !chunked));
  // A chunk list can be checked only now that every chunk is found. One that lacks a chunk is left out.
  save(content.packs().flatMap((pack) => copiesIn(pack).filter(([, { chunked }]) => chunked)));
  return damaged;
}

function indexIfIntact(staging: Store, pack: string): boolean {
  const { content } = staging;
  const copies = listBlobs(staging, pack)?.flatMap(([hash, place]): Copy[] =>
    place.chunked ? [] : [[hash, { ...place, pack }]],
  );
  if (!copies || copies.some(([hash, location]) => content.verify(hash, location))) return false;
  if (!checksumMatches(content.pathOf(pack))) return false;
  staging.commit(() => {
    for (const [hash, location] of copies) content.index.put(hash, location);
  });
  return true;
}

function listBlobs({ content }: Store, pack: string): [hash: string, place: PackPosition][] | undefined {
  try {
    return [...readEntries(content.pathOf(pack))];
  } catch (error) {
    // A pack that may not be opened is not thereby damaged.
    if (error instanceof Error && "syscall" in error && error.syscall === "open") throw error;
    return undefined;
  }
}
