// What one prompt did, as a person reviews it.
import { groupBy } from "../../journal/base/groups.js";
import type { LossFound } from "../../journal/events/loss.js";
import type { Mutation } from "../../journal/events/workspace.js";
import type { Undone } from "../../journal/rollback/undone.js";
import type { Work } from "../../journal/rollback/undone-parts.js";
import {
  type Change,
  isRoutine,
  type MutationFilter,
  netMutation,
  netMutations,
  stretchesOf,
  toChange,
  withoutImplied,
} from "../../journal/run/changes.js";
import { changeEffect, lossEffect, moveEffect, outsideEffects } from "../../journal/run/effects.js";
import type { Loss } from "../../journal/run/losses.js";
import type { Prompt } from "../../journal/run/prompts.js";
import type { Run } from "../../journal/run/run.js";
import type { Contents } from "./patch.js";
import { type Progress, undoneOf } from "./progress.js";

/** A change, with the number of lines that it added and removed. Each is null where the content is not text or not at hand. */
export interface CountedChange extends Change {
  added: number | null;
  removed: number | null;
  undone: boolean;
}

/** What a prompt did that has not been accepted. */
export interface PromptReview {
  run_id: string;
  prompt: number;
  at: string;
  /** Such as `claude`. Null for a wrapped command. */
  agent: string | null;
  undone: Undone;
  losses: Loss[];
  /** Without those that `ignored` counts. */
  changes: CountedChange[];
  /** How many allowed changes lie in paths that git ignores. */
  ignored: number;
  /** The git refs that it moved. */
  refs: string[];
  /** The paths outside the root at or below which it changed something. */
  outside_root: string[];
}

export interface ReviewContext {
  progress: Progress;
  contents: Contents;
  /** The run's work, by prompt. */
  work: ReadonlyMap<number, Work>;
  currentLosses(found: readonly LossFound[]): Loss[];
  countLines: (mutation: Mutation) => { added: number; removed: number } | undefined;
}

/** Undefined if nothing of the prompt is left to look at. */
export function reviewOf(run: Run, prompt: Prompt, context: ReviewContext): PromptReview | undefined {
  const { undone, isAccepted } = context.progress;
  const isOpen: MutationFilter = (mutation) => {
    const effect = mutation.prompt === prompt.number ? changeEffect(mutation) : undefined;
    return effect !== undefined && !isAccepted(effect);
  };
  // A folder that came with its files is not listed once those are accepted.
  const whole = withoutImplied(netMutations(run, (mutation) => mutation.prompt === prompt.number));
  const listed = whole.flatMap(({ path }) => netMutation(run.mutations.get(path) ?? [], isOpen) ?? []);
  const byIgnored = groupBy(listed, (net) => isRoutine(toChange(net)));
  const lost = prompt.losses.filter((loss) => !isAccepted(lossEffect(prompt, loss)));
  const refs = [
    ...new Set(prompt.moves.filter((move) => !isAccepted(moveEffect(prompt, move))).map(({ ref }) => ref)),
  ];
  const openPaths = (change: Prompt["outside"][number]): string[] =>
    outsideEffects(prompt, change).flatMap((effect) => (isAccepted(effect) ? [] : effect.subject));
  const outside = prompt.outside.filter((change) => openPaths(change).length > 0);
  if (listed.length + lost.length + refs.length + outside.length === 0) return undefined;
  const work = context.work.get(prompt.number);
  const changes = (byIgnored.get(false) ?? []).map((net): CountedChange => {
    const mutations = run.mutations.get(net.path) ?? [];
    const counts = stretchesOf(mutations, isOpen).map(context.countLines);
    const total = (key: "added" | "removed"): number | null =>
      counts.includes(undefined) ? null : counts.reduce((sum, count) => sum + (count?.[key] ?? 0), 0);
    const isUndone = mutations.filter(isOpen).every(({ index }) => undone.has(index));
    return { ...toChange(net), added: total("added"), removed: total("removed"), undone: isUndone };
  });
  return {
    run_id: run.id,
    prompt: prompt.number,
    at: prompt.at,
    agent: run.started.integration ?? null,
    undone: undoneOf(
      run,
      work && { ...work, files: work.files.filter(isOpen) },
      context.progress,
      context.contents,
    ),
    losses: context.currentLosses(lost),
    changes: withMovesJoined(changes, listed, context),
    ignored: byIgnored.get(true)?.length ?? 0,
    refs,
    outside_root: [...new Set(outside.flatMap(openPaths))],
  };
}

/** A moved file is one change, and only its edits count as lines. */
function withMovesJoined(
  changes: readonly CountedChange[],
  mutations: readonly Mutation[],
  { countLines }: ReviewContext,
): CountedChange[] {
  const byPath = new Map(mutations.map((mutation) => [mutation.path, mutation]));
  const left = new Set(
    changes.flatMap(({ change_type, decision, path }) =>
      change_type === "deleted" && decision !== "deny" ? path : [],
    ),
  );
  const sources = new Set<string>();
  const joined = changes.map((change) => {
    const [from, to] = [byPath.get(change.renamed_from ?? ""), byPath.get(change.path)];
    if (!from || !to || !left.has(from.path) || change.change_type !== "created") return change;
    sources.add(from.path);
    return { ...change, added: null, removed: null, ...countLines({ ...to, before: from.before }) };
  });
  return joined.filter(({ path }) => !sources.has(path));
}
