import type { PathState } from "../../journal/events/workspace.js";
import { countLines, type FilePatch, type Hunk } from "../runs/patch.js";
import type { MarkedHunk } from "../runs/progress.js";
import type { KeyChange } from "./changed-keys.js";
import { type DiffLine, fitLines, narrowLines, roomOf } from "./fit-lines.js";

export type { DiffLine };

export interface HunkView extends Omit<MarkedHunk, "lines"> {
  added: number;
  removed: number;
}

/** One path's patches, as far as a page has room for them. */
export interface DiffView {
  lines: DiffLine[];
  hunks: HunkView[];
  /** Of a sensitive file, whose lines are not shown. */
  keys: KeyChange[];
  added: number;
  removed: number;
  cutLines: number;
  /** What the lines do not show: a mode, or why there is no content. */
  notes: string[];
}

export interface MarkedPatch extends FilePatch {
  hunks: MarkedHunk[];
  keys: KeyChange[];
}

const LINES_PER_FILE = 2000;
const LINES_PER_PAGE = 40_000;
/** So much of a page is shared out equally. The rest goes to the files that ask first. */
const SHARED = 0.75;

/** Gives each of a page's files its diff. However large the first ones are, the last still has room. */
export function diffMaker(files: number): (patches: readonly MarkedPatch[]) => DiffView {
  const share = (LINES_PER_PAGE * SHARED) / Math.max(1, files);
  let [room, waiting] = [LINES_PER_PAGE, files];
  return (patches) => {
    const diff = diffOf(patches, Math.min(LINES_PER_FILE, room - share * --waiting));
    for (const line of diff.lines) room -= roomOf(line);
    return diff;
  };
}

/** `room` is in lines, of which a long one takes several. With infinite room, nothing is cut. */
export function diffOf(patches: readonly MarkedPatch[], room = LINES_PER_FILE): DiffView {
  const marked = patches.flatMap(({ hunks }) => hunks);
  const hunks = marked.map((hunk): HunkView => {
    const { lines: _, ...header } = hunk;
    return { ...header, ...countLines(hunk) };
  });
  const all = marked.flatMap((hunk) => [...numbered(hunk)]);
  return {
    ...(Number.isFinite(room) ? fitLines(narrowLines(all), room) : { lines: all, cutLines: 0 }),
    hunks,
    keys: patches.flatMap(({ keys }) => keys),
    added: hunks.reduce((sum, { added }) => sum + added, 0),
    removed: hunks.reduce((sum, { removed }) => sum + removed, 0),
    notes: [...new Set(patches.flatMap(notesOf))],
  };
}

function* numbered({ id: hunk, oldStart, newStart, lines }: MarkedHunk): Generator<DiffLine> {
  let [before, after] = [oldStart, newStart];
  yield { kind: "hunk", hunk, text: `from line ${after}` };
  for (const line of lines) {
    const text = line.slice(1).replace(/\r$/, "");
    if (line.startsWith("+")) yield { kind: "added", hunk, new: after++, text };
    else if (line.startsWith("-")) yield { kind: "removed", hunk, old: before++, text };
    else if (line.startsWith("\\")) yield { kind: "remark", hunk, text: text.trim() };
    else yield { kind: "same", hunk, old: before++, new: after++, text };
  }
}

function notesOf({ before, after, hunks, omitted }: FilePatch): string[] {
  const modeOf = (state: PathState): string | undefined =>
    "mode" in state ? state.mode.toString(8) : undefined;
  const [old, current] = [modeOf(before), modeOf(after)];
  return [
    ...(old && current && old !== current ? [`mode ${old} became ${current}`] : []),
    ...(before.kind === "symlink" || after.kind === "symlink"
      ? ["a symbolic link, shown by its target"]
      : []),
    ...(omitted === undefined ? [] : [omitted]),
    ...hiddenDifference(hunks),
  ];
}

/** Says why lines that look alike are shown as changed. */
function hiddenDifference(hunks: readonly Hunk[]): string[] {
  const side = (without: string): string[] =>
    hunks.flatMap(({ lines }) =>
      lines.filter((line) => !line.startsWith(without)).map((line) => line.slice(1)),
    );
  const [old, current] = [side("+"), side("-")];
  if (hunks.length > 0 && old.join("\n") === current.join("\n")) return ["only masked secrets differ"];
  const [was, is] = [old, current].map((lines) =>
    lines.some((line) => line.endsWith("\r")) ? "CRLF" : "LF",
  );
  return was !== is && Math.min(old.length, current.length) > 1 ? [`line ends ${was} became ${is}`] : [];
}
