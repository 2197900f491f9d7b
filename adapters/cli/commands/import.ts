import { type Command, Option } from "commander";
import { findProject } from "../../project.js";
import { TRANSCRIPT_FORMATS, type TranscriptFormat } from "../../transcripts/formats.js";
import type { TranscriptImport } from "../../transcripts/import.js";
import { type CommonOptions, defineCommand, locationFlags, present } from "../options.js";
import { type Paint, warn } from "../terminal.js";

interface ImportFlags extends CommonOptions {
  inputFormat: TranscriptFormat | "auto";
  task?: string;
}

export function register(program: Command): void {
  defineCommand(
    program,
    "import <file>",
    "add an agent's transcript to the journal as a run",
    "agentdiff import session.jsonl",
  )
    .addOption(
      new Option("--input-format <format>", "the transcript's format")
        .choices(["auto", ...TRANSCRIPT_FORMATS])
        .default("auto"),
    )
    .option("--task <text>", "what the agent was asked to do (default: its first prompt)")
    .action(importFile);
}

async function importFile(file: string, flags: ImportFlags): Promise<void> {
  const { importTranscript } = await import("../../transcripts/import.js");
  const result = await importTranscript(findProject(flags), file, {
    format: flags.inputFormat,
    task: flags.task,
  });
  for (const warning of result.warnings) warn(warning);
  present(flags, result, (_, paint) => transcriptLines(result, paint, locationFlags(flags)));
}

function transcriptLines(
  { run_id, imported, format, calls, turns }: TranscriptImport,
  paint: Paint,
  flags: string,
): string[] {
  return [
    paint("bold", imported ? "Transcript imported" : "Transcript already imported: nothing changed"),
    `Format: ${format}`,
    `Calls: ${calls}`,
    `Turns: ${turns}`,
    "",
    `Run: ${run_id}`,
    `  ${paint("cyan", `agentdiff inspect ${run_id}${flags}`)}`,
  ];
}
