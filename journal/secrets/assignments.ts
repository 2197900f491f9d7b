import { isSecretValue, looksRandom, NAME_ENDING, schemeLength, secrecyOf } from "./names.js";
import { matchAt, REDACTED, type Span } from "./span.js";

const CLOSING_QUOTE = String.raw`(?:\\{0,7}["']\]?)?`;
const TYPED = ": ?&?[a-z]{3,9} = ";
const OPERATOR = String.raw`[ \t]{0,20}(?::=|=>|\?=|=(?![=~])|:(?!:))[ \t]{0,20}`;
// The lookbehind reads the whole name, once its ending and a separator have been found.
const ASSIGNMENT = new RegExp(
  String.raw`${NAME_ENDING}(?=[\\"' \t:=?])(?<=([\w-]{1,100}))(${CLOSING_QUOTE}(?:${TYPED}|${OPERATOR})| {1,20})`,
  "gi",
);

const OPENING_QUOTE = /[bfr]?\\{0,7}["'`]/y;
const BARE_WORD = /[^\s"'`\\,;&|()<>]*/y;
const IDENTIFIER = /^[*!@:]?[a-z_$][\w$]*(?:(?:\??\.|::)[a-z_$][\w$]*)*[!?.:\]}]*$/i;
const SIZED_TYPE = /^(?:[iuf]|u?int|float|bytes)\d+(?:array)?$/i;

interface Assignment {
  name: string;
  separator: string;
  /** The few characters before the name, on its line. */
  before: string;
  /** Where the value starts. */
  start: number;
}

/** The values given to secret names: in code, configuration, environments, flags, queries and headers. */
export function assignedSecrets(text: string): Span[] {
  const spans: Span[] = [];
  ASSIGNMENT.lastIndex = 0;
  for (let match = ASSIGNMENT.exec(text); match; match = ASSIGNMENT.exec(text)) {
    const [, name = "", separator = ""] = match;
    if ((separator.trim() === "" && !name.startsWith("--")) || secrecyOf(name) === "no") continue;
    const start = ASSIGNMENT.lastIndex;
    const nameStart = start - separator.length - name.length;
    const lead = text.slice(Math.max(0, nameStart - 40), nameStart);
    const assignment = { name, separator, start, before: lead.slice(lead.lastIndexOf("\n") + 1) };
    const quote = matchAt(OPENING_QUOTE, text, start);
    const value = quote ? quotedValue(text, assignment, quote) : bareValue(text, assignment);
    if (value.secret) spans.push({ start: value.start, end: value.end });
    // No text is read twice as a value, which keeps the search linear.
    ASSIGNMENT.lastIndex = value.end;
  }
  return spans;
}

type Value = Span & { secret: boolean };

function quotedValue(text: string, { name, before, start: opening }: Assignment, quote: string): Value {
  const inside = opening + quote.length;
  // The quote ends a string, as in `ask("Password: ")`, or this is `shown ? "password" : "text"`.
  if (matchAt(/[\s),;|\]}]|\+\s?[\w.]{1,40}\s?[+);]/y, text, inside) || /(?:\?|case) ["']$/.test(before)) {
    return { start: inside, end: inside, secret: false };
  }
  const end = closingQuote(text, inside, quote.replace(/^[bfr]/, ""));
  const start = Math.min(end, inside + schemeLength(text.slice(inside, end)));
  const secret = isSecretValue(name, text.slice(start, end));
  return { start, end: secret ? end : start, secret };
}

/** Where a string ends, or else its line. The quote may itself be escaped, as in JSON within JSON. */
function closingQuote(text: string, from: number, quote: string): number {
  const escapes = quote.length - 1;
  let backslashes = 0;
  for (let position = from; position < text.length; position++) {
    const character = text[position];
    if (character === "\n" || character === "\r") return position;
    if (character === quote.at(-1) && backslashes % (2 * escapes + 2) === escapes) return position - escapes;
    backslashes = character === "\\" ? backslashes + 1 : 0;
  }
  return text.length;
}

function bareValue(text: string, assignment: Assignment): Value {
  const { name, separator, before } = assignment;
  const scheme = schemeLength(text.slice(assignment.start, assignment.start + 20));
  const start = assignment.start + scheme;
  const whole = (value: string): Value => ({
    start,
    end: start + value.length,
    secret: isSecretValue(name, value),
  });
  if (text.startsWith(REDACTED, start)) return whole(REDACTED);
  if (/cookie$/i.test(name) && separator.startsWith(":") && matchAt(/[\w.-]{1,100}=/y, text, start)) {
    return whole(matchAt(/[^\r\n"'\\]*(?:(?<==)"[^\r\n"]*"[^\r\n"'\\]*)?/y, text, start));
  }
  // A line of an env file may hold characters that would end a shell word.
  if (separator === "=" && /^(?:export )?$/.test(before) && name === name.toUpperCase()) {
    const line = matchAt(/[^\s"'`\\]+(?=\r?\n|$)/y, text, start);
    if (line && !/^[\w.]+(?:\(.*\)|\[.*\]);?$/.test(line.slice(0, 200))) return whole(line);
  }
  const word = matchAt(BARE_WORD, text, start);
  const after = text.slice(start + word.length, start + word.length + 3);
  const value = whole(word);
  value.secret &&=
    scheme > 0
      ? !/^[a-z]{1,7}$/.test(word) || !after.startsWith(" ")
      : isLiteral(word.slice(0, 200), after, assignment);
  return value;
}

/** Whether an unquoted word is the secret itself, and not code or prose that speaks of one. */
function isLiteral(word: string, after: string, { name, separator, before }: Assignment): boolean {
  if ((/^[(<]/.test(after) && !/[@#%^]/.test(word)) || /^(?:[[{]|[\w$.]+\[)/.test(word)) return false;
  if (name.startsWith("--")) return separator === "=" || !/^(?:-|[A-Z_]+$)/.test(word);
  if (/\b(?:const|let|var|val|mut|this|self)[ .]$/.test(before) || before.endsWith("${")) return false;
  const inList = /^[,)]/.test(after) || /[(,] ?$/.test(before);
  if (separator === "=" && !inList && !/^(?:process\.env|os|self|this|args|config)\./.test(word)) return true;
  if (!IDENTIFIER.test(word)) return word.length >= 4 && !word.startsWith("/");
  if (looksRandom(word)) return true;
  if (inList || after.startsWith(";") || /[.:]\w/.test(word) || SIZED_TYPE.test(word)) return false;
  if (/\d/.test(word)) return word.length >= 6;
  // What remains is a plain word, which is a value only as a whole line of YAML or as a header.
  const alone = /^[\s-]*$/.test(before) && /^(?:$|\r?\n| #)/.test(after);
  const isSetting = alone && (/^[a-z]+$/.test(word) || /^[A-Z_]+$/.test(name)) && word !== name;
  return separator.startsWith(": ") && !separator.includes("=") && (isSetting || /^x-/i.test(name));
}
