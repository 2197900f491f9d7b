// Ranks prompts by a question's topic: its words, and its meaning where there are embeddings.
// The constants were chosen on the Express questions of test/bench/recall.mjs.
import { wordsIn } from "../../projections/memory/terms.js";
import { traitTerm } from "../../projections/memory/weights.js";
import type { MemoryIndex } from "../memory.js";
import { bestFirst, type ScoredPrompt, scorePrompts } from "./bm25.js";
import {
  inOrder,
  isOfKind,
  MOST_CANDIDATES,
  orderReason,
  promptsOf,
  type RunCandidate,
  selectionReasons,
} from "./candidates.js";
import { type Concept, isExact } from "./concepts.js";
import { isIndexed } from "./names.js";
import type { Question } from "./question.js";
import type { Neighbour } from "./similarity.js";

/** What a neighbour's lead adds to the score by words. */
const MEANING_WEIGHT = 6;
const STATE_FACTOR = 2;
/** The least overlap of words, and the least lead, that make a prompt relevant if memory has all the topic's words. */
const WORDS_FLOOR = 0.9;
const LEAD_FLOOR = 0.25;
/** The lead that is needed on top, if it has none of them. */
const LEAD_IF_UNFAMILIAR = 0.2;
/** In fewer prompts than this, most words have yet to come up, so an unknown one says less. */
const LONG_HISTORY = 100;
/** Beside the best hit, one with this share of its score is listed, and one with the next counts as its equal. */
const LISTED_SHARE = 0.5;
const EQUAL_SHARE = 0.75;

interface Scored extends ScoredPrompt {
  neighbour?: Neighbour;
  isInState?: boolean;
}

/** The prompts that bear on the topic, best first, or in the order of time if that is what was asked. */
export function byTopic(
  index: MemoryIndex,
  question: Question,
  concepts: readonly Concept[],
  neighbours: readonly Neighbour[] = [],
): RunCandidate[] {
  const specific = concepts.filter(({ kind }) => kind !== "vague");
  if (specific.length === 0) return [];
  const byWords = scorePrompts(index, concepts, question).filter((found) => coverage(found) > 0);
  // A question that only names paths and identifiers is not answered by something like them.
  const isOnlyExact = specific.every(isExact);
  const scored = withMeaning(index, byWords, isOnlyExact ? [] : neighbours, question);
  const ranked = selected(index, scored, question).sort(bestFirst);
  const stateTerms = new Set(wordsIn(question.stateWords).map(({ term }) => term));
  // A prompt that failed answers "why did the build fail?" without holding the word "fail".
  const hasAll = ({ matches, isInState }: Scored): boolean =>
    specific.every(
      (concept) =>
        matches.some((match) => match.concept === concept) || (isInState && stateTerms.has(concept.term)),
    );
  const standsOut = relevance(index, specific);
  const [best] = ranked;
  if (!best || !ranked.some((found) => hasAll(found) || standsOut(found))) return [];
  const listed = ranked.filter(
    (found) =>
      hasAll(found) ||
      found.score >= LISTED_SHARE * best.score ||
      (found.isInState && found.matches.length > 0),
  );
  const asked = question.newest !== undefined;
  // "The last change to the login timeout" is not the last one that has "login", or both words deep in its diff.
  const isEqual = (found: Scored): boolean =>
    isOnlyExact
      ? coverage(found) >= coverage(best)
      : found.score >= EQUAL_SHARE * best.score ||
        (hasAll(found) && found.overlap >= EQUAL_SHARE * best.overlap);
  const ordered = asked ? inOrder(listed.filter(isEqual), question, ({ posting }) => posting) : listed;
  return ordered.map(({ run, prompt, score, matches, neighbour }) => ({
    run,
    prompt,
    score: asked ? 1 : score / best.score,
    asked,
    states: question.strict ? question.states : [],
    matches,
    reasons: [
      ...(asked ? [orderReason(question)] : []),
      ...selectionReasons(question),
      ...(neighbour ? [`meaning: similarity ${neighbour.similarity.toFixed(2)}`] : []),
    ],
  }));
}

/** In whole numbers, so that the same matches in another order give the same sum. */
function coverage({ matches }: ScoredPrompt): number {
  return matches.reduce(
    (sum, { concept, idf }) => sum + (concept.kind === "vague" ? 0 : Math.round(idf * 100)),
    0,
  );
}

/** Something is always the best match, which is not enough. Words that no prompt has are a sign of a new subject. */
function relevance(index: MemoryIndex, specific: readonly Concept[]): (found: Scored) => boolean {
  const unknown = specific.filter(({ term }) => !isIndexed(index, term)).length / specific.length;
  const history = index.postings(traitTerm("run"), LONG_HISTORY).length / LONG_HISTORY;
  const familiar = 1 - unknown * history;
  return ({ overlap, matches, neighbour }) =>
    matches.some(({ concept }) => isExact(concept)) ||
    overlap * familiar >= WORDS_FLOOR ||
    (neighbour?.lead ?? 0) >= LEAD_FLOOR + LEAD_IF_UNFAMILIAR * (1 - familiar);
}

/** Those of the question's kind. A state is a condition in "failed runs", and only a hint in "failed payments". */
function selected(
  index: MemoryIndex,
  scored: readonly Scored[],
  question: Question,
): (Scored & { run: string; prompt: number })[] {
  const { states, strict } = question;
  return scored.slice(0, strict ? undefined : MOST_CANDIDATES).flatMap((found) => {
    const entry = isOfKind(index, question, found.posting) && index.entry(found.posting[1]);
    if (!entry) return [];
    const isInState = states.some((state) =>
      state === "rolled_back"
        ? index.hasRollback(entry.run)
        : index.weight(traitTerm(state), found.posting) > 0,
    );
    if (strict && states.length > 0 && !isInState) return [];
    return { ...found, ...entry, isInState, score: found.score * (isInState ? STATE_FACTOR : 1) };
  });
}

function withMeaning(
  index: MemoryIndex,
  byWords: readonly ScoredPrompt[],
  neighbours: readonly Neighbour[],
  { time }: Question,
): Scored[] {
  const scored = new Map<number, Scored>(byWords.map((found) => [found.posting[1], found]));
  const [from, to] = time?.period ?? [0, Number.POSITIVE_INFINITY];
  for (const neighbour of neighbours) {
    const { posting } =
      promptsOf(index, neighbour.run).find(({ prompt }) => prompt === neighbour.prompt) ?? {};
    if (!posting || posting[0] < from || posting[0] >= to) continue;
    const found = scored.get(posting[1]) ?? { posting, score: 0, overlap: 0, matches: [] };
    scored.set(posting[1], { ...found, score: found.score + MEANING_WEIGHT * neighbour.lead, neighbour });
  }
  return [...scored.values()].sort(bestFirst);
}
