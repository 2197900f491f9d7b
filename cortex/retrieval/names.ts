// A question that names an identifier, a version or a file is about that very thing, and not about its parts.
import { baseName } from "../../journal/base/paths.js";
import { termOf, wordsIn } from "../../projections/memory/terms.js";
import { endingsOf, pathTerm } from "../../projections/memory/weights.js";
import type { MemoryIndex } from "../memory.js";
import { isInterrogative } from "./question.js";
import { JOURNAL_TERMS, VAGUE_TERMS } from "./vocabulary.js";

const VERSION = /^(?:v\d+\.\d+|\d+\.\d+\.\d+)[\w.-]*$/i;
const IDENTIFIER = /^(?:_*[a-z]\w*_[a-z\d]\w*|[a-z]{2,}\d*[A-Z][a-z]\w*|[a-z]{1,}[A-Z]{3}\w*)$/;
const CONSTANT = /^[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$/;
const FLAG = /^--[a-z][\w-]+$/;
/** A file or a member, but neither `e.g` nor `Node.js`. */
const DOTTED = /^(?![A-Z][a-z]+\.js$)(?:[\w@.-]*\/)*(?:[\w-]{2,}(?:\.[\w-]+)*\.[a-z]\w*|\.[a-z][\w.-]{2,})$/;
/** Products are spelled so too, as in `TypeScript`. */
const CLASS = /^(?:[A-Z]+[a-z\d]+){2,}$/;
const PROPER_NOUN = /(?<=[a-z,] )[A-Z]+[a-z]\w*(?![\w/-]|\.\w)/g;
/** Such a task names what it is about to make. */
const MAKES_SOMETHING =
  /^\s*(?:please )?(?:add|create|implement|write|introduce|rename|bump|upgrade|update)\b/i;
/** Beside more words than this, a name with capitals may well be a product's. */
const MOST_OTHER_WORDS = 2;

export const tokensOf = (text: string): string[] => text.split(/[\s"'`()<>,;?!]+/);
/** Without punctuation or a line number. A pattern stands for the folder that it starts in. */
export const bare = (token: string): string =>
  token.replace(/^\.\/|\/[^/*]*\*.*/g, "").replace(/(?::\d+)*[./:]*$/, "");
export const isVersion = (text: string): boolean => VERSION.test(text);
export const isIndexed = (index: MemoryIndex, term: string): boolean => index.postings(term, 1).length > 0;
export const isName = (token: string): boolean =>
  [VERSION, IDENTIFIER, CONSTANT, FLAG, DOTTED].some((pattern) => pattern.test(token));

/** The form of a path under which some prompt changed it. One from another machine has more leading folders. */
export function changedPath(path: string, index: MemoryIndex): string | undefined {
  const forms = /^[/~]/.test(path) ? endingsOf(path) : [path];
  return forms.find((form) => isIndexed(index, pathTerm(form)));
}

/**
 * Whether a topic is about something that no prompt has. One such name is enough in a question. A task may well
 * bring new names, so there all of them must be unknown.
 */
export function isAboutUnknownName(topic: string, index: MemoryIndex): boolean {
  if (MAKES_SOMETHING.test(topic)) return false;
  const tokens = tokensOf(topic);
  const isShort = tokens.filter((token) => wordsIn(token).length > 0).length <= MOST_OTHER_WORDS + 1;
  const names = tokens
    .filter((token) => isName(bare(token)) || /\w\/$/.test(token) || (isShort && CLASS.test(bare(token))))
    .map(bare);
  const isUnknown = (name: string): boolean => !isKnown(name, index);
  const isQuestion = isInterrogative(topic);
  if (names.length > 0)
    return isQuestion && !/ or /i.test(topic) ? names.some(isUnknown) : names.every(isUnknown);
  const nouns = (isQuestion ? (topic.match(PROPER_NOUN) ?? []) : []).filter(
    (noun) => wordsIn(noun).length > 0 && !VAGUE_TERMS.has(termOf(noun)) && !JOURNAL_TERMS.has(termOf(noun)),
  );
  return nouns.length > 0 && nouns.every(isUnknown);
}

function isKnown(name: string, index: MemoryIndex): boolean {
  if (changedPath(name, index) !== undefined) return true;
  const last = baseName(name).replace(/^[-_.]+|_+$/g, "");
  // The files of that name lie in other folders.
  if (name.includes("/") && isIndexed(index, pathTerm(baseName(name)))) return false;
  const words = wordsIn(last);
  // A name such as `--all` is a stop word, which the index never has.
  if (words.length === 0) return true;
  const parts = words.filter(({ compound }) => !compound);
  // All that `archivedAt` says is "archived", which may stand in a longer name.
  const whole = words.filter(({ text }) => text === last || parts.length === 1);
  return whole.some(({ term }) => isIndexed(index, term));
}
