import {
  chmodSync,
  closeSync,
  fchmodSync,
  fsyncSync,
  lchownSync,
  lstatSync,
  mkdirSync,
  openSync,
  renameSync,
  rmdirSync,
  type Stats,
  symlinkSync,
  unlinkSync,
} from "node:fs";
import { writeFully } from "../base/durable.js";
import { errnoOf } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import { ancestorsOf, childPath, nameToBytes, nativePath, parentPath } from "../base/paths.js";
import type { RollbackStep } from "../events/rollback.js";
import { type PathState, sameContent } from "../events/workspace.js";
import type { ContentStore } from "../storage/content/content-store.js";
import { isTreeError, onDisk, READ_NO_FOLLOW } from "./files.js";

type DiskPath = string | Buffer;

/** What its owner needs to change a folder's entries. */
export const WRITABLE = 0o300;

/** Where a path's replacement is built. It is the same on every try, so a retry clears what a crash left. */
export function stagingPath(path: string): string {
  return childPath(parentPath(path), `.agentdiff-${sha256(nameToBytes(path)).slice(0, 16)}.tmp`);
}

/** A path's own metadata. Below a link or a file there is nothing, since links are never followed. */
export function lstatInside(root: string, path: string): Stats | undefined {
  const stat = (inside: string): Stats | undefined =>
    lstatSync(onDisk(root, inside), { throwIfNoEntry: false });
  const reachable = path === "" || ["", ...ancestorsOf(path)].every((folder) => stat(folder)?.isDirectory());
  return reachable ? stat(path) : undefined;
}

/** Whether a step leaves the file itself in place. Hard links share their mode, so such a file is replaced instead. */
export function isModeOnly({ before, after }: RollbackStep, existing: Stats | undefined): boolean {
  return sameContent(before, after) && !(existing?.isFile() && existing.nlink > 1);
}

export interface ApplyOptions {
  /** `stageFile` has built the file, and the caller has made it durable. */
  isStaged?: boolean;
  /** Shown what is at the path just before it changes. It throws to leave the path alone. */
  confirm?: (existing: Stats | undefined) => void;
}

/** Makes a path become `step.after`. A file or link is replaced in one atomic rename. */
export function applyStep(
  content: ContentStore,
  root: string,
  step: RollbackStep,
  { isStaged = false, confirm }: ApplyOptions = {},
): void {
  const { path, after } = step;
  const folder = lstatInside(root, parentPath(path));
  const target = onDisk(root, path);
  const existing = folder?.isDirectory() ? lstatSync(target, { throwIfNoEntry: false }) : undefined;
  confirm?.(existing);
  if (!folder?.isDirectory()) throw new Error(`${parentPath(path) || root} is not a folder`);
  if (!isStaged && "mode" in after && isModeOnly(step, existing)) {
    changeMode(target, after.mode);
    return;
  }

  whileWritable(onDisk(root, parentPath(path)), folder, () => {
    if (after.kind === "absent") return remove(target);
    const staged = onDisk(root, stagingPath(path));
    try {
      if (!isStaged) {
        remove(staged);
        build(content, staged, after, existing ?? folder, fsyncSync);
      }
      if (existing && existing.isDirectory() !== (after.kind === "directory")) remove(target);
      renameSync(staged, target);
    } catch (error) {
      remove(staged);
      throw error;
    }
  });
}

/** Builds a step's file beside its path, without waiting for the disk. False if it cannot; `applyStep` then says why. */
export function stageFile(content: ContentStore, root: string, { path, after }: RollbackStep): boolean {
  try {
    const folder = lstatInside(root, parentPath(path));
    if (after.kind !== "file" || !folder?.isDirectory()) return false;
    const owner = (isSuperuser() && lstatSync(onDisk(root, path), { throwIfNoEntry: false })) || folder;
    build(content, onDisk(root, stagingPath(path)), after, owner);
    return true;
  } catch {
    discardStaged(root, path);
    return false;
  }
}

/** Removes what was built for a path and not put in its place, as far as it can be reached. */
export function discardStaged(root: string, path: string): void {
  try {
    if (lstatInside(root, stagingPath(path))) remove(onDisk(root, stagingPath(path)));
  } catch (error) {
    if (!isTreeError(error)) throw error;
  }
}

/** Removes a file, a link or an empty folder, if there is one. */
export function remove(path: DiskPath): void {
  const stat = lstatSync(path, { throwIfNoEntry: false });
  if (stat?.isDirectory()) rmdirSync(path);
  else if (stat) unlinkSync(path);
}

function build(
  content: ContentStore,
  path: DiskPath,
  state: Exclude<PathState, { kind: "absent" }>,
  owner: Stats,
  sync?: (fd: number) => void,
): void {
  if (state.kind === "symlink") symlinkSync(nativePath(state.target), path);
  else if (state.kind === "directory") mkdirSync(path, 0o700);
  const fd = state.kind === "file" ? openSync(path, "wx", 0o600) : undefined;
  try {
    if (fd !== undefined && state.kind === "file")
      for (const chunk of content.stream(state.hash)) writeFully(fd, chunk);
    // When root undoes a user's run, the files stay the user's. It comes first, as it clears setuid bits.
    if (isSuperuser()) lchownSync(path, owner.uid, owner.gid);
    if (state.kind === "directory") changeMode(path, state.mode);
    if (fd === undefined || state.kind !== "file") return;
    fchmodSync(fd, state.mode);
    sync?.(fd);
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

function changeMode(path: DiskPath, mode: number): void {
  const fd = openSync(path, READ_NO_FOLLOW);
  try {
    fchmodSync(fd, mode);
  } finally {
    closeSync(fd);
  }
}

/** Makes a read-only folder writable by its owner while `act` runs. */
function whileWritable(folder: DiskPath, { mode }: Stats, act: () => void): void {
  try {
    act();
  } catch (error) {
    if (errnoOf(error) !== "EACCES" || (mode & WRITABLE) === WRITABLE) throw error;
    chmodSync(folder, mode | WRITABLE);
    try {
      act();
    } finally {
      chmodSync(folder, mode);
    }
  }
}

export function isSuperuser(): boolean {
  return process.getuid?.() === 0;
}
