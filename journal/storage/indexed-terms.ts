// The keys of memory's word index. They are defined here so that pruning can take expired words out of it.
import * as z from "zod";
import { type KeyPart, keyAfter, tableKey } from "./lmdb/table-key.js";
import type { Store } from "./store.js";

export const TERM_INDEX = { name: "memory-terms", version: 5 } as const;

/** The terms that one prompt is indexed under. */
export const indexedTermsSchema = z.object({
  /** Changes when the prompt must be indexed again. */
  signature: z.string(),
  time: z.number(),
  position: z.number(),
  /** From events, which stay for good. */
  lasting: z.array(z.string()),
  /** Only from files and texts in the content store. */
  expiring: z.array(z.string()),
});
export type IndexedTerms = z.infer<typeof indexedTermsSchema>;

/** Where the index lists a run's terms, prompt by prompt. No word holds a colon. */
export const termListOf = (run: string): string => `terms:${run}`;

/** An index that an earlier release built is never read again, but holds words that must be able to expire. */
export function dropEarlierTermIndexes(store: Store): void {
  for (let version = 1; version < TERM_INDEX.version; version++) {
    const checkpoint = tableKey("checkpoint", TERM_INDEX.name, version);
    const start = tableKey(TERM_INDEX.name, version);
    const { database } = store;
    for (const rows of database.scan("views", { start, end: keyAfter(start) }))
      database.write(() => {
        for (const key of [checkpoint, ...rows.map((row) => row.key)]) database.remove("views", key);
      });
  }
}

/** Removes the words that only a run's content gave. */
export function dropExpiringTerms({ database }: Store, run: string): void {
  const keyOf = (...parts: KeyPart[]): Buffer => tableKey(TERM_INDEX.name, TERM_INDEX.version, ...parts);
  const start = keyOf(termListOf(run));
  for (const { key, value } of database.range("views", { start, end: keyAfter(start) })) {
    const listed = indexedTermsSchema.parse(JSON.parse(value.toString()));
    for (const term of listed.expiring) database.remove("views", keyOf(term, listed.time, listed.position));
    database.put("views", key, Buffer.from(JSON.stringify({ ...listed, expiring: [] })));
  }
}
