// "What did we do before the release?" is two questions: which run is the release, and what came before that.
import { wordsIn } from "../../projections/memory/terms.js";
import { bare, isName, tokensOf } from "./names.js";
import { parseQuestion, type Question } from "./question.js";
import { JOURNAL_TERMS, VAGUE_TERMS } from "./vocabulary.js";

const RELATION = /^(.*?)\b(before|prior to|after|following|since) (?!(?:the )?last\W*$)(.+)$/i;

export interface Relation {
  /** What is looked for. */
  subject: Question;
  side: "before" | "after";
  /** The work that the subject is placed by, and the words that name it. */
  anchor: Question;
  phrase: string;
  /** The subject names no topic, and so asks for whatever is next in time. */
  isAdjacent: boolean;
}

/** Nothing where the word is part of a topic, as in "close the socket after a timeout". */
export function relationIn(question: Question, now: Date): Relation | undefined {
  const [, head = "", word = "", tail = ""] = RELATION.exec(question.text) ?? [];
  if (
    question.time ||
    !/^\W*(?:what|which|who|show|list|any|(?:the )?(?:\w+ )?(?:runs?|changes|sessions?))\b/i.test(head)
  )
    return undefined;
  const [subject, anchor] = [parseQuestion(head, now), parseQuestion(tail, now)];
  const stateTerms = wordsIn(subject.stateWords).map(({ term }) => term);
  const isAdjacent = wordsIn(subject.topic).every(
    ({ term }) => VAGUE_TERMS.has(term) || JOURNAL_TERMS.has(term) || stateTerms.includes(term),
  );
  const namesWork =
    anchor.runs.length > 0 ||
    anchor.newest !== undefined ||
    /^(?:we|i|the agent)\b/i.test(tail) ||
    tokensOf(tail).map(bare).some(isName);
  if (!isAdjacent && !namesWork) return undefined;
  const side = /^(?:before|prior)/i.test(word) ? "before" : "after";
  return { subject, side, anchor, phrase: `${word} ${tail.replace(/\W+$/, "")}`, isAdjacent };
}
