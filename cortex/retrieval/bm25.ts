// Scores runs against a topic while reading a bounded part of the index, however long the history is.
import type { Posting } from "../../projections/memory/views.js";
import { traitTerm } from "../../projections/memory/weights.js";
import type { MemoryIndex, Period } from "../memory.js";
import type { Concept } from "./concepts.js";

/** The postings that one search reads, shared among its terms. */
const POSTING_BUDGET = 6000;
const FEWEST_PER_TERM = 64;
const MOST_PER_TERM = 1000;
/** The leading runs are looked up under each term whose list was not read to its end. */
const COMPLETED = 100;
/** Counted on top of the real runs, so that in a short history a word which all runs share still tells something. */
const PRIOR_RUNS = 20;

const STRENGTH: Record<Concept["kind"], number> = { word: 1, path: 2, compound: 0.7, vague: 0.25 };
const SYNONYM_STRENGTH = 0.6;
/** A hit covers this share of the weight of the question's most telling words. One shared word is more often chance. */
const COVERAGE_BY_ONE = 0.275;
const COVERAGE_BY_SEVERAL = 0.18;
const TELLING_WORDS = 6;

export interface Match {
  concept: Concept;
  /** The concept's own term, or a synonym. */
  term: string;
  points: number;
  /** What the term tells, whatever its weight in the run. */
  rarity: number;
}

export interface Scored {
  posting: Posting;
  score: number;
  matches: Match[];
}

interface Reading extends Omit<Match, "points"> {
  postings: Posting[];
  /** Older postings were left unread. */
  partial: boolean;
}

/** The runs that are relevant to the concepts, best first. */
export function scoreRuns(index: MemoryIndex, concepts: readonly Concept[], period?: Period): Scored[] {
  const readings = readTerms(index, concepts, period);
  const runs = new Map<number, Scored>();
  for (const reading of readings) {
    for (const posting of reading.postings) {
      const run = runs.get(posting[1]) ?? { posting, score: 0, matches: [] };
      runs.set(posting[1], run);
      credit(run, reading, posting[2]);
    }
  }
  const ranked = [...runs.values()].sort(bestFirst);
  for (const reading of readings.filter(({ partial }) => partial))
    for (const run of ranked.slice(0, COMPLETED))
      credit(run, reading, index.weight(reading.term, run.posting));
  const whole = weightOfQuestion(readings);
  return ranked.filter((run) => isRelevant(run, whole)).sort(bestFirst);
}

export function bestFirst(a: Scored, b: Scored): number {
  return b.score - a.score || newestFirst(a.posting, b.posting);
}

export function newestFirst(a: Posting, b: Posting): number {
  return b[0] - a[0] || b[1] - a[1];
}

function readTerms(index: MemoryIndex, concepts: readonly Concept[], period: Period | undefined): Reading[] {
  const terms = concepts.flatMap((concept) =>
    [concept.term, ...concept.synonyms].map((term) => ({ concept, term })),
  );
  const share = Math.floor(POSTING_BUDGET / terms.length);
  const limit = Math.min(MOST_PER_TERM, Math.max(FEWEST_PER_TERM, share));
  const all = index.postings(traitTerm("run"), MOST_PER_TERM);
  const end = all.reduce((last, [, position]) => Math.max(last, position), 0);
  const total = estimateCount(all, MOST_PER_TERM, end) + PRIOR_RUNS;
  return terms.map(({ concept, term }) => {
    const newest = index.postings(term, limit);
    const count = Math.min(total, Math.max(1, estimateCount(newest, limit, end)));
    const strength = STRENGTH[concept.kind] * (term === concept.term ? 1 : SYNONYM_STRENGTH);
    const rarity = strength * Math.log(1 + (total - count + 0.5) / (count + 0.5));
    const postings = period ? index.postings(term, limit, period) : newest;
    return { concept, term, rarity, postings, partial: postings.length === limit };
  });
}

/** A list that was cut off is taken to be as dense in the rest of the journal as in the part that was read. */
function estimateCount(newest: readonly Posting[], limit: number, end: number): number {
  if (newest.length < limit) return newest.length;
  const start = newest.reduce((first, [, position]) => Math.min(first, position), end);
  return (limit * end) / (end - start + 1);
}

/** A concept counts once, by the best of its terms. */
function credit(run: Scored, { concept, term, rarity }: Reading, weight: number): void {
  const points = rarity * weight;
  const earlier = run.matches.find((match) => match.concept === concept);
  if (points <= (earlier?.points ?? 0)) return;
  run.score += points - (earlier?.points ?? 0);
  if (earlier) Object.assign(earlier, { term, points, rarity });
  else run.matches.push({ concept, term, points, rarity });
}

function weightOfQuestion(readings: readonly Reading[]): number {
  return readings
    .filter(({ concept, term }) => term === concept.term && isTelling(concept))
    .map(({ rarity }) => rarity)
    .sort((a, b) => b - a)
    .slice(0, TELLING_WORDS)
    .reduce((sum, rarity) => sum + rarity, 0);
}

function isRelevant({ matches }: Scored, whole: number): boolean {
  if (matches.some(({ concept }) => concept.kind === "path")) return true;
  const telling = matches.filter(({ concept }) => concept.kind !== "vague");
  const covered = telling.reduce((sum, { rarity }) => sum + rarity, 0);
  return covered > 0 && covered >= whole * (telling.length > 1 ? COVERAGE_BY_SEVERAL : COVERAGE_BY_ONE);
}

function isTelling({ kind }: Concept): boolean {
  return kind === "word" || kind === "path";
}
