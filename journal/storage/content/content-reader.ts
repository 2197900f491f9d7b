import { createHash } from "node:crypto";
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { errnoOf, messageOf } from "../../base/errors.js";
import { freeBuffer } from "../../base/free-buffer.js";
import { keyedHash } from "../../base/hash.js";
import { damaged, unlessDamaged } from "../../base/store-errors.js";
import type { Manifest } from "../manifest.js";
import type { BlobIndex } from "./blob-index.js";
import { addressesIn, type ChunkList, decodeChunkList } from "./chunk-list.js";
import { IntactPacks } from "./intact-packs.js";
import type { Location } from "./pack.js";
import { PackReader } from "./pack-reader.js";

export type Secrets = Pick<Manifest, "secret" | "former_secrets">;

/** Finds, reads and verifies blobs. It needs no lock. */
export class ContentReader {
  readonly folder: string;
  readonly index: BlobIndex;
  readonly #secrets: () => Secrets;
  readonly #reader = new PackReader((pack) => this.pathOf(pack));
  readonly #intact = new IntactPacks((pack) => this.pathOf(pack));

  constructor(folder: string, index: BlobIndex, secrets: () => Secrets) {
    this.folder = folder;
    this.index = index;
    this.#secrets = secrets;
  }

  addressOf(digest: string, sensitive: boolean | undefined): string {
    return sensitive ? keyedHash(Buffer.from(this.#secrets().secret, "hex"), digest) : digest;
  }

  locate(hash: string): Location | undefined {
    return this.index.get(hash);
  }

  /** The length of a blob's content, if the store holds it. */
  sizeOf(hash: string): number | undefined {
    const location = this.locate(hash);
    return location?.chunked ? this.listAt(hash).size : location?.size;
  }

  /** The other blobs that a chunked blob, or one given copy of it, is made of. Throws if they cannot be listed. */
  *partsOf(hash: string, copy?: Location, isKnown?: (group: string) => boolean): Generator<string> {
    if (!(copy ?? this.locate(hash))?.chunked) return;
    for (const group of this.listAt(hash, copy).groups) {
      if (isKnown?.(group)) continue;
      yield* addressesIn(this.read(group));
      yield group;
    }
  }

  /** A whole blob. Throws a `damaged` error unless it matches its address. */
  read(hash: string): Buffer {
    return concatPieces(this.stream(hash));
  }

  /** At most this many of a blob's first bytes, which cannot be checked against its address. */
  peek(hash: string, bytes: number): Buffer | undefined {
    const first = unlessDamaged(() => this.#unchecked(hash).next().value);
    return first ? Buffer.from(first.subarray(0, bytes)) : undefined;
  }

  /** Like `read`, for callers that can do without content which is missing or damaged. */
  readIfIntact(hash: string): Buffer | undefined {
    return unlessDamaged(() => this.read(hash));
  }

  /** Like `stream`, with pieces that the caller may keep. */
  *chunks(hash: string): Generator<Buffer> {
    for (const piece of this.stream(hash)) yield Buffer.from(piece);
  }

  /**
   * A blob piece by piece, or one given copy of it. A piece is valid only until the store is read again. A mismatch
   * with the address is thrown after the last piece.
   */
  *stream(hash: string, copy?: Location): Generator<Buffer> {
    const digest = createHash("sha256");
    for (const chunk of this.#unchecked(hash, copy)) {
      digest.update(chunk);
      yield chunk;
    }
    const found = digest.digest("hex");
    if (found !== hash && !this.#isKeyed(hash, found)) throw damaged(`Stored content ${hash} was altered.`);
  }

  /** What is wrong with a blob, if anything. When many are asked about, their packs' checksums are checked instead. */
  faultOf(hash: string): string | undefined {
    const isInIntactPack = (part: string): boolean => {
      const location = this.locate(part);
      return location !== undefined && this.#intact.isKnownIntact(location.pack, location.size);
    };
    const parts = unlessDamaged(() => [hash, ...this.partsOf(hash)].map(isInIntactPack));
    return parts?.every(Boolean) ? undefined : this.verify(hash);
  }

  /** Reads a blob through, or one given copy of it, and says what is wrong with it, if anything. */
  verify(hash: string, copy?: Location): string | undefined {
    try {
      for (const _ of this.stream(hash, copy));
      return undefined;
    } catch (error) {
      if (errnoOf(error) !== "damaged") throw error;
      return messageOf(error);
    }
  }

  /** The size of all packs. It is measured after a replay or a collection, and counted on from there. */
  bytes(): number {
    const sizeOf = (pack: string): number =>
      statSync(this.pathOf(pack), { throwIfNoEntry: false })?.size ?? 0;
    return this.index.packBytes() ?? this.packs().reduce((sum, pack) => sum + sizeOf(pack), 0);
  }

  /** The ids of all finished packs, oldest first. */
  packs(): string[] {
    const names = existsSync(this.folder) ? readdirSync(this.folder) : [];
    return names.flatMap((name) => /^([0-9a-f]{18})\.pack$/.exec(name)?.[1] ?? []).sort();
  }

  pathOf(pack: string): string {
    return join(this.folder, `${pack}.pack`);
  }

  /** Drops the blocks and checksums that were cached. */
  reset(): void {
    this.#reader.reset();
    this.#intact.reset();
  }

  protected locateToRead(hash: string): Location | undefined {
    return this.locate(hash);
  }

  protected listAt(hash: string, copy?: Location): ChunkList {
    const pieces = copy ? this.#reader.read(hash, copy) : this.#follow(hash, this.locateToRead(hash));
    return decodeChunkList(hash, concatPieces(pieces));
  }

  *#unchecked(hash: string, copy?: Location): Generator<Buffer, void> {
    const location = copy ?? this.locateToRead(hash);
    if (!location?.chunked) {
      yield* copy ? this.#reader.read(hash, copy) : this.#follow(hash, location);
      return;
    }
    for (const group of this.listAt(hash, copy).groups)
      for (const chunk of addressesIn(this.read(group))) yield* this.#follow(chunk, this.locateToRead(chunk));
  }

  #follow(hash: string, location: Location | undefined): Generator<Buffer> {
    return this.#reader.follow(hash, location, () => {
      this.index.refresh();
      return this.locate(hash);
    });
  }

  #isKeyed(hash: string, digest: string): boolean {
    const { secret, former_secrets } = this.#secrets();
    return [secret, ...former_secrets].some((key) => keyedHash(Buffer.from(key, "hex"), digest) === hash);
  }
}

export function concatPieces(pieces: Iterable<Buffer>): Buffer {
  const copies = Array.from(pieces, (piece) => Buffer.from(piece));
  if (copies[0] && copies.length === 1) return copies[0];
  const whole = Buffer.concat(copies);
  for (const copy of copies) freeBuffer(copy);
  return whole;
}
