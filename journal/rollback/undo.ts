import { JournalError } from "../base/errors.js";
import { memoize } from "../base/memoize.js";
import { captureOpenWork } from "../recording/unended.js";
import { byTheRun, type MutationFilter } from "../run/changes.js";
import { loadRun } from "../run/load-run.js";
import { newestPrompts, promptText } from "../run/prompt-index.js";
import type { Run } from "../run/run.js";
import { isLive, leasedRuns } from "../storage/lease.js";
import type { Store } from "../storage/store.js";
import { applyJobs } from "./apply.js";
import { hasWork, type RollbackResult } from "./result.js";
import {
  applyWithConsent,
  type ConfirmOptions,
  jobFor,
  type RollbackJob,
  rollbackTarget,
} from "./rollback.js";
import { storedRollbacks } from "./standing.js";
import { howUndone, stillStanding, undoneMutations } from "./undone.js";

/** How far back to go, and how. */
export interface UndoOptions extends ConfirmOptions {
  /** How many prompts to take back. By default, one. */
  prompts?: number | undefined;
}

/** A prompt of some run. */
export interface PromptName {
  run_id: string;
  prompt: number;
  /** The user's message, or a wrapped command's task or line. Null once it has expired. */
  prompt_text: string | null;
}

/** What `undo` did, or in a dry run would do. */
export interface UndoResult extends RollbackResult {
  /** Newest first. */
  prompts: PromptName[];
}

/** Takes back the newest prompts that changed something and still stand, whichever runs they are of. */
export async function undoPrompts(store: Store, options: UndoOptions): Promise<UndoResult> {
  const { prompts: count = 1 } = options;
  if (!Number.isInteger(count) || count < 1)
    throw new JournalError("usage", `Cannot undo ${count} prompts.`, {
      hint: "Give a whole number from 1 up.",
    });
  await captureOpenRuns(store);
  const chosen: { job: RollbackJob; name: PromptName }[] = [];
  const notes: string[] = [];
  const runOf = memoize((id: string) => rollbackTarget(store, id));
  for (const { run: id, prompt } of newestPrompts(store, "begun")) {
    const run = await runOf(id);
    const job = standingJob(store, run, prompt);
    if (!job) continue;
    const plans = applyJobs(store, inOrder(chosen, job), { ...options, dryRun: true });
    if (!plans.slice(-1).some(hasWork) && !wasKilled(store, id)) {
      if (job.selection.paths.size > 0 && notes.length === 0)
        notes.push(`passed over prompt ${prompt} of ${id}, whose changes are gone already`);
      notes.push(...(plans.at(-1)?.git.notes ?? []));
      continue;
    }
    const prompt_text = promptText(store, id, run.prompts.list[prompt - 1]?.index ?? 0);
    if (chosen.push({ job, name: { run_id: id, prompt, prompt_text } }) === count) break;
  }
  const last = chosen.at(-1);
  if (!last) {
    const why =
      notes.length > 0 ? [...new Set(notes)].slice(0, 3).join("; ") : "no prompt's changes still stand";
    throw new JournalError("usage", `There is nothing to undo: ${why}.`, {
      hint: 'See "agentdiff status".',
    });
  }
  if (chosen.length < count) notes.push(`only ${chosen.length} of ${count} prompts had anything to undo`);
  const prompts = chosen.map(({ name }) => name);
  const result = await applyWithConsent(store, inOrder(chosen.slice(0, -1), last.job), options);
  return { ...result, notes: [...new Set([...result.notes, ...notes])], prompts };
}

function inOrder(
  chosen: readonly { job: RollbackJob }[],
  last: RollbackJob,
): [RollbackJob, ...RollbackJob[]] {
  const [first, ...rest] = chosen.map(({ job }) => job);
  return first ? [first, ...rest, last] : [last];
}

/** What was changed since a run's last capture must be on record before the newest prompt is picked. */
async function captureOpenRuns(store: Store): Promise<void> {
  const newest = newestPrompts(store, "begun").next().value?.position ?? 0;
  for (const id of leasedRuns(store)) {
    const opened = store.entry("run.opened", id);
    // Closing a command that died long ago would attribute all later work to it.
    if (opened?.data.kind === "command" && opened.position > newest && !isLive(store, id))
      await rollbackTarget(store, id);
    else await captureOpenWork(store, id);
  }
}

/** Undefined if the prompt is undone, or if all that an earlier try left of it is not worth another. */
function standingJob(store: Store, run: Run, prompt: number): RollbackJob | undefined {
  const undone = undoneMutations(store, run);
  const ofPrompt: MutationFilter = (mutation) => byTheRun(mutation) && mutation.prompt === prompt;
  const isSettled =
    howUndone(run, undone, ofPrompt) !== "none" &&
    stillStanding(run, undone, ofPrompt).every(({ irreversible, ignored }) => irreversible || ignored);
  const job = jobFor(store, run, { prompt }, { except: undone, move: true, keepPushed: true });
  return isSettled && !job.git?.records.length ? undefined : job;
}

/** A retry finishes a rollback that was killed, and must not go a prompt further back instead. */
function wasKilled(store: Store, run: string): boolean {
  const last = storedRollbacks(store)(run).at(-1);
  return last !== undefined && !loadRun(store, last.rollback).finished;
}
