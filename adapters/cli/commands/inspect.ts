import { type Command, Option } from "commander";
import { shellQuote } from "../../../journal/base/shell-quote.js";
import { escapeJson, escapeLine, type Paint, shorten } from "../../../journal/base/text.js";
import { listAtMost } from "../../../journal/base/units.js";
import { describeParts } from "../../../journal/rollback/undone-parts.js";
import { observesFiles } from "../../../journal/run/run.js";
import { describeUsage } from "../../../projections/report/usage.js";
import { runMarkdown } from "../../export/report/run-markdown.js";
import { runSarif } from "../../export/report/run-sarif.js";
import type { AsOfOptions } from "../../library/runs/inspect.js";
import { type Inspection, inspectRun } from "../../library/runs/inspect.js";
import { findProject } from "../../system/project.js";
import { type CommonOptions, defineCommand, locationFlags, present, wholeNumber } from "../options.js";
import { explainedChangeLines, findingLines, recoveryLine, statusLine } from "../summaries/run.js";
import { integrityLines } from "../summaries/verification.js";
import { printLines } from "../terminal.js";

const SHOWN_PATHS = 8;

export function register(program: Command): void {
  defineCommand(
    program,
    "inspect [run=latest]",
    "show a run's changes, verdicts and score, with the reasons",
    "agentdiff inspect latest",
  )
    .option("--as-of <index>", "show the run as it stood after this event", wholeNumber)
    .addOption(
      new Option("--sarif", "print its verdicts as SARIF 2.1.0").conflicts(["json", "format", "markdown"]),
    )
    .addOption(
      new Option("--markdown", "print them as a comment for a pull request").conflicts(["json", "format"]),
    )
    .action(inspect);
}

async function inspect(
  run: string,
  flags: CommonOptions & AsOfOptions & { sarif?: boolean; markdown?: boolean },
): Promise<void> {
  const inspection = inspectRun(findProject(flags), run, { asOf: flags.asOf });
  if (flags.sarif) printLines([escapeJson(JSON.stringify(runSarif(inspection), null, 2))]);
  else if (flags.markdown) printLines(runMarkdown(inspection));
  else if (inspection.metadata.kind === "ask" && inspection.integrity.ok && flags.asOf === undefined)
    await presentQuestion(inspection, flags);
  else present(flags, inspection, (_, paint) => inspectionLines(inspection, paint, locationFlags(flags)));
}

async function presentQuestion(inspection: Inspection, flags: CommonOptions): Promise<void> {
  const { readAnswer } = await import("../../library/ask/stored.js");
  const { storedAnswerLines } = await import("../summaries/answer.js");
  const answer = readAnswer(findProject(flags), inspection.run_id);
  present(flags, { ...inspection, answer }, (_, paint) => [
    ...inspectionLines(inspection, paint, locationFlags(flags)),
    ...storedAnswerLines(answer, paint, locationFlags(flags)),
  ]);
}

function inspectionLines(inspection: Inspection, paint: Paint, flags: string): string[] {
  const { run_id, metadata, result, calls, integrity } = inspection;
  const excluded = metadata.baseline?.unobserved.filter(({ reason }) => reason === "excluded") ?? [];
  const facts = {
    Run: `${run_id} (${metadata.kind}${metadata.imported ? ", imported" : ""}${metadata.undone?.partly === false ? ", rolled back" : ""})`,
    "Partly undone": metadata.undone?.partly && describeParts(metadata.undone),
    Task: metadata.task && shorten(metadata.task, 400),
    Command: metadata.command && shellQuote(metadata.command),
    Resumes: metadata.resumes,
    Started: metadata.created_at,
    "Exit code": result.runtime?.returncode?.toString(),
    Error: result.execution_error,
    "Tool calls": calls > 0 && `${calls}, which "agentdiff steps ${run_id}${flags}" lists`,
    Tokens: describeUsage(result),
    Excluded: shorten(excluded.map(({ path }) => path).join(", "), 200),
  };
  return [
    ...Object.entries(facts).flatMap(([label, value]) => (value ? `${label}: ${escapeLine(value)}` : [])),
    "",
    metadata.paused
      ? `Status: ${paint("yellow", "paused")} (${result.safety_outcome})`
      : statusLine(result, paint),
    ...(observesFiles(metadata)
      ? effectLines(inspection, paint)
      : [...integrityLines(integrity, paint), "Recovery available: NO (no files were observed or judged)"]),
    ...findingLines(result, paint),
  ];
}

function effectLines({ result, surprises, integrity }: Inspection, paint: Paint): string[] {
  const { changes, outside_changes, blast_radius } = result;
  return [
    `Blast radius: ${blast_radius.score}/100`,
    ...blast_radius.components.map(
      ({ name, points, detail }) =>
        `  ${`+${points}`.padStart(4)}  ${name.padEnd(17)}  ${escapeLine(detail)}`,
    ),
    ...integrityLines(integrity, paint),
    recoveryLine(result),
    "",
    `Mutations: ${changes.length}`,
    ...explainedChangeLines(changes, paint),
    ...(outside_changes.length > 0 ? [paint("bold", "Changed outside the agent's calls:")] : []),
    ...outside_changes.map(({ change_type, path }) => `  ${change_type.padEnd(8)} ${escapeLine(path)}`),
    ...(surprises.length > 0 ? [paint("bold", "Calls that changed other files than they named:")] : []),
    ...surprises.flatMap(discrepancyLines),
  ];
}

function discrepancyLines({
  step,
  tool,
  undeclared,
  unfulfilled,
}: Inspection["discrepancies"][number]): string[] {
  const line = (label: string, paths: readonly string[]): string[] => {
    const listed = listAtMost(paths, SHOWN_PATHS, String);
    return paths.length > 0 ? [`  ${escapeLine(`step ${step} (${tool}) ${label}: ${listed}`)}`] : [];
  };
  return [
    ...line("made undeclared changes", undeclared),
    ...line("declared writes that did not happen", unfulfilled),
  ];
}
