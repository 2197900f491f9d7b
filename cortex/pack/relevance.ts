// Which of a run's lines a question is about.
import { wordsIn } from "../../projections/memory/terms.js";
import { VAGUE_TERMS } from "../retrieval/vocabulary.js";

/** A whole identifier says more than any of its parts. */
const COMPOUND_WEIGHT = 3;
/** Of a line that is cut, this much is kept before the word that was asked about. */
const LEAD_IN = 40;

/** Scores each text by the question's words that it has. A word that few of the texts have counts most. */
export function relevanceOf(texts: readonly string[], question: string): number[] {
  const asked = askedTerms(question);
  const shared = texts.map(
    (text) => new Set(wordsIn(text).flatMap(({ term }) => (asked.has(term) ? term : []))),
  );
  const counts = new Map<string, number>();
  for (const terms of shared) for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + 1);
  const weightOf = (term: string): number =>
    (asked.get(term) ?? 0) * Math.log(1 + texts.length / (counts.get(term) ?? 1));
  return shared.map((terms) => [...terms].reduce((sum, term) => sum + weightOf(term), 0));
}

/** The part of a long text where the question's strongest word stands. Undefined if it has none. */
export function windowOf(text: string, question: string, length: number): string | undefined {
  const asked = askedTerms(question);
  const strength = ({ term }: { term: string }): number => (asked.get(term) ?? 0) * term.length;
  const [word] = wordsIn(text)
    .filter(strength)
    .sort((a, b) => strength(b) - strength(a));
  if (!word) return undefined;
  const at = text.indexOf(word.text);
  if (at + word.text.length <= length) return text;
  return `…${text.slice(Math.min(at - LEAD_IN, text.length - length + 1)).toWellFormed()}`;
}

function askedTerms(question: string): Map<string, number> {
  const words = wordsIn(question).filter(({ term }) => !VAGUE_TERMS.has(term));
  return new Map(words.map(({ term, compound }) => [term, compound ? COMPOUND_WEIGHT : 1]));
}
