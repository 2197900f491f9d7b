import { randomBytes } from "node:crypto";
import {
  closeSync,
  copyFileSync,
  fsyncSync,
  linkSync,
  openSync,
  renameSync,
  rmSync,
  writeSync,
} from "node:fs";
import { dirname, join } from "node:path";

/** Writes all of `bytes`: a single write may stop short, as it does when the disk fills. */
export function writeFully(fd: number, bytes: Uint8Array, position: number | null = null): void {
  for (let done = 0; done < bytes.length; ) {
    done += writeSync(fd, bytes, done, bytes.length - done, position === null ? null : position + done);
  }
}

/** Makes a file survive a power cut, or the new, renamed and removed names in a folder. */
export function syncPath(path: string | Buffer): void {
  const fd = openSync(path, "r");
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

/** Writes a private file atomically. Without `replace`, throws EEXIST if the file exists. */
export function writeAtomically(path: string, chunks: Iterable<Uint8Array>, { replace = true } = {}): void {
  const temporary = join(dirname(path), `.agentdiff-${randomBytes(6).toString("hex")}.tmp`);
  const fd = openSync(temporary, "wx", 0o600);
  try {
    for (const chunk of chunks) writeFully(fd, chunk);
    fsyncSync(fd);
    (replace ? renameSync : linkSync)(temporary, path);
  } finally {
    closeSync(fd);
    rmSync(temporary, { force: true });
  }
  syncPath(dirname(path));
}

/** Hard-links a file, or copies it where the filesystem has no hard links. */
export function linkOrCopy(from: string, to: string): void {
  try {
    linkSync(from, to);
  } catch {
    copyFileSync(from, `${to}.tmp`);
    syncPath(`${to}.tmp`);
    renameSync(`${to}.tmp`, to);
  }
}
