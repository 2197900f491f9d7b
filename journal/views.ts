import { crc32 } from "node:zlib";
import type * as z from "zod";
import type { Row } from "./database.js";
import type { JournalEvent } from "./envelope.js";
import { JournalError } from "./errors.js";
import { STORE_STREAM } from "./events/store.js";
import type { Store } from "./store.js";
import { type KeyPart, keyAfter, lastNumber, numberKey, tableKey } from "./table-key.js";

const RUNS_PER_COMMIT = 500;
const CHECKSUM_BYTES = 4;

/** A disposable table that is derived run by run, so that a query need not replay history. */
export interface View<Value> {
  name: string;
  /** Raise it when `rowsOf` changes, and the table is built afresh. */
  version: number;
  schema: z.ZodType<Value>;
  /** Pure. It is called again when the run grows: rows may then change or be added, but never go away. */
  rowsOf(history: readonly JournalEvent[]): Iterable<readonly [key: readonly KeyPart[], value: Value]>;
  /** For a run that fails verification, of which these events could be read. Without it, such a run has no rows. */
  rowsOfDamaged?(run: string, readable: readonly JournalEvent[]): ReturnType<View<Value>["rowsOf"]>;
}

interface ListOptions {
  reverse?: boolean;
  limit?: number;
  /** Only the rows whose next key part is a number from the first of these up to, but without, the second. */
  between?: readonly [number, number] | undefined;
}

export interface ViewTable<Value> {
  get(...key: readonly KeyPart[]): Value | undefined;
  /** The rows whose keys start with these parts, in key order. */
  list(prefix: readonly KeyPart[], options?: ListOptions): Value[];
}

/** Brings a view up to date with the journal, and returns its table. */
export function openView<Value>(store: Store, view: View<Value>): ViewTable<Value> {
  // What cannot be saved to a read-only store is kept in memory instead.
  const unsaved = new Map<string, Row>();
  if (store.database.writable) catchUp(store, [view]);
  else {
    for (const run of staleRuns(store, [view])) {
      for (const row of rowsFor(store, [view], run)) unsaved.set(row.key.toString("hex"), row);
    }
  }
  const keyOf = (parts: readonly KeyPart[]): Buffer => tableKey(view.name, view.version, ...parts);
  return {
    get(...parts) {
      const key = keyOf(parts);
      const value = unsaved.get(key.toString("hex"))?.value ?? store.database.get("views", key);
      return value && decode(view, value);
    },
    list(prefix, { reverse = false, limit, between } = {}) {
      const low = keyOf(between ? [...prefix, between[0]] : prefix);
      const high = between ? keyOf([...prefix, between[1]]) : keyAfter(low);
      const range = reverse ? { start: high, end: low } : { start: low, end: high };
      const saved = store.database.range("views", { ...range, reverse, limit });
      const newer = [...unsaved.values()].filter(({ key }) => key.compare(low) >= 0 && key.compare(high) < 0);
      const rows = [...saved.filter(({ key }) => !unsaved.has(key.toString("hex"))), ...newer];
      if (newer.length > 0) rows.sort((a, b) => a.key.compare(b.key) * (reverse ? -1 : 1));
      return rows.slice(0, limit).map(({ value }) => decode(view, value));
    },
  };
}

/** Updates views with the runs that have grown since each was last used. */
export function catchUp(store: Store, views: readonly View<unknown>[]): void {
  const { database, journal } = store;
  const position = journal.position();
  if (views.every((view) => checkpointOf(store, view) === position)) return;
  const runs = staleRuns(store, views);
  do {
    // Each run is read inside the transaction, so a slower process cannot overwrite newer rows.
    database.write(() => {
      for (const run of runs.splice(0, RUNS_PER_COMMIT)) {
        for (const { key, value } of rowsFor(store, views, run)) database.put("views", key, value);
      }
      if (runs.length === 0)
        for (const view of views) database.put("views", checkpointKey(view), numberKey(position));
    });
  } while (runs.length > 0);
}

/** How many events the views have yet to take in. */
export function eventsBehind(store: Store, views: readonly View<unknown>[]): number {
  return store.journal.position() - Math.min(...views.map((view) => checkpointOf(store, view)));
}

function staleRuns(store: Store, views: readonly View<unknown>[]): string[] {
  const streams = store.journal.streamsAfter(Math.min(...views.map((view) => checkpointOf(store, view))));
  streams.delete(STORE_STREAM);
  return [...streams];
}

function* rowsFor(store: Store, views: readonly View<unknown>[], run: string): Generator<Row> {
  const { events, issues } = store.journal.check(run);
  const isSound = issues.length === 0 && events[0]?.type === "run.started";
  for (const view of views) {
    for (const [parts, row] of isSound ? view.rowsOf(events) : (view.rowsOfDamaged?.(run, events) ?? [])) {
      const json = JSON.stringify(row);
      const value = Buffer.allocUnsafe(CHECKSUM_BYTES + Buffer.byteLength(json));
      value.write(json, CHECKSUM_BYTES);
      value.writeUInt32BE(crc32(value.subarray(CHECKSUM_BYTES)));
      yield { key: tableKey(view.name, view.version, ...parts), value };
    }
  }
}

function decode<Value>(view: View<Value>, value: Buffer): Value {
  const json = value.subarray(CHECKSUM_BYTES);
  if (value.length > CHECKSUM_BYTES && value.readUInt32BE() === crc32(json)) {
    return view.schema.parse(JSON.parse(json.toString()));
  }
  throw new JournalError("damaged", `The stored view "${view.name}" is damaged.`, {
    hint: 'Run "agentdiff replay" to rebuild it from the events.',
  });
}

function checkpointKey({ name, version }: View<unknown>): Buffer {
  return tableKey("checkpoint", name, version);
}

function checkpointOf(store: Store, view: View<unknown>): number {
  const value = store.database.get("views", checkpointKey(view));
  return value ? lastNumber(value) : 0;
}
