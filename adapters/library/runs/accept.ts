import { JournalError } from "../../../journal/base/errors.js";
import type { Project } from "../../../journal/base/location.js";
import { isWithin } from "../../../journal/base/paths.js";
import { insideRoot } from "../../../journal/capture/root.js";
import type { Accepted } from "../../../journal/events/accept.js";
import { checkScope } from "../../../journal/rollback/undo-scope.js";
import { recordAcceptance } from "../../../journal/run/acceptance.js";
import { effectsIn } from "../../../journal/run/effects.js";
import { loadRun } from "../../../journal/run/load-run.js";
import { openView } from "../../../journal/storage/views.js";
import { blameView, rowsBefore } from "../../../projections/runs/blame.js";
import { openProject } from "../../system/open-project.js";
import { acceptHunks } from "../hunks/accept.js";

/** What to accept. Each option narrows it, and with none it is all that is recorded so far. */
export interface AcceptOptions {
  run?: string | undefined;
  /** Files and folders, absolute or relative to the root. */
  paths?: readonly string[] | undefined;
  /** These two need `run`. */
  prompts?: readonly number[] | undefined;
  steps?: readonly number[] | undefined;
  /** Ids from `listHunks`. It needs `run`, and goes with no other option. A file is accepted with its last open hunk. */
  hunks?: readonly string[] | undefined;
}

/** What was accepted. An empty list narrows nothing. */
export interface AcceptResult {
  run_id: string | null;
  paths: string[];
  prompts: number[];
  steps: number[];
  /** Only if hunks were named. */
  hunks?: string[];
}

/** Records that the user has looked, so that `status` moves on. No verdict changes, and all can still be undone. */
export function accept(project: Project, options: AcceptOptions = {}): AcceptResult {
  using store = openProject(project);
  const run = options.run === undefined ? undefined : loadRun(store, options.run);
  const paths = (options.paths ?? []).map((path) => insideRoot(project.root, path));
  const [prompts, steps] = [[...(options.prompts ?? [])], [...(options.steps ?? [])]];
  if (options.hunks) {
    if (!run || paths.length + prompts.length + steps.length > 0)
      throw new JournalError("usage", "A hunk is named by its run and its id alone.", {
        hint: 'Name the run, such as "latest", and no path, prompt or step.',
      });
    const hunks = [...options.hunks];
    acceptHunks(store, run, hunks);
    return { run_id: run.id, paths, prompts, steps, hunks };
  }
  if (!run && prompts.length + steps.length > 0)
    throw new JournalError("usage", "Prompts and steps are numbered in their run.", {
      hint: 'Name the run, such as "latest".',
    });
  if (run && prompts.length > 0) checkScope(run, { prompt: prompts });
  if (run && steps.length > 0) checkScope(run, { step: steps });
  const unchanged = paths.find((path) =>
    run
      ? ![...effectsIn(run)].some(({ subject }) => isWithin(subject, path))
      : rowsBefore(openView(store, blameView), path).next().done,
  );
  if (unchanged !== undefined) {
    const who = run ? `Run ${run.id} changed nothing` : "No recorded run changed anything";
    throw new JournalError("usage", `${who} at or below "${unchanged}".`, {
      hint: 'Give a path as "agentdiff status" lists it.',
    });
  }
  const data: Accepted = {
    run: run?.id,
    paths: unlessEmpty(paths),
    prompts: unlessEmpty(prompts),
    steps: unlessEmpty(steps),
  };
  // Accepting nothing must not create a store.
  if (!store.runs().next().done) recordAcceptance(store, data);
  return { run_id: run?.id ?? null, paths, prompts, steps };
}

function unlessEmpty<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}
