import { lstatSync, type Stats } from "node:fs";
import { describe } from "../../journal/content/tree.js";
import type { UnobservedReason } from "../../journal/events/workspace.js";
import { childPath } from "../../journal/names.js";
import type { Link } from "../../projections/verdicts.js";
import { isGone, isTreeError, linkTarget, listFolder, onDisk } from "./files.js";
import type { ScopeRules } from "./scope.js";
import type { Tally } from "./size-limits.js";
import {
  type CachedFolder,
  newStamps,
  type Stamps,
  type StatCache,
  setStamp,
  stampMatches,
  voidStamp,
} from "./stat-cache.js";

/** A folder that is not as the cache has it. */
export interface StaleFolder {
  path: string;
  names: string[];
  stamps: Stamps;
  entries: Finding[];
}

/** An entry's descriptor where that is known already, or what is still to be done for it. */
export type Finding = string | StaleFolder | typeof UNREAD | typeof GONE;
export const UNREAD = 0;
export const GONE = 1;

/** What a survey needs, and what it gathers on its way. */
export interface Survey {
  root: string;
  rules: ScopeRules;
  cache: Pick<StatCache, "get">;
  /** A folder that the run has been observing cannot leave its scope by dressing up as an environment. */
  wasObserved(folder: string): boolean;
  /** When the survey began. */
  now: number;
  tally: Tally;
  unobserved: { path: string; reason: UnobservedReason }[];
  links: Link[];
}

/**
 * Walks a folder by metadata alone, which lets a tree past the limits be refused before any of it is read.
 * Returns the folder's descriptor if nothing in it has changed. Throws if it cannot be listed.
 */
export function surveyFolder(
  survey: Survey,
  path: string,
  stat: Stats,
  siblings: readonly string[],
): string | StaleFolder {
  const cached = survey.cache.get(path);
  const sameNames = cached !== undefined && stampMatches(cached.stamps, cached.names.length, stat);
  const names = sameNames ? cached.names : survey.rules.relevant(path, listFolder(survey.root, path));
  if (survey.rules.looksRegenerable(path, names, siblings) && !survey.wasObserved(path))
    return unobserved(survey, path, "excluded");

  const slots = sameNames ? undefined : new Map(cached?.names.map((name, slot) => [name, slot]));
  const stamps = newStamps(names.length);
  setStamp(stamps, names.length, stat, survey.now);
  const folder: StaleFolder = { path, names, stamps, entries: [] };
  let unchanged = sameNames;
  for (const name of names) {
    const slot = folder.entries.length;
    const finding = surveyEntry(survey, folder, name, cached, slots ? (slots.get(name) ?? -1) : slot);
    folder.entries.push(finding);
    unchanged &&= finding === cached?.descriptors[slot];
  }
  return cached && unchanged
    ? describe({ kind: "directory", mode: stat.mode & 0o7777, tree: cached.tree })
    : folder;
}

function surveyEntry(
  survey: Survey,
  folder: StaleFolder,
  name: string,
  cached: CachedFolder | undefined,
  cachedSlot: number,
): Finding {
  const path = childPath(folder.path, name);
  const slot = folder.entries.length;
  try {
    const stat = lstatSync(onDisk(survey.root, path));
    setStamp(folder.stamps, slot, stat, survey.now);
    const known = cached?.descriptors[cachedSlot];
    const kind = known?.[0];
    if (cached && known && (kind === "f" || kind === "h") && stampMatches(cached.stamps, cachedSlot, stat)) {
      survey.tally.add(path, stat.size);
      return known;
    }
    const isFolder = stat.isDirectory();
    const wasCapturedFolder = isFolder && kind === "d";
    if (!wasCapturedFolder && survey.rules.excludes(path, isFolder))
      return unobserved(survey, path, "excluded");
    survey.tally.add(path, stat.isFile() ? stat.size : 0);
    if (isFolder) return surveyFolder(survey, path, stat, folder.names);
    if (stat.isFile()) return UNREAD;
    if (!stat.isSymbolicLink()) return unobserved(survey, path, "special");
    const target = linkTarget(survey.root, path);
    survey.links.push({ path, target });
    return describe({ kind: "symlink", target });
  } catch (error) {
    return failed(survey, folder, slot, error);
  }
}

/** What an entry that could not be read counts as. It is tried again next time. */
export function failed(
  survey: Survey,
  folder: StaleFolder,
  slot: number,
  error: unknown,
): string | typeof GONE {
  if (!isTreeError(error)) throw error;
  voidStamp(folder.stamps, slot);
  return isGone(error)
    ? GONE
    : unobserved(survey, childPath(folder.path, folder.names[slot] ?? ""), "unreadable");
}

function unobserved(survey: Survey, path: string, reason: UnobservedReason): string {
  survey.unobserved.push({ path, reason });
  return describe({ kind: "unobserved", reason });
}
