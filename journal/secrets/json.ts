import { assignedSecrets } from "./assignments.js";
import { isSecretValue, schemeLength, secrecyOf } from "./names.js";
import { shapedSecrets } from "./shapes.js";
import { disjoint, REDACTED, type Span } from "./span.js";

/** JSON in a string in JSON is followed this far, and searched as plain text below that. */
const MAX_NESTING = 8;

/** An open object or array. */
interface Frame {
  isArray: boolean;
  /** The name that the next value goes by: its key, or its array's key. */
  name: string;
  /** A name given as data: the flag before it in an argv, or `name` in `{name, value}`. */
  label: string;
}

export function textSecrets(text: string): Span[] {
  // Nothing shorter can hold both a sign of a secret and a secret.
  return text.length < 7 ? [] : [...shapedSecrets(text), ...assignedSecrets(text)];
}

/** The secrets in JSON text, each within one string or number. Other text is searched as plain text. */
export function jsonSecrets(text: string, nesting = 0): Span[] {
  if (nesting > MAX_NESTING || !isJson(text)) return textSecrets(text);
  const spans: Span[] = [];
  const outer: Frame[] = [];
  let frame: Frame = { isArray: true, name: "", label: "" };
  let atKey = false;
  const token = /["{}[\],]|-?\d[\d.eE+-]*/g;
  for (let match = token.exec(text); match; match = token.exec(text)) {
    const [found] = match;
    const start = match.index;
    if (found === "{" || found === "[") {
      outer.push(frame);
      atKey = found === "{";
      frame = { isArray: !atKey, name: frame.name, label: atKey ? frame.name : "" };
    } else if (found === "}" || found === "]") {
      frame = outer.pop() ?? frame;
    } else if (found === ",") {
      atKey = !frame.isArray;
    } else if (found === '"') {
      token.lastIndex = stringEnd(text, start);
      const value = decode(text.slice(start, token.lastIndex));
      const inner = atKey ? textSecrets(value) : valueSecrets(nameIn(frame), value, nesting);
      for (const span of encodeSpans(text, start + 1, inner)) spans.push(span);
      remember(frame, value, atKey);
      atKey = false;
    } else if (/pass|secret/i.test(frame.name.slice(-20)) && secrecyOf(frame.name) === "secret") {
      // A numeric password is a secret. A numeric token is a count or an index.
      spans.push({ start, end: token.lastIndex, mask: `"${REDACTED}"` });
    }
  }
  return spans;
}

/** The secrets in a whole value, such as one argument or one JSON string, that goes by `name`. */
export function valueSecrets(name: string, value: string, nesting = 0): Span[] {
  const isNextFlag = name.startsWith("-") && value.startsWith("--");
  const start = schemeLength(value);
  if (!isNextFlag && isSecretValue(name, value.slice(start))) return [{ start, end: value.length }];
  return jsonSecrets(value, nesting + 1);
}

function nameIn({ isArray, name, label }: Frame): string {
  return (isArray ? label !== "" : name === "value") ? label : name;
}

function remember(frame: Frame, text: string, isKey: boolean): void {
  if (isKey) frame.name = text;
  else if (frame.isArray) frame.label = isLongFlag(text) ? text : "";
  else if (frame.name === "name" || frame.name === "key") frame.label = text;
}

export function isLongFlag(argument: string): boolean {
  return /^--?[\w.-]{2,100}$/.test(argument);
}

function isJson(text: string): boolean {
  if (!/^\s*["[{]/.test(text) || !/["\]}]/.test(text.trimEnd().slice(-1))) return false;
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

/** Moves spans from a decoded string to its literal, which starts at `from`, so other escapes stay. */
function encodeSpans(json: string, from: number, spans: readonly Span[]): Span[] {
  let position = from;
  let decoded = 0;
  const advanceTo = (offset: number): number => {
    for (; decoded < offset; decoded++) {
      if (json[position] !== "\\") position += 1;
      else position += json[position + 1] === "u" ? 6 : 2;
    }
    return position;
  };
  return disjoint(spans).map(({ start, end, mask }) => ({
    start: advanceTo(start),
    end: advanceTo(end),
    mask: mask && JSON.stringify(mask).slice(1, -1),
  }));
}
