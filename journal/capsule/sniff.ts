import { closeSync, openSync, readSync, statSync } from "node:fs";

// Either sign will do, so that a capsule with a damaged header is not mistaken for a transcript.
const SIGNS = /^.{0,16}"agentdiff-capsule"|^[^\n]{0,600}\n\{"stream":"[^"]*","index":0,"type":"run\.started"/;

/** Whether a file is meant as a capsule. */
export function isCapsuleFile(path: string): boolean {
  return SIGNS.test(openingOf(path));
}

/** A file's first bytes, or nothing. A pipe is not looked into, since that would use up its start. */
export function openingOf(path: string): string {
  let fd: number | undefined;
  try {
    if (!statSync(path).isFile()) return "";
    fd = openSync(path, "r");
    const start = Buffer.alloc(1024);
    return start.toString("latin1", 0, readSync(fd, start));
  } catch {
    // Whoever reads the file next says what is wrong with it.
    return "";
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
