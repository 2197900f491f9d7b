import { messageOf } from "../base/errors.js";
import { damaged, unlessDamaged } from "../base/store-errors.js";
import { type Location, readEntries } from "../storage/content/pack.js";
import { type IndexRow, indexRowsOf } from "../storage/journal-index.js";
import { keyAfter, tableKey } from "../storage/lmdb/table-key.js";
import type { Store } from "../storage/store.js";
import type { View } from "../storage/views.js";
import { catchUp, EMBEDDINGS } from "../storage/views.js";

/** What a replay went through. */
export interface Replay {
  events: number;
  runs: number;
  blobs: number;
  views: string[];
  /** Always empty, since embeddings are kept. */
  dropped_embeddings: string[];
}

export function replay(store: Store, stored: readonly View<unknown>[]): Replay {
  const views = stored.map(({ name }) => name);
  if (store.journal.position() === 0) return { events: 0, runs: 0, blobs: 0, views, dropped_embeddings: [] };
  const counts = store.exclusive(() => {
    const { rows, events, runs } = readLog(store);
    // One transaction, so that no reader and no crash ever meets half an index.
    return store.commit(() => {
      for (const table of ["spans", "keys", "blobs", "stats"] as const) store.database.clear(table);
      const embeddings = tableKey(EMBEDDINGS);
      store.database.clear("views", { start: embeddings, end: keyAfter(embeddings) });
      store.journal.index(rows);
      return { events, runs, blobs: indexPacks(store) };
    });
  });
  catchUp(store, stored);
  return { ...counts, views, dropped_embeddings: [] };
}

function readLog(store: Store): Pick<Replay, "events" | "runs"> & { rows: IndexRow[] } {
  const rows: IndexRow[] = [];
  const log = { events: 0, runs: 0, rows };
  for (
    let events = store.journal.page(0);
    events.length > 0;
    events = store.journal.page(events.at(-1)?.position ?? 0)
  ) {
    log.rows.push(...indexRowsOf(events));
    log.events += events.length;
    log.runs += events.filter(({ type }) => type === "run.opened").length;
  }
  return log;
}

function indexPacks({ content }: Store): number {
  let blobs = 0;
  const index = (hash: string, location: Location): void => {
    if (!content.has(hash)) blobs++;
    content.index.put(hash, location);
  };
  const lists: [string, Location][] = [];
  for (const pack of content.packs()) {
    try {
      for (const [hash, place] of readEntries(content.pathOf(pack))) {
        if (place.chunked) lists.push([hash, { ...place, pack }]);
        else index(hash, { ...place, pack });
      }
    } catch (error) {
      throw damaged(`The pack ${content.pathOf(pack)} cannot be indexed (${messageOf(error)}).`, error);
    }
  }
  // A killed `gc` can leave a list whose chunks it had removed.
  for (const [hash, location] of lists)
    if (unlessDamaged(() => [...content.partsOf(hash, location)].every((part) => content.has(part))))
      index(hash, location);
  return blobs;
}
