import type { Project } from "../../../journal/base/location.js";
import { memoize } from "../../../journal/base/memoize.js";
import type { LossFound } from "../../../journal/events/loss.js";
import { sizeWarning } from "../../../journal/maintenance/size-warning.js";
import { captureOpenSessions } from "../../../journal/recording/unended.js";
import { currentLosses } from "../../../journal/rollback/current-losses.js";
import { storedRollbacks } from "../../../journal/rollback/standing.js";
import type { PromptName } from "../../../journal/rollback/undo.js";
import { workBy, workOf } from "../../../journal/rollback/undone-parts.js";
import { readAcceptances } from "../../../journal/run/acceptance.js";
import { loadMaskedRun } from "../../../journal/run/load-run.js";
import type { Loss } from "../../../journal/run/losses.js";
import { newestPrompts, type PromptPointer, promptText } from "../../../journal/run/prompt-index.js";
import { isLive, leasedRuns } from "../../../journal/storage/lease.js";
import type { Store } from "../../../journal/storage/store.js";
import { lineCounter } from "../../../projections/runs/patch.js";
import { type PromptReview, reviewOf } from "../../../projections/runs/review.js";
import { openProject } from "../../system/open-project.js";
import { storedContents } from "./diff.js";
import { readProgress } from "./progress.js";

const DEFAULT_LIMIT = 10;

/** How much `status` looks at. */
export interface StatusOptions {
  /** How many prompts to list. As many older ones are added if they lost something or made a denied change. */
  limit?: number | undefined;
  /** False leaves out what running calls have changed so far, and so never walks the tree. */
  capture?: boolean | undefined;
}

/** What one prompt did that the user has not accepted. */
export interface PromptStatus extends PromptReview, PromptName {}

/** What agents did in a project since the user last accepted. */
export interface ProjectStatus {
  root: string;
  /** When everything was last accepted. */
  accepted_at: string | null;
  /** Those of the listed prompts' losses that are not undone. */
  losses: (Loss & Pick<PromptName, "run_id" | "prompt">)[];
  /** Newest first. */
  prompts: PromptStatus[];
  /** There are earlier prompts that `limit` left out. */
  more: boolean;
  /** False until a run is recorded here. */
  recorded: boolean;
  warnings: string[];
}

/** What agents did here since the user last accepted, by prompt. The time taken depends on `limit`, not on the history. */
export async function status(
  project: Project,
  { limit, capture = true }: StatusOptions = {},
): Promise<ProjectStatus> {
  using store = openProject(project);
  if (capture) await captureOpenSessions(store);
  return statusIn(store, limit);
}

function statusIn(store: Store, limit = DEFAULT_LIMIT): ProjectStatus {
  const acceptances = readAcceptances(store);
  const rollbacksOf = storedRollbacks(store);
  const contents = storedContents(store.content);
  const countLines = lineCounter(contents);
  const open = memoize((id: string) => {
    const run = loadMaskedRun(store, id);
    return {
      run,
      progress: readProgress(store, run, rollbacksOf),
      work: workBy("prompt", workOf(run)),
      currentLosses: (found: readonly LossFound[]) => currentLosses(store, run, rollbacksOf, found),
    };
  });
  const found = new Map<number, PromptStatus>();
  /** Returns whether any prompts were left unread. */
  const gather = (
    pointers: Iterable<PromptPointer>,
    isWanted: (review: PromptReview) => boolean,
  ): boolean => {
    let count = 0;
    for (const { run: id, prompt: number, position } of pointers) {
      if (position < acceptances.acceptedUntil(id)) continue;
      const { run, ...standing } = open(id);
      const prompt = run.prompts.list[number - 1];
      if (!prompt || found.has(prompt.position)) continue;
      const review = reviewOf(run, prompt, {
        ...standing,
        countLines,
        contents,
      });
      if (!review) continue;
      if (++count > limit) return true;
      if (isWanted(review))
        found.set(prompt.position, { ...review, prompt_text: promptText(store, id, prompt.index) });
    }
    return false;
  };
  const since = acceptances.latest?.position;
  const more = gather(newestPrompts(store, "effects", since), () => true);
  if (more) gather(newestPrompts(store, "harms", since), isHarmful);
  const prompts = [...found].sort(([a], [b]) => b - a).map(([, prompt]) => prompt);
  const expires = prompts.some(({ run_id }) => open(run_id).run.started.rules?.policy.retention);
  return {
    root: store.project.root,
    accepted_at: acceptances.latest?.at ?? null,
    losses: prompts.flatMap(({ losses, run_id, prompt }) =>
      losses.filter(({ undone }) => !undone).map((loss) => ({ ...loss, run_id, prompt })),
    ),
    prompts,
    more,
    recorded: !store.runs().next().done,
    warnings: [...uncapturedCommands(store), (!expires && sizeWarning(store)) || []].flat(),
  };
}

function isHarmful({ losses, changes }: PromptReview): boolean {
  return (
    losses.some(({ undone }) => !undone) ||
    changes.some(({ decision, undone }) => decision === "deny" && !undone)
  );
}

/** A wrapped command's changes are captured when it ends. Without this, it would read as having changed nothing. */
function uncapturedCommands(store: Store): string[] {
  return leasedRuns(store)
    .filter(
      (run) => store.entry("run.opened", run)?.data.kind === "command" && !store.entry("run.sealed", run),
    )
    .map((run) =>
      isLive(store, run)
        ? `Run ${run} is still running, so some of its changes may be missing here.`
        : `Run ${run} was interrupted, so its changes are missing here until "agentdiff recover ${run}" captures them.`,
    );
}
