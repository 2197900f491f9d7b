import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { syncPath } from "../base/durable.js";
import { errnoOf, JournalError } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import { damaged, guardStore, storeFailure } from "../base/store-errors.js";
import { Database } from "./lmdb/database.js";

/** A store stays at format 1, which release 0.1.0 reads too, until it holds what that release would damage. */
const FIRST_FORMAT = 1;
const STORE_FORMAT = 2;
export const MANIFEST = "store.json";
export const RESERVE = "reserve";
const RESERVE_BYTES = 256 * 1024;
const HOME_SECRET = "secret.key";

const secretSchema = z.hex().length(64);

const formatSchema = z.object({ format: z.int() });
const manifestSchema = formatSchema.extend({
  /** The project that the store was made for. */
  root: z.string(),
  /** Keys the hashes of sensitive files. */
  secret: secretSchema,
  /** What the store took over from a relinked or damaged one. */
  former_roots: z.array(z.string()).default([]),
  former_secrets: z.array(secretSchema).default([]),
});
// A secret with one flipped bit would still look like a secret.
const storedSchema = manifestSchema
  .extend({ check: z.string() })
  .refine(({ secret, check }) => check === checkOf(secret));
export type Manifest = z.infer<typeof manifestSchema>;

/** Undefined if there is no store yet. A store of a newer format is refused before anything touches it. */
export function readManifest(directory: string): Manifest | undefined {
  if (!existsSync(directory)) return undefined;
  const path = join(directory, MANIFEST);
  const json = readJson(path);
  const format = formatSchema.safeParse(json).data?.format ?? 0;
  if (format > STORE_FORMAT) {
    throw new JournalError(
      "store",
      `The store ${directory} has format ${format}; this release reads ${STORE_FORMAT}.`,
      {
        hint: "Upgrade agentdiff-journal. The store was not touched.",
      },
    );
  }
  const manifest = storedSchema.safeParse(json);
  if (!manifest.success) throw damaged(`${path} is missing or damaged.`);
  return manifest.data;
}

export function writeManifest(directory: string, manifest: Manifest): void {
  const path = join(directory, MANIFEST);
  const stored = { ...manifest, check: checkOf(manifest.secret) };
  writeFileSync(`${path}.tmp`, `${JSON.stringify(stored, null, 2)}\n`, { mode: 0o600, flush: true });
  renameSync(`${path}.tmp`, path);
  syncPath(directory);
}

/** Gives a store the newest format. Needs the exclusive lock. */
export function raiseFormat(directory: string): void {
  const manifest = readManifest(directory);
  if (manifest && manifest.format < STORE_FORMAT)
    guardStore(directory, () => writeManifest(directory, { ...manifest, format: STORE_FORMAT }));
}

/** A store is built aside and renamed into place, so that it is whole or absent. */
export function createStore(directory: string, root: string): void {
  const home = dirname(directory);
  let temporary: string | undefined;
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    temporary = mkdtempSync(`${directory}.new-`);
    for (const folder of ["packs", "leases"]) mkdirSync(join(temporary, folder), { mode: 0o700 });
    writeFileSync(join(temporary, "work.lock"), "", { mode: 0o600 });
    writeReserve(temporary);
    Database.create(temporary);
    writeManifest(temporary, newManifest(home, root));
    renameSync(temporary, directory);
    syncPath(home);
  } catch (error) {
    if (temporary) rmSync(temporary, { recursive: true, force: true });
    // Another process may have made the same store at the same moment.
    if (!existsSync(directory)) throw storeFailure(directory, error);
  }
}

/**
 * The stores of one home share a secret. That keeps sensitive files comparable when two stores are merged,
 * and is the spare copy when a manifest is lost.
 */
export function newManifest(home: string, root: string): Manifest {
  const path = join(home, HOME_SECRET);
  const known = existsSync(path) ? secretSchema.safeParse(readFileSync(path, "utf8")).data : undefined;
  const secret = known ?? randomBytes(32).toString("hex");
  if (!known) writeFileSync(path, secret, { mode: 0o600, flush: true });
  return { format: FIRST_FORMAT, root, secret, former_roots: [], former_secrets: [] };
}

/** Reserves disk space, which `gc` frees so that it can still commit on a full disk. */
export function writeReserve(directory: string): void {
  writeFileSync(join(directory, RESERVE), randomBytes(RESERVE_BYTES), { mode: 0o600 });
}

function checkOf(secret: string): string {
  return sha256(secret).slice(0, 8);
}

function readJson(path: string): unknown {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch (error) {
    if (error instanceof SyntaxError || errnoOf(error) === "ENOENT") return undefined;
    throw storeFailure(dirname(path), error);
  }
}
