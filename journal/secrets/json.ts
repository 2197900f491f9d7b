import { assignedSecrets } from "./assignments.js";
import { passedSecrets } from "./calls.js";
import { commandSecrets } from "./commands.js";
import { isSecretValue, schemeLength, secrecyOf } from "./names.js";
import { nearbySecrets } from "./nearby.js";
import { kubernetesSecrets, pairedSecrets } from "./pairs.js";
import { positionedSecrets } from "./positions.js";
import { argumentSecrets } from "./programs.js";
import { shapedSecrets } from "./shapes.js";
import { mergeOverlapping, REDACTED, type SecretRange } from "./span.js";
import { tabledSecrets } from "./tables.js";

/** JSON in a string in JSON is followed this far, and searched as plain text below that. */
const MAX_NESTING = 8;

/** An array of strings may be an argv. This many of its first strings are read as one. */
const MAX_ARGUMENTS = 100;

/** A decoded string, and where its literal's content starts in the JSON text. */
interface Literal {
  value: string;
  from: number;
}

/** An open object or array. */
interface Frame {
  isArray: boolean;
  atKey: boolean;
  /** The name that the next value goes by: its key, or its array's key. */
  name: string;
  /** A name given as data: the string before it in an array, or `name` in `{name, value}`. */
  label: string;
  strings: Literal[];
}

const FINDERS = [
  shapedSecrets,
  assignedSecrets,
  pairedSecrets,
  kubernetesSecrets,
  tabledSecrets,
  positionedSecrets,
  passedSecrets,
  commandSecrets,
];

export function textSecrets(text: string): SecretRange[] {
  // Anything shorter cannot hold both a name or prefix and a secret.
  if (text.length < 7) return [];
  const found = FINDERS.flatMap((find) => find(text));
  // Redaction goes round until nothing more is found, and by then a name that had its value is known by the mask.
  return found.length > 0 ? found : nearbySecrets(text);
}

/** The secrets in JSON text, each within one string or number. Other text is searched as plain text. */
export function jsonSecrets(text: string, nesting = 0): SecretRange[] {
  if (nesting > MAX_NESTING || !isJson(text)) return textSecrets(text);
  const found: SecretRange[][] = [];
  const outer: Frame[] = [];
  let frame = openFrame(true, "");
  const tokens = /["{}[\],]|-?\d[\d.eE+-]*/g;
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    const { 0: token, index: start } = match;
    if (token === "{" || token === "[") {
      outer.push(frame);
      frame = openFrame(token === "[", frame.name);
    } else if (token === "}" || token === "]") {
      if (frame.strings.length > 1) found.push(argvSecrets(text, frame.strings));
      frame = outer.pop() ?? frame;
    } else if (token === ",") {
      frame.atKey = !frame.isArray;
    } else if (token === '"') {
      tokens.lastIndex = stringEnd(text, start);
      const literal = { value: decode(text.slice(start, tokens.lastIndex)), from: start + 1 };
      const ranges = frame.atKey
        ? textSecrets(literal.value)
        : valueSecrets(nameIn(frame, literal.value), literal.value, nesting);
      if (ranges.length > 0) found.push(toLiteralRanges(text, literal.from, ranges));
      trackString(frame, literal);
    } else if (secrecyOf(frame.name) === "secret" && !/token$/i.test(frame.name)) {
      // A numeric password is a secret. A numeric token is a count or an index.
      found.push([{ start, end: tokens.lastIndex, mask: `"${REDACTED}"` }]);
    }
  }
  return found.flat();
}

/** The secrets in a whole value, such as one argument or one JSON string, that goes by `name`. */
export function valueSecrets(name: string, value: string, nesting = 0): SecretRange[] {
  const start = schemeLength(value);
  if (isSecretValue(name, value.slice(start))) return [{ start, end: value.length }];
  return jsonSecrets(value, nesting + 1);
}

function nameIn({ isArray, name, label }: Frame, value: string): string {
  if (isArray) return isFlagFor(label, value) ? label : name;
  return /^(?:parameter)?value$/i.test(name) ? label : name;
}

function openFrame(isArray: boolean, name: string): Frame {
  return { isArray, atKey: !isArray, name, label: isArray ? "" : name, strings: [] };
}

function trackString(frame: Frame, literal: Literal): void {
  const { value } = literal;
  if (frame.atKey) frame.name = value;
  else if (frame.isArray || /^(?:name|(?:parameter)?key)$/i.test(frame.name)) frame.label = value;
  if (frame.isArray && frame.strings.length < MAX_ARGUMENTS) frame.strings.push(literal);
  frame.atKey = false;
}

function argvSecrets(json: string, strings: readonly Literal[]): SecretRange[] {
  const ranges = argumentSecrets(strings.map(({ value }) => value));
  return strings.flatMap(({ from }, index) => toLiteralRanges(json, from, ranges[index] ?? []));
}

/** Whether `previous` is a named flag that can have `argument` as its value. */
export function isFlagFor(previous: string, argument: string): boolean {
  return /^--?[\w.-]{2,100}$/.test(previous) && !argument.startsWith("--");
}

function isJson(text: string): boolean {
  // A failed parse is slow, so what plainly is no JSON, or has no string in it, is turned away first.
  if (!/^\s*["[{]/.test(text) || !text.includes('"') || !/["\]}]/.test(text.trimEnd().slice(-1)))
    return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function stringEnd(json: string, opening: number): number {
  let position = opening + 1;
  while (json[position] !== '"') position += json[position] === "\\" ? 2 : 1;
  return position + 1;
}

function decode(literal: string): string {
  return literal.includes("\\") ? String(JSON.parse(literal)) : literal.slice(1, -1);
}

/** Maps ranges in a decoded string to its literal, which starts at `from`, so that other escapes are kept. */
function toLiteralRanges(json: string, from: number, ranges: readonly SecretRange[]): SecretRange[] {
  let position = from;
  let decoded = 0;
  const advanceTo = (offset: number): number => {
    for (; decoded < offset; decoded++) {
      if (json[position] !== "\\") position += 1;
      else position += json[position + 1] === "u" ? 6 : 2;
    }
    return position;
  };
  return mergeOverlapping(ranges).map(({ start, end, mask }) => ({
    start: advanceTo(start),
    end: advanceTo(end),
    mask: mask && JSON.stringify(mask).slice(1, -1),
  }));
}
