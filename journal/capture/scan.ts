import { lstatSync, type Stats } from "node:fs";
import { childPath } from "../base/paths.js";
import type { UnobservedReason } from "../events/workspace.js";
import type { Link } from "../policy/verdicts.js";
import { encodeEntry } from "../storage/content/tree.js";
import { isGone, isTreeError, linkTarget, listFolder, onDisk } from "./files.js";
import type { CachedFolder, Listing } from "./folder-record.js";
import type { ScopeRules } from "./scope.js";
import type { SizeCounter } from "./size-limits.js";
import {
  copyFingerprint,
  fingerprintMatches,
  hasSeveralLinks,
  inodeAt,
  invalidateFingerprint,
  isCacheableFile,
  newFingerprints,
  setFingerprint,
  sizeAt,
} from "./stat-fingerprints.js";
import type { IsUntouched } from "./stat-worker.js";
import type { WatchedTree } from "./watch/watched-tree.js";

/** A folder's entries, with what the cache knows of each. */
interface Folder {
  path: string;
  listing: Omit<Listing, "tree">;
}

/** A folder that differs from its cached listing. */
export interface ChangedFolder extends Folder {
  /** By slot. An entry without a result is unchanged from the listing. */
  results: Map<number, ScanResult>;
  cached: CachedFolder | undefined;
}

/** An entry's descriptor where that is known already, or what is still to be done for it. */
export type ScanResult = string | ChangedFolder | typeof UNREAD | typeof GONE;
export const UNREAD = 0;
export const GONE = 1;
const NO_NAMES: ReadonlySet<string> = new Set();

/** The inputs of a scan, and what it collects. */
export interface TreeScan {
  root: string;
  rules: ScopeRules;
  cached: (folder: string) => CachedFolder | undefined;
  isUntouched: IsUntouched;
  /**
   * A folder that the run already observes stays in scope, even if it comes to look like a virtual
   * environment.
   */
  wasObserved: (folder: string) => boolean;
  /** When the scan began. */
  now: number;
  counter: SizeCounter;
  unobserved: { path: string; reason: UnobservedReason }[];
  links: Link[];
  /** The `.git` folders below the root's own. */
  gitFolders: string[];
  /** Says where nothing has changed. Without it, every entry is looked at. */
  watched: WatchedTree | undefined;
  /** Is told of each file that will have to be read. */
  onUnread: (path: string, stat: Stats) => void;
  /** Whether a file had a hard link that the cache did not know of. */
  foundNewLink: boolean;
}

/**
 * Walks a folder by metadata alone, which lets a tree past the limits be refused before any of it is read.
 * Returns the folder's descriptor if nothing in it has changed. Throws if it cannot be listed.
 */
export function scanFolder(
  scan: TreeScan,
  path: string,
  stat: Stats,
  siblings: readonly string[],
): string | ChangedFolder {
  const { watched, counter } = scan;
  const checked = scan.isUntouched(path) ? NO_NAMES : undefined;
  if (!watched) return scanEntries(scan, path, stat, siblings, checked);
  const isNewWatch = watched.watch(path, stat);
  const current = isNewWatch ? lstatSync(onDisk(scan.root, path)) : stat;
  const [entries, bytes, unseen, links, gitFolders] = [
    counter.entries,
    counter.bytes,
    scan.unobserved.length,
    scan.links.length,
    scan.gitFolders.length,
  ];
  const touched = watched.visit(path);
  // A write between the thread's check and a new watch would be missed by both.
  const result = scanEntries(scan, path, current, siblings, touched ?? (isNewWatch ? undefined : checked));
  watched.leave(path, {
    entries: counter.entries - entries,
    bytes: counter.bytes - bytes,
    unobserved: scan.unobserved.slice(unseen),
    links: scan.links.slice(links),
    gitFolders: scan.gitFolders.slice(gitFolders),
  });
  return result;
}

