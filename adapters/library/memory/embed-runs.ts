import type { Embedder } from "../../../cortex/provider.js";
import { embeddedText, passagesOf } from "../../../cortex/retrieval/similarity.js";
import { sha256 } from "../../../journal/base/hash.js";
import type { Store } from "../../../journal/storage/store.js";
import { LOCAL_MODEL } from "../../../journal/storage/vectors.js";
import { sourceEventsOf } from "../../../projections/memory/prompt.js";
import { traitTerm } from "../../../projections/memory/weights.js";
import { VerifiedRuns } from "./evidence.js";
import type { StoredMemory } from "./open.js";
import { hasSummary, passagesSignature, putPassages, putSummary } from "./vector-rows.js";

const EVERY_PROMPT = 2 ** 31 - 1;

/** Texts to embed, and where their vectors go. */
interface Job {
  run: string;
  texts: string[];
  save(vectors: number[][]): void;
}

/** Newest first. */
export function indexedRuns({ index }: StoredMemory): string[] {
  const runs = index
    .postings(traitTerm("run"), EVERY_PROMPT)
    .flatMap(([, position]) => index.entry(position)?.run ?? []);
  return [...new Set(runs)];
}

/**
 * What these runs lack. A summary is made once, so an open session gets none. Ollama may be another machine, so it is
 * sent only summaries, and no content.
 */
export function* jobsFor(
  store: Store,
  memory: StoredMemory,
  model: string,
  runs: Iterable<string>,
  again = false,
): Generator<Job> {
  for (const run of runs) {
    const isSealed = store.entry("run.sealed", run) !== undefined;
    const lacksSummary = isSealed && (again || !hasSummary(store, model, run));
    // The summary is saved last, so a run that has one is complete.
    if (!lacksSummary && (isSealed || model !== LOCAL_MODEL)) continue;
    // Evidence keeps all that it has read, so each run gets its own. Rollbacks are not embedded.
    const evidence = new VerifiedRuns(store, () => []);
    const card = evidence.card(run);
    for (const warning of evidence.warnings) memory.evidence.warn(warning);
    if (!card) continue;
    const hasContent = (): boolean => store.entry("run.pruned", run) === undefined;
    for (const outline of model === LOCAL_MODEL && hasContent() ? evidence.outlines(run) : []) {
      const signature = sha256(JSON.stringify(sourceEventsOf(outline)));
      const prompt =
        passagesSignature(store, run, outline.number) !== signature && evidence.prompt(run, outline.number);
      if (!prompt) continue;
      yield {
        run,
        texts: passagesOf(prompt),
        // The content may expire while the model works.
        save: (vectors) => hasContent() && putPassages(store, run, outline.number, signature, vectors),
      };
    }
    if (lacksSummary)
      yield {
        run,
        texts: [embeddedText(card)],
        save: ([vector = []]) => putSummary(store, model, run, vector),
      };
  }
}

/** Embeds up to `most` of the jobs, and saves them in one transaction. Returns those, so none at the end. */
export async function embedNext(
  store: Store,
  embedder: Embedder,
  jobs: Iterator<Job>,
  most: number,
  signal: AbortSignal | undefined,
): Promise<Job[]> {
  const batch: Job[] = [];
  while (batch.length < most) {
    const next = jobs.next();
    if (next.done) break;
    batch.push(next.value);
  }
  if (batch.length === 0) return batch;
  const vectors = await embedder.embed(
    batch.flatMap(({ texts }) => texts),
    signal,
  );
  store.database.write(() => {
    for (const job of batch) {
      const own = vectors.splice(0, job.texts.length);
      // Nothing may be left of a run that was forgotten meanwhile.
      if (store.journal.head(job.run).length > 0) job.save(own);
    }
  });
  return batch;
}
