import type { Stats } from "node:fs";
import { messageOf } from "../base/errors.js";
import { baseName, childPath, parentPath } from "../base/paths.js";
import { isTreeError, linkTarget, listFolder, readFileState, unlessUnreadable } from "../capture/files.js";
import { isModeOnly, lstatInside, stagingPath } from "../capture/restore.js";
import type { RollbackStep } from "../events/rollback.js";
import { ABSENT, type FileState, type PathState, sameState } from "../events/workspace.js";
import { isSensitivePath } from "../secrets/sensitive-paths.js";
import type { Store } from "../storage/store.js";
import type { CurrentState } from "./current-state.js";
import { DatabaseFiles } from "./database-files.js";
import { unmerge } from "./merge-text.js";
import type { Merge } from "./rewind.js";

const LARGEST_MERGE_BYTES = 16 * 1024 * 1024;

export interface CurrentTreeOptions {
  /** Whether a file that was edited since may be merged. A map allows it for paths that are in the given state. */
  merge: boolean | ReadonlyMap<string, PathState>;
  /** The run's content has expired, so a missing backup is no damage. */
  pruned: boolean;
  unsettled: ReadonlyMap<string, RollbackStep>;
  /** The folder that paths start from. By default, the project's root. */
  root?: string;
}

/** The tree and the store as a rollback finds them. Each path is looked at once, and remembered. */
export class CurrentTree implements CurrentState {
  readonly unsettled: ReadonlyMap<string, RollbackStep>;
  readonly root: string;
  readonly databases: DatabaseFiles;
  readonly #store: Store;
  readonly #mergeable: CurrentTreeOptions["merge"];
  readonly #pruned: boolean;
  readonly #leftovers: Set<string>;
  readonly #seen = new Map<string, { stat: Stats | undefined; state: PathState | string }>();

  constructor(store: Store, { merge, pruned, unsettled, root = store.project.root }: CurrentTreeOptions) {
    this.#store = store;
    this.#pruned = pruned;
    this.root = root;
    this.databases = new DatabaseFiles(store, root, (path) => this.stateAt(path));
    this.unsettled = unsettled;
    this.#leftovers = new Set([...unsettled.keys()].map(stagingPath));
    this.#mergeable = merge;
  }

  mergeAt(path: string): Merge | undefined {
    const allowed = typeof this.#mergeable === "boolean" ? this.#mergeable : this.#mergeable.get(path);
    const now = this.stateAt(path);
    const isAllowed =
      typeof allowed === "object" ? typeof now !== "string" && sameState(allowed, now) : allowed;
    return isAllowed ? (...sides) => this.#merge(...sides) : undefined;
  }

  stateAt(path: string): PathState | string {
    const seen = this.#seen.get(path) ?? this.#look(path);
    this.#seen.set(path, seen);
    return seen.state;
  }

  namesIn(folder: string): string[] {
    const names = unlessUnreadable(() => listFolder(this.root, folder)) ?? ["entries that cannot be listed"];
    return names.filter((name) => !this.#leftovers.has(childPath(folder, name)));
  }

  faultOf({ hash }: FileState): string | undefined {
    const fault = this.#store.content.faultOf(hash);
    return fault && (this.#pruned ? "its backup has expired" : `its backup is unusable: ${fault}`);
  }

  /** Backs up the file that was seen at a path, whatever its size. Throws if it has changed since. */
  keep(path: string, seen: FileState): FileState {
    const { content } = this.#store;
    const isKept = content.has(seen.hash) && !content.faultOf(seen.hash);
    const kept = isKept
      ? seen
      : readFileState(content, this.root, path, seen, { keep: true, distrust: true });
    if (kept.hash !== seen.hash) throw new Error("it changed during the rollback");
    return { ...seen, stored: true };
  }

  /** Throws unless a path is still what was seen, so that a write in the meantime is not overwritten. */
  confirm({ path, before }: RollbackStep, now: Stats | undefined): void {
    const then = this.#seen.get(path)?.stat;
    if (before.kind === "absent" ? !now : then && now && isUntouched(then, now)) return;
    throw new Error("it changed during the rollback");
  }

  /** Whether a step takes away the file or link that was seen at its path. */
  replaces(step: RollbackStep): boolean {
    return !isModeOnly(step, this.#seen.get(step.path)?.stat);
  }

  hardLinks(path: string): number {
    const stat = this.#seen.get(path)?.stat;
    return stat?.isFile() ? stat.nlink - 1 : 0;
  }

  #look(path: string): { stat: Stats | undefined; state: PathState | string } {
    const { content } = this.#store;
    try {
      const stat = lstatInside(this.root, path);
      if (!stat || !hasExactName(this.root, path)) return { stat, state: ABSENT };
      if (stat.isDirectory()) return { stat, state: { kind: "directory", mode: stat.mode & 0o7777 } };
      if (stat.isSymbolicLink())
        return { stat, state: { kind: "symlink", target: linkTarget(this.root, path) } };
      if (!stat.isFile()) return { stat, state: "it is a socket, pipe or device now" };
      return { stat, state: readFileState(content, this.root, path, stat, { keep: false }) };
    } catch (error) {
      if (!isTreeError(error)) throw error;
      return { stat: undefined, state: `it cannot be read (${messageOf(error)})` };
    }
  }

  #merge(path: string, current: FileState, after: FileState, before: FileState): FileState | string {
    const { content } = this.#store;
    if (Math.max(current.size, after.size, before.size) > LARGEST_MERGE_BYTES)
      return "it is too large to merge";
    const fault = this.faultOf(before) ?? this.faultOf(after);
    if (fault) return fault;
    const merged = unmerge(
      content.read(this.keep(path, current).hash),
      content.read(after.hash),
      content.read(before.hash),
    );
    if (typeof merged === "string") return merged;
    return {
      ...current,
      hash: content.put(merged, { sensitive: isSensitivePath(path) }),
      size: merged.length,
      stored: true,
    };
  }
}

/** Removing another hard link to a file changes its ctime and link count, and nothing else. */
function isUntouched(then: Stats, now: Stats): boolean {
  if (then.ino !== now.ino || then.isDirectory() !== now.isDirectory()) return false;
  const sameTimes = then.mtimeMs === now.mtimeMs && (then.ctimeMs === now.ctimeMs || then.nlink > 1);
  return now.isDirectory() || (then.size === now.size && sameTimes);
}

/** On macOS a name also finds a file that is spelled in another case. */
function hasExactName(root: string, path: string): boolean {
  return process.platform === "linux" || listFolder(root, parentPath(path)).includes(baseName(path));
}
