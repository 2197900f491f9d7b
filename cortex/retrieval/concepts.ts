import { baseName } from "../../journal/base/paths.js";
import { type Word, wordsIn } from "../../projections/memory/terms.js";
import { changeTerm, pathTerm } from "../../projections/memory/weights.js";
import type { MemoryIndex } from "../memory.js";
import { bare, changedPath, isIndexed, isName, isVersion, tokensOf } from "./names.js";
import type { Question } from "./question.js";
import { JOURNAL_TERMS, VAGUE_TERMS } from "./vocabulary.js";

const MOST_CONCEPTS = 64;
const CHANGES = {
  created: /^(?:creat|add|introduc)(?:e|ed)?$/i,
  deleted: /^(?:delet|remov)(?:e|ed)$/i,
};
const BETWEEN_VERB_AND_PATH = /^(?:the|file|was|get|got|first|last|originally)$/i;

/** One thing that a question's topic names. */
export interface Concept {
  /** As it was written. */
  text: string;
  term: string;
  /** A `name` is a whole identifier or version that some prompt has. A `vague` word counts for little. */
  kind: "word" | "path" | "name" | "vague";
}

export const isExact = ({ kind }: Concept): boolean => kind === "path" || kind === "name";

/** Empty when the question is about history alone. */
export function conceptsOf(question: Question, index: MemoryIndex): Concept[] {
  const { paths, rest } = splitPaths(question.topic, index);
  const stateTerms = new Set(wordsIn(question.stateWords).map(({ term }) => term));
  const isHistory = question.strict || question.states.length > 0 || question.runs.length > 0;
  const found = wordsIn(rest).filter(({ term }) => !(isHistory && /^\d{1,2}$/.test(term)));
  const isKnownWhole = ({ term, compound }: Word): boolean => compound && isIndexed(index, term);
  // `GitHub` and `third-party` are only words, which add to their parts.
  const names = found.filter(
    (word) => isVersion(word.text) || (isKnownWhole(word) && (isName(word.text) || /-.+-/.test(word.text))),
  );
  const nameParts = new Set(names.flatMap(({ text }) => wordsIn(text)).map(({ term }) => term));
  const isVague = ({ term }: Word): boolean =>
    VAGUE_TERMS.has(term) ||
    nameParts.has(term) ||
    stateTerms.has(term) ||
    (isHistory && JOURNAL_TERMS.has(term));
  const words = found.flatMap((word): Concept[] => {
    const { text, term, compound } = word;
    if (names.includes(word)) return [{ text, term, kind: "name" }];
    return compound && !isKnownWhole(word) ? [] : [{ text, term, kind: isVague(word) ? "vague" : "word" }];
  });
  const distinct = new Map([...paths, ...words].map((concept) => [concept.term, concept]));
  const concepts = [...distinct.values()].slice(0, MOST_CONCEPTS);
  const asWord = (concept: Concept): Concept => ({ ...concept, kind: "word" });
  if (concepts.every(({ kind }) => kind === "vague")) return isHistory ? [] : concepts.map(asWord);
  // In "retry failed jobs", the word of state is part of the topic.
  return concepts.map((concept) =>
    !question.strict && stateTerms.has(concept.term) ? asWord(concept) : concept,
  );
}

/** The words of a text that could be paths, as they would stand in the journal. */
export function pathsIn(text: string): string[] {
  return tokensOf(text).map(bare).filter(looksLikePath);
}

/**
 * A file that no run changed may still be mentioned by its name. Anything else that looks like a path, such as
 * `async/await`, stays words.
 */
function splitPaths(topic: string, index: MemoryIndex): { paths: Concept[]; rest: string } {
  const paths: Concept[] = [];
  const rest: string[] = [];
  const verbs: string[] = [];
  const tokens = tokensOf(topic).filter((token) => !BETWEEN_VERB_AND_PATH.test(token));
  for (const [at, token] of tokens.entries()) {
    // A name such as `Makefile` is a path only by its capital.
    const path =
      looksLikePath(token) || /^[A-Z]\w+(?:file|[A-Z]{3})$/.test(token)
        ? changedPath(bare(token), index)
        : undefined;
    if (path === undefined) {
      rest.push(/\/[^/]*\.\w+$/.test(bare(token)) ? baseName(bare(token)) : token);
      continue;
    }
    const beside = [tokens[at - 1] ?? "", tokens[at + 1] ?? ""];
    const change = Object.entries(CHANGES)
      .flatMap(([type, verb]) => (beside.some((word) => verb.test(word)) ? changeTerm(type, path) : []))
      .find((term) => isIndexed(index, term));
    if (change !== undefined)
      verbs.push(...beside.filter((word) => Object.values(CHANGES).some((verb) => verb.test(word))));
    paths.push({ text: path, term: change ?? pathTerm(path), kind: "path" });
  }
  return { paths, rest: rest.filter((token) => !verbs.includes(token)).join(" ") };
}

const looksLikePath = (token: string): boolean => /\/|\.[\p{L}\p{N}]/u.test(token);
