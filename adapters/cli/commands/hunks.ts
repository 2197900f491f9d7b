import type { Command } from "commander";
import { escapeLine, type Paint } from "../../../journal/base/text.js";
import { type FileHunk, listHunks, type RunHunks } from "../../library/hunks/list.js";
import { findProject } from "../../system/project.js";
import {
  type CommonOptions,
  collect,
  defineCommand,
  locationFlags,
  pathsFromHere,
  positiveInteger,
  present,
} from "../options.js";
import { colouredPatch } from "../summaries/patch.js";

interface HunksFlags extends CommonOptions {
  path?: string[];
  prompt?: number;
  step?: number;
}

export function register(program: Command): void {
  defineCommand(
    program,
    "hunks [run=latest]",
    "list a run's hunks, to undo or accept each by its id",
    "agentdiff hunks --path src",
  )
    .option("--path <path>", "only this file or folder (repeatable)", collect)
    .option("--prompt <number>", "only this prompt's changes", positiveInteger)
    .option("--step <number>", "only this step's changes", positiveInteger)
    .action((run: string, flags: HunksFlags) => {
      const project = findProject(flags);
      const result = listHunks(project, run, { ...flags, paths: pathsFromHere(project.root, flags.path) });
      present(flags, result, (_, paint) => lines(result, paint, locationFlags(flags)));
    });
}

function lines({ run_id, hunks, whole }: RunHunks, paint: Paint, location: string): string[] {
  if (hunks.length + whole.length === 0) return ["No file changed."];
  const open = hunks.some(({ undone }) => !undone);
  return [
    ...hunks.flatMap((hunk) => [heading(hunk, paint), colouredPatch(hunk.lines, paint), ""]),
    ...whole.map(({ path, reason }) => paint("dim", escapeLine(`${path} has no hunks: ${reason}`))),
    ...(open
      ? [
          `Undo one:   agentdiff rollback ${run_id} --hunk ID${location}`,
          `Accept one: agentdiff accept ${run_id} --hunk ID${location}`,
        ]
      : []),
  ];
}

function heading({ id, path, header, undone, accepted }: FileHunk, paint: Paint): string {
  const state = undone ? " (undone)" : accepted ? " (accepted)" : "";
  return `${paint("yellow", id)}  ${paint("bold", escapeLine(path))}  ${paint("cyan", header)}${state}`;
}
