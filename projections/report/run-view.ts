import type { JournalEvent } from "../../journal/events/envelope.js";
import { worstFirst } from "../../journal/policy/judge.js";
import type { RunResult } from "../../journal/run/result.js";
import { type DiffView, diffMaker } from "./diffs.js";
import { entriesOf, type TimelineItem } from "./entries.js";
import { type FileRow, filePatches } from "./file-rows.js";
import { type OutlineFacts, type OutlineState, outlineOf, type RunOutline } from "./outline.js";
import { type TreeNode, treeOf } from "./tree.js";

export interface ReportInput {
  state: OutlineState;
  facts: OutlineFacts;
  /** Masked, and with the text of prompts and results where it is at hand. */
  events: readonly JournalEvent[];
}

export interface FileView extends FileRow {
  /** Its place among the run's changes, which names it on the page. */
  number: number;
  diff: DiffView;
}

/** An outline with its diffs and texts: all that a report in one file shows. */
export interface RunView extends Omit<RunOutline, "files"> {
  result: RunResult;
  entries: TimelineItem[];
  /** A moved file is there under both its paths. */
  files: Map<string, FileView>;
  tree: TreeNode<FileView>[];
  /** How many of each had no room. */
  cut: { entries: number; files: number };
}

const MOST_FILES = 10_000;

export function runView({ state, facts, events }: ReportInput): RunView {
  const outline = outlineOf(state, facts);
  const { entries, cut } = entriesOf(facts.run, events);
  // The worst changes get their room first, so that no number of allowed ones can hide them.
  const shown = worstFirst(outline.files.map((file, index) => ({ number: index + 1, ...file }))).slice(
    0,
    MOST_FILES,
  );
  const diffOf = diffMaker(shown.length);
  const files = shown
    .map((file) => ({ diff: diffOf(filePatches(facts, file.path)), ...file }))
    .sort((a, b) => a.number - b.number);
  const byFormerPath = files.flatMap((file) => file.paths.slice(1).map((path) => [path, file] as const));
  return {
    ...outline,
    result: facts.result,
    entries: entries.map((entry) =>
      entry.kind === "step" && outline.steps[entry.step - 1]?.undone ? { ...entry, undone: true } : entry,
    ),
    files: new Map([...byFormerPath, ...files.map((file) => [file.path, file] as const)]),
    tree: treeOf(files),
    cut: { entries: cut, files: outline.files.length - files.length },
  };
}
