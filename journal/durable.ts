import { closeSync, fsyncSync, openSync, writeSync } from "node:fs";

/** Writes all of `bytes`: a single write may stop short, as it does when the disk fills. */
export function writeFully(fd: number, bytes: Uint8Array, position: number | null = null): void {
  for (let done = 0; done < bytes.length; ) {
    done += writeSync(fd, bytes, done, bytes.length - done, position === null ? null : position + done);
  }
}

/** Makes a new, renamed or removed name in `folder` survive a power cut. */
export function syncFolder(folder: string | Buffer): void {
  const fd = openSync(folder, "r");
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}
