import { conceptsOf } from "../../../cortex/retrieval/concepts.js";
import { parseQuestion } from "../../../cortex/retrieval/question.js";
import { type Hit, search } from "../../../cortex/retrieval/search.js";
import { JournalError } from "../../../journal/base/errors.js";
import type { Project } from "../../../journal/base/location.js";
import { gateOf } from "../../../journal/run/masking-gate.js";
import { redactText } from "../../../journal/secrets/redact.js";
import { leasedRuns } from "../../../journal/storage/lease.js";
import type { Store } from "../../../journal/storage/store.js";
import { openProject } from "../../system/open-project.js";
import { SEARCH_LIMIT } from "./defaults.js";
import { localNeighbours, ollamaNeighbours } from "./neighbours.js";
import { openMemory, type StoredMemory } from "./open.js";

/** A pasted log is searched by its start. */
export const LONGEST_QUERY = 4000;

/** How many runs to find, and how to rank them. */
export interface SearchOptions {
  /** The most runs to return. */
  limit?: number | undefined;
  /** Runs that come first, whatever the query: ids, their prefixes or suffixes, or `latest`. */
  runs?: readonly string[] | undefined;
  /** Leaves out the local model that `indexMemory` set up, which takes about a second to load. */
  wordsOnly?: boolean | undefined;
  /** Ranks by this Ollama model's embeddings, which `indexMemory` makes, instead of the local model's. */
  embeddingModel?: string | undefined;
  /** Ollama's address, for the query's embedding. */
  embeddingEndpoint?: string | undefined;
  /** The moment that "yesterday" counts back from. */
  now?: Date | undefined;
  signal?: AbortSignal | undefined;
  /** Told of work that will take a while. */
  onProgress?: ((message: string) => void) | undefined;
}

/** The runs that a search found, best first. */
export interface SearchResult {
  hits: Hit[];
  /** What was left out, and why. */
  warnings: string[];
}

/** The verified runs that bear on a query, best first. A query that matches nothing has no hits. */
export async function searchMemory(
  project: Project,
  query: string,
  options: SearchOptions = {},
): Promise<SearchResult> {
  using store = openProject(project);
  const memory = openMemory(store, options.onProgress);
  const hits = await findHits(store, memory, query, options);
  return { hits, warnings: memory.evidence.warnings };
}

export async function findHits(
  store: Store,
  memory: StoredMemory,
  query: string,
  {
    limit = SEARCH_LIMIT,
    embeddingModel: model,
    embeddingEndpoint: endpoint,
    signal,
    now = new Date(),
    ...options
  }: SearchOptions,
): Promise<Hit[]> {
  requireText(query);
  requireCount(limit, "a limit");
  const runs = options.runs?.map((reference) => memory.evidence.require(reference).run_id);
  const text = redactText(gateOf(store).text(query))
    .replaceAll(`${store.project.root}/`, "")
    .slice(0, LONGEST_QUERY);
  const question = parseQuestion(text, now);
  warnOfUnusableIds(memory, question.runs);
  // "The last failed run" has no meaning to compare, and need not wait for a model.
  const usesLocal =
    !options.wordsOnly && conceptsOf(question, memory.index).some(({ kind }) => kind === "word");
  const neighbours =
    model !== undefined
      ? await ollamaNeighbours(store, memory, text, { model, endpoint, signal })
      : usesLocal
        ? await localNeighbours(store, memory, text, signal)
        : undefined;
  const hits = search(memory, { question, now, limit: Math.max(limit, runs?.length ?? 0), runs, neighbours });
  if (hits.length === 0 || question.time || question.newest !== undefined) warnOfOpenRuns(store, memory);
  return hits;
}

export function requireText(text: string): void {
  if (text.trim() === "")
    throw new JournalError("usage", "The question is empty.", { hint: "Say what you are looking for." });
}

export function requireCount(value: number, name: string): void {
  if (!Number.isInteger(value) || value < 1)
    throw new JournalError("usage", `${value} is not ${name}.`, { hint: "Give a whole number from 1 up." });
}

/** Twelve digits alone may be a commit, so only a whole id is sure to mean a run. */
function warnOfUnusableIds({ evidence }: StoredMemory, ids: readonly string[]): void {
  for (const id of ids.filter((named) => named.includes("-"))) {
    try {
      evidence.require(id);
    } catch (error) {
      if (!(error instanceof JournalError)) throw error;
      evidence.leaveOut(error);
    }
  }
}

/** "The last run", or one that nothing was found for, may well be a command that has no card yet. */
function warnOfOpenRuns(store: Store, { evidence }: StoredMemory): void {
  for (const run of leasedRuns(store)) {
    const kind = store.entry("run.opened", run)?.data.kind;
    if (kind === "command" && !store.entry("run.sealed", run))
      evidence.warn(`Run ${run} has not finished, so it is not in memory. See "agentdiff inspect ${run}".`);
  }
}
