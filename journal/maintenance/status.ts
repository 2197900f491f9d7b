import { existsSync } from "node:fs";
import { join } from "node:path";
import { guardStore } from "../base/store-errors.js";
import type { EventType } from "../events/catalog.js";
import { STORE_STREAM } from "../events/store.js";
import { GIT_FOLDER } from "../storage/git-objects.js";
import { isLive } from "../storage/lease.js";
import { orphanedRoots } from "../storage/orphans.js";
import type { Store } from "../storage/store.js";
import { bytesAt } from "./leftovers.js";
import { DAMAGED_FOLDER } from "./repair.js";
import { sizeWarning } from "./size-warning.js";

/** A store's size, its runs by state, and any warning. */
export interface StoreStatus {
  root: string;
  directory: string;
  exists: boolean;
  events: number;
  runs: { total: number; running: number; interrupted: number; pruned: number; lost: number };
  packs: number;
  /** `damaged` counts the files that repairs have set aside, and `git` the backups of git's objects. */
  bytes: { total: number; content: number; database: number; damaged: number; git: number };
  /** The roots of the other stores whose project folder is gone. */
  orphaned_roots: string[];
  warning: string | null;
}

export function statusOfStore(store: Store): StoreStatus {
  const { project, directory, content, database, journal } = store;
  return guardStore(directory, () => ({
    root: project.root,
    directory,
    exists: existsSync(directory),
    // The last position would count forgotten events too.
    events: [STORE_STREAM, ...store.runIds()].reduce((sum, stream) => sum + journal.head(stream).length, 0),
    runs: countRuns(store),
    packs: content.packs().length,
    bytes: {
      total: bytesAt(directory),
      content: bytesAt(content.folder),
      database: bytesAt(database.file),
      damaged: bytesAt(join(directory, DAMAGED_FOLDER)),
      git: bytesAt(join(directory, GIT_FOLDER)),
    },
    orphaned_roots: orphanedRoots(project),
    warning: sizeWarning(store) ?? null,
  }));
}

function countRuns(store: Store): StoreStatus["runs"] {
  const storeEvents = store.journal.read(STORE_STREAM);
  const count = (type: EventType): number => storeEvents.filter((event) => event.type === type).length;
  const open = [...store.runs()].filter(({ run }) => !store.entry("run.sealed", run));
  const running = open.filter(({ run }) => isLive(store, run)).length;
  return {
    total: count("run.opened"),
    running,
    interrupted: open.length - running,
    pruned: count("run.pruned"),
    lost: count("run.lost"),
  };
}
