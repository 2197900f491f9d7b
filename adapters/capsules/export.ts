import { lstatSync, mkdirSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { encodeCapsule } from "../../journal/capsule/encode.js";
import { isCapsuleFile } from "../../journal/capsule/sniff.js";
import { writeAtomically } from "../../journal/durable.js";
import { JournalError, messageOf } from "../../journal/errors.js";
import type { Project } from "../../journal/location.js";
import { fingerprintOf } from "../../journal/seals/seal.js";
import { Store } from "../../journal/store.js";
import { resolveRun } from "../history/runs.js";
import { type Packed, packer } from "./pack.js";

/** What goes into a capsule beside the events. */
export interface ExportOptions {
  /** Also the changed files, tool results and the arguments that hold file content. Never sensitive ones. */
  withContents?: boolean | undefined;
}

/** A capsule that was written. */
export interface CapsuleExport extends Pick<Packed, "withheld" | "warnings"> {
  run_id: string;
  path: string;
  bytes: number;
  head: string;
  /** The fingerprint of the key that signed the run. */
  signer: string | null;
  events: number;
  /** How many blobs went with it, and how many did not. */
  carried: number;
  omitted: number;
}

/** Writes a finished run to one file, which is whole or absent. */
export function exportCapsule(
  project: Project,
  reference: string,
  output: string,
  options: ExportOptions = {},
): CapsuleExport {
  const path = checkDestination(output);
  using store = new Store(project);
  const packed = packer(store, options.withContents === true)(resolveRun(store, reference));
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeAtomically(path, encodeCapsule(packed));
  } catch (error) {
    throw error instanceof JournalError ? error : unwritable(path, error);
  }
  const { seal, items, withheld, warnings } = packed;
  const omitted = items.filter((item) => "omitted" in item).length;
  return {
    run_id: seal.run,
    path,
    bytes: statSync(path).size,
    head: seal.head,
    signer: seal.signer ? fingerprintOf(seal.signer) : null,
    events: seal.length,
    carried: items.length - omitted,
    omitted,
    withheld,
    warnings: seal.signer ? warnings : [...warnings, `The run is not signed. ${seal.unsigned ?? ""}`.trim()],
  };
}

/** Returns the absolute path. A capsule may replace another or an empty file, and nothing else. */
export function checkDestination(output: string): string {
  const path = resolve(output);
  if (isFree(path)) return path;
  throw new JournalError("usage", `${path} exists and is not a capsule, so it is not replaced.`, {
    hint: "Name another file.",
  });
}

function isFree(path: string): boolean {
  try {
    const stat = lstatSync(path, { throwIfNoEntry: false });
    return !stat || (stat.isFile() && (stat.size === 0 || isCapsuleFile(path)));
  } catch (error) {
    throw unwritable(path, error);
  }
}

function unwritable(path: string, cause: unknown): JournalError {
  return new JournalError("store", `Cannot write the capsule ${path} (${messageOf(cause)}).`, {
    hint: 'Choose another place for it with "agentdiff export RUN --output FILE".',
    cause,
  });
}
