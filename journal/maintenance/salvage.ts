// Reassembles a history from the events recovered from a damaged database.

import * as z from "zod";
import { groupBy } from "../base/groups.js";
import type { JournalEvent } from "../events/envelope.js";
import { type Seal, STORE_STREAM } from "../events/store.js";
import { isSignatureValid } from "../storage/seals/seal.js";

/** An event with its exact bytes. Its `position` only orders it, and is 0 where it is not known. */
export type RawEvent = JournalEvent & { bytes: Buffer };

export interface History {
  /** The events of each run that is whole, with positions that follow its chain. */
  runs: Map<string, RawEvent[]>;
  /** The store stream's events about those runs, and about runs that were lost earlier. */
  storeEvents: RawEvent[];
  lost: { run_id: string; reason: string }[];
  /** Whether the store stream had no gap. */
  complete: boolean;
}

const storeEventSchema = z.object({ data: z.object({ run: z.string() }) });

/** `isOpen` says whether a run is known not to have finished, so that its end cannot be what is missing. */
export function assembleHistory(found: readonly RawEvent[], isOpen: (run: string) => boolean): History {
  const streams = groupBy(found, ({ stream }) => stream);
  const storeStream = streams.get(STORE_STREAM) ?? [];
  const storeChain = inChainOrder(bestChain(storeStream));
  const unchained = eventsPastGap(storeChain, storeStream).sort((a, b) => b.at.localeCompare(a.at));
  const storeEvents = uniqueStoreEvents([...storeChain, ...unchained]);
  const storeEventsByRun = groupBy(storeEvents, runOf);

  const history: History = { runs: new Map(), storeEvents: [], lost: [], complete: unchained.length === 0 };
  for (const run of new Set([...streams.keys(), ...storeEventsByRun.keys()])) {
    if (run === STORE_STREAM || run === undefined) continue;
    const [events = [], known = []] = [streams.get(run), storeEventsByRun.get(run)];
    if (events.length === 0 && wasRemoved(known)) continue;
    const seal = known.find((event) => event.type === "run.sealed")?.data;
    const chain = bestChain(events, seal?.head);
    const mayBeOpen = isOpen(run) || known.some(({ type }) => type === "run.imported");
    const reason = seal ? sealMismatch(chain, events, seal) : missingEnd(chain, events, mayBeOpen);
    if (reason) history.lost.push({ run_id: run, reason });
    else history.runs.set(run, inChainOrder(chain));
  }
  const gone = new Set<string | undefined>(history.lost.map(({ run_id }) => run_id));
  return { ...history, storeEvents: storeEvents.filter((event) => !gone.has(runOf(event))) };
}

/** The run that a store-stream event is about, even if only a later release knows the event's type. */
export function runOf({ bytes }: RawEvent): string | undefined {
  return storeEventSchema.safeParse(JSON.parse(bytes.toString())).data?.data.run;
}

/** Whether these events of the store stream are all that an earlier repair, or `forget`, left of a run. */
function wasRemoved(known: readonly RawEvent[]): boolean {
  const types = new Set(known.map(({ type }) => type));
  return types.has("run.forgotten")
    ? !types.has("run.opened")
    : known.every(({ type }) => type === "run.lost");
}

function sealMismatch(
  chain: readonly RawEvent[],
  events: readonly RawEvent[],
  seal: Seal,
): string | undefined {
  if (seal.signature && !isSignatureValid(seal)) return "the signature on its seal is invalid";
  if (chain.length > 0) return undefined;
  const { length } = seal;
  const missing = length - new Set(events.map(({ index }) => index)).size;
  return missing > 0
    ? `${missing} of its ${length} events cannot be read`
    : "its events do not match its seal";
}

function missingEnd(
  chain: readonly RawEvent[],
  events: readonly RawEvent[],
  mayBeOpen: boolean,
): string | undefined {
  if (chain.at(-1)?.type === "run.finished") return undefined;
  if (chain.length === 0 || eventsPastGap(chain, events).length > 0)
    return `its event ${chain.length} cannot be read`;
  // A paused run has no lease, so only its last event shows that it is open.
  return mayBeOpen || chain.at(-1)?.type === "run.paused"
    ? undefined
    : `its events from ${chain.length} on cannot be read`;
}

/**
 * The chain from a stream's first event to `head`, or else to its best end. A commit that was killed leaves a
 * branch, which is older than the one that took its place.
 */
function bestChain(events: readonly RawEvent[], head?: string): RawEvent[] {
  const rooted = new Map<string | null, RawEvent>();
  for (const event of events.toSorted((a, b) => a.index - b.index)) {
    const follows =
      event.prev === null ? event.index === 0 : rooted.get(event.prev)?.index === event.index - 1;
    if (follows && !rooted.has(event.hash)) rooted.set(event.hash, event);
  }
  const parents = new Set([...rooted.values()].map(({ prev }) => prev));
  const ends = [...rooted.values()].filter(({ hash }) => (head ? hash === head : !parents.has(hash)));
  const chain: RawEvent[] = [];
  const [end] = ends.sort((a, b) => b.at.localeCompare(a.at));
  for (let event = end; event; event = rooted.get(event.prev)) chain.push(event);
  return chain.reverse();
}

/** The events that lie past a gap after the chain's end. */
function eventsPastGap(chain: readonly RawEvent[], events: readonly RawEvent[]): RawEvent[] {
  const endedAt = chain.at(-1)?.at ?? "";
  return events.filter(({ index, at }) => index >= chain.length && at >= endedAt);
}

/** Gives an event without a position that of the one before it, and lets no position go back. */
function inChainOrder(chain: readonly RawEvent[]): RawEvent[] {
  let position = chain.find((event) => event.position > 0)?.position ?? 0;
  return chain.map((event) => {
    position = Math.max(position, event.position);
    return { ...event, position };
  });
}

/** The first event with each key. Two stores may give one link's key to different runs, and both of those stay. */
export function uniqueStoreEvents(storeEvents: readonly RawEvent[]): RawEvent[] {
  const identityOf = (event: RawEvent): string =>
    event.type === "run.linked" ? `${event.key} ${event.data.run}` : (event.key ?? event.hash);
  return [...groupBy(storeEvents, identityOf).values()].flatMap((same) => same.slice(0, 1));
}
