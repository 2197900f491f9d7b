import { createHash } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Database } from "../database.js";
import { errnoOf, messageOf } from "../errors.js";
import { keyedHash, sha256 } from "../hash.js";
import { damaged, storeFailure } from "../store-errors.js";
import {
  BLOCK_BYTES,
  type Block,
  decodePlace,
  encodePlace,
  PLACE_BYTES,
  type Place,
  readBlock,
} from "./pack.js";
import { type Lane, PackWriter } from "./pack-writer.js";

const PACK_BYTES = 64 * 1024 * 1024;
const CACHED_BLOCKS = 16;

export interface Location extends Place {
  pack: string;
}

export interface PutOptions {
  /** Address the blob by a keyed hash. */
  sensitive?: boolean;
  lane?: Lane;
  /** Read a copy that the store holds already, and store the blob again if that copy is damaged. */
  distrust?: boolean;
}

/**
 * Blobs by their SHA-256, stored once. What is put stays pending until the store commits it together
 * with the events that refer to it, so put only under the store's `exclusive` lock.
 */
export class ContentStore {
  readonly folder: string;
  readonly #database: Database;
  readonly #secret: () => Buffer;
  readonly #blocks = new Map<string, Block>();
  readonly #pending = new Map<string, Location>();
  #writer: PackWriter | undefined;

  constructor(folder: string, database: Database, secret: () => Buffer) {
    this.folder = folder;
    this.#database = database;
    this.#secret = secret;
  }

  addressOf(digest: string, sensitive: boolean | undefined): string {
    return sensitive ? keyedHash(this.#secret(), digest) : digest;
  }

  put(bytes: Uint8Array, options: PutOptions = {}): string {
    const hash = this.addressOf(sha256(bytes), options.sensitive);
    if (this.#holds(hash, options)) return hash;
    this.#write((writer) => {
      if (bytes.length <= BLOCK_BYTES) writer.add(hash, bytes, options.lane ?? "files");
      else writer.addChunks(blocksOf(bytes), () => hash);
    });
    return hash;
  }

  /** Stores a blob of any size from chunks of at most `BLOCK_BYTES`, in bounded memory. */
  putChunks(chunks: Iterable<Uint8Array>, options: PutOptions = {}): string {
    const digest = createHash("sha256");
    let hash = "";
    function* digesting(): Generator<Uint8Array> {
      for (const chunk of chunks) {
        digest.update(chunk);
        yield chunk;
      }
    }
    this.#write((writer) =>
      writer.addChunks(digesting(), () => {
        hash = this.addressOf(digest.digest("hex"), options.sensitive);
        return this.#holds(hash, options) ? undefined : hash;
      }),
    );
    return hash;
  }

  has(hash: string): boolean {
    return this.#writer?.entries.has(hash) === true || this.locate(hash) !== undefined;
  }

  /** A whole blob. Throws a `damaged` error unless it matches its address. */
  read(hash: string): Buffer {
    return Buffer.concat([...this.chunks(hash)]);
  }

  /** Like `read`, for callers that can do without content which is missing or damaged. */
  readIfIntact(hash: string): Buffer | undefined {
    try {
      return this.read(hash);
    } catch (error) {
      if (errnoOf(error) === "damaged") return undefined;
      throw error;
    }
  }

  /** A blob piece by piece. A mismatch with its address is thrown after the last piece. */
  *chunks(hash: string): Generator<Buffer> {
    if (this.#writer?.entries.has(hash)) this.flush();
    const location = this.locate(hash);
    if (!location) throw damaged(`Stored content ${hash} is missing.`);
    const digest = createHash("sha256");
    let { block, offset, size } = location;
    while (size > 0) {
      const { raw, next } = this.#block(hash, location.pack, block);
      const chunk = raw.subarray(offset, offset + size);
      if (chunk.length === 0) break;
      digest.update(chunk);
      yield chunk;
      [block, offset, size] = [next, 0, size - chunk.length];
    }
    const found = digest.digest("hex");
    if (found !== hash && this.addressOf(found, true) !== hash)
      throw damaged(`Stored content ${hash} was altered.`);
  }

  /** Reads a blob through, and says what is wrong with it, if anything. */
  faultOf(hash: string): string | undefined {
    try {
      for (const _ of this.chunks(hash));
      return undefined;
    } catch (error) {
      if (errnoOf(error) !== "damaged") throw error;
      return messageOf(error);
    }
  }

  locate(hash: string): Location | undefined {
    const pending = this.#pending.get(hash);
    if (pending) return pending;
    const value = this.#database.get("blobs", Buffer.from(hash, "hex"));
    return value && { ...decodePlace(value), pack: value.toString("hex", PLACE_BYTES) };
  }

  /** The ids of all finished packs, oldest first. */
  packs(): string[] {
    const names = existsSync(this.folder) ? readdirSync(this.folder) : [];
    return names.flatMap((name) => /^([0-9a-f]{20})\.pack$/.exec(name)?.[1] ?? []).sort();
  }

  pathOf(pack: string): string {
    return join(this.folder, `${pack}.pack`);
  }

  /** Makes all that was put durable. */
  flush(): void {
    const writer = this.#writer;
    if (!writer) return;
    if (writer.entries.size === 0) writer.abandon();
    else this.#guard(() => writer.finish());
    this.#writer = undefined;
    for (const [hash, place] of writer.entries) this.#pending.set(hash, { ...place, pack: writer.id });
  }

  /** Enters all that was put into the index, within the caller's transaction. */
  commit(): void {
    this.flush();
    for (const [hash, location] of this.#pending) this.index(hash, location);
    this.#pending.clear();
  }

  index(hash: string, location: Location): void {
    const value = Buffer.concat([encodePlace(location), Buffer.from(location.pack, "hex")]);
    this.#database.put("blobs", Buffer.from(hash, "hex"), value);
  }

  /** Forgets what was put but not committed, and what was read. `gc` reclaims a pack that this leaves. */
  reset(): void {
    this.#writer?.abandon();
    this.#writer = undefined;
    this.#pending.clear();
    this.#blocks.clear();
  }

  #holds(hash: string, { distrust }: PutOptions): boolean {
    if (this.#writer?.entries.has(hash)) return true;
    return this.locate(hash) !== undefined && !(distrust && this.faultOf(hash));
  }

  #write(work: (writer: PackWriter) => void): void {
    const writer = this.#writer ?? new PackWriter(this.folder);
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

  #block(hash: string, pack: string, position: number): Block {
    const key = `${pack}@${position}`;
    let block = this.#blocks.get(key);
    if (block) return block;
    try {
      block = readBlock(this.pathOf(pack), position);
    } catch (error) {
      const fault = errnoOf(error) === "ENOENT" ? "is missing" : `cannot be read (${messageOf(error)})`;
      throw damaged(`Stored content ${hash} ${fault}.`, error);
    }
    if (this.#blocks.size >= CACHED_BLOCKS) this.#blocks.clear();
    this.#blocks.set(key, block);
    return block;
  }
}

function* blocksOf(bytes: Uint8Array): Generator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += BLOCK_BYTES) yield bytes.subarray(at, at + BLOCK_BYTES);
}
