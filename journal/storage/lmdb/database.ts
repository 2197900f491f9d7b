import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withLock } from "../../base/lock.js";
import { damaged, guardStore, storeFailure } from "../../base/store-errors.js";
import { type Connection, connect, reconnect, release, renew, wantsRemap } from "./connection.js";
import { checkDatabaseFile, updateCheckRecord } from "./database-file.js";
import { unwrapRow, wrapRow } from "./database-row.js";
import { TABLES, type TableName } from "./tables.js";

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

const LOCK_TABLE_BYTES = 16_384;
/** A put reads the page that it changes, unless a neighbour has just done so. */
const BYTES_MAPPED_BY_PUT = 1024;
const SCAN_ROWS = 1000;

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
  #isOnlyAppender = false;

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
    database.#connection = withLock(database.#lock, () => connect(directory));
    database.close();
  }

  get writable(): boolean {
    return this.#connect()?.readOnly === false;
  }

  get(table: TableName, key: Buffer): Buffer | undefined {
    const stored = this.#guard(() => this.#connect()?.tables[table].getBinary(key));
    return stored && this.#unwrap(table, key, stored);
  }

  range(table: TableName, range: Range): Row[] {
    const rows = this.#guard(() => [...(this.#connect()?.tables[table].getRange(range) ?? [])]);
    for (const { value } of rows) this.#countTouched(value.length);
    return rows.map(({ key, value }) => ({ key, value: this.#unwrap(table, key, value) }));
  }

  /** A whole table, or a part of it, in batches. The caller may write between them. */
  *scan(table: TableName, { start, end }: Pick<Range, "start" | "end"> = {}): Generator<Row[]> {
    for (let from = start; ; ) {
      const rows = this.range(table, { start: from, end, limit: SCAN_ROWS + 1 });
      from = rows[SCAN_ROWS]?.key;
      if (rows.length > 0) yield rows.slice(0, SCAN_ROWS);
      if (!from) return;
    }
  }

  /** Reads every page of the file, and throws if one is damaged. */
  audit(): void {
    if (!existsSync(this.#directory)) return;
    this.#guard(() => withLock(this.#lock, () => checkDatabaseFile(this.file, TABLES, true)));
  }

  /** Lets the reads that follow see what other processes have committed. */
  refresh(): void {
    if (this.#connection && !this.#writing && !renew(this.#directory, this.#connection)) this.close();
  }

  /** The same for events. A hook reads them dozens of times under the lock that keeps others from appending. */
  refreshEvents(): void {
    if (!this.#isOnlyAppender || (this.#connection && wantsRemap(this.#connection))) this.refresh();
  }

  /** Runs `work`, during which the caller keeps other processes from appending. */
  asOnlyAppender<Result>(work: () => Result): Result {
    this.refresh();
    this.#isOnlyAppender = true;
    try {
      return work();
    } finally {
      this.#isOnlyAppender = false;
    }
  }

  /** Runs `work` as one durable transaction, or as part of the one that is open. */
  write<Result>(work: () => Result): Result {
    if (this.#writing) return work();
    this.#connectToWrite();
    return this.#guard(() => withLock(this.#lock, () => this.#transact(work)));
  }

  put(table: TableName, key: Buffer, value: Buffer): void {
    this.write(() => this.#connectToWrite().tables[table].putSync(key, wrapRow(table, key, value)));
    this.#countTouched(BYTES_MAPPED_BY_PUT);
  }

  /** Adds an event after all others, which lets LMDB fill its pages completely. */
  append(key: Buffer, value: Buffer): void {
    const added: unknown = this.write(() =>
      this.#connectToWrite().tables.events.putSync(key, value, { append: true }),
    );
    this.#countTouched(value.length);
    if (added === false) throw damaged(`The events in ${this.file} are out of order.`);
  }

  remove(table: TableName, key: Buffer): void {
    this.write(() => this.#connectToWrite().tables[table].removeSync(key));
  }

  /** Empties a table, except for the undamaged rows in `keep`. */
  clear(table: Exclude<TableName, "events">, keep?: Pick<Range, "start" | "end">): void {
    this.write(() => {
      const rows = this.#connectToWrite().tables[table];
      const kept = keep ? [...rows.getRange(keep)] : [];
      rows.clearSync();
      for (const { key, value } of kept) if (unwrapRow(table, key, value)) rows.putSync(key, value);
    });
  }

  /** Closes the files, which a child process would otherwise inherit. The next use reopens them. */
  readonly close = (): void => {
    const connection = this.#connection;
    if (!connection) return;
    this.#connection = undefined;
    process.off("exit", this.close);
    release(this.#directory, connection);
  };

  #transact<Result>(work: () => Result): Result {
    this.refresh();
    const { root } = this.#connectToWrite();
    // Check first, or the record written after this commit would hide what something else did to the file.
    checkDatabaseFile(this.file, TABLES);
    this.#writing = true;
    try {
      const { result } = root.transactionSync(() => ({ result: work() }));
      updateCheckRecord(this.file);
      return result;
    } finally {
      this.#writing = false;
    }
  }

  #countTouched(bytes: number): void {
    if (this.#connection) this.#connection.bytesTouched += bytes;
  }

  #unwrap(table: TableName, key: Buffer, stored: Buffer): Buffer {
    const value = unwrapRow(table, key, stored);
    if (!value) throw damaged(`The database ${this.file} has a damaged row in the table "${table}".`);
    return value;
  }

  #connect(): Connection | undefined {
    if (this.#connection || !existsSync(this.#directory)) return this.#connection;
    const open = (): Connection => {
      checkDatabaseFile(this.file, TABLES);
      return connect(this.#directory);
    };
    this.#connection = this.#guard(() => reconnect(this.#directory) ?? withLock(this.#lock, open));
    process.prependOnceListener("exit", this.close);
    return this.#connection;
  }

  #connectToWrite(): Connection {
    const connection = this.#connect();
    if (connection?.readOnly === false) return connection;
    throw storeFailure(this.#directory, connection ? "it is read-only" : "it is gone");
  }

  #guard<Result>(work: () => Result): Result {
    return guardStore(this.#directory, work);
  }
}
