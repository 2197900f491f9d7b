import { lstatSync } from "node:fs";
import { JournalError, messageOf } from "../base/errors.js";
import type { Rules } from "../events/run.js";
import { lookUp } from "../storage/content/tree.js";
import type { Store } from "../storage/store.js";
import { isGone, isTreeError } from "./files.js";
import type { Basis } from "./prepared.js";
import { type ChangedFolder, scanFolder, type TreeScan } from "./scan.js";
import { scopeRules } from "./scope.js";
import { NO_LIMITS, SizeCounter, sizeLimits } from "./size-limits.js";
import type { StatCache } from "./stat-cache.js";
import { startStatWorker, stopStatWorker } from "./stat-worker.js";
import { residentCapture } from "./watch/resident.js";

export interface CaptureOptions {
  /** The run's last capture. Only a baseline, which has none, is refused for its size. */
  previous?: string | undefined;
  /** Trust neither the stat cache nor the stored copies. */
  rehash?: boolean | undefined;
  /**
   * Given for a step, with the paths that the open calls say they write. A resident process then looks only
   * at those, and where it has had events. Every other capture walks the whole tree.
   */
  declared?: readonly string[] | undefined;
}

export interface ScannedTree {
  scan: TreeScan;
  /** Undefined if the project's folder is gone, or has been swapped for something else. */
  found: string | ChangedFolder | undefined;
  /** The ctime of each file that is to be read although no event has named it. */
  unheard: Map<string, number>;
}

/** Finds what differs from the stat cache, by a walk or, in a resident process, by its events. */
export function scanTree(
  { content, project: { root } }: Store,
  rules: Rules,
  cache: StatCache,
  basis: Basis,
  { previous, rehash = false, declared }: CaptureOptions,
): ScannedTree {
  const resident = residentCapture(root);
  const mayGuide = resident?.begin(basis);

  const scanOnce = (isFull: boolean): ScannedTree => {
    const hadNoEvent = isFull ? resident?.tree.touchEverything() : undefined;
    for (const path of declared ?? []) resident?.tree.touch(path);
    const spend = resident?.readBudget();
    const unheard = new Map<string, number>();
    const scan: TreeScan = {
      root,
      rules: scopeRules(rules),
      now: Date.now(),
      cached: (folder) => (rehash ? undefined : cache.get(folder)),
      isUntouched: rehash || !isFull ? () => false : startStatWorker(root, cache.loadAll()),
      wasObserved: (folder) =>
        previous !== undefined && lookUp(content, previous, folder)?.kind === "directory",
      counter: new SizeCounter(previous === undefined ? sizeLimits() : NO_LIMITS),
      unobserved: [],
      links: [],
      gitFolders: [],
      watched: resident?.tree,
      onUnread(path, { size, ctimeMs }) {
        spend?.(size);
        if (hadNoEvent?.(path)) unheard.set(path, ctimeMs);
      },
      foundNewLink: false,
    };
    try {
      return { scan, found: scanRoot(scan), unheard };
    } finally {
      // In a process that stays up, the thread and its copy of the cache would stay too.
      if (resident) stopStatWorker();
    }
  };
  const isFull = !mayGuide || declared === undefined || rehash;
  const scanned = scanOnce(isFull);
  // No event tells of the file that a new hard link leads to.
  return scanned.scan.foundNewLink && !isFull ? scanOnce(true) : scanned;
}

function scanRoot(scan: TreeScan): ScannedTree["found"] {
  try {
    const stat = lstatSync(scan.root);
    return stat.isDirectory() ? scanFolder(scan, "", stat, []) : undefined;
  } catch (cause) {
    if (!isTreeError(cause)) throw cause;
    if (isGone(cause)) return undefined;
    throw new JournalError("store", `Cannot list ${scan.root} (${messageOf(cause)}).`, {
      hint: "Make the folder readable, and try again.",
      cause,
    });
  }
}