/** `touched` holds the only files that can have changed. */
function scanEntries(
  scan: TreeScan,
  path: string,
  stat: Stats,
  siblings: readonly string[],
  touched?: ReadonlySet<string>,
): string | ChangedFolder {
  if (path.endsWith("/.git")) scan.gitFolders.push(path);
  const cached = scan.cached(path);
  const sameNames =
    cached !== undefined && fingerprintMatches(cached.fingerprints, cached.names.length, stat);
  const names = sameNames ? cached.names : scan.rules.relevant(path, listFolder(scan.root, path));
  if (scan.rules.looksRegenerable(path, names, siblings)) {
    // The answer differs from run to run, so it is never taken from an earlier scan.
    scan.watched?.touchAllIn(path);
    if (!scan.wasObserved(path)) return unobserved(scan, path, "excluded");
  }

  if (cached && touched?.size !== 0) {
    for (const slot of cached.touchedFiles(`${scan.root}/${path}`, touched))
      invalidateFingerprint(cached.fingerprints, slot);
  }
  const listing = sameNames ? cached : carryOver(cached, names);
  const folder: ChangedFolder = { path, listing, results: new Map(), cached };
  setFingerprint(listing.fingerprints, names.length, stat, scan.now);
  for (let slot = 0; slot < names.length; slot++) {
    if (path === "") scan.counter.enter(names[slot] ?? "");
    if (isCacheableFile(listing.fingerprints, slot)) scan.counter.add(sizeAt(listing.fingerprints, slot));
    else if (!skipUnchangedFolder(scan, folder, slot, touched)) {
      const result = scanEntry(scan, folder, slot);
      if (result !== listing.descriptors[slot]) folder.results.set(slot, result);
    }
    if (hasSeveralLinks(listing.fingerprints, slot)) scan.watched?.touch(pathAt(folder, slot));
  }
  return sameNames && folder.results.size === 0
    ? encodeEntry({ kind: "directory", mode: stat.mode & 0o7777, tree: cached.tree })
    : folder;
}

/** Counts a subfolder as at its last scan, if nothing has happened in it since. */
function skipUnchangedFolder(
  scan: TreeScan,
  folder: Folder,
  slot: number,
  touched: ReadonlySet<string> | undefined,
): boolean {
  const { names, descriptors } = folder.listing;
  if (!touched || touched.has(names[slot] ?? "") || !descriptors[slot]?.startsWith("d")) return false;
  const totals = scan.watched?.unchanged(pathAt(folder, slot));
  if (!totals) return false;
  scan.counter.add(totals.bytes, totals.entries + 1);
  for (const entry of totals.unobserved) scan.unobserved.push(entry);
  for (const link of totals.links) scan.links.push(link);
  scan.gitFolders.push(...totals.gitFolders);
  return true;
}

/** Lines up what the cache knows with a folder's new list of names. */
function carryOver(cached: CachedFolder | undefined, names: string[]): Folder["listing"] {
  const fingerprints = newFingerprints(names.length);
  if (!cached) return { names, fingerprints, descriptors: [] };
  const slots = new Map(cached.names.map((name, slot) => [name, slot]));
  const descriptors = names.map((name, slot) => {
    const earlier = slots.get(name);
    if (earlier === undefined) return "";
    copyFingerprint(cached.fingerprints, earlier, fingerprints, slot);
    return cached.descriptors[earlier] ?? "";
  });
  return { names, fingerprints, descriptors };
}

function scanEntry(scan: TreeScan, folder: Folder, slot: number): ScanResult {
  const { names, fingerprints, descriptors } = folder.listing;
  const path = pathAt(folder, slot);
  try {
    const stat = lstatSync(onDisk(scan.root, path));
    const isFolder = stat.isDirectory();
    const wasCaptured = isFolder && descriptors[slot]?.startsWith("d");
    if (!wasCaptured && scan.rules.excludes(path, isFolder)) {
      invalidateFingerprint(fingerprints, slot);
      return unobserved(scan, path, "excluded");
    }
    const wasLinked = hasSeveralLinks(fingerprints, slot) && inodeAt(fingerprints, slot) === stat.ino;
    setFingerprint(fingerprints, slot, stat, scan.now);
    scan.foundNewLink ||= !wasLinked && hasSeveralLinks(fingerprints, slot);
    scan.counter.add(stat.isFile() ? stat.size : 0);
    if (isFolder) return scanFolder(scan, path, stat, names);
    if (stat.isFile()) {
      scan.onUnread(path, stat);
      return UNREAD;
    }
    if (!stat.isSymbolicLink()) return unobserved(scan, path, "special");
    const target = linkTarget(scan.root, path);
    scan.links.push({ path, target });
    return encodeEntry({ kind: "symlink", target });
  } catch (error) {
    return recordReadFailure(scan, folder, slot, error);
  }
}

/** What an entry that could not be read counts as. It is tried again next time. */
export function recordReadFailure(
  scan: TreeScan,
  folder: Folder,
  slot: number,
  error: unknown,
): string | typeof GONE {
  if (!isTreeError(error)) throw error;
  invalidateFingerprint(folder.listing.fingerprints, slot);
  scan.watched?.touchAllIn(folder.path);
  scan.watched?.touchAllIn(pathAt(folder, slot));
  return isGone(error) ? GONE : unobserved(scan, pathAt(folder, slot), "unreadable");
}

export function pathAt({ path, listing }: Folder, slot: number): string {
  return childPath(path, listing.names[slot] ?? "");
}

function unobserved(scan: TreeScan, path: string, reason: UnobservedReason): string {
  scan.unobserved.push({ path, reason });
  return encodeEntry({ kind: "unobserved", reason });
}
