import { closeSync, constants, openSync, readdirSync, readlinkSync, readSync, type Stats } from "node:fs";
import { errnoOf, JournalError } from "../base/errors.js";
import { sha256OfPieces } from "../base/hash.js";
import { comparePaths, nameFromBytes, nativePath } from "../base/paths.js";
import type { FileState } from "../events/workspace.js";
import { isSensitivePath } from "../secrets/sensitive-paths.js";
import type { ContentStore } from "../storage/content/content-store.js";
import { BLOCK_BYTES } from "../storage/content/pack.js";

// A file that became a link since it was looked at is refused, and one that became a pipe cannot block.
export const READ_NO_FOLLOW = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

const scratch = Buffer.allocUnsafeSlow(BLOCK_BYTES);

/** The form of a root-relative path that `node:fs` takes. */
export function onDisk(root: string, path: string): string | Buffer {
  return path === "" ? root : nativePath(`${root}/${path}`);
}

export function listFolder(root: string, folder: string): string[] {
  const names = readdirSync(onDisk(root, folder));
  const lossy = names.some((name) => name.includes("\ufffd"));
  return (lossy ? readdirSync(onDisk(root, folder), "buffer").map(nameFromBytes) : names).sort(comparePaths);
}

export function linkTarget(root: string, path: string): string {
  return nameFromBytes(readlinkSync(onDisk(root, path), "buffer"));
}

export interface ReadOptions {
  /** Whether to back the content up, or only hash it. */
  keep: boolean;
  distrust?: boolean;
}

/** Reads a regular file once, in bounded memory. */
export function readFileState(
  content: ContentStore,
  root: string,
  path: string,
  stat: Pick<Stats, "size" | "mode">,
  { keep, distrust }: ReadOptions,
): FileState {
  const options = { sensitive: isSensitivePath(path), distrust };
  const fd = openSync(onDisk(root, path), READ_NO_FOLLOW);
  try {
    let size = 0;
    const read = (): Buffer => {
      const chunk = fill(fd, stat.size - size);
      size += chunk.length;
      return chunk;
    };
    const first = read();
    let failure: unknown;
    // A read error must not pass through the content store, where it would count as the store's own.
    function* chunks(): Generator<Buffer> {
      try {
        for (let chunk = first; chunk.length > 0; chunk = read()) yield chunk;
      } catch (error) {
        failure = error;
      }
    }
    let hash: string;
    if (!keep) hash = content.addressOf(sha256OfPieces(chunks()), options.sensitive);
    else
      hash = first.length < BLOCK_BYTES ? content.put(first, options) : content.putChunks(chunks(), options);
    if (failure) throw failure;
    return { kind: "file", hash, size, mode: stat.mode & 0o7777, stored: keep };
  } finally {
    closeSync(fd);
  }
}

/** Whether an error came from the user's tree, as opposed to the store or a fault of ours. */
export function isTreeError(error: unknown): boolean {
  return !(error instanceof JournalError) && errnoOf(error)?.startsWith("E") === true;
}

/** Returns undefined if `read` fails on the user's tree. */
export function unlessUnreadable<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (!isTreeError(error)) throw error;
    return undefined;
  }
}

export function isGone(error: unknown): boolean {
  return errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR";
}

/** Reads the next block. A short read that reaches the expected size is the end, which saves a call for each file. */
function fill(fd: number, expected: number): Buffer {
  let filled = 0;
  for (let count = -1; count !== 0 && filled < BLOCK_BYTES; ) {
    count = readSync(fd, scratch, filled, BLOCK_BYTES - filled, null);
    filled += count;
    if (filled === expected) break;
  }
  return scratch.subarray(0, filled);
}
