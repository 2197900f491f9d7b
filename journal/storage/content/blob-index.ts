import type { Database } from "../lmdb/database.js";
import { lastNumber, numberKey, tableKey } from "../lmdb/table-key.js";
import { decodePosition, encodePosition, type Location, POSITION_BYTES } from "./pack.js";

const SIZE_KEY = tableKey("pack bytes");

/** The table `blobs`, which maps an address to its place in a pack, and the running size of the packs. */
export class BlobIndex {
  readonly #database: Database;
  readonly #beforeChunking: (() => void) | undefined;

  /** `beforeChunking` is called before a chunk list is indexed, which format 1 cannot hold. */
  constructor(database: Database, beforeChunking?: () => void) {
    this.#database = database;
    this.#beforeChunking = beforeChunking;
  }

  get(hash: string): Location | undefined {
    const value = this.#database.get("blobs", Buffer.from(hash, "hex"));
    return value && decodeLocation(value);
  }

  *entries(): Generator<[hash: string, location: Location]> {
    for (const rows of this.#database.scan("blobs"))
      for (const { key, value } of rows) yield [key.toString("hex"), decodeLocation(value)];
  }

  put(hash: string, location: Location): void {
    if (location.chunked) this.#beforeChunking?.();
    const value = Buffer.concat([encodePosition(location), Buffer.from(location.pack, "hex")]);
    this.#database.put("blobs", Buffer.from(hash, "hex"), value);
  }

  /** The blobs' pack is about to be deleted, so this also drops the running size. */
  remove(hashes: readonly string[]): void {
    for (const hash of hashes) this.#database.remove("blobs", Buffer.from(hash, "hex"));
    this.#database.remove("views", SIZE_KEY);
  }

  /** Makes later reads see what other processes have committed. */
  refresh(): void {
    this.#database.refresh();
  }

  /** Undefined after a replay or a collection. */
  packBytes(): number | undefined {
    const counted = this.#database.get("views", SIZE_KEY);
    return counted && lastNumber(counted);
  }

  setPackBytes(bytes: number): void {
    this.#database.put("views", SIZE_KEY, numberKey(bytes));
  }
}

function decodeLocation(value: Buffer): Location {
  return { ...decodePosition(value), pack: value.toString("hex", POSITION_BYTES) };
}
