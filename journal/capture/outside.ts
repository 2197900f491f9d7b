// Backs up paths outside the root. Nothing is followed or written there.

import { lstatSync, type Stats } from "node:fs";
import { childPath, isWithin } from "../base/paths.js";
import { SIDECARS } from "../base/sqlite.js";
import type { Rules } from "../events/run.js";
import { scratchTest } from "../policy/scratch.js";
import type { Store } from "../storage/store.js";
import { linkTarget, listFolder, onDisk, readFileState, unlessUnreadable } from "./files.js";
import {
  type CapturedTarget,
  FILESYSTEM_ROOT,
  type OutsideEntry,
  type OutsideTarget,
} from "./outside-list.js";
import { lstatInside } from "./restore.js";
import { realPathOf } from "./root.js";

/** The cap for one call. The agent waits while they are read. */
export const MOST_OUTSIDE_ENTRIES = 10_000;
export const MOST_OUTSIDE_MEGABYTES = 200;

const MEGABYTE = 1024 ** 2;
/** Some filesystems count time in steps this long. */
const COARSEST_TICK_MS = 2000;

/** Tells which paths need no backup here: the project and its store, dependencies, caches and temporary files. */
export function exemptOutside({ project }: Store, { scope }: Rules): (path: string) => boolean {
  const realPath = (path: string): string => unlessUnreadable(() => realPathOf(path)) ?? path;
  const isScratch = scratchTest(realPath);
  const own = [project.root, realPath(project.home)];
  return (path) =>
    isScratch(`/${path}`) ||
    own.some((folder) => isWithin(`/${path}`, folder)) ||
    path.split("/").some((name) => scope.folders.includes(name));
}

/**
 * Lists each target, and stores its files if they all fit under what is left of the cap. Those that `earlier` holds
 * unchanged are not read again. Needs the exclusive lock.
 */
export function captureOutside(
  store: Store,
  rules: Rules,
  targets: readonly OutsideTarget[],
  earlier: readonly OutsideEntry[] = [],
): CapturedTarget[] {
  const { enabled, max_backup_file_mb } = rules.policy.rollback;
  const known = new Map(earlier.map((entry) => [entry.path, entry]));
  const isExempt = exemptOutside(store, rules);
  const left = { entries: MOST_OUTSIDE_ENTRIES, bytes: MOST_OUTSIDE_MEGABYTES * MEGABYTE };
  const unchanged = (path: string, stat: Stats): OutsideEntry | undefined => {
    const entry = known.get(path);
    return entry?.stamp === stampOf(stat) && stat.isFile() && !entry.recent ? entry : undefined;
  };
  const mayKeep = (stat: Stats): boolean => enabled && stat.size <= max_backup_file_mb * MEGABYTE;

  return targets.map(({ path, removes }) => {
    const { found, complete } = walk(path, Math.max(left.entries, 1), isExempt);
    const unread = [...found].filter(
      ([file, stat]) => stat.isFile() && mayKeep(stat) && !unchanged(file, stat),
    );
    const bytes = unread.reduce((sum, [, { size }]) => sum + size, 0);
    const fits = complete && bytes <= left.bytes;
    left.entries -= found.size;
    if (fits) left.bytes -= bytes;
    const entries = [...found].map(
      ([file, stat]) => unchanged(file, stat) ?? entryOf(store, file, stat, fits && mayKeep(stat)),
    );
    return { path, removes, complete, entries };
  });
}

/** The stamp of what is at a path now. Undefined if there is nothing. */
export function stampAt(path: string): string | undefined {
  const stat = unlessUnreadable(() => lstatInside(FILESYSTEM_ROOT, path));
  return stat && stampOf(stat);
}

function stampOf(stat: Stats): string {
  return stat.isDirectory()
    ? "folder"
    : [stat.ino, stat.size, stat.mode, stat.mtimeMs, stat.ctimeMs].join(" ");
}

/** Nearest first. A database's other files count as part of it. */
function walk(
  top: string,
  most: number,
  isExempt: (path: string) => boolean,
): { found: Map<string, Stats>; complete: boolean } {
  const found = new Map<string, Stats>();
  let complete = true;
  const add = (path: string, stat: Stats | undefined): void => {
    if (stat && (stat.isFile() || stat.isDirectory() || stat.isSymbolicLink())) found.set(path, stat);
  };
  add(
    top,
    unlessUnreadable(() => lstatInside(FILESYSTEM_ROOT, top)),
  );
  for (const path of SIDECARS.map((suffix) => top + suffix)) {
    const stat = unlessUnreadable(() => lstatInside(FILESYSTEM_ROOT, path));
    if (stat?.isFile() && !found.get(top)?.isDirectory()) add(path, stat);
  }
  for (const [folder, stat] of found) {
    const names = stat.isDirectory() ? unlessUnreadable(() => listFolder(FILESYSTEM_ROOT, folder)) : [];
    complete &&= names !== undefined;
    for (const path of (names ?? []).map((name) => childPath(folder, name))) {
      if (found.size >= most) return { found, complete: false };
      if (!isExempt(path))
        add(
          path,
          unlessUnreadable(() => lstatSync(onDisk(FILESYSTEM_ROOT, path))),
        );
    }
  }
  return { found, complete };
}

function entryOf({ content }: Store, path: string, stat: Stats, keep: boolean): OutsideEntry {
  const state = unlessUnreadable((): OutsideEntry["state"] => {
    if (stat.isDirectory()) return { kind: "directory", mode: stat.mode & 0o7777 };
    if (stat.isSymbolicLink()) return { kind: "symlink", target: linkTarget(FILESYSTEM_ROOT, path) };
    return keep ? readFileState(content, FILESYSTEM_ROOT, path, stat, { keep }) : undefined;
  });
  const recent = (state !== undefined && Date.now() - stat.ctimeMs < COARSEST_TICK_MS) || undefined;
  return { path, stamp: stampOf(stat), state, recent };
}
