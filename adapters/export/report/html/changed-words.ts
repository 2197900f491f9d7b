import { diffWordsWithSpace } from "diff";
import type { Token } from "../views.js";

/** From one offset in a line up to another. */
export type Range = [start: number, end: number];

const MOST_EDITS = 300;
/** In a line that is mostly new, marks would only add noise. */
const MOST_MARKED = 0.75;
/** Where lines do not pair up, unrelated ones share words by chance. */
const MOST_MARKED_UNPAIRED = 0.4;

/** For each of some removed lines and of the lines that replaced them, where the words differ. */
export function changedWords(removed: readonly string[], added: readonly string[]): Range[][] {
  const isReplacement = removed.length > 0 && added.length > 0;
  const options = { maxEditLength: MOST_EDITS };
  const parts = (isReplacement && diffWordsWithSpace(removed.join("\n"), added.join("\n"), options)) || [];
  const most = removed.length === added.length ? MOST_MARKED : MOST_MARKED_UNPAIRED;
  const side = (lines: readonly string[], own: "removed" | "added", other: typeof own): Range[][] => {
    const ranges: Range[][] = lines.map(() => []);
    let [row, column] = [0, 0];
    for (const part of parts.filter((one) => !one[other])) {
      for (const [index, text] of part.value.split("\n").entries()) {
        if (index > 0) [row, column] = [row + 1, 0];
        if (part[own] && text) ranges[row]?.push([column, column + text.length]);
        column += text.length;
      }
    }
    return lines.map((line, at) => worthMarking(line, joinedOverSpaces(line, ranges[at] ?? []), most));
  };
  return [...side(removed, "removed", "added"), ...side(added, "added", "removed")];
}

/** Splits the tokens of a line at the ranges, and gives those inside the class `word`. */
export function withMarks(tokens: readonly Token[], ranges: readonly Range[]): Token[] {
  let offset = 0;
  return tokens.flatMap(({ text, classes }) => {
    const [start, end] = [offset, offset + text.length];
    offset = end;
    const cuts = [start, ...ranges.flat().filter((at) => at > start && at < end), end];
    return cuts.slice(1).map((to, index) => {
      const from = cuts[index] ?? start;
      const isMarked = ranges.some(([first, last]) => first <= from && to <= last);
      return {
        text: text.slice(from - start, to - start),
        classes: isMarked ? `${classes} word`.trim() : classes,
      };
    });
  });
}

function joinedOverSpaces(line: string, ranges: readonly Range[]): Range[] {
  const joined: Range[] = [];
  for (const [start, end] of ranges) {
    const last = joined.at(-1);
    if (last && line.slice(last[1], start).trim() === "") last[1] = end;
    else joined.push([start, end]);
  }
  return joined;
}

function worthMarking(line: string, ranges: Range[], most: number): Range[] {
  const marked = ranges.reduce((sum, [start, end]) => sum + line.slice(start, end).trim().length, 0);
  return marked <= line.trim().length * most ? ranges : [];
}
