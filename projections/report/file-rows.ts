import { worstFirst } from "../../journal/policy/judge.js";
import type { Undone } from "../../journal/rollback/undone.js";
import { type Change, netMutation, toChange } from "../../journal/run/changes.js";
import type { Run } from "../../journal/run/run.js";
import { inScope, moveSource, type Scope } from "../runs/edits.js";
import type { Sources } from "../runs/hunks.js";
import { areAccepted, markedPatches, type Progress, undoneOf } from "../runs/progress.js";
import { changedKeys } from "./changed-keys.js";
import type { MarkedPatch } from "./diffs.js";
import { remarksOn } from "./findings.js";
import { rollbackCommand } from "./undo-commands.js";

/** What a page's rows and diffs are made from. */
export interface Review extends Sources {
  /** Folded from masked events. */
  run: Run;
  progress: Progress;
  /** Why no rollback is offered, if none is. */
  whyNoRollback: string | null;
}

/** One changed file. A moved file is one row, with the worse of its two verdicts. */
export interface FileRow extends Change {
  /** Its path, and the one that it was moved from. */
  paths: string[];
  prompts: number[];
  steps: number[];
  undone: Undone;
  accepted: boolean;
  remarks: string[];
  /** The flags that select these changes, and none of the user's. */
  undoFlags: string[];
  undo_command: string | null;
}

/** A denied deletion keeps a row of its own, so that a move cannot hide it. */
export function withoutMoveSources(rows: readonly FileRow[]): FileRow[] {
  const sources = new Set(rows.map(({ paths }) => paths[1]));
  return rows.filter(({ path, decision }) => decision === "deny" || !sources.has(path));
}

export function fileRow(review: Review, change: Change, scope: Scope = {}): FileRow {
  const { run, progress, contents } = review;
  const wanted = inScope(scope);
  const net =
    change.renamed_from === undefined ? undefined : netMutation(run.mutations.get(change.path) ?? [], wanted);
  const source = net && moveSource(run, net, wanted);
  const paths = source ? [change.path, source.path] : [change.path];
  const own = paths.flatMap((path) => run.mutations.get(path) ?? []).filter(wanted);
  const prompts = [...new Set(own.flatMap(({ prompt }) => prompt ?? []))];
  const undone = undoneOf(run, { files: own, outside: [], git: [] }, progress, contents);
  const joined = source ? moved(change, toChange(source)) : change;
  const undoFlags = [...scopeFlags(run, scope, prompts), ...paths.flatMap((path) => ["--path", path])];
  return {
    paths,
    prompts,
    steps: [...new Set(own.flatMap(({ steps = [] }) => steps))],
    accepted: areAccepted(own, progress),
    remarks: remarksOn({ ...joined, undone }, run.started.kind),
    undoFlags,
    undo_command: joined.reversible && undone !== "all" ? rollbackCommand(review, undoFlags) : null,
    ...joined,
    undone,
  };
}

export function filePatches(review: Review, path: string, scope: Scope = {}): MarkedPatch[] {
  return markedPatches(review.run, path, scope, review.progress, review).map((patch) => ({
    ...patch,
    keys: changedKeys(patch, review),
  }));
}

function moved(arrival: Change, source: Change): Change {
  const [{ decision, policy_decision } = arrival] = worstFirst([arrival, source]);
  const { reversible, recovery_reason } = source.reversible ? arrival : source;
  return { ...arrival, renamed_from: source.path, decision, policy_decision, reversible, recovery_reason };
}

/** With `--all`, naming a path also takes back what the user did to it between a conversation's calls. */
function scopeFlags(run: Run, { step }: Scope, prompts: readonly number[]): string[] {
  if (step !== undefined) return ["--step", String(step)];
  return run.prompts.wrapped || prompts.length === 0
    ? ["--all"]
    : prompts.flatMap((prompt) => ["--prompt", String(prompt)]);
}
