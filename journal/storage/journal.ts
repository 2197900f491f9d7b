import { sha256 } from "../base/hash.js";
import { noteWorkSize } from "../base/heap.js";
import { damaged } from "../base/store-errors.js";
import type { Draft } from "../events/catalog.js";
import { type Chain, EMPTY_HEAD, type Head, readChain } from "../events/chain.js";
import { decodeEvent, type EventRecord, encodeEnvelope, type JournalEvent } from "../events/envelope.js";
import {
  decodeSegment,
  type IndexRow,
  indexRowsOf,
  keyRow,
  type StreamSegment,
  segmentRow,
} from "./journal-index.js";
import type { Database } from "./lmdb/database.js";
import { keyAfter, lastNumber, numberKey, tableKey } from "./lmdb/table-key.js";

const HASH_BYTES = 32;
const PAGE = 1000;
const MOST_FIRST_EVENTS = 32;

const firstEvents = new Map<string, JournalEvent>();
/** A forgotten event leaves a row with an empty envelope, so that later events keep their positions. */
const GAP_HASH = sha256("");

/** The append-only log of hash-chained streams. The table `events` maps a position to a hash and an envelope. */
export class Journal {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Appends the drafts as one durable transaction, and returns the stream's new head. */
  append(stream: string, drafts: readonly Draft[]): Head {
    return this.#database.write(() => {
      const at = new Date().toISOString();
      const from = this.head(stream);
      const start = this.position() + 1;
      let { length, hash } = from;
      for (const draft of drafts) {
        const position = start + length - from.length;
        if (draft.key !== undefined && !this.#claimKey(stream, draft.key, position)) continue;
        hash = this.#putEvent(position, encodeEnvelope(draft, { stream, index: length, at, prev: hash }));
        length++;
      }
      const count = length - from.length;
      if (hash && count > 0)
        this.index([segmentRow(stream, { index: from.length, position: start, count, hash })]);
      return { length, hash };
    });
  }

  /** Appends envelopes that were written elsewhere, byte for byte. They must continue the stream. */
  adopt(stream: string, envelopes: readonly Buffer[]): Head {
    return this.#database.write(() => {
      const start = this.position() + 1;
      const records = envelopes.map((bytes, offset) => ({
        bytes,
        hash: sha256(bytes),
        position: start + offset,
      }));
      const events = verifiedEvents(readChain(stream, records, this.head(stream)));
      for (const { position, bytes } of records) this.#putEvent(position, bytes.toString());
      this.index(indexRowsOf(events));
      return this.head(stream);
    });
  }

  /** Leaves gaps, so that the next event gets this position. */
  skipTo(position: number): void {
    this.#database.write(() => {
      for (let next = this.position() + 1; next < position; next++) this.#putEvent(next, "");
    });
  }

  /** Adds index rows for events that are already in the log. */
  index(rows: readonly IndexRow[]): void {
    for (const { table, key, value } of rows) this.#database.put(table, key, value);
  }

  /** The position of the newest event of all, or 0. */
  position(): number {
    this.#database.refreshEvents();
    const [last] = this.#database.range("events", { reverse: true, limit: 1 });
    return last ? lastNumber(last.key) : 0;
  }

  head(stream: string): Head {
    const [segment] = this.#segmentsBefore(stream, undefined, 1);
    return segment ? { length: segment.index + segment.count, hash: segment.hash } : EMPTY_HEAD;
  }

  /** A stream's events after `from`. Throws if any fails verification. */
  read(stream: string, from: Head = EMPTY_HEAD): JournalEvent[] {
    return verifiedEvents(this.check(stream, from));
  }

  /** Like `read`, but returns what is wrong instead of throwing. */
  check(stream: string, from: Head = EMPTY_HEAD): Chain {
    const head = this.head(stream);
    const chain: Chain = { events: [], issues: [] };
    noteWorkSize(head.length - from.length);
    let { length, hash } = from;
    // A page at a time, so that a long run's bytes are not all held beside its events.
    for (let start = from.length; start < head.length; start += PAGE) {
      const records = this.records(stream, start, Math.min(start + PAGE, head.length));
      const { events, issues } = readChain(stream, records, { length, hash });
      chain.events.push(...events);
      chain.issues.push(...issues);
      length += records.length;
      hash = records.at(-1)?.hash ?? hash;
    }
    if (length !== head.length || hash !== head.hash) {
      chain.issues.push({
        path: stream,
        reason: `its ${length} events do not end at its head of ${head.length}`,
      });
    }
    return chain;
  }

  /** The stored form of a stream's events from index `start` up to `end`, unverified. */
  records(stream: string, start = 0, end = this.head(stream).length): EventRecord[] {
    if (start >= end) return [];
    const later = this.#database.range("spans", {
      start: tableKey(stream, start + 1),
      end: tableKey(stream, end),
    });
    return [...this.#segmentsBefore(stream, start, 1), ...later.map(decodeSegment)].flatMap((segment) => {
      const positionOf = (index: number): number => segment.position + index - segment.index;
      return this.#between(
        positionOf(Math.max(start, segment.index)),
        positionOf(Math.min(end, segment.index + segment.count)),
      );
    });
  }

  /** The event at one index of a stream. */
  at(stream: string, index: number): JournalEvent | undefined {
    const [record] = this.records(stream, index, index + 1);
    return record && (index === 0 ? decodeFirst(record) : decodeVerified(record));
  }

  /** The event that was appended with this idempotency key. */
  find(stream: string, key: string): JournalEvent | undefined {
    this.#database.refreshEvents();
    const position = this.#database.get("keys", tableKey(stream, key));
    return position && this.page(lastNumber(position) - 1, 1)[0];
  }

  /** What follows `prefix` in each of a stream's short idempotency keys that has it. No event is read. */
  keysUnder(stream: string, prefix: string): string[] {
    this.#database.refreshEvents();
    const start = tableKey(stream, prefix).subarray(0, -1);
    return this.#database
      .range("keys", { start, end: keyAfter(start) })
      .map(({ key }) => key.toString("utf8", start.length, key.length - 1));
  }

  /** A stream's events, newest first, read only as far as they are used. */
  *newestFirst(stream: string): Generator<JournalEvent> {
    for (
      let end = this.head(stream).length, size = 8;
      end > 0;
      end -= size, size = Math.min(size * 2, PAGE)
    ) {
      const start = Math.max(0, end - size);
      const records = this.records(stream, start, end);
      if (records.length !== end - start)
        throw damaged(`Events of ${stream} are missing before index ${end}.`);
      for (const record of records.reverse()) yield decodeVerified(record);
    }
  }

  /** The next events of all streams after a position, or none at the end. Throws if one is damaged or missing. */
  page(after: number, limit = PAGE): JournalEvent[] {
    const events: JournalEvent[] = [];
    for (let from = after, last = this.position(); from < last && events.length < limit; ) {
      const end = Math.min(from + limit - events.length, last);
      const records = this.#between(from + 1, end + 1);
      if (records.length < end - from) throw damaged(`Events are missing after position ${from}.`);
      for (const record of records) if (!isGap(record)) events.push(decodeVerified(record));
      from = end;
    }
    return events;
  }

  /** The stored form of all events after a position, in order and unverified. */
  *everyRecord(after = 0): Generator<EventRecord> {
    for (let start = after + 1, last = this.position(); start <= last; start += PAGE) {
      yield* this.#between(start, start + PAGE).filter((record) => !isGap(record));
      this.#database.refreshEvents();
    }
  }

  /** The streams that gained events after a position. Damage is left for whoever reads them to find. */
  streamsAfter(position: number): Set<string> {
    const streams = new Set<string>();
    for (const { bytes } of this.everyRecord(position)) {
      const stream = /^\{"stream":"([^"\\]+)"/.exec(bytes.toString("latin1", 0, 96))?.[1];
      if (stream) streams.add(stream);
    }
    return streams;
  }

  #between(start: number, end: number): EventRecord[] {
    if (start >= end) return [];
    return this.#database
      .range("events", { start: numberKey(start), end: numberKey(end) })
      .map(({ key, value }) => ({
        bytes: value.subarray(HASH_BYTES),
        hash: value.toString("hex", 0, HASH_BYTES),
        position: lastNumber(key),
      }));
  }

  /** The segments that start at or before an index, last first. */
  #segmentsBefore(stream: string, index: number | undefined, limit: number): StreamSegment[] {
    this.#database.refreshEvents();
    const end = tableKey(stream);
    const start = index === undefined ? keyAfter(end) : tableKey(stream, index);
    return this.#database.range("spans", { start, end, reverse: true, limit }).map(decodeSegment);
  }

  #putEvent(position: number, envelope: string): string {
    const value = Buffer.allocUnsafe(HASH_BYTES + Buffer.byteLength(envelope));
    value.write(envelope, HASH_BYTES);
    const hash = sha256(value.subarray(HASH_BYTES));
    value.write(hash, "hex");
    this.#database.append(numberKey(position), value);
    return hash;
  }

  #claimKey(stream: string, key: string, position: number): boolean {
    const row = keyRow(stream, key, position);
    const free = this.#database.get("keys", row.key) === undefined;
    if (free) this.index([row]);
    return free;
  }
}

function isGap({ bytes, hash }: EventRecord): boolean {
  return bytes.length === 0 && hash === GAP_HASH;
}

/** A hook looks up its run's first event several times, and the policy in it is slow to parse. */
function decodeFirst(record: EventRecord): JournalEvent {
  const known = firstEvents.get(record.hash);
  if (known?.position === record.position && sha256(record.bytes) === record.hash) return known;
  if (firstEvents.size >= MOST_FIRST_EVENTS) firstEvents.clear();
  const event = decodeVerified(record);
  firstEvents.set(record.hash, event);
  return event;
}

function decodeVerified(record: EventRecord): JournalEvent {
  const event = sha256(record.bytes) === record.hash ? decodeEvent(record) : undefined;
  if (!event) throw damaged(`The event at position ${record.position} does not match its hash.`);
  return event;
}

function verifiedEvents({ events, issues: [issue] }: Chain): JournalEvent[] {
  if (issue) throw damaged(`${issue.path} fails verification: ${issue.reason}.`);
  return events;
}
