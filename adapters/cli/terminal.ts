import { styleText } from "node:util";

/** The version of the JSON that commands print. Keys are added, never removed or redefined. */
export const SCHEMA_VERSION = 1;

// Control characters, the marks that reorder text, and bytes of a name that were not UTF-8.
const UNPRINTABLE = /[\p{Cc}\p{Cs}\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;
const NAMED: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function spell(character: string): string {
  const code = character.charCodeAt(0);
  const isByte = code <= 0xff || (code >= 0xdc80 && code <= 0xdcff);
  const hex = (isByte ? code & 0xff : code).toString(16);
  return NAMED[character] ?? (isByte ? `\\x${hex.padStart(2, "0")}` : `\\u${hex}`);
}

/** Recorded text as one line that cannot drive the terminal. */
export function escapeLine(text: string): string {
  return text.replace(UNPRINTABLE, spell);
}

/** Like `escapeLine`, but newlines and tabs keep their meaning. */
export function escapeBlock(text: string): string {
  return text.replace(UNPRINTABLE, (found) => (found === "\n" || found === "\t" ? found : spell(found)));
}

/** JSON leaves some control characters as they are. This spells them out, without changing the value. */
export function escapeJson(json: string): string {
  return json.replace(UNPRINTABLE, (found) =>
    found === "\n" ? found : `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function shorten(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).toWellFormed()}…`;
}

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan" | "magenta";
export type Paint = (style: Style, text: string) => string;

/** Colours text only on a terminal, and only if neither `--no-color` nor `NO_COLOR` objects. */
export function painter(wanted: boolean): Paint {
  const enabled = wanted && process.stdout.isTTY && !process.env.NO_COLOR;
  return enabled
    ? (style, text) => styleText(style, text, { validateStream: false })
    : (_style, text) => text;
}

export function printLines(lines: readonly string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join("\n")}\n`);
}

/** Prints an object with `schema_version`, or a list in which each item has it. */
export function printJson(value: object | readonly object[]): void {
  const stamp = (item: object): object => ({ schema_version: SCHEMA_VERSION, ...item });
  const stamped = Array.isArray(value) ? value.map(stamp) : stamp(value);
  process.stdout.write(`${escapeJson(JSON.stringify(stamped, null, 2))}\n`);
}

export function warn(message: string): void {
  process.stderr.write(`warning: ${escapeLine(message)}\n`);
}
