import { createHash } from "node:crypto";
import { errnoOf } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { storeFailure } from "../../base/store-errors.js";
import type { Database } from "../lmdb/database.js";
import { BlobIndex } from "./blob-index.js";
import { encodeChunkList, inGroups } from "./chunk-list.js";
import { cutIntoChunks } from "./chunker.js";
import { ContentReader, concatPieces, type Secrets } from "./content-reader.js";
import { BlockEncoder } from "./encoder.js";
import { BLOCK_BYTES, type Location } from "./pack.js";
import { type BlockKind, PackWriter } from "./pack-writer.js";

const PACK_BYTES = 64 * 1024 * 1024;

export interface PutOptions {
  /** Address the blob by a keyed hash. */
  sensitive?: boolean;
  blockKind?: BlockKind;
  /** Read a copy that the store holds already, and store the blob again if that copy is damaged. */
  distrust?: boolean;
}

/**
 * Blobs by their SHA-256, stored once. What is put stays pending until the store commits it together
 * with the events that refer to it, so put only under the store's `exclusive` lock.
 */
export class ContentStore extends ContentReader {
  readonly #beforeChunking: (() => void) | undefined;
  readonly #encoder = new BlockEncoder();
  readonly #pending = new Map<string, Location>();
  #writer: PackWriter | undefined;
  #pendingBytes = 0;

  /** `beforeChunking` is called before a chunk list is written or indexed, which format 1 cannot hold. */
  constructor(folder: string, database: Database, secrets: () => Secrets, beforeChunking?: () => void) {
    super(folder, new BlobIndex(database, beforeChunking), secrets);
    this.#beforeChunking = beforeChunking;
  }

  put(bytes: Uint8Array, options: PutOptions = {}): string {
    const hash = this.addressOf(sha256(bytes), options.sensitive);
    if (this.#holds(hash, options)) return hash;
    if (bytes.length > BLOCK_BYTES) return this.putChunks([bytes], options);
    this.#add(hash, bytes, options.blockKind ?? "files", false);
    return hash;
  }

  /** Stores a large blob in one pass and in bounded memory. Only the chunks that are new take room. */
  putChunks(pieces: Iterable<Uint8Array>, options: PutOptions = {}): string {
    const digest = createHash("sha256");
    let size = 0;
    const addresses = mapLazily(cutIntoChunks(pieces), (chunk) => {
      digest.update(chunk);
      size += chunk.length;
      return this.put(chunk, options);
    });
    const groups = Array.from(inGroups(addresses), (group) =>
      this.put(group, { ...options, blockKind: "trees" }),
    );
    const hash = this.addressOf(digest.digest("hex"), options.sensitive);
    // A single chunk has the blob's own address. A copy in one piece, from format 1, is replaced by the chunks.
    const held = this.#writer?.entries.get(hash) ?? this.locate(hash);
    if (held && (held.chunked || held.size <= BLOCK_BYTES) && this.#holds(hash, options)) return hash;
    this.#add(hash, encodeChunkList(hash, { size, groups }), "trees", true);
    return hash;
  }

  /** Stores a blob again, from a copy in a pack that is about to go. Throws if that copy is damaged. */
  move(hash: string, from: Location, blockKind: BlockKind): void {
    if (from.chunked) this.#add(hash, encodeChunkList(hash, this.listAt(hash, from)), "trees", true);
    else if (from.size <= BLOCK_BYTES)
      this.#add(hash, concatPieces(this.stream(hash, from)), blockKind, false);
    else this.#write((writer) => writer.addBlocks(hash, this.stream(hash, from), false));
  }

  has(hash: string): boolean {
    return this.#writer?.entries.has(hash) === true || this.locate(hash) !== undefined;
  }

  override locate(hash: string): Location | undefined {
    return this.#pending.get(hash) ?? super.locate(hash);
  }

  /** Makes all that was put durable. */
  flush(): void {
    const writer = this.#writer;
    if (!writer) return;
    if (writer.entries.size === 0) writer.abandon();
    else this.#guard(() => writer.finish());
    this.#writer = undefined;
    if (writer.entries.size > 0) this.#pendingBytes += writer.size;
    for (const [hash, { block, offset, size, chunked }] of writer.entries)
      this.#pending.set(hash, { block, offset, size, chunked, pack: writer.id });
  }

  /** Enters all that was put into the index, within the caller's transaction. */
  commit(): void {
    this.flush();
    this.#encoder.stopThread();
    for (const [hash, location] of this.#pending) this.index.put(hash, location);
    this.#pending.clear();
    if (this.#pendingBytes === 0) return;
    const uncounted = this.index.packBytes() === undefined ? 0 : this.#pendingBytes;
    this.index.setPackBytes(this.bytes() + uncounted);
    this.#pendingBytes = 0;
  }

  /** Forgets what was put but not committed, and what was read. `gc` reclaims a pack that this leaves. */
  override reset(): void {
    this.#writer?.abandon();
    this.#writer = undefined;
    this.#encoder.stopThread();
    this.#pending.clear();
    this.#pendingBytes = 0;
    super.reset();
  }

  protected override locateToRead(hash: string): Location | undefined {
    if (this.#writer?.entries.has(hash)) this.flush();
    return this.locate(hash);
  }

  #add(hash: string, bytes: Uint8Array, blockKind: BlockKind, chunked: boolean): void {
    if (chunked) this.#beforeChunking?.();
    this.#write((writer) => {
      if (bytes.length <= BLOCK_BYTES) writer.add(hash, bytes, blockKind, chunked);
      else writer.addBlocks(hash, blocksOf(bytes), chunked);
    });
  }

  #holds(hash: string, { distrust }: PutOptions): boolean {
    if (this.#writer?.entries.has(hash)) return true;
    return this.locate(hash) !== undefined && !(distrust && this.faultOf(hash));
  }

  #write(work: (writer: PackWriter) => void): void {
    const writer = this.#writer ?? new PackWriter(this.folder, this.#encoder);
    this.#writer = writer;
    this.#guard(() => work(writer));
    if (writer.size >= PACK_BYTES) this.flush();
  }

  #guard(work: () => void): void {
    try {
      work();
    } catch (error) {
      throw errnoOf(error) ? storeFailure(this.folder, error) : error;
    }
  }
}

function* blocksOf(bytes: Uint8Array): Generator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += BLOCK_BYTES) yield bytes.subarray(at, at + BLOCK_BYTES);
}

function* mapLazily<From, To>(items: Iterable<From>, convert: (item: From) => To): Generator<To> {
  for (const item of items) yield convert(item);
}
