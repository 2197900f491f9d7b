// Writes the files of git's folders. Each is built aside and renamed, so that git never reads half of one.

import {
  chmodSync,
  constants,
  copyFileSync,
  lchownSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { syncPath } from "../base/durable.js";
import { errnoOf } from "../base/errors.js";
import { nativePath, parentPath } from "../base/paths.js";
import { onDisk } from "../capture/files.js";
import { fileOf, type GitBackup, keptPath, readKeptFile } from "../capture/git-backup.js";
import { statOf } from "../capture/git-walk.js";
import { isSuperuser } from "../capture/restore.js";
import { decodeEntry } from "../storage/content/tree.js";
import type { Store } from "../storage/store.js";

/** The same on every try, so a retry clears what a kill left. Git reads no such name at the top of its folder. */
const STAGED = ".agentdiff-git.tmp";

/** Writes files from a backup into a git folder, in their order. */
export function writeFiles(store: Store, folder: string, files: ReadonlyMap<string, string>): void {
  const { root } = store.project;
  const staged = stage(root, folder);
  const folders = new Set<string>();
  for (const [path, descriptor] of files) {
    if (!folders.has(parentPath(path))) makeFolder(root, parentPath(path), folder);
    folders.add(parentPath(path));
    build(store, staged, descriptor);
    // Git does not wait for the disk after a loose object either.
    if (fileOf(descriptor) && !/\/objects\/[0-9a-f]{2}\//.test(path)) syncPath(staged);
    renameSync(staged, onDisk(root, path));
  }
  for (const each of folders) syncPath(onDisk(root, each));
}

/** Replaces or removes a file under git's own lock, unless `isAsSeen` finds that it has changed. */
export function replaceLocked(
  store: Store,
  folder: string,
  path: string,
  content: { descriptor: string } | { bytes: Buffer } | null,
  isAsSeen: () => boolean = () => true,
): void {
  const { root } = store.project;
  const [target, lock] = [join(root, path), join(root, `${path}.lock`)];
  // A lock that is the staged file under another name was left by a killed rollback.
  const left = statOf(root, `${folder}/${STAGED}`);
  if (left && left.ino === statOf(root, `${path}.lock`)?.ino) rmSync(lock);
  const staged = stage(root, folder);
  makeFolder(root, parentPath(path), folder);
  if (content && "descriptor" in content) build(store, staged, content.descriptor);
  else writeFileSync(staged, content?.bytes ?? "", { flag: "wx" });
  giveToOwner(staged);
  syncPath(staged);
  try {
    linkSync(staged, lock);
    try {
      if (!isAsSeen()) throw new Error("it changed during the rollback");
      if (content) renameSync(lock, target);
      else rmSync(target, { force: true });
    } finally {
      if (statOf(root, `${path}.lock`)?.ino === lstatSync(staged).ino) rmSync(lock);
    }
  } catch (error) {
    throw errnoOf(error) === "EEXIST" ? new Error(`git is at work, or has left ${path}.lock behind`) : error;
  } finally {
    rmSync(staged);
  }
  // An empty `rebase-merge` would still tell git that a rebase is under way.
  for (
    let above = dirname(target);
    !content && above !== join(root, folder) && readdirSync(above).length === 0;
    above = dirname(above)
  )
    rmdirSync(above);
}

/** A log with the lines that backups have and it lacks, or undefined if there are none. */
export function mergedReflog(store: Store, path: string, backups: readonly GitBackup[]): Buffer | undefined {
  const linesOf = (bytes: Buffer | undefined): string[] => bytes?.toString("latin1").match(/.*\n/g) ?? [];
  const { root } = store.project;
  const present = new Set(
    linesOf(statOf(root, path)?.isFile() ? readFileSync(onDisk(root, path)) : undefined),
  );
  const earlier = backups.flatMap(({ entries }) => {
    const file = fileOf(entries.get(path));
    return linesOf(file && readKeptFile(store, file));
  });
  const all = new Set([...earlier, ...present]);
  return all.size > present.size ? Buffer.from([...all].join(""), "latin1") : undefined;
}

/** Makes a folder within a git folder. None on the way may be a link. */
export function makeFolder(root: string, path: string, gitFolder: string): void {
  if (path !== gitFolder) makeFolder(root, parentPath(path), gitFolder);
  else mkdirSync(dirname(join(root, path)), { recursive: true });
  const found = statOf(root, path);
  if (found?.isDirectory()) return;
  if (found) throw new Error(`${path} is not a folder any more`);
  mkdirSync(onDisk(root, path));
  giveToOwner(join(root, path));
}

function stage(root: string, folder: string): string {
  makeFolder(root, folder, folder);
  const staged = join(root, folder, STAGED);
  rmSync(staged, { force: true });
  return staged;
}

function build(store: Store, staged: string, descriptor: string): void {
  const entry = decodeEntry(descriptor);
  if (entry.kind === "symlink") symlinkSync(nativePath(entry.target), staged);
  else if (entry.kind === "file") {
    // A copy, so that the backup outlives damage to the restored file.
    if (entry.stored) writeFileSync(staged, readKeptFile(store, entry), { flag: "wx", mode: 0o600 });
    else copyFileSync(keptPath(store, entry), staged, constants.COPYFILE_FICLONE);
    chmodSync(staged, entry.mode);
  }
  giveToOwner(staged);
}

/** When root undoes a user's run, the repository stays the user's, or git would refuse it. */
function giveToOwner(path: string): void {
  if (!isSuperuser()) return;
  const { uid, gid } = statSync(dirname(path));
  lchownSync(path, uid, gid);
}
