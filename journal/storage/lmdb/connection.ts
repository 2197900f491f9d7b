import { accessSync, constants, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { tryLock } from "fs-native-extensions";
import { open, type RootDatabase, type Database as Table } from "lmdb";
import { withLock } from "../../base/lock.js";
import type { TableName } from "./tables.js";

export interface Connection {
  root: RootDatabase<Buffer, Buffer>;
  tables: Record<TableName, Table<Buffer, Buffer>>;
  readOnly: boolean;
  /** The file as it was opened. It only ever grows. */
  opened: { ino: number; size: number };
  bytesTouched: number;
}

const BINARY = { encoding: "binary", keyEncoding: "binary" } as const;
/** The pages that were read count as this process's memory until the file is mapped afresh. */
const REMAP_AFTER_BYTES = 32 * 1024 * 1024;

/** By store folder: the connection that is kept open and not in use. */
const kept = new Map<string, Connection | undefined>();

/**
 * From now on, closing this store's database only sets its connection aside, since opening it costs as much as a
 * whole hook. It is for a process that starts no program of the agent's, which would inherit the descriptor.
 */
export function keepDatabaseOpen(directory: string): void {
  kept.set(directory, undefined);
  process.once("exit", () => {
    const connection = kept.get(directory);
    kept.delete(directory);
    if (connection) disconnect(directory, connection);
  });
}

/** The connection that was set aside, if there is one and it is still good. */
export function reconnect(directory: string): Connection | undefined {
  const spare = kept.get(directory);
  if (!spare) return undefined;
  kept.set(directory, undefined);
  if (renew(directory, spare)) return spare;
  disconnect(directory, spare);
  return undefined;
}

/** The programs load the native packages on first use. This is such a use, which throws if one does not load. */
export function loadDatabaseLibrary(): unknown {
  return [open, tryLock];
}

/** Needs the commit lock. */
export function connect(directory: string): Connection {
  const file = join(directory, "data.mdb");
  const readOnly = existsSync(file) && !canWrite(file);
  const options = {
    path: directory,
    noSubdir: false,
    overlappingSync: false,
    permissionsMode: 0o600,
    readOnly,
  };
  const root = open<Buffer, Buffer>({ ...options, ...BINARY });
  const table = (name: TableName): Table<Buffer, Buffer> => root.openDB({ name, ...BINARY });
  const openTables = (): Connection["tables"] => ({
    events: table("events"),
    spans: table("spans"),
    keys: table("keys"),
    blobs: table("blobs"),
    views: table("views"),
    stats: table("stats"),
  });
  const tables = readOnly ? openTables() : root.transactionSync(openTables);
  return { root, tables, readOnly, opened: statSync(file), bytesTouched: 0 };
}

/** Lets a connection see the latest commits. False if it has to be opened afresh instead. */
export function renew(directory: string, connection: Connection): boolean {
  const { root, opened } = connection;
  const now = statSync(join(directory, "data.mdb"), { throwIfNoEntry: false });
  // A repair replaces the file, and one that was cut short must be checked.
  if (now?.ino !== opened.ino || now.size < opened.size || wantsRemap(connection)) return false;
  root.resetReadTxn();
  return true;
}

export function wantsRemap({ bytesTouched }: Connection): boolean {
  return bytesTouched >= REMAP_AFTER_BYTES;
}

/** Closes a connection, or sets it aside for `reconnect`. */
export function release(directory: string, connection: Connection): void {
  if (kept.has(directory) && !kept.get(directory)) {
    // A reader that stays open would make the file grow.
    connection.root.resetReadTxn();
    kept.set(directory, connection);
  } else disconnect(directory, connection);
}

function disconnect(directory: string, { root }: Connection): void {
  const lock = join(directory, "commit.lock");
  // With only synchronous transactions, LMDB has closed by the time this returns.
  const close = (): void => void root.close();
  if (existsSync(lock)) withLock(lock, close);
  else close();
}

function canWrite(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
