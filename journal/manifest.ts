import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { Database } from "./database.js";
import { syncFolder } from "./durable.js";
import { errnoOf, JournalError } from "./errors.js";
import { damaged, storeFailure } from "./store-errors.js";

export const STORE_FORMAT = 1;
const MANIFEST = "store.json";

const formatSchema = z.object({ format: z.int() });
const manifestSchema = formatSchema.extend({
  /** The project that the store was made for. */
  root: z.string(),
  /** Keys the hashes of sensitive files. */
  secret: z.hex().length(64),
});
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
  const manifest = manifestSchema.safeParse(json);
  if (!manifest.success) throw damaged(`${path} is missing or damaged.`);
  return manifest.data;
}

export function writeManifest(directory: string, manifest: Manifest): void {
  const path = join(directory, MANIFEST);
  writeFileSync(`${path}.tmp`, `${JSON.stringify(manifest, null, 2)}\n`, { mode: 0o600, flush: true });
  renameSync(`${path}.tmp`, path);
  syncFolder(directory);
}

/** A store is built aside and renamed into place, so that it is whole or absent. */
export function createStore(directory: string, root: string): void {
  const home = dirname(directory);
  let draft: string | undefined;
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    draft = mkdtempSync(`${directory}.new-`);
    for (const folder of ["packs", "leases"]) mkdirSync(join(draft, folder), { mode: 0o700 });
    writeFileSync(join(draft, "work.lock"), "", { mode: 0o600 });
    Database.create(draft);
    writeManifest(draft, { format: STORE_FORMAT, root, secret: randomBytes(32).toString("hex") });
    renameSync(draft, directory);
    syncFolder(home);
  } catch (error) {
    if (draft) rmSync(draft, { recursive: true, force: true });
    // Another process may have made the same store at the same moment.
    if (!existsSync(directory)) throw storeFailure(directory, error);
  }
}

function readJson(path: string): unknown {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch (error) {
    if (error instanceof SyntaxError || errnoOf(error) === "ENOENT") return undefined;
    throw storeFailure(dirname(path), error);
  }
}
