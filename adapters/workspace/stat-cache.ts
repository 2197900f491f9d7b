// What each folder held at the last capture, so that only what has been touched since is read again.
// It is disposable: without it, a capture reads everything and gives the same tree.
//
//   record   u32 CRC-32 of the rest, u32 number of stamps, the stamps as doubles,
//            then the tree, the names and the descriptors: NUL parts items, and two part the lists
import type { Stats } from "node:fs";
import { crc32 } from "node:zlib";
import type { Database } from "../../journal/database.js";
import { nameFromBytes, nameToBytes } from "../../journal/names.js";
import { tableKey } from "../../journal/table-key.js";

const FIELDS = 5;
const HEADER_BYTES = 8;
const TICK_MS = 25;
const COARSE_TICK_MS = 2000;

/** The size, mtime, ctime, inode and mode of each entry of a folder, and last those of the folder itself. */
export type Stamps = Float64Array;

export interface CachedFolder {
  tree: string;
  names: string[];
  descriptors: string[];
  stamps: Stamps;
}

export function newStamps(entries: number): Stamps {
  return new Float64Array((entries + 1) * FIELDS);
}

/**
 * An edit within the same clock tick as the last one leaves the timestamps as they were. So a path that
 * changed within a tick of `now` gets a stamp that matches nothing, and is read again next time.
 */
export function setStamp(stamps: Stamps, slot: number, stat: Stats, now: number): void {
  const { size, mtimeMs, ctimeMs, ino, mode } = stat;
  const tick = ctimeMs % 10 === 0 ? COARSE_TICK_MS : TICK_MS;
  const at = slot * FIELDS;
  stamps[at] = size;
  stamps[at + 1] = mtimeMs;
  stamps[at + 2] = now - ctimeMs > tick ? ctimeMs : Number.NaN;
  stamps[at + 3] = ino;
  stamps[at + 4] = mode;
}

export function voidStamp(stamps: Stamps, slot: number): void {
  stamps[slot * FIELDS + 2] = Number.NaN;
}

export function stampMatches(stamps: Stamps, slot: number, stat: Stats): boolean {
  const at = slot * FIELDS;
  return (
    stamps[at + 2] === stat.ctimeMs &&
    stamps[at] === stat.size &&
    stamps[at + 1] === stat.mtimeMs &&
    stamps[at + 3] === stat.ino &&
    stamps[at + 4] === stat.mode
  );
}

export function stampedAt(stamps: Stamps, slot: number): Pick<Stats, "size" | "mode"> {
  return { size: stamps[slot * FIELDS] ?? 0, mode: stamps[slot * FIELDS + 4] ?? 0 };
}

/** Drops the records, of any scope, whose tree is about to lose content: they would go on vouching for it. */
export function dropCachedFolders(database: Database, isExpiring: (tree: string) => boolean): void {
  const treeOf = (record: Buffer): string => {
    const stamps = record.length < HEADER_BYTES ? 0 : record.readUInt32LE(4);
    const start = HEADER_BYTES + stamps * Float64Array.BYTES_PER_ELEMENT;
    return record.toString("latin1", start, record.indexOf(0, start));
  };
  for (const rows of database.scan("stats")) {
    database.write(() => {
      for (const { key, value } of rows) if (isExpiring(treeOf(value))) database.remove("stats", key);
    });
  }
}

/** The cache for one scope. Records made under other rules are not seen. */
export class StatCache {
  readonly #database: Database;
  readonly #fingerprint: string;
  readonly #changed = new Map<string, Buffer>();

  constructor(database: Database, fingerprint: string) {
    this.#database = database;
    this.#fingerprint = fingerprint;
  }

  get(folder: string): CachedFolder | undefined {
    const record = this.#database.get("stats", tableKey(this.#fingerprint, folder));
    if (!record || record.length < HEADER_BYTES || record.readUInt32LE() !== crc32(record.subarray(4)))
      return undefined;
    const stamps = new Float64Array(record.readUInt32LE(4));
    record.copy(new Uint8Array(stamps.buffer), 0, HEADER_BYTES);
    const [tree = "", names = "", descriptors = ""] = nameFromBytes(
      record.subarray(HEADER_BYTES + stamps.byteLength),
    ).split("\0\0");
    if (names === "") return { tree, names: [], descriptors: [], stamps };
    return { tree, names: names.split("\0"), descriptors: descriptors.split("\0"), stamps };
  }

  set(folder: string, { tree, names, descriptors, stamps }: CachedFolder): void {
    const text = nameToBytes(`${tree}\0\0${names.join("\0")}\0\0${descriptors.join("\0")}`);
    const record = Buffer.concat([Buffer.alloc(HEADER_BYTES), new Uint8Array(stamps.buffer), text]);
    record.writeUInt32LE(stamps.length, 4);
    record.writeUInt32LE(crc32(record.subarray(4)));
    this.#changed.set(folder, record);
  }

  /** Call it in the transaction that commits the content which the records refer to. */
  save(): void {
    for (const [folder, record] of this.#changed)
      this.#database.put("stats", tableKey(this.#fingerprint, folder), record);
  }
}
