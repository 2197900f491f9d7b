// Git never changes an object file, and has compressed it already. So these are kept beside the packs, as they are.
import { constants, copyFileSync, linkSync, lstatSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { syncPath } from "../base/durable.js";
import { errnoOf } from "../base/errors.js";

export const GIT_FOLDER = "git";

const MEGABYTE = 1024 ** 2;
/** A copy survives damage in place, and a hard link does not. But only a link takes no time. */
const COPY_FIRST_BYTES = 16 * MEGABYTE;
/** Where the store lies on another filesystem, no capture copies more than this. */
const MOST_COPIED_BYTES = 2048 * MEGABYTE;
/** Git does not wait for the disk after a loose object either, and each file is checked before it is restored. */
const SYNCED_FROM_BYTES = MEGABYTE;

/** Adds files to the store's git folder, for one capture. */
export class GitObjectWriter {
  readonly #folder: string;
  #copied = 0;
  #unsynced = false;

  constructor(directory: string) {
    this.#folder = join(directory, GIT_FOLDER);
  }

  /** False if the file could neither be linked nor be copied within the limit. */
  keep(source: string | Buffer, name: string, size: number): boolean {
    const target = join(this.#folder, name);
    if (lstatSync(target, { throwIfNoEntry: false })?.size === size) return true;
    if (this.#copied === 0) mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    const staged = `${target}.tmp`;
    rmSync(staged, { force: true });
    const isSmall = this.#copied + size <= COPY_FIRST_BYTES;
    if (isSmall || !share(source, staged)) {
      if (this.#copied + size > MOST_COPIED_BYTES) return false;
      copyFileSync(source, staged, constants.COPYFILE_FICLONE);
      this.#copied += size;
    }
    if (size >= SYNCED_FROM_BYTES) {
      syncPath(staged);
      this.#unsynced = true;
    }
    renameSync(staged, target);
    return true;
  }

  finish(): void {
    if (this.#unsynced) syncPath(this.#folder);
  }
}

/** By a reflink, or else a hard link. */
function share(source: string | Buffer, target: string): boolean {
  const ways = [
    () => copyFileSync(source, target, constants.COPYFILE_FICLONE_FORCE),
    () => linkSync(source, target),
  ];
  return ways.some((way) => {
    try {
      way();
      return true;
    } catch (error) {
      if (errnoOf(error) === "ENOENT") throw error;
      return false;
    }
  });
}
