import { wordsIn } from "../../projections/memory/terms.js";
import { pathTerm } from "../../projections/memory/weights.js";
import type { MemoryIndex } from "../memory.js";
import type { Question } from "./question.js";
import { JOURNAL_TERMS, synonymsOf, VAGUE_TERMS } from "./vocabulary.js";

const MOST_CONCEPTS = 64;

/** One thing that a question's topic names. */
export interface Concept {
  /** As it was written. */
  text: string;
  term: string;
  synonyms: string[];
  /** A `path` was changed by some run. A `compound` adds to its parts. A `vague` word counts for little. */
  kind: "word" | "path" | "compound" | "vague";
}

/** Empty when the question is about history alone. */
export function conceptsOf(question: Question, index: MemoryIndex): Concept[] {
  const { paths, rest } = splitPaths(question.topic, index);
  const stateTerms = new Set(wordsIn(question.stateWords).map(({ term }) => term));
  const isHistory = question.strict || question.states.length > 0 || question.runs.length > 0;
  const isVague = (term: string): boolean =>
    VAGUE_TERMS.has(term) || stateTerms.has(term) || (isHistory && JOURNAL_TERMS.has(term));
  const words = wordsIn(rest)
    .filter(({ term }) => !(isHistory && /^\d{1,2}$/.test(term)))
    .map(({ text, term, compound }): Concept => {
      const kind = compound ? "compound" : isVague(term) ? "vague" : "word";
      return { text, term, kind, synonyms: kind === "word" ? synonymsOf(term) : [] };
    });
  const distinct = new Map([...paths, ...words].map((concept) => [concept.term, concept]));
  const concepts = [...distinct.values()].slice(0, MOST_CONCEPTS);
  if (concepts.some(({ kind }) => kind === "word" || kind === "path")) return concepts;
  return isHistory ? [] : concepts.map((concept) => ({ ...concept, kind: "word" }));
}

/** The words of a text that could be paths, as they would stand in the journal. */
export function pathsIn(text: string): string[] {
  return tokensOf(text).map(bare).filter(looksLikePath);
}

/** What looks like a path and was never changed, such as `async/await`, stays words. */
function splitPaths(topic: string, index: MemoryIndex): { paths: Concept[]; rest: string } {
  const paths: Concept[] = [];
  const rest: string[] = [];
  for (const token of tokensOf(topic)) {
    const text = bare(token);
    const term = pathTerm(text);
    if (looksLikePath(token) && index.postings(term, 1).length > 0)
      paths.push({ text, term, kind: "path", synonyms: [] });
    else rest.push(token);
  }
  return { paths, rest: rest.join(" ") };
}

const tokensOf = (text: string): string[] => text.split(/[\s"'`()<>,;?!]+/);
const bare = (token: string): string => token.replace(/^\.\//, "").replace(/(?::\d+)*[./:]*$/, "");
const looksLikePath = (token: string): boolean => /\/|\.[\p{L}\p{N}]/u.test(token);
