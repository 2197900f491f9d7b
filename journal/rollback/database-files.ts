import { readFileSync } from "node:fs";
import { sha256, sha256OfPieces } from "../base/hash.js";
import { checkpointedPages, isSqliteHeader, SIDECARS } from "../base/sqlite.js";
import { unlessDamaged } from "../base/store-errors.js";
import { shorten } from "../base/text.js";
import { onDisk, unlessUnreadable } from "../capture/files.js";
import { ABSENT, type PathState, sameContent } from "../events/workspace.js";
import { isSensitivePath } from "../secrets/sensitive-paths.js";
import { lookUp } from "../storage/content/tree.js";
import type { Store } from "../storage/store.js";

/** A larger database is compared by its bytes alone, so a checkpoint counts as a change. */
const LARGEST_READ_BYTES = 512 * 1024 * 1024;
const SMALLEST_PAGE_BYTES = 512;
const COMMAND_WIDTH = 80;

/** The states of a database's files, by path. */
export type Members = ReadonlyMap<string, PathState>;

export function memberPaths(database: string): string[] {
  return [database, ...SIDECARS.map((suffix) => database + suffix)];
}

export class DatabaseFiles {
  readonly #store: Store;
  readonly #root: string;
  readonly #onDisk: (path: string) => PathState | string;
  readonly #digests = new Map<string, string>();

  constructor(store: Store, root: string, stateOnDisk: (path: string) => PathState | string) {
    this.#store = store;
    this.#root = root;
    this.#onDisk = stateOnDisk;
  }

  /** Whether this version of a file is a database or a write-ahead log. Its size rules out most files unread. */
  isSqlite(path: string, state: PathState | string): boolean {
    if (typeof state === "string" || state.kind !== "file" || state.size === 0) return false;
    if (state.size % SMALLEST_PAGE_BYTES !== 0 && !path.endsWith("-wal")) return false;
    const start = this.#store.content.has(state.hash)
      ? unlessDamaged(() => {
          const [first] = this.#store.content.chunks(state.hash);
          return first;
        })
      : this.#read(path, state);
    return start !== undefined && isSqliteHeader(start);
  }

  /** One state for all the files, which is the same before and after a checkpoint. */
  dataOf(database: string, members: Members): PathState {
    const filled = (path: string): PathState => {
      const state = members.get(path) ?? ABSENT;
      return state.kind === "file" && state.size === 0 ? ABSENT : state;
    };
    const main = members.get(database) ?? ABSENT;
    const [wal, journal] = [filled(`${database}-wal`), filled(`${database}-journal`)];
    if (wal.kind === "absent" && journal.kind === "absent") return main;
    const bytes = sha256(
      [main, wal, journal].map((state) => (state.kind === "file" ? state.hash : "")).join(),
    );
    const hash =
      this.#digests.get(bytes) ??
      (journal.kind === "absent" ? this.#checkpointed(database, main, wal) : undefined) ??
      bytes;
    this.#digests.set(bytes, hash);
    return { kind: "file", hash, size: 0, mode: main.kind === "file" ? main.mode : 0, stored: false };
  }

  /** What a capture saw at a path. */
  captured(tree: string | undefined, path: string): PathState {
    const entry =
      tree === undefined ? undefined : unlessDamaged(() => lookUp(this.#store.content, tree, path));
    return entry?.kind === "file" ? entry : ABSENT;
  }

  /** Why the database must be left alone for now, if a process has any of its files open. */
  whyInUse(database: string): string | undefined {
    const paths = memberPaths(database).map((path) => `${this.#root.replace(/\/$/, "")}/${path}`);
    const holders = this.#store.ports.processes.holdersOf(paths);
    const named = holders.map(({ pid, command }) => `process ${pid} (${shorten(command, COMMAND_WIDTH)})`);
    return holders.length > 0
      ? `the database is open in ${named.join(" and ")}; stop that, and try again`
      : undefined;
  }

  #checkpointed(database: string, main: PathState, wal: PathState): string | undefined {
    const [pages, log] = [this.#read(database, main), this.#read(`${database}-wal`, wal)];
    if (!pages || !log) return undefined;
    return this.#store.content.addressOf(
      sha256OfPieces(checkpointedPages(pages, log)),
      isSensitivePath(database),
    );
  }

  #read(path: string, state: PathState): Buffer | undefined {
    if (state.kind !== "file" || state.size > LARGEST_READ_BYTES) return undefined;
    const stored = this.#store.content.readIfIntact(state.hash);
    const current = stored ? undefined : this.#onDisk(path);
    if (typeof current !== "object" || !sameContent(current, state)) return stored;
    return unlessUnreadable(() => readFileSync(onDisk(this.#root, path)));
  }
}
