import { mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { syncPath } from "../base/durable.js";
import { sha256 } from "../base/hash.js";
import { type Project, storeDirectory } from "../base/location.js";
import { withLock } from "../base/lock.js";
import type { Draft } from "../events/catalog.js";
import { decodeEvent, type EventRecord, encodeEnvelope } from "../events/envelope.js";
import { STORE_STREAM, type StoreEventType } from "../events/store.js";
import { Database } from "../storage/lmdb/database.js";
import { CHECK_RECORD_FILE } from "../storage/lmdb/database-file.js";
import { MANIFEST, type Manifest, writeManifest } from "../storage/manifest.js";
import type { Ports } from "../storage/ports.js";
import { Store } from "../storage/store.js";
import { DRAFT_FOLDER } from "./leftovers.js";
import { renumberLinks } from "./renumber-links.js";
import type { History, RawEvent } from "./salvage.js";

const objectSchema = z.record(z.string(), z.unknown());

type PositionedEvent = Pick<RawEvent, "stream" | "position" | "bytes">;

/** Keeps every other process from writing to a store or opening it, without opening it. */
export function whileLocked<Result>(directory: string, work: () => Result): Result {
  return withLock(join(directory, "work.lock"), () => withLock(join(directory, "commit.lock"), work));
}

/**
 * Builds a new database beside a store's own, over the same packs, lets `fill` write to it, and puts it in the
 * old one's place. Until the last rename, the old one is in use. Call it within `whileLocked`.
 */
export function replaceDatabase<Result>(
  project: Project,
  ports: Ports,
  manifest: Manifest,
  fill: (staging: Store) => Result,
): Result {
  const directory = storeDirectory(project);
  const folder = join(directory, DRAFT_FOLDER);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { mode: 0o700 });
  try {
    symlinkSync("../packs", join(folder, "packs"));
    Database.create(folder);
    writeManifest(folder, manifest);
    using staging = new Store(project, ports, folder);
    const result = staging.exclusive(() => fill(staging));
    staging.release();
    rmSync(join(directory, CHECK_RECORD_FILE), { force: true });
    // A process that still has the old database open must not share a lock table with the new one.
    for (const name of [MANIFEST, "lock.mdb", "data.mdb"])
      renameSync(join(folder, name), join(directory, name));
    syncPath(directory);
    return result;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Writes the runs byte for byte. The store stream is chained anew, which changes nothing where nothing was lost. */
export function writeHistory(staging: Store, history: History): void {
  const newKeys = renumberLinks(history.storeEvents);
  const events: PositionedEvent[] = [
    ...history.runs.values(),
    history.storeEvents.map((event) => withKey(event, newKeys.get(event))),
    impliedStoreEvents(history),
  ].flat();
  events.sort((a, b) => a.position - b.position);
  staging.commit(() => {
    let batch: Buffer[] = [];
    for (const [offset, { stream, bytes }] of events.entries()) {
      batch.push(bytes);
      if (stream === STORE_STREAM) appendStoreEvent(staging, bytes);
      else if (events[offset + 1]?.stream === stream) continue;
      else staging.journal.adopt(stream, batch);
      batch = [];
    }
  });
}

/** The records that are events and match their hash. */
export function intactEvents(records: Iterable<EventRecord>): RawEvent[] {
  const found = new Map<string, RawEvent>();
  for (const record of records) {
    const event = !found.has(record.hash) && sha256(record.bytes) === record.hash && decodeEvent(record);
    if (event) found.set(record.hash, { ...event, bytes: record.bytes });
  }
  return [...found.values()];
}

export function appendStoreEvent({ journal }: Store, bytes: Buffer): void {
  const { length, hash } = journal.head(STORE_STREAM);
  journal.adopt(STORE_STREAM, [withFields(bytes, { index: length, prev: hash })]);
}

function withKey(event: RawEvent, key: string | undefined): PositionedEvent {
  return key === undefined ? event : { ...event, bytes: withFields(event.bytes, { key }) };
}

function withFields(envelope: Buffer, fields: object): Buffer {
  return Buffer.from(JSON.stringify({ ...objectSchema.parse(JSON.parse(envelope.toString())), ...fields }));
}

/** A run's own events show that it was opened and how it ended. Only a signature cannot be made again. */
function impliedStoreEvents({ runs, storeEvents }: History): PositionedEvent[] {
  const known = new Set(storeEvents.map(({ key }) => key));
  const imply = (draft: Draft<StoreEventType>, { at, position }: RawEvent): PositionedEvent[] => {
    const key = `${draft.type} ${draft.data.run}`;
    const place = { stream: STORE_STREAM, index: 0, at, prev: null };
    return known.has(key)
      ? []
      : [{ ...place, position, bytes: Buffer.from(encodeEnvelope({ ...draft, key }, place)) }];
  };
  return [...runs].flatMap(([run, events]) => {
    const [first, last] = [events[0], events.at(-1)];
    const kind = first?.type === "run.started" ? first.data.kind : "import";
    const unsigned = "its seal was lost, and made again by a repair";
    return [
      ...(first ? imply({ type: "run.opened", data: { run, kind } }, first) : []),
      ...(last?.type === "run.finished"
        ? imply({ type: "run.sealed", data: { run, length: events.length, head: last.hash, unsigned } }, last)
        : []),
    ];
  });
}
