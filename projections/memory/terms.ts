import { stem } from "porter2";
import { memoize } from "../../journal/base/memoize.js";
import { names } from "../../journal/policy/tool-effects/argv.js";

const STOP_WORDS =
  names(`a about after again all also am an and another any anything are as at be because been before being
  between both but by can could did didn do does doesn doing don done during each earlier ever everything for from get got had has
  have he here how i if in instead into is isn it its just let ll lot lots many may me might more most much must my
  need no not now of off on once only onto or other our out over own per please re s same shall she should since so some
  something such t tell than that the their them then there these they this those through to too under until up us ve
  very via want was wasn we were what when where whether which while who whose why will with without would you your`);

/** Verbs that are also written as one word with their particle. */
const PHRASAL: readonly (readonly [RegExp, string])[] = [
  [/\btim(?:e[sd]?|ing)[ -]outs?\b/gi, "timeout"],
  [/\b(?:log(?:s|ged|ging)?|sign(?:s|ed|ing)?)[ -]in\b|\bsignin\b/gi, "login"],
  [/\b(?:log(?:s|ged|ging)?|sign(?:s|ed|ing)?)[ -]out\b/gi, "logout"],
  [/\b(sign|clean|set|back|start|look)(?:s|ed|t?ing)?[ -]up\b/gi, "$1up"],
  [/\bshut(?:s|ting)?[ -]down\b/gi, "shutdown"],
  [/\broll(?:s|ed|ing)?[ -]back\b/gi, "rollback"],
];

const IDENTIFIER = /[\p{L}\p{N}\p{M}]+(?:[_-]+[\p{L}\p{N}\p{M}]+)*/gu;
const PART_BOUNDARY =
  /[_-]+|(?<=[\p{Ll}\p{N}])(?=\p{Lu}\p{Ll})|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}ー]+/gu;
const VERSION =
  /(?<![\p{L}\p{N}.])v?\d{1,9}(?:\.\d{1,9}){1,3}(?:-(?:alpha|beta|rc|pre|next|dev)[.\d]{0,8}\b)?(?!\.?\d)/giu;
const DOTTED = /(?<![\w.-])[a-z_][\w-]{1,60}(?:\.[a-z_][\w-]{0,60}){1,6}/gi;
const LONGEST_TERM = 64;

/** A word as it was written, and the term that it is indexed under. */
export interface Word {
  text: string;
  term: string;
  /** A whole identifier, whose parts are words of their own. */
  compound: boolean;
}

/** The words of prose, code or a path. `parseHTTPHeader` gives its three parts, and itself as a compound. */
export function wordsIn(text: string): Word[] {
  const joined = PHRASAL.reduce((soFar, [pattern, word]) => soFar.replace(pattern, word), text);
  const identifiers = joined.normalize("NFKC").replace(UNSPACED, overlappingPairs).match(IDENTIFIER) ?? [];
  return [
    ...identifiers.filter(({ length }) => length <= LONGEST_TERM).flatMap(wordsOfIdentifier),
    ...dottedIn(text),
  ];
}

/** Versions, file names and members, each as a whole: `3.0.0` has the same parts as `3.3.0`. */
function dottedIn(text: string): Word[] {
  const whole = (found: string, term = found): Word => ({
    text: found,
    term: term.toLowerCase(),
    compound: true,
  });
  const versions = (text.match(VERSION) ?? []).map((found) => whole(found, found.replace(/^v/i, "")));
  const names = (text.match(DOTTED) ?? []).flatMap((found) => {
    // `this.res.send` is also found as `res.send`.
    const parts = found.split(".");
    const pairs = parts.slice(1).map((part, at) => `${parts[at]}.${part}`);
    return [...new Set([found, ...pairs])].map((name) => whole(name));
  });
  return [...versions, ...names];
}

function wordsOfIdentifier(identifier: string): Word[] {
  const parts = identifier.split(PART_BOUNDARY);
  const words = parts
    .filter((part) => !STOP_WORDS.has(part.toLowerCase()))
    .map((text) => ({ text, term: termOf(text), compound: false }));
  return parts.length > 1
    ? [...words, { text: identifier, term: termOf(parts.join("")), compound: true }]
    : words;
}

/** Case, Latin accents, British `-ise` and English endings make no difference. */
export const termOf = memoize((word): string => {
  const plain = word
    .toLowerCase()
    .normalize("NFD")
    .replace(/(?<=[a-z])\p{M}+/gu, "")
    .normalize("NFC");
  // The stemmer makes "ad" of these.
  if (plain === "added" || plain === "adding") return "add";
  return /^[a-z]+$/.test(plain) ? stem(plain.replace(/(?<=.{4})is(e[sdr]?|ing|ations?)$/, "iz$1")) : plain;
});

/** In a script without spaces, each two neighbouring characters stand in for a word. */
function overlappingPairs(run: string): string {
  const characters = Array.from(run);
  const pairs = characters.slice(1).map((character, at) => characters[at] + character);
  return ` ${pairs.join(" ") || run} `;
}
