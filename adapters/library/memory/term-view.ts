import * as z from "zod";
import { sha256 } from "../../../journal/base/hash.js";
import type { JournalEvent } from "../../../journal/events/envelope.js";
import { advance } from "../../../journal/events/projection.js";
import { gateOf } from "../../../journal/run/masking-gate.js";
import {
  type IndexedTerms,
  indexedTermsSchema,
  TERM_INDEX,
  termListOf,
} from "../../../journal/storage/indexed-terms.js";
import { readJsonRow } from "../../../journal/storage/json-rows.js";
import type { Store } from "../../../journal/storage/store.js";
import type { View, ViewRows } from "../../../journal/storage/views.js";
import { factsProjection } from "../../../projections/memory/card.js";
import { NO_TEXTS, outlinesOf, sourceEventsOf } from "../../../projections/memory/prompt.js";
import { type Posting, placesOf, RUN_VIEWS } from "../../../projections/memory/views.js";
import { weightsOf } from "../../../projections/memory/weights.js";
import { readTexts } from "./texts.js";

/** The inverted index: by term, then the prompts, oldest first. Events alone give it no rows. */
export const termView: View<Posting> = {
  ...TERM_INDEX,
  schema: z.tuple([z.number(), z.number(), z.number()]),
  start: () => undefined,
  evolve: () => undefined,
  output: () => [],
  rowsWithContent,
};

export const MEMORY_VIEWS: readonly View<unknown>[] = [termView, ...RUN_VIEWS];

/** When a conversation grows, only the prompts that changed have their content read again. */
function* rowsWithContent(store: Store, events: readonly JournalEvent[]): ViewRows<object | undefined> {
  const [first] = events;
  if (first?.type !== "run.started" || first.data.kind === "ask" || first.data.kind === "rollback") return;
  const { state } = advance(factsProjection, undefined, gateOf(store).events(events));
  const [{ run }, facts] = [state, factsProjection.output(state)];
  const places = placesOf(run);
  for (const outline of facts ? outlinesOf(run, facts) : []) {
    const [time = 0, position = 0] = places[outline.number - 1] ?? [];
    const lasting = weightsOf(outline, NO_TEXTS);
    const signature = sha256(JSON.stringify([[...lasting], sourceEventsOf(outline)]));
    const key = [termListOf(run.id), position];
    const earlier = readJsonRow(store, indexedTermsSchema, [TERM_INDEX.name, TERM_INDEX.version, ...key]);
    if (earlier?.signature === signature) continue;
    const weights = weightsOf(outline, readTexts(store, run, outline));
    for (const term of earlier ? [...earlier.lasting, ...earlier.expiring] : [])
      if (!weights.has(term)) yield [[term, time, position], undefined];
    for (const [term, weight] of weights)
      yield [
        [term, time, position],
        [time, position, weight],
      ];
    const expiring = [...weights.keys()].filter((term) => !lasting.has(term));
    yield [key, { signature, time, position, lasting: [...lasting.keys()], expiring } satisfies IndexedTerms];
  }
}
