// The keys of memory's embeddings. They are defined here so that pruning can take expired content out of them.
import { removeRows } from "./json-rows.js";
import type { KeyPart } from "./lmdb/table-key.js";
import type { Store } from "./store.js";
import { EMBEDDINGS } from "./views.js";

/** Stands for the local model where Ollama's have their names, none of which begins with a colon. */
export const LOCAL_MODEL = ":local";

/** A run's summary holds only what its events say, and so it lasts. */
export const summaryKey = (model: string, run: string): KeyPart[] => [EMBEDDINGS, model, run];

/** A prompt's passages come from content. Only the local model is given them. */
export const passagesKey = (run: string): KeyPart[] => [...summaryKey(LOCAL_MODEL, run), "prompt"];

export function dropPassageVectors(store: Store, run: string): void {
  removeRows(store, passagesKey(run));
}
