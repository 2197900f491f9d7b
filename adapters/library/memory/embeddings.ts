import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Embedder } from "../../../cortex/provider.js";
import { JournalError } from "../../../journal/base/errors.js";
import type { Project } from "../../../journal/base/location.js";
import type { Store } from "../../../journal/storage/store.js";
import { LOCAL_MODEL } from "../../../journal/storage/vectors.js";
import type { Download } from "../../models/local-embedder.js";
import { openProject } from "../../system/open-project.js";
import { DEFAULT_LOCAL_MODEL } from "./defaults.js";
import { embedNext, indexedRuns, jobsFor } from "./embed-runs.js";
import { openMemory } from "./open.js";
import { countEmbeddings, readLocalIndex, removeVectors, writeLocalIndex } from "./vector-rows.js";

const JOBS_PER_COMMIT = 64;

export interface EmbeddingOptions {
  /** An Ollama embedding model. Without it, a local model is used, which needs no server. */
  model?: string | undefined;
  /** Ollama's address. By default, `$OLLAMA_HOST` or the local one. */
  endpoint?: string | undefined;
  timeoutSeconds?: number | undefined;
  signal?: AbortSignal | undefined;
}

/** The model that embeds the runs, and where it is. */
export interface IndexOptions extends EmbeddingOptions {
  /** The local model's name on the Hugging Face hub, or its folder. By default, the one used last, or the built-in choice. */
  localModel?: string | undefined;
  /** Embeds every run again, as is needed when the name has come to mean another model. */
  rebuild?: boolean | undefined;
  /** Deletes the model's embeddings instead. Without the local ones, searches use words alone again. */
  remove?: boolean | undefined;
  onProgress?: ((message: string) => void) | undefined;
}

/** How many runs were embedded, and how many already were. */
export interface Indexing {
  model: string;
  /** The runs that were embedded now. */
  embedded: number;
  /** Those that had an embedding already. */
  kept: number;
  /** With `remove`, the runs whose embeddings were deleted. */
  removed?: number;
  warnings: string[];
}

/**
 * Embeds the runs that lack an embedding. Each batch is saved as it arrives, so a failure loses none before it.
 * After a local model has been used once, every search uses it and embeds what is new.
 */
export async function indexMemory(project: Project, options: IndexOptions = {}): Promise<Indexing> {
  requireOneModel(options);
  using store = openProject(project);
  const model = options.model ?? localModelFor(store, options.localModel);
  const key = options.model ?? LOCAL_MODEL;
  if (options.remove) {
    // There is one local index, whichever model is named.
    const indexed = options.model ?? readLocalIndex(store)?.model ?? model;
    const removed = countEmbeddings(store)[indexed] ?? 0;
    if (removed > 0 || readLocalIndex(store)) store.database.write(() => removeVectors(store, key));
    return { model: indexed, embedded: 0, kept: 0, removed, warnings: [] };
  }
  const embedder =
    key === LOCAL_MODEL
      ? await openLocal(model, { onProgress: options.onProgress })
      : await openOllama({ ...options, model });
  const position = store.journal.position();
  const memory = openMemory(store, options.onProgress);
  if (key === LOCAL_MODEL && (options.rebuild || readLocalIndex(store)?.model !== model))
    store.commit(() => {
      removeVectors(store, key);
      writeLocalIndex(store, { model, position: 0 });
    });
  const runs = indexedRuns(memory);
  const jobs = jobsFor(store, memory, key, runs, options.rebuild);
  const embedded = new Set<string>();
  for (;;) {
    const batch = await embedNext(store, embedder, jobs, JOBS_PER_COMMIT, options.signal);
    for (const { run } of batch) embedded.add(run);
    if (batch.length < JOBS_PER_COMMIT) break;
    options.onProgress?.(`Embedded ${embedded.size} of ${runs.length} runs...`);
  }
  if (key === LOCAL_MODEL) store.database.write(() => writeLocalIndex(store, { model, position }));
  return {
    model,
    embedded: embedded.size,
    kept: (countEmbeddings(store)[model] ?? 0) - embedded.size,
    warnings: memory.evidence.warnings,
  };
}

function requireOneModel({ model, localModel, endpoint }: IndexOptions): void {
  if (model !== undefined && localModel !== undefined)
    throw new JournalError("usage", "--model is for Ollama, and --local-model is not.", {
      hint: "Give one of them.",
    });
  if (model === undefined && endpoint !== undefined)
    throw new JournalError("usage", "--endpoint is Ollama's address, and no Ollama model is named.", {
      hint: "Add --model, or leave --endpoint out to use the local model.",
    });
}

function localModelFor(store: Store, given: string | undefined): string {
  if (given === undefined) return readLocalIndex(store)?.model ?? DEFAULT_LOCAL_MODEL;
  if (existsSync(given)) return resolve(given);
  if (/^\w[\w.-]*\/\w[\w.-]*$/.test(given)) return given;
  throw new JournalError("usage", `"${given}" is neither a folder nor a model's name.`, {
    hint: `A name on the Hugging Face hub looks like ${DEFAULT_LOCAL_MODEL}.`,
  });
}

export async function openLocal(model: string, download?: Download): Promise<Embedder> {
  const { openLocalEmbedder } = await import("../../models/local-embedder.js");
  return openLocalEmbedder(model, download);
}

export async function openOllama({
  model,
  endpoint,
  timeoutSeconds,
}: EmbeddingOptions & { model: string }): Promise<Embedder> {
  const { createEmbedder } = await import("../../models/embedder.js");
  return createEmbedder({ model, endpoint, timeoutSeconds, truncate: true });
}
