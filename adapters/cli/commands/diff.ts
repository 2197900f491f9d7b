import type { Command } from "commander";
import { diffRun } from "../../library/runs/diff.js";
import { findProject } from "../../system/project.js";
import {
  type CommonOptions,
  collect,
  defineCommand,
  pathsFromHere,
  positiveInteger,
  present,
} from "../options.js";
import { colouredPatch } from "../summaries/patch.js";
import { warn } from "../terminal.js";

interface DiffFlags extends CommonOptions {
  path?: string[];
  prompt?: number;
  step?: number;
  showSensitive?: boolean;
  raw?: boolean;
}

export function register(program: Command): void {
  defineCommand(
    program,
    "diff [run=latest]",
    "show what a run changed, as a unified patch",
    "agentdiff diff latest --path src",
  )
    .option("--path <path>", "only this file or folder (repeatable)", collect)
    .option("--prompt <number>", "only this prompt's changes", positiveInteger)
    .option("--step <number>", "only this step's changes", positiveInteger)
    .option("--show-sensitive", "show sensitive files and secrets instead of masking them")
    .option("--raw", "leave control characters unescaped, as git apply needs")
    .action(diff);
}

function diff(run: string, flags: DiffFlags): void {
  const project = findProject(flags);
  const result = diffRun(project, run, { ...flags, paths: pathsFromHere(project.root, flags.path) });
  for (const note of result.notes) warn(`Run ${result.run_id}: ${note}.`);
  present(flags, result, ({ files }, paint) =>
    files.map(({ patch }) =>
      flags.raw ? patch.slice(0, -1) : colouredPatch(patch.slice(0, -1).split("\n"), paint),
    ),
  );
}
