import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { errnoOf } from "./errors.js";
import { damaged } from "./store-errors.js";

// Where LMDB's two meta pages, the first two of the file, keep these fields on 64-bit machines.
const META = { magic: 24, pageSize: 48, lastPage: 144, transaction: 152, length: 160 };
const MAGIC = 0xbeefc0de;

interface Meta {
  pageSize: number;
  lastPage: bigint;
  transaction: bigint;
}

/**
 * LMDB maps its file without looking at it: one that was cut short kills the process with SIGBUS,
 * and an empty one opens as an empty history. This refuses both first.
 */
export function checkDatabaseFile(path: string): void {
  const fault = faultOf(path);
  if (fault) throw damaged(`The database ${path} ${fault}.`);
}

function faultOf(path: string): string | undefined {
  let fd: number;
  try {
    fd = openSync(path, "r");
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return "is missing";
    throw error;
  }
  try {
    const { size } = fstatSync(fd);
    if (size === 0) return "is empty";
    const first = readMeta(fd, 0);
    const second = first && readMeta(fd, first.pageSize);
    if (!first || !second || first.pageSize !== second.pageSize) return "has a damaged header";
    const newest = first.transaction > second.transaction ? first : second;
    const expected = (newest.lastPage + 1n) * BigInt(newest.pageSize);
    return size < expected ? `was cut short, to ${size} of ${expected} bytes` : undefined;
  } finally {
    closeSync(fd);
  }
}

function readMeta(fd: number, position: number): Meta | undefined {
  const page = Buffer.alloc(META.length);
  if (readSync(fd, page, 0, page.length, position) < page.length) return undefined;
  if (page.readUInt32LE(META.magic) !== MAGIC) return undefined;
  return {
    pageSize: page.readUInt32LE(META.pageSize),
    lastPage: page.readBigUInt64LE(META.lastPage),
    transaction: page.readBigUInt64LE(META.transaction),
  };
}
