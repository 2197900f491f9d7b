import { closeSync, openSync, readSync, statSync } from "node:fs";

// Either sign will do, so that a capsule with a damaged header is not mistaken for a transcript.
const SIGNS = /^.{0,16}"agentdiff-capsule"|^[^\n]{0,600}\n\{"stream":"[^"]*","index":0,"type":"run\.started"/;

/** Whether a file is meant as a capsule. A pipe is not looked into, since that would use up its start. */
export function isCapsuleFile(path: string): boolean {
  let fd: number | undefined;
  try {
    if (!statSync(path).isFile()) return false;
    fd = openSync(path, "r");
    const start = Buffer.alloc(1024);
    return SIGNS.test(start.toString("latin1", 0, readSync(fd, start)));
  } catch {
    // Whoever reads the file next says what is wrong with it.
    return false;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
