/** Finds where JSON values and lines end in UTF-8 bytes, without decoding them. */

export const NEWLINE = 0x0a;
export const COMMA = 0x2c;
export const OPEN_LIST = 0x5b;
export const CLOSE_LIST = 0x5d;
export const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const SPACE = 0x20;

/**
 * Steps over white space and control bytes (a crash can leave zeros, and JSON sequences have separators),
 * and over byte-order marks, which files joined with `cat` have in the middle.
 */
export function skipBlank(bytes: Buffer, from: number): number {
  let at = from;
  for (;;) {
    const byte = bytes[at];
    if (byte !== undefined && byte <= SPACE) at += 1;
    else if (byte === 0xef && bytes[at + 1] === 0xbb && bytes[at + 2] === 0xbf) at += 3;
    else return at;
  }
}

/**
 * The offset just past the value that starts at `from`, or undefined if the bytes end first. It stops
 * early where the text cannot be JSON, so that one cut line does not swallow the rest of a log.
 */
export function endOfValue(bytes: Buffer, from: number): number | undefined {
  let depth = 0;
  let previous = 0;
  for (let at = from; at < bytes.length; at++) {
    const byte = bytes[at] ?? 0;
    if (byte <= SPACE) continue;
    if (byte === QUOTE) {
      at = closingQuote(bytes, at + 1);
      if (bytes[at] === NEWLINE) return at;
    } else if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
      if (previous === CLOSE_OBJECT) return at;
      depth += 1;
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) {
      depth -= 1;
      if (depth <= 0) return depth === 0 ? at + 1 : at;
    } else if (byte === COMMA && depth === 0) return at;
    previous = byte;
  }
  return undefined;
}

/** Where the elements of an object's list of messages start, unless the object is a typed record itself. */
export function findLongList(bytes: Buffer, from: number): { key: string; start: number } | undefined {
  let at = bytes[from] === OPEN_OBJECT ? from : undefined;
  while (at !== undefined && (at === from || bytes[at] === COMMA)) {
    const member = skipBlank(bytes, at + 1);
    const opening = bytes.toString("latin1", member, member + 64);
    if (/^"(type|role)"/.test(opening)) return undefined;
    const [match, key] = /^"(messages|events|items)"\s*:\s*\[/.exec(opening) ?? [];
    if (match && key) return { key, start: member + match.length };
    const end = endOfValue(bytes, member);
    at = end === undefined ? undefined : skipBlank(bytes, end);
  }
  return undefined;
}

function closingQuote(bytes: Buffer, from: number): number {
  const end = bytes.length;
  for (let at = from; at < end; at++) {
    const byte = bytes[at];
    if (byte === QUOTE || byte === NEWLINE) return at;
    if (byte === BACKSLASH) at += 1;
  }
  return end;
}

export function countLines(bytes: Buffer, from: number, to: number): number {
  let count = 0;
  if (to - from < 16) {
    for (let at = from; at < to; at++) if (bytes[at] === NEWLINE) count += 1;
    return count;
  }
  const part = bytes.subarray(from, to);
  for (let at = part.indexOf(NEWLINE); at >= 0; at = part.indexOf(NEWLINE, at + 1)) count += 1;
  return count;
}
