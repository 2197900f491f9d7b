// "What did we do before the release?" is two questions: which run is the release, and what came before that.
import { wordsIn } from "../../projections/memory/terms.js";
import { bare, isName, tokensOf } from "./names.js";
import { parseQuestion, type Question } from "./question.js";
import { JOURNAL_TERMS, VAGUE_TERMS } from "./vocabulary.js";

const RELATION = /^(.*?)\b(before|prior to|after|following|since|between) (?!(?:the )?last\W*$)(.+?)\W*$/i;
const ASKS_FOR_WORK = /^\W*(?:what|which|who|show|list|any|(?:the )?(?:\w+ )?(?:runs?|changes|sessions?))\b/i;

export interface Relation {
  /** What is looked for. */
  subject: Question;
  /** The work that it must follow, and that it must precede. At least one is given. */
  after: Question | undefined;
  before: Question | undefined;
  /** The words that say so. */
  phrase: string;
  /** The subject names no topic, and so asks for whatever is next in time. */
  isAdjacent: boolean;
}

/** Nothing where the word is part of a topic, as in "close the socket after a timeout". */
export function relationIn(question: Question, now: Date): Relation | undefined {
  const [, head = "", word = "", tail = ""] = RELATION.exec(question.text) ?? [];
  if (question.time || !ASKS_FOR_WORK.test(head)) return undefined;
  const isBetween = /between/i.test(word);
  const [first, second] = (isBetween ? tail.split(/ and /i, 2) : [tail]).map((text) =>
    parseQuestion(text, now),
  );
  if (!first || (isBetween && !second)) return undefined;
  const subject = parseQuestion(head, now);
  const stateTerms = wordsIn(subject.stateWords).map(({ term }) => term);
  const isAdjacent = wordsIn(subject.topic).every(
    ({ term }) => VAGUE_TERMS.has(term) || JOURNAL_TERMS.has(term) || stateTerms.includes(term),
  );
  if (!isAdjacent && !namesWork(first)) return undefined;
  const [after, before] = /before|prior/i.test(word) ? [undefined, first] : [first, second];
  return { subject, after, before, phrase: `${word} ${tail}`, isAdjacent };
}

function namesWork({ text, runs, newest }: Question): boolean {
  return (
    runs.length > 0 ||
    newest !== undefined ||
    /^(?:we|i|the agent)\b/i.test(text) ||
    tokensOf(text).map(bare).some(isName)
  );
}
