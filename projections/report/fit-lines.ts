// Cuts a diff to the room that it has, so that what changed is what stays.
import { diffWordsWithSpace } from "diff";
import { counted } from "../../journal/base/units.js";

export interface DiffLine {
  /** A `remark` says that lines are left out, or that the last one has no line end. */
  kind: "hunk" | "same" | "added" | "removed" | "remark";
  /** The id of its hunk. */
  hunk: string;
  old?: number;
  new?: number;
  text: string;
  /** How many characters of a long line are left out before its text, and after it. */
  skipped?: number;
  cut?: number;
}

const LINE_WIDTH = 500;
/** How many unchanged characters stay beside a change in a long line. */
const MARGIN = 60;
const MOST_WORD_EDITS = 40;
const CHARACTERS_PER_LINE = 100;

export function roomOf({ text }: DiffLine): number {
  return 1 + Math.floor(text.length / CHARACTERS_PER_LINE);
}

/**
 * Unchanged lines go first, and then those that were only moved or indented. Of the rest, each block of removed or
 * added lines keeps as many as the others.
 */
export function fitLines(lines: DiffLine[], room: number): { lines: DiffLine[]; cutLines: number } {
  if (lines.reduce((sum, line) => sum + roomOf(line), 0) <= room) return { lines, cutLines: 0 };
  const kept = new Set<DiffLine>();
  const hunks = new Set<string>();
  let left = room;
  for (const line of mostTellingFirst(lines)) {
    // Room for a remark on what follows, where a hunk is first shown.
    left -= roomOf(line) + (hunks.has(line.hunk) ? 0 : 1);
    if (left < 0 && kept.size >= 2) break;
    kept.add(line);
    hunks.add(line.hunk);
  }
  const shown: DiffLine[] = [];
  let [cutLines, hidden] = [0, 0];
  for (const [at, line] of lines.entries()) {
    const isShown = line.kind === "hunk" ? hunks.has(line.hunk) : kept.has(line);
    if (isShown) shown.push(line);
    else if (line.kind !== "hunk") cutLines++;
    if (!isShown && isChanged(line) && hunks.has(line.hunk)) hidden++;
    const next = lines[at + 1];
    if (hidden > 0 && (!next || next.kind === "hunk" || kept.has(next))) {
      shown.push({ kind: "remark", hunk: line.hunk, text: `${counted(hidden, "changed line")} left out` });
      hidden = 0;
    }
  }
  return { lines: shown, cutLines };
}

function isChanged({ kind }: DiffLine): boolean {
  return kind === "added" || kind === "removed";
}

function mostTellingFirst(lines: readonly DiffLine[]): DiffLine[] {
  const bare = ({ text }: DiffLine): string => text.replace(/\s+/g, "");
  const textsOf = (kind: DiffLine["kind"]): Set<string> =>
    new Set(lines.filter((line) => line.kind === kind).map(bare));
  const [added, removed] = [textsOf("added"), textsOf("removed")];
  const classOf = (line: DiffLine): number =>
    isChanged(line) ? Number(added.has(bare(line)) && removed.has(bare(line))) : 2;
  let inBlock = [0, 0, 0];
  const ranked = lines.map((line, at) => {
    if (line.kind !== lines[at - 1]?.kind) inBlock = [0, 0, 0];
    const rank = classOf(line);
    const place = inBlock[rank] ?? 0;
    inBlock[rank] = place + 1;
    return { line, rank, place };
  });
  return ranked
    .filter(({ line }) => line.kind !== "hunk")
    .sort((a, b) => a.rank - b.rank || a.place - b.place)
    .map(({ line }) => line);
}

/** Shortens long lines. The long lines that a hunk removes are paired with those that it adds, and keep their differences. */
export function narrowLines(lines: readonly DiffLine[]): DiffLine[] {
  const narrowed = new Map<DiffLine, DiffLine>();
  let waiting: DiffLine[] = [];
  for (const line of lines) {
    if (line.kind === "hunk" || line.kind === "same") waiting = [];
    if (line.text.length <= LINE_WIDTH) continue;
    narrowed.set(line, clip(line, line.text));
    if (line.kind === "removed") waiting.push(line);
    const old = line.kind === "added" ? waiting.shift() : undefined;
    if (old) for (const [from, to] of aroundChanges(old, line)) narrowed.set(from, to);
  }
  return lines.map((line) => narrowed.get(line) ?? line);
}

function aroundChanges(old: DiffLine, current: DiffLine): [DiffLine, DiffLine][] {
  const [a, b] = [old.text, current.text];
  const shorter = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < shorter && a[start] === b[start]) start++;
  while (end < shorter - start && a.at(-1 - end) === b.at(-1 - end)) end++;
  const [skipped, cut] = [Math.max(0, start - MARGIN), Math.max(0, end - MARGIN)];
  const middle = ({ text }: DiffLine): string => text.slice(skipped, text.length - cut);
  const isStillLong = Math.max(middle(old).length, middle(current).length) > LINE_WIDTH;
  const parts =
    isStillLong && diffWordsWithSpace(middle(old), middle(current), { maxEditLength: MOST_WORD_EDITS });
  const brief = (same: string): string =>
    same.length > MARGIN * 2 ? `${same.slice(0, MARGIN / 2)} […] ${same.slice(-MARGIN / 2)}` : same;
  return [old, current].map((line) => {
    const text = parts
      ? parts
          .filter((part) => !(line === old ? part.added : part.removed))
          .map(({ value, added, removed }) => (added || removed ? value : brief(value)))
          .join("")
      : middle(line);
    return [line, clip(line, text, skipped, cut)];
  });
}

function clip(line: DiffLine, text: string, skipped = 0, after = 0): DiffLine {
  const cut = after + Math.max(0, text.length - LINE_WIDTH);
  return {
    ...line,
    text: text.slice(0, LINE_WIDTH).toWellFormed(),
    ...(skipped > 0 && { skipped }),
    ...(cut > 0 && { cut }),
  };
}
