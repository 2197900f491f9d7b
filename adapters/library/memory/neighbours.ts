import type { Embedder } from "../../../cortex/provider.js";
import { type Neighbour, nearest } from "../../../cortex/retrieval/similarity.js";
import { JournalError } from "../../../journal/base/errors.js";
import { shellQuote } from "../../../journal/base/shell-quote.js";
import { counted } from "../../../journal/base/units.js";
import { STORE_STREAM } from "../../../journal/events/store.js";
import type { Store } from "../../../journal/storage/store.js";
import { LOCAL_MODEL } from "../../../journal/storage/vectors.js";
import { embedNext, indexedRuns, jobsFor } from "./embed-runs.js";
import { type EmbeddingOptions, openLocal, openOllama } from "./embeddings.js";
import type { StoredMemory } from "./open.js";
import { hasSummary, type LocalIndex, readLocalIndex, similarities, writeLocalIndex } from "./vector-rows.js";

/** A few seconds of work. More than that waits for the next search, or for `index`. */
const MOST_UPKEEP = 64;
/** The cosine of unrelated texts, for a history that is too short to show it. */
const UNRELATED = { local: 0.1, ollama: 0.4 };

/** Undefined unless the user has indexed with a local model. If that cannot be loaded, words still serve. */
export async function localNeighbours(
  store: Store,
  memory: StoredMemory,
  text: string,
  signal: AbortSignal | undefined,
): Promise<Neighbour[] | undefined> {
  const local = readLocalIndex(store);
  if (!local) return undefined;
  try {
    const embedder = await openLocal(local.model);
    await keepUp(store, memory, local, embedder, signal);
    const [query = []] = await embedder.embed([text], signal);
    return nearest(similarities(store, LOCAL_MODEL, query), UNRELATED.local);
  } catch (error) {
    if (!(error instanceof JournalError && error.code === "provider")) throw error;
    memory.evidence.warn(`Only words were searched. ${error.message} ${error.hint}`);
    return undefined;
  }
}

async function keepUp(
  store: Store,
  memory: StoredMemory,
  local: LocalIndex,
  embedder: Embedder,
  signal: AbortSignal | undefined,
): Promise<void> {
  const position = store.journal.position();
  if (position === local.position || !store.database.writable) return;
  const grown = [...store.journal.streamsAfter(local.position)].filter((stream) => stream !== STORE_STREAM);
  const jobs = jobsFor(store, memory, LOCAL_MODEL, grown.reverse());
  try {
    await embedNext(store, embedder, jobs, MOST_UPKEEP, signal);
    if (!jobs.next().done)
      memory.evidence.warn(
        'Some runs are not embedded yet, and only words can find them. Run "agentdiff cortex memory index".',
      );
    else
      store.database.write(() => {
        if (readLocalIndex(store)?.model === local.model) writeLocalIndex(store, { ...local, position });
      });
  } catch (error) {
    // A full disk must not fail a search.
    if (!(error instanceof JournalError && error.code === "store")) throw error;
    memory.evidence.warn(`New runs could not be embedded. ${error.message}`);
  }
}

/** Runs that cannot be compared are counted in a warning. */
export async function ollamaNeighbours(
  store: Store,
  memory: StoredMemory,
  text: string,
  options: EmbeddingOptions & { model: string },
): Promise<Neighbour[]> {
  const { model, signal } = options;
  const runs = indexedRuns(memory).filter((run) => store.entry("run.sealed", run));
  const stored = runs.filter((run) => hasSummary(store, model, run)).length;
  const [query] = stored > 0 ? await (await openOllama(options)).embed([text], signal) : [];
  const found = query ? similarities(store, model, query) : [];
  const usable = new Set(found.map(({ run }) => run));
  // A run without a verified card is never embedded, and indexing again would not help.
  if (runs.some((run) => !usable.has(run) && memory.evidence.card(run))) {
    const remedy = shellQuote(["--model", model, ...(usable.size < stored ? ["--rebuild"] : [])]);
    memory.evidence.warn(
      `Embeddings from ${model} are missing for ${runs.length - usable.size} of ${counted(runs.length, "run")}, ` +
        `which only words can find. Run "agentdiff cortex memory index ${remedy}".`,
    );
  }
  return nearest(found, UNRELATED.ollama);
}
