import { rmSync, statSync } from "node:fs";
import { messageOf } from "../base/errors.js";
import { damaged } from "../base/store-errors.js";
import type { ContentStore } from "../storage/content/content-store.js";
import { type Location, readEntries, storedSizes } from "../storage/content/pack.js";
import type { Store } from "../storage/store.js";
import type { ReachableContent } from "./marks.js";

const BATCH_BYTES = 32 * 1024 * 1024;
const SMALL_PACK_BYTES = 1024 * 1024;
const SMALL_PACKS_TOLERATED = 16;

/** A pack's bytes, by the rank of the first run that needs them. */
export interface PackUsage {
  pack: string;
  size: number;
  byRank: Map<number, number>;
  /** The chunked blobs that the index has in this pack. */
  chunked: string[];
}

interface BlobCopy {
  hash: string;
  location: Location;
  bytes: number;
  /** The pack in which the index has this blob. */
  indexedIn: string | undefined;
}

export function measurePacks({ content }: Store, reachable: ReachableContent): PackUsage[] {
  return content.packs().map((pack) => {
    const byRank = new Map<number, number>();
    const chunked: string[] = [];
    for (const copy of copiesIn(content, pack)) {
      if (copy.location.chunked && copy.indexedIn === pack) chunked.push(copy.hash);
      const rank = rankOf(copy, reachable);
      byRank.set(rank, (byRank.get(rank) ?? 0) + copy.bytes);
    }
    return { pack, size: statSync(content.pathOf(pack)).size, byRank, chunked };
  });
}

export function bytesKept({ byRank }: PackUsage, keptRuns: number): number {
  return [...byRank].reduce((sum, [rank, bytes]) => (rank < keptRuns ? sum + bytes : sum), 0);
}

/**
 * Removes all content that the first `keptRuns` runs do not need, and merges small packs. A pack is deleted
 * only after the index stops pointing to it, so that neither a crash nor a reader finds a blob missing.
 */
export function sweepPacks(
  store: Store,
  uses: readonly PackUsage[],
  reachable: ReachableContent,
  keptRuns: number,
): void {
  const isSmall = ({ size }: PackUsage): boolean => size < SMALL_PACK_BYTES;
  const merging = uses.filter(isSmall).length > SMALL_PACKS_TOLERATED;
  const hasWaste = ({ byRank }: PackUsage): boolean => [...byRank.keys()].some((rank) => rank >= keptRuns);
  const due = uses.filter((use) => hasWaste(use) || (merging && isSmall(use)));
  const isUnused = ({ byRank }: PackUsage): boolean => [...byRank.keys()].every((rank) => rank >= keptRuns);
  // A chunk list leaves the index before any of its chunks does.
  const lists = uses.flatMap(({ chunked }) => chunked.filter((hash) => reachable.rankOf(hash) >= keptRuns));
  if (lists.length > 0) store.commit(() => store.content.index.remove(lists));
  // What needs no copying goes first, which makes room for the rest.
  for (const packs of [...batches(due.filter(isUnused)), ...batches(due.filter((use) => !isUnused(use)))]) {
    store.commit(() => {
      for (const pack of packs) moveKeptBlobs(store.content, pack, reachable, keptRuns);
    });
    for (const pack of packs) rmSync(store.content.pathOf(pack));
  }
}

function moveKeptBlobs(
  content: ContentStore,
  pack: string,
  reachable: ReachableContent,
  keptRuns: number,
): void {
  const expired: string[] = [];
  for (const copy of copiesIn(content, pack)) {
    const { hash, location, indexedIn } = copy;
    if (rankOf(copy, reachable) < keptRuns)
      content.move(hash, location, reachable.rankOfTree(hash) < keptRuns ? "trees" : "files");
    else if (indexedIn === pack) expired.push(hash);
    else if (indexedIn && reachable.rankOf(hash) < keptRuns) {
      // This spare may be the last good copy.
      const fault = content.verify(hash);
      if (fault) throw damaged(fault);
    }
  }
  content.index.remove(expired);
}

/** No run needs a spare copy of a blob that the index has in another pack, nor a chunk list that the index lacks. */
function rankOf({ hash, location, indexedIn }: BlobCopy, reachable: ReachableContent): number {
  const isInUse = indexedIn ? indexedIn === location.pack : !location.chunked;
  return isInUse ? reachable.rankOf(hash) : Number.POSITIVE_INFINITY;
}

function copiesIn(content: ContentStore, pack: string): BlobCopy[] {
  const path = content.pathOf(pack);
  try {
    const entries = readEntries(path);
    const sizeOf = storedSizes([...entries.values()], statSync(path).size);
    return [...entries].map(([hash, place]) => ({
      hash,
      location: { ...place, pack },
      bytes: sizeOf(place),
      indexedIn: content.locate(hash)?.pack,
    }));
  } catch (error) {
    throw damaged(`The pack ${path} cannot be read (${messageOf(error)}).`, error);
  }
}

function* batches(uses: readonly PackUsage[]): Generator<string[]> {
  let batch: string[] = [];
  let bytes = 0;
  for (const { pack, size } of uses) {
    batch.push(pack);
    bytes += size;
    if (bytes < BATCH_BYTES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
