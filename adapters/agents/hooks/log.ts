// Reads the end of an agent's own log, which has one JSON record on each line.
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { isObject, type JsonObject } from "../../../journal/base/exact-json.js";

const TAIL_BYTES = 512 * 1024;

/** The records in which a string is a key or a value. */
export function recordsWith(lines: readonly string[], text: string): JsonObject[] {
  const quoted = JSON.stringify(text);
  return lines.filter((line) => line.includes(quoted)).map(parseRecord);
}

/** A line that is cut short, or still being written, is an empty record. */
export function parseRecord(line: string): JsonObject {
  try {
    const record: unknown = JSON.parse(line);
    return isObject(record) ? record : {};
  } catch {
    return {};
  }
}

/** A missing or unreadable log has none. */
export function lastLines(path: string | undefined): string[] {
  if (path === undefined) return [];
  let fd: number | undefined;
  try {
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const { size } = fstatSync(fd);
    const tail = Buffer.allocUnsafe(Math.min(size, TAIL_BYTES));
    return tail.toString("utf8", 0, readSync(fd, tail, 0, tail.length, size - tail.length)).split("\n");
  } catch {
    return [];
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
