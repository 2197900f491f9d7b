import { closeSync, lstatSync, mkdirSync, openSync, readSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { writeAtomically } from "../../journal/durable.js";
import { JournalError, messageOf } from "../../journal/errors.js";
import { GENERATOR } from "./html/page.js";

const OPENING_BYTES = 256;

/** Writes a page whole or not at all, and returns its absolute path. It replaces only a report or an empty file. */
export function writeReport(output: string, html: string): string {
  const path = resolve(output);
  try {
    if (isFree(path)) {
      mkdirSync(dirname(path), { recursive: true });
      writeAtomically(path, [Buffer.from(html)]);
      return path;
    }
  } catch (cause) {
    throw new JournalError("store", `Cannot write the report ${path} (${messageOf(cause)}).`, {
      hint: "Choose another place with --output.",
      cause,
    });
  }
  throw new JournalError("usage", `${path} exists and is not a report, so it is not replaced.`, {
    hint: "Name another file.",
  });
}

function isFree(path: string): boolean {
  const stat = lstatSync(path, { throwIfNoEntry: false });
  if (!stat?.isFile()) return !stat;
  const opening = Buffer.alloc(OPENING_BYTES);
  const fd = openSync(path, "r");
  try {
    return readSync(fd, opening) === 0 || opening.includes(GENERATOR.toString());
  } finally {
    closeSync(fd);
  }
}
