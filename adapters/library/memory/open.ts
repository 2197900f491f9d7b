import type { Memory, MemoryIndex } from "../../../cortex/memory.js";
import { dropEarlierTermIndexes } from "../../../journal/storage/indexed-terms.js";
import type { Store } from "../../../journal/storage/store.js";
import { catchUp, eventsBehind, openView } from "../../../journal/storage/views.js";
import { entryView, gapView, incidentView, linkView } from "../../../projections/memory/views.js";
import { targetOf, VerifiedRuns } from "./evidence.js";
import { MEMORY_VIEWS, termView } from "./term-view.js";

const GAPS_CHECKED = 20;
const NOTICEABLE_EVENTS = 10_000;

export interface StoredMemory extends Memory {
  evidence: VerifiedRuns;
}

/** Brings the index up to date. The work depends on what is new since the last time, not on all history. */
export function openMemory(store: Store, onProgress?: (message: string) => void): StoredMemory {
  const behind = eventsBehind(store, MEMORY_VIEWS);
  if (behind > NOTICEABLE_EVENTS) onProgress?.(`Adding ${behind} events to the memory index...`);
  if (store.database.writable) {
    if (behind > 0) dropEarlierTermIndexes(store);
    catchUp(store, MEMORY_VIEWS);
  }
  const [postings, entries] = [openView(store, termView), openView(store, entryView)];
  const [links, incidents] = [openView(store, linkView), openView(store, incidentView)];
  const index: MemoryIndex = {
    postings: (term, limit, between, oldest) => postings.list([term], { reverse: !oldest, limit, between }),
    weight: (term, [time, position]) => postings.get(term, time, position)?.[2] ?? 0,
    entry: (position) => entries.get(position),
    rollbacks: (limit, between) => links.list(["at"], { reverse: true, limit, between }),
    hasRollback: (run) => links.list(["of", run], { limit: 1 }).length > 0,
    incidents: (limit, path) =>
      incidents.list(path === undefined ? ["at"] : ["of", path], { reverse: true, limit }),
  };
  const evidence = new VerifiedRuns(store, (run) => links.list(["of", run]).map(({ rollback }) => rollback));
  // Nobody can tell whether a run that could not be indexed is relevant, so every query warns of it.
  for (const run of openView(store, gapView).list([], { reverse: true, limit: GAPS_CHECKED })) {
    if (evidence.history(run)) evidence.warn(`The memory index lacks run ${run}. Run "agentdiff replay".`);
  }
  return { index, evidence };
}

/** Evidence that owes nothing to a stored view. Finding the rollbacks takes a pass over the list of runs. */
export function openEvidence(store: Store): VerifiedRuns {
  const rollbacks = new Map<string | undefined, string[]>();
  for (const { run, kind } of store.runs()) {
    if (kind !== "rollback") continue;
    const target = targetOf(store.journal.check(run).events);
    if (!rollbacks.get(target)?.unshift(run)) rollbacks.set(target, [run]);
  }
  return new VerifiedRuns(store, (run) => rollbacks.get(run) ?? []);
}
