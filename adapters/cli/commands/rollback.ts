import { type Command, Option } from "commander";
import { JournalError } from "../../../journal/base/errors.js";
import type { Undo } from "../../../journal/rollback/undo-scope.js";
import { undoHunks } from "../../library/hunks/undo.js";
import { rollback } from "../../library/rollback.js";
import { findProject } from "../../system/project.js";
import { confirmPlan } from "../confirm.js";
import { EXIT } from "../exit.js";
import {
  type CommonOptions,
  collect,
  defineCommand,
  locationFlags,
  pathsFromHere,
  positiveIntegers,
  present,
  wholeNumber,
} from "../options.js";
import { rollbackLines, takeBackLines } from "../summaries/rollback.js";

interface RollbackFlags extends CommonOptions {
  safeOnly?: boolean;
  all?: boolean;
  prompt?: number[];
  step?: number[];
  toStep?: number;
  hunk?: string[];
  path?: string[];
  dryRun?: boolean;
  merge?: boolean;
  git?: boolean;
  yes?: boolean;
}

export function register(program: Command): void {
  defineCommand(
    program,
    "rollback <run>",
    "undo a run's changes, and keep all later work",
    "agentdiff rollback latest --safe-only",
  )
    .option("--safe-only", "undo the review and deny changes, and keep the allowed ones")
    .option("--all", "undo every change (later work still wins)")
    .option("--prompt <number>", "undo one prompt (repeatable)", positiveIntegers)
    .option("--step <number>", "undo one step (repeatable)", positiveIntegers)
    .option("--to-step <number>", "keep the steps up to this one, and undo the rest", wholeNumber)
    .addOption(
      new Option("--hunk <id>", 'undo one hunk, as "agentdiff hunks" lists it (repeatable)')
        .argParser(collect)
        .conflicts(["safeOnly", "all", "prompt", "step", "toStep", "path", "git"]),
    )
    .option("--path <path>", "only this file or folder (repeatable)", collect)
    .option("--dry-run", "show the plan, and change nothing")
    .option("--merge", "in a file that was edited since, undo only the run's lines")
    .option("--git", "also move branches, tags, HEAD and the index back, where they are as the run left them")
    .option("--yes", "confirm a plan that may hold your own edits")
    .action(undo);
}

async function undo(run: string, flags: RollbackFlags): Promise<void> {
  const project = findProject(flags);
  const { dryRun, merge, git } = flags;
  const paths = pathsFromHere(project.root, flags.path);
  const result = flags.hunk
    ? await undoHunks(project, run, { hunks: flags.hunk, dryRun })
    : await rollback(project, run, {
        undo: undoOf(flags),
        paths,
        dryRun,
        merge,
        git,
        confirm: (plan) => confirmPlan(plan, flags),
      });
  if (!result.ok) process.exitCode = EXIT.conflict;
  present(flags, result, (_, paint) => [
    ...rollbackLines(result, paint),
    ...takeBackLines(result, paint, locationFlags(flags)),
  ]);
}

function undoOf({ safeOnly, all, prompt, step, toStep }: RollbackFlags): Undo {
  const given: (Undo | false | undefined)[] = [
    safeOnly && "safe-only",
    all && "all",
    prompt !== undefined && { prompt },
    step !== undefined && { step },
    toStep !== undefined && { toStep },
  ];
  const [only, second] = given.filter(Boolean);
  if (only && !second) return only;
  throw new JournalError(
    "usage",
    "Say what to undo with exactly one of --safe-only, --all, --prompt, --step, --to-step and --hunk.",
    {
      hint: "Add --dry-run to see the plan first.",
    },
  );
}
