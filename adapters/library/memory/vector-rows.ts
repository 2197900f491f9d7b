// How embeddings are stored: a run's summary as floats, and a prompt's passages as bytes after a signature.
import * as z from "zod";
import { cosine, type Similarity } from "../../../cortex/retrieval/similarity.js";
import { readJsonRow, removeRows, writeJsonRow } from "../../../journal/storage/json-rows.js";
import { keyAfter, lastNumber, tableKey } from "../../../journal/storage/lmdb/table-key.js";
import type { Store } from "../../../journal/storage/store.js";
import { LOCAL_MODEL, passagesKey, summaryKey } from "../../../journal/storage/vectors.js";
import { EMBEDDINGS } from "../../../journal/storage/views.js";

/** A SHA-256 in hex. */
const SIGNATURE_BYTES = 64;
const LOCAL_KEY = [EMBEDDINGS, LOCAL_MODEL];

const localIndexSchema = z.object({
  model: z.string(),
  /** Every run that has not grown since this position in the journal is embedded. */
  position: z.number(),
});
export type LocalIndex = z.infer<typeof localIndexSchema>;

/** Undefined until the user has indexed with a local model. */
export const readLocalIndex = (store: Store): LocalIndex | undefined =>
  readJsonRow(store, localIndexSchema, LOCAL_KEY);
export const writeLocalIndex = (store: Store, index: LocalIndex): void =>
  writeJsonRow(store, LOCAL_KEY, index);

export function removeVectors(store: Store, model: string): void {
  removeRows(store, [EMBEDDINGS, model]);
}

export function hasSummary({ database }: Store, model: string, run: string): boolean {
  return database.get("views", tableKey(...summaryKey(model, run))) !== undefined;
}

export function putSummary({ database }: Store, model: string, run: string, vector: readonly number[]): void {
  database.put("views", tableKey(...summaryKey(model, run)), Buffer.from(Float32Array.from(vector).buffer));
}

export function passagesSignature({ database }: Store, run: string, prompt: number): string | undefined {
  return database.get("views", tableKey(...passagesKey(run), prompt))?.toString("latin1", 0, SIGNATURE_BYTES);
}

/** A cosine ignores length, so each vector is scaled to fill a byte. */
export function putPassages(
  { database }: Store,
  run: string,
  prompt: number,
  signature: string,
  vectors: readonly number[][],
): void {
  const scaled = vectors.flatMap((vector) => {
    const largest = Math.max(...vector.map(Math.abs)) || 1;
    return vector.map((value) => Math.round((127 * value) / largest));
  });
  const row = Buffer.concat([Buffer.from(signature, "latin1"), Buffer.from(Int8Array.from(scaled).buffer)]);
  database.put("views", tableKey(...passagesKey(run), prompt), row);
}

/** How near each prompt is. A run without passages has its summary, which stands for its first prompt. */
export function similarities(store: Store, model: string, query: readonly number[]): Similarity[] {
  const found: Similarity[] = [];
  for (const { run, prompt, value } of rowsIn(store, [model])) {
    if (prompt === undefined) {
      if (value.length === query.length * Float32Array.BYTES_PER_ELEMENT)
        found.push({
          run,
          prompt: 1,
          similarity: cosine(query, new Float32Array(new Uint8Array(value).buffer)),
        });
      continue;
    }
    let similarity = 0;
    for (let at = SIGNATURE_BYTES; at + query.length <= value.length; at += query.length)
      similarity = Math.max(
        similarity,
        cosine(query, new Int8Array(value.buffer, value.byteOffset + at, query.length)),
      );
    // A run's summary sorts just before its passages.
    if (prompt === 1 && found.at(-1)?.run === run) found.pop();
    found.push({ run, prompt, similarity });
  }
  return found;
}

/** How many runs each model has embedded. */
export function countEmbeddings(store: Store): Record<string, number> {
  const runs = new Map<string, Set<string>>();
  const local = readLocalIndex(store)?.model ?? LOCAL_MODEL;
  for (const { model, run } of rowsIn(store, [])) {
    const name = model === LOCAL_MODEL ? local : model;
    runs.set(name, (runs.get(name) ?? new Set<string>()).add(run));
  }
  return Object.fromEntries([...runs].map(([model, { size }]) => [model, size]));
}

/** In batches, so that memory does not grow with the history. */
function* rowsIn(
  { database }: Store,
  prefix: readonly string[],
): Generator<{ model: string; run: string; prompt: number | undefined; value: Buffer }> {
  const start = tableKey(EMBEDDINGS, ...prefix);
  for (const rows of database.scan("views", { start, end: keyAfter(start) })) {
    for (const { key, value } of rows) {
      const [, model = "", run, ofPrompt] = key.toString().split("\0");
      if (run) yield { model, run, prompt: ofPrompt ? lastNumber(key) : undefined, value };
    }
  }
}
