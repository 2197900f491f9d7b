import type { DiffLine, DiffView } from "../../../../projections/report/diffs.js";
import type { PaintedDiff, PaintedLine, Token } from "../views.js";
import { changedWords, type Range, withMarks } from "./changed-words.js";
import { tokenize } from "./syntax.js";

/** Adds syntax colours, and marks the words that changed. */
export function paintDiff(path: string, diff: DiffView): PaintedDiff {
  const tokens = new Map<DiffLine, Token[]>();
  const ranges = new Map<DiffLine, Range[]>();
  const texts = (lines: readonly DiffLine[]): string[] => lines.map(({ text }) => text);
  // Each side is code by itself, and their mixture is not.
  for (const hunk of splitAt(diff.lines, ({ kind }) => kind === "hunk")) {
    for (const own of ["removed", "added"]) {
      const side = hunk.filter(({ kind }) => kind === own || kind === "same");
      const coloured = tokenize(path, texts(side));
      for (const [at, line] of side.entries()) tokens.set(line, coloured[at] ?? []);
    }
  }
  for (const block of splitAt(diff.lines, ({ kind }) => kind === "hunk" || kind === "same")) {
    const removed = block.filter(({ kind }) => kind === "removed");
    const added = block.filter(({ kind }) => kind === "added");
    const words = changedWords(texts(removed), texts(added));
    for (const [at, line] of [...removed, ...added].entries()) ranges.set(line, words[at] ?? []);
  }
  const lines = diff.lines.map((line): PaintedLine => {
    const coloured = tokens.get(line);
    return coloured ? { ...line, tokens: withMarks(coloured, ranges.get(line) ?? []) } : line;
  });
  return { ...diff, lines };
}

function splitAt(lines: readonly DiffLine[], isBorder: (line: DiffLine) => boolean): DiffLine[][] {
  const groups: DiffLine[][] = [[]];
  for (const line of lines) {
    if (isBorder(line)) groups.push([]);
    else groups.at(-1)?.push(line);
  }
  return groups.filter((group) => group.length > 0);
}
