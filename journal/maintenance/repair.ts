import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { linkOrCopy, syncPath } from "../base/durable.js";
import { addToGroup } from "../base/groups.js";
import { type Project, storeDirectory } from "../base/location.js";
import { guardStore, unlessDamaged } from "../base/store-errors.js";
import { BlobIndex } from "../storage/content/blob-index.js";
import type { Location } from "../storage/content/pack.js";
import { Journal } from "../storage/journal.js";
import { Database } from "../storage/lmdb/database.js";
import { salvageRecords } from "../storage/lmdb/database-salvage.js";
import { MANIFEST, type Manifest, newManifest, readManifest } from "../storage/manifest.js";
import type { Ports } from "../storage/ports.js";
import { compactTimestamp, Store } from "../storage/store.js";
import { runGc } from "./gc.js";
import { type LostContent, recordLosses } from "./losses.js";
import { intactEvents, replaceDatabase, whileLocked, writeHistory } from "./rebuild.js";
import { type FormerIndex, salvagePacks } from "./repair-packs.js";
import { assembleHistory, type History } from "./salvage.js";
import { verifyStore } from "./verify.js";

export const DAMAGED_FOLDER = "damaged";

/** What a repair saved and lost. */
export interface RepairResult {
  /** False if the store was intact, and was left as it is. */
  repaired: boolean;
  /** The folder that holds the damaged files, and this report. */
  kept_at: string | null;
  saved: string[];
  lost: History["lost"];
  lost_content: LostContent[];
  notes: string[];
}

/** Takes no `Store`, since a damaged one may not open. */
export function repair(project: Project, ports: Ports): RepairResult {
  const directory = storeDirectory(project);
  const untouched = { repaired: false, kept_at: null, saved: [], lost: [], lost_content: [], notes: [] };
  if (!existsSync(directory)) return untouched;
  // A store of a newer format is refused here, before a lock file is made.
  unlessDamaged(() => readManifest(directory));
  return guardStore(directory, () => {
    for (const name of ["packs", "leases"])
      mkdirSync(join(directory, name), { recursive: true, mode: 0o700 });
    return whileLocked(directory, () =>
      isIntact(project, ports) ? untouched : rebuild(project, ports, directory),
    );
  });
}

/** Beyond what `verify` checks, `gc` must be able to list every captured folder. */
function isIntact(project: Project, ports: Ports): boolean {
  const everything = { keepDays: Number.POSITIVE_INFINITY, dryRun: true };
  return Boolean(
    unlessDamaged(() => {
      using store = new Store(project, ports);
      return verifyStore(store).ok && runGc(store, everything, []);
    }),
  );
}

function rebuild(project: Project, ports: Ports, directory: string): RepairResult {
  const intact = unlessDamaged(() => readManifest(directory));
  const manifest = intact ?? salvageManifest(project, join(directory, MANIFEST));
  const { history, index, readWhole } = readDamagedStore(directory);
  const { result, packs } = replaceDatabase(project, ports, manifest, (staging) => {
    const packs = salvagePacks(staging, index).map((pack) => join(directory, "packs", `${pack}.pack`));
    writeHistory(staging, history);
    const lost_content = staging.commit(() => recordLosses(staging, history, manifest));
    const notes = [
      ...(intact ? [] : [`${MANIFEST} was written anew.`]),
      ...(readWhole
        ? []
        : ["The events were gathered from the raw file. A run that left no trace there cannot be named."]),
    ];
    const kept_at = setAside(directory, [join(directory, "data.mdb"), join(directory, MANIFEST), ...packs]);
    const result = {
      repaired: true,
      kept_at,
      saved: [...history.runs.keys()],
      lost: history.lost,
      lost_content,
      notes,
    };
    writeFileSync(join(kept_at, "report.json"), `${JSON.stringify(result, null, 2)}\n`, {
      mode: 0o600,
      flush: true,
    });
    syncPath(kept_at);
    return { result, packs };
  });
  for (const pack of packs) rmSync(pack);
  return result;
}

/** Whatever looks like a secret in the damaged file may still unlock a sensitive backup. */
function salvageManifest({ home, root }: Project, path: string): Manifest {
  const text = existsSync(path) ? readFileSync(path, "latin1") : "";
  return { ...newManifest(home, root), former_secrets: text.match(/[0-9a-f]{64}/g) ?? [] };
}

function readDamagedStore(directory: string): { history: History; index: FormerIndex; readWhole: boolean } {
  const database = new Database(directory);
  const index = new Map<string, [string, Location][]>();
  const committed = unlessDamaged(() => {
    database.audit();
    for (const blob of new BlobIndex(database).entries()) addToGroup(index, blob[1].pack, blob);
    const records = [...new Journal(database).everyRecord()];
    const found = intactEvents(records);
    return found.length === records.length ? found : undefined;
  });
  database.close();
  const found = committed ?? intactEvents(salvageRecords(database.file));
  const isOpen = (run: string): boolean =>
    committed !== undefined || existsSync(join(directory, "leases", run));
  return { history: assembleHistory(found, isOpen), index, readWhole: committed !== undefined };
}

function setAside(directory: string, files: readonly string[]): string {
  const parent = join(directory, DAMAGED_FOLDER);
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(join(parent, `${compactTimestamp()}-`));
  for (const file of files.filter(existsSync)) linkOrCopy(file, join(folder, basename(file)));
  syncPath(parent);
  return folder;
}
