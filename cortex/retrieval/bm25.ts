// Scores prompts against a topic while reading a bounded part of the index, however long the history is.
import type { Posting } from "../../projections/memory/views.js";
import { traitTerm } from "../../projections/memory/weights.js";
import type { MemoryIndex } from "../memory.js";
import { type Concept, isExact } from "./concepts.js";
import type { Question } from "./question.js";

/** The postings that one search reads, shared among its terms. */
const POSTING_BUDGET = 4000;
const FEWEST_PER_TERM = 64;
const MOST_PER_TERM = 600;
const RUNS_SAMPLED = 600;
/** The leading runs are looked up under each term whose list was not read to its end. */
const COMPLETED = 100;
/** Added to the number of runs, so that in a short history a word that all runs share still has some IDF. */
const PRIOR_RUNS = 20;

/** As in BM25+: what a term counts for even in the longest diff. */
const LEAST_WEIGHT = 1;
/** A long diff has some words of any long question by chance. In a question this short, each word is looked for. */
const FEW_WORDS = 2;
const STRENGTH: Record<Concept["kind"], number> = { word: 1, path: 2, name: 2, vague: 0.25 };

export interface Match {
  concept: Concept;
  /** The term's IDF, scaled by the kind of concept. It does not depend on the term's weight in the prompt. */
  idf: number;
}

export interface ScoredPrompt {
  posting: Posting;
  /** What it is ranked by: BM25, with BM25+ for the terms that are looked for. */
  score: number;
  /** BM25+ for all terms. Both are divided by the length of the question's IDF vector, so one floor serves any question. */
  overlap: number;
  matches: Match[];
}

interface TermPostings extends Match {
  postings: Posting[];
  /** Further postings were left unread. */
  partial: boolean;
}

/** About how many runs there are, and the position of the newest. */
interface IndexExtent {
  runs: number;
  end: number;
}

/** The prompts that have any of the concepts, best first. */
export function scorePrompts(
  index: MemoryIndex,
  concepts: readonly Concept[],
  question: Question,
): ScoredPrompt[] {
  const termLists = readTerms(index, concepts, question);
  const length = Math.hypot(...termLists.map(({ idf }) => idf));
  const isShort = concepts.filter(({ kind }) => kind !== "vague").length <= FEW_WORDS;
  const prompts = new Map<number, ScoredPrompt>();
  const addMatch = (prompt: ScoredPrompt, { concept, idf }: Match, weight: number): void => {
    if (weight === 0 || prompt.matches.some((match) => match.concept === concept)) return;
    prompt.score += (idf * (weight + (isShort || isExact(concept) ? LEAST_WEIGHT : 0))) / length;
    prompt.overlap += (idf * (weight + LEAST_WEIGHT)) / length;
    prompt.matches.push({ concept, idf });
  };
  for (const termList of termLists) {
    for (const posting of termList.postings) {
      const prompt = prompts.get(posting[1]) ?? { posting, score: 0, overlap: 0, matches: [] };
      prompts.set(posting[1], prompt);
      addMatch(prompt, termList, posting[2]);
    }
  }
  const ranked = [...prompts.values()].sort(bestFirst);
  for (const termList of termLists.filter(({ partial }) => partial))
    for (const prompt of ranked.slice(0, COMPLETED))
      addMatch(prompt, termList, index.weight(termList.concept.term, prompt.posting));
  return ranked.sort(bestFirst);
}

export function bestFirst(a: ScoredPrompt, b: ScoredPrompt): number {
  return b.score - a.score || newestFirst(a.posting, b.posting);
}

export function newestFirst(a: Posting, b: Posting): number {
  return b[0] - a[0] || b[1] - a[1];
}

function readTerms(
  index: MemoryIndex,
  concepts: readonly Concept[],
  { time, oldest }: Question,
): TermPostings[] {
  const { runs, end } = extentOf(index);
  const share = Math.floor(POSTING_BUDGET / concepts.length);
  const limit = Math.min(MOST_PER_TERM, Math.max(FEWEST_PER_TERM, share));
  return concepts.map((concept) => {
    const newest = index.postings(concept.term, limit);
    const count = Math.min(runs, Math.max(1, estimateCount(newest, limit, end)));
    const postings = time || oldest ? index.postings(concept.term, limit, time?.period, oldest) : newest;
    return {
      concept,
      idf: STRENGTH[concept.kind] * idfOf(count, runs),
      postings,
      partial: postings.length === limit,
    };
  });
}

function extentOf(index: MemoryIndex): IndexExtent {
  const newest = index.postings(traitTerm("run"), RUNS_SAMPLED);
  const end = newest.reduce((last, [, position]) => Math.max(last, position), 0);
  return { runs: estimateCount(newest, RUNS_SAMPLED, end) + PRIOR_RUNS, end };
}

/** BM25's inverse document frequency. */
function idfOf(count: number, runs: number): number {
  return Math.log(1 + (runs - count + 0.5) / (count + 0.5));
}

/** A list that was cut off is taken to be as dense in the rest of the journal as in the part that was read. */
function estimateCount(newest: readonly Posting[], limit: number, end: number): number {
  if (newest.length < limit) return newest.length;
  const start = newest.reduce((first, [, position]) => Math.min(first, position), end);
  return (limit * end) / (end - start + 1);
}
