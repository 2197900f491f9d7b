import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { linkOrCopy, syncPath } from "../base/durable.js";
import { JournalError } from "../base/errors.js";
import { storeDirectory } from "../base/location.js";
import { shellQuote } from "../base/shell-quote.js";
import { guardStore, storeFailure } from "../base/store-errors.js";
import { realPathOf } from "../capture/root.js";
import { GIT_FOLDER } from "../storage/git-objects.js";
import { isLive, leasedRuns } from "../storage/lease.js";
import { type Manifest, raiseFormat, readManifest, writeManifest } from "../storage/manifest.js";
import { relinkHint } from "../storage/orphans.js";
import { Store } from "../storage/store.js";
import { pathsIn } from "./leftovers.js";
import { mergeHistories } from "./merge-histories.js";
import { intactEvents, replaceDatabase, whileLocked, writeHistory } from "./rebuild.js";
import { DAMAGED_FOLDER } from "./repair.js";
import { salvagePacks } from "./repair-packs.js";
import { assembleHistory, type History } from "./salvage.js";
import { verifyStore } from "./verify.js";

/** The history that was moved over from a project's old root. */
export interface RelinkResult {
  old_root: string;
  root: string;
  /** How many runs were moved over. */
  runs: number;
  /** Whether this root had a history of its own, with which they were merged. */
  merged: boolean;
}

export function relink(current: Store, oldRoot: string): RelinkResult {
  const { project } = current;
  using former = formerStore(current, oldRoot);
  // In a fixed order, so that two relinks in opposite directions cannot wait for each other.
  const [first = "", second] = [former.directory, current.directory].filter(existsSync).sort();
  const work = (): RelinkResult => {
    const live = leasedRuns(former).find((run) => isLive(former, run));
    if (live)
      throw new JournalError("refused", `Run ${live} is still running at the old root.`, {
        hint: "Wait for it, or end it first.",
      });
    const runs = former.runIds().length;
    if (second) merge(former, current);
    else move(former, current);
    return { old_root: former.project.root, root: project.root, runs, merged: second !== undefined };
  };
  return guardStore(current.directory, () =>
    whileLocked(first, second ? () => whileLocked(second, work) : work),
  );
}

/** The old root may be gone, or be a link to the new one by now. */
function formerStore({ project, ports }: Store, oldRoot: string): Store {
  const absolute = resolve(oldRoot);
  const root = [absolute, join(realPathOf(dirname(absolute)), basename(absolute)), realPathOf(absolute)].find(
    (root) => root !== project.root && existsSync(storeDirectory({ ...project, root })),
  );
  if (root !== undefined && oldRoot !== "") return new Store({ ...project, root }, ports);
  const fault =
    absolute === project.root
      ? `${absolute} is this project's root already`
      : `${project.home} holds no store for ${absolute}`;
  throw new JournalError("usage", `${fault}.`, {
    hint:
      relinkHint(project) ?? "Run this in the project's new folder, and name the path that it had before.",
  });
}

function move(former: Store, current: Store): void {
  former.release();
  const manifest = manifestOf(former);
  writeManifest(former.directory, mergeManifests({ ...manifest, root: current.project.root }, manifest));
  renameSync(former.directory, current.directory);
  syncPath(current.project.home);
}

/** The former store goes only once the current one holds all of it, so that a retry after a crash loses nothing. */
function merge(former: Store, current: Store): void {
  const history = mergeHistories(historyOf(former), historyOf(current));
  const shared = [
    ...former.content.packs().map((pack) => `packs/${pack}.pack`),
    ...pathsIn(join(former.directory, GIT_FOLDER)).map((path) => `${GIT_FOLDER}/${basename(path)}`),
    ...leasedRuns(former).map((run) => `leases/${run}`),
  ];
  if (manifestOf(former).format > manifestOf(current).format) raiseFormat(current.directory);
  mkdirSync(join(current.directory, GIT_FOLDER), { recursive: true, mode: 0o700 });
  for (const name of shared.filter((name) => !existsSync(join(current.directory, name))))
    linkOrCopy(join(former.directory, name), join(current.directory, name));
  for (const folder of [current.content.folder, join(current.directory, GIT_FOLDER)]) syncPath(folder);
  replaceDatabase(
    current.project,
    current.ports,
    mergeManifests(manifestOf(current), manifestOf(former)),
    (staging) => {
      salvagePacks(staging, new Map());
      writeHistory(staging, history);
    },
  );
  for (const aside of pathsIn(join(former.directory, DAMAGED_FOLDER))) {
    mkdirSync(join(current.directory, DAMAGED_FOLDER), { recursive: true, mode: 0o700 });
    renameSync(aside, join(current.directory, DAMAGED_FOLDER, basename(aside)));
  }
  // Under the name of a half-made store, what a crash leaves of it is reclaimed by `gc`.
  const discarded = mkdtempSync(`${former.directory}.new-`);
  renameSync(former.directory, discarded);
  rmSync(discarded, { recursive: true });
}

function historyOf(store: Store): History {
  using _ = store;
  const { root } = store.project;
  if (verifyStore(store).ok) return assembleHistory(intactEvents(store.journal.everyRecord()), () => true);
  throw new JournalError("damaged", `The store of ${root} fails verification, so nothing was merged.`, {
    hint: `Run "agentdiff store repair --root ${shellQuote([root])}" first.`,
  });
}

function mergeManifests(current: Manifest, former: Manifest): Manifest {
  const roots = new Set([...current.former_roots, former.root, ...former.former_roots]);
  const secrets = new Set([...current.former_secrets, former.secret, ...former.former_secrets]);
  secrets.delete(current.secret);
  return { ...current, former_roots: [...roots], former_secrets: [...secrets] };
}

function manifestOf({ directory }: Store): Manifest {
  const manifest = readManifest(directory);
  if (!manifest) throw storeFailure(directory, "it is gone");
  return manifest;
}
