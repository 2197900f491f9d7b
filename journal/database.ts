import { accessSync, constants, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { open, type RootDatabase, type Database as Table } from "lmdb";
import { checkDatabaseFile } from "./database-file.js";
import { withLock } from "./lock.js";
import { damaged, storeFailure } from "./store-errors.js";

/** Only `events` is the truth. Replay rebuilds every other table. */
export type TableName = "events" | "spans" | "keys" | "blobs" | "views" | "stats";

export interface Row {
  key: Buffer;
  value: Buffer;
}

/** The keys from `start` up to, but without, `end`. In reverse, `start` is the higher one. */
export interface Range {
  start?: Buffer;
  end?: Buffer;
  reverse?: boolean;
  limit?: number;
}

interface Connection {
  root: RootDatabase<Buffer, Buffer>;
  tables: Record<TableName, Table<Buffer, Buffer>>;
  readOnly: boolean;
}

const BINARY = { encoding: "binary", keyEncoding: "binary" } as const;
const LOCK_TABLE_BYTES = 16_384;

/**
 * The LMDB database of one store, opened on first use. A store that does not exist reads as empty.
 *
 * LMDB can lose a commit that races another process's open or close, so all three hold a kernel lock.
 */
export class Database {
  readonly file: string;
  readonly #directory: string;
  readonly #lock: string;
  #connection: Connection | undefined;
  #writing = false;

  constructor(directory: string) {
    this.#directory = directory;
    this.file = join(directory, "data.mdb");
    this.#lock = join(directory, "commit.lock");
  }

  /** Makes the files of an empty database in an existing folder. */
  static create(directory: string): void {
    // LMDB maps this file sparsely, which on a full disk ends in SIGBUS. Real bytes fail with ENOSPC.
    writeFileSync(join(directory, "lock.mdb"), Buffer.alloc(LOCK_TABLE_BYTES), { mode: 0o600 });
    const database = new Database(directory);
    database.#connection = withLock(database.#lock, () => connect(directory, false));
    database.close();
  }

  get writable(): boolean {
    return this.#connect()?.readOnly === false;
  }

  get(table: TableName, key: Buffer): Buffer | undefined {
    return this.#guard(() => this.#connect()?.tables[table].getBinary(key));
  }

  range(table: TableName, range: Range): Row[] {
    return this.#guard(() => [...(this.#connect()?.tables[table].getRange(range) ?? [])]);
  }

  /** Lets the reads that follow see what other processes have committed. */
  refresh(): void {
    if (!this.#writing) this.#connection?.root.resetReadTxn();
  }

  /** Runs `work` as one durable transaction, or as part of the one that is open. */
  write<Result>(work: () => Result): Result {
    if (this.#writing) return work();
    const { root } = this.#connectToWrite();
    this.#writing = true;
    try {
      return this.#guard(() => withLock(this.#lock, () => root.transactionSync(() => ({ is: work() })).is));
    } finally {
      this.#writing = false;
    }
  }

  put(table: TableName, key: Buffer, value: Buffer): void {
    this.write(() => this.#connectToWrite().tables[table].putSync(key, value));
  }

  /** Adds an event after all others, which lets LMDB fill its pages to the brim. */
  append(key: Buffer, value: Buffer): void {
    const added: unknown = this.write(() =>
      this.#connectToWrite().tables.events.putSync(key, value, { append: true }),
    );
    if (added === false) throw damaged(`The events in ${this.file} are out of order.`);
  }

  remove(table: TableName, key: Buffer): void {
    this.write(() => this.#connectToWrite().tables[table].removeSync(key));
  }

  clear(table: Exclude<TableName, "events">): void {
    this.write(() => this.#connectToWrite().tables[table].clearSync());
  }

  /** Closes the files, which a child process would otherwise inherit. The next use reopens them. */
  readonly close = (): void => {
    const connection = this.#connection;
    if (!connection) return;
    this.#connection = undefined;
    process.off("exit", this.close);
    // With only synchronous transactions, LMDB has closed by the time this returns.
    const close = (): void => void connection.root.close();
    if (existsSync(this.#lock)) withLock(this.#lock, close);
    else close();
  };

  #connect(): Connection | undefined {
    if (this.#connection || !existsSync(this.#directory)) return this.#connection;
    this.#connection = this.#guard(() =>
      withLock(this.#lock, () => {
        checkDatabaseFile(this.file);
        return connect(this.#directory, !canWrite(this.file));
      }),
    );
    process.prependOnceListener("exit", this.close);
    return this.#connection;
  }

  #connectToWrite(): Connection {
    const connection = this.#connect();
    if (connection?.readOnly === false) return connection;
    throw storeFailure(this.#directory, connection ? "it is read-only" : "it is gone");
  }

  #guard<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      // Errors of LMDB and of the system carry a code. Any other is the caller's own.
      throw error instanceof Error && "code" in error ? storeFailure(this.#directory, error) : error;
    }
  }
}

function connect(directory: string, readOnly: boolean): Connection {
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
  return { root, tables: readOnly ? openTables() : root.transactionSync(openTables), readOnly };
}

function canWrite(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
