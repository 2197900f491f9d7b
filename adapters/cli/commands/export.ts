import type { Command } from "commander";
import { JournalError } from "../../../journal/errors.js";
import { type ExportOptions, exportCapsule } from "../../capsules/export.js";
import { findProject } from "../../project.js";
import { type CommonOptions, defineCommand, present } from "../options.js";
import { exportLines } from "../summaries/capsule.js";
import { warn } from "../terminal.js";

interface ExportFlags extends CommonOptions, ExportOptions {
  output?: string;
}

export function register(program: Command): void {
  defineCommand(
    program,
    "export <run>",
    "write a finished run to a signed capsule",
    "agentdiff export latest --output run.capsule",
  )
    .option("--output <file>", "the capsule to write")
    .option("--with-contents", "include changed files and tool results, but never sensitive ones")
    .action(exportRun);
}

function exportRun(run: string, flags: ExportFlags): void {
  if (!flags.output)
    throw new JournalError("usage", "There is nowhere to export to.", { hint: "Give --output FILE." });
  toCapsule(run, flags.output, flags);
}

function toCapsule(run: string, output: string, flags: ExportFlags): void {
  const written = exportCapsule(findProject(flags), run, output, flags);
  for (const warning of written.warnings) warn(warning);
  present(flags, written, exportLines);
}
