import type { Command } from "commander";
import { escapeLine } from "../../../journal/base/text.js";
import { counted, namesOf } from "../../../journal/base/units.js";
import { type AcceptResult, accept } from "../../library/runs/accept.js";
import { findProject } from "../../system/project.js";
import {
  type CommonOptions,
  collect,
  defineCommand,
  pathsFromHere,
  positiveIntegers,
  present,
} from "../options.js";

interface AcceptFlags extends CommonOptions {
  path?: string[];
  prompt?: number[];
  step?: number[];
  hunk?: string[];
}

export function register(program: Command): void {
  defineCommand(
    program,
    "accept [run]",
    "mark the agents' work as seen, so that status moves on",
    "agentdiff accept",
  )
    .option("--path <path>", "only this file or folder (repeatable)", collect)
    .option("--prompt <number>", "only this prompt of the run (repeatable)", positiveIntegers)
    .option("--step <number>", "only this step of the run (repeatable)", positiveIntegers)
    .option("--hunk <id>", 'only this hunk, as "agentdiff hunks" lists it (repeatable)', collect)
    .action((run: string | undefined, flags: AcceptFlags) => {
      const project = findProject(flags);
      const paths = pathsFromHere(project.root, flags.path);
      const options = { run, paths, prompts: flags.prompt, steps: flags.step, hunks: flags.hunk };
      present(flags, accept(project, options), (result) => [acceptedLine(result)]);
    });
}

function acceptedLine({ run_id, paths, prompts, steps, hunks }: AcceptResult): string {
  const parts = [
    paths.length > 0 && `the changes to ${namesOf(paths.map((path) => path || "."))}`,
    hunks !== undefined && counted(hunks.length, "hunk"),
    steps.length > 0 && `step ${steps.join(", ")}`,
    prompts.length > 0 && `prompt ${prompts.join(", ")}`,
    run_id !== null && `run ${run_id}`,
  ].filter((part) => part !== false);
  return escapeLine(`Accepted ${parts.join(" in ") || "everything so far"}. It can still be undone.`);
}
