// A column of secrets, in CSV, in tab-separated output, or in the table that a database's client prints.
import { isPlaceholder, looksLikePassword, looksRandom, secrecyOf } from "./names.js";
import type { SecretRange } from "./span.js";

/** The end of a cell that may be a secret column's heading. */
const HEADING = /(?:password|passwd|secret|token|key)"? {0,80}(?:[,;\t|]|\r?\n)/gi;
const CELLS: Record<string, RegExp> = {
  "|": /\| *([^|]*)/dg,
  ",": /,(?:"((?:[^"]|"")*)"|([^,]*))/dg,
  ";": /;(?:"((?:[^"]|"")*)"|([^;]*))/dg,
  "\t": /\t([^\t]*)/dg,
};
const LINE_NUMBER = /^ {0,8}\d{1,7}[→\t]/;
const RULE = /^[-+|:= ]+$/;
const MAX_LINE = 4000;

interface Table {
  delimiter: string;
  isNumbered: boolean;
  width: number;
  secretColumns: number[];
}

export function tabledSecrets(text: string): SecretRange[] {
  const ranges: SecretRange[] = [];
  HEADING.lastIndex = 0;
  for (let match = HEADING.exec(text); match; match = HEADING.exec(text)) {
    const heading = lineAt(text, text.lastIndexOf("\n", match.index) + 1);
    const table = tableUnder(heading.text);
    let position = heading.next;
    while (table && position < text.length) {
      const row = lineAt(text, position);
      const found = rowSecrets(table, row.text);
      if (!found) break;
      for (const { start, end } of found) ranges.push({ start: position + start, end: position + end });
      position = row.next;
    }
    HEADING.lastIndex = position;
  }
  return ranges;
}

function lineAt(text: string, start: number): { text: string; next: number } {
  const next = text.indexOf("\n", start) + 1 || text.length;
  return { text: next - start > MAX_LINE ? "" : text.slice(start, next).replace(/\r?\n$/, ""), next };
}

function tableUnder(line: string): Table | undefined {
  const headings = line.replace(LINE_NUMBER, "");
  const delimiter = /[|,;\t]/.exec(headings)?.[0];
  // Code lists names too, but indents them, or puts a blank or a line end after a comma.
  if (!delimiter || !/^\ufeff?[\w "|,;\t-]+$/.test(headings) || /[,;](?: |$)|^\t/.test(headings))
    return undefined;
  const names = cellsOf(delimiter, headings).map(({ value }) => value);
  const secretColumns = names.flatMap((name, column) => (secrecyOf(name) === "secret" ? [column] : []));
  if (secretColumns.length === 0) return undefined;
  return { delimiter, isNumbered: headings !== line, width: names.length, secretColumns };
}

/** Undefined for a line that is no row of the table. */
function rowSecrets(table: Table, line: string): SecretRange[] | undefined {
  const lead = table.isNumbered ? (LINE_NUMBER.exec(line)?.[0].length ?? 0) : 0;
  if (RULE.test(line.slice(lead))) return [];
  const cells = cellsOf(table.delimiter, line.slice(lead));
  if (cells.length !== table.width) return undefined;
  return table.secretColumns.flatMap((column) => {
    const { value = "", start = 0 } = cells[column] ?? {};
    // A manual's table has words under such a heading. An export has none.
    const isSecret =
      table.delimiter === "|"
        ? looksRandom(value) || (looksLikePassword(value) && /^[^`*]*\d/.test(value))
        : /^\S{6,}$/.test(value);
    return isSecret && !isPlaceholder(value)
      ? [{ start: lead + start, end: lead + start + value.length }]
      : [];
  });
}

function cellsOf(delimiter: string, line: string): { value: string; start: number }[] {
  const pattern = CELLS[delimiter];
  // A delimiter in front lets the first cell match like the others, even if it is empty.
  return Array.from(
    pattern ? (delimiter + line).matchAll(pattern) : [],
    ({ 1: first, 2: second, indices }) => ({
      value: (first ?? second ?? "").trimEnd(),
      start: (indices?.findLast((group) => group !== undefined)?.[0] ?? 1) - 1,
    }),
  );
}
