import type { Command } from "commander";
import { errnoOf } from "../../../journal/errors.js";
import type { Project } from "../../../journal/location.js";
import { inspectRun } from "../../history/inspect.js";
import { type VerifyOptions, verify } from "../../history/verify.js";
import { findProject } from "../../project.js";
import { EXIT } from "../exit.js";
import { type CommonOptions, collect, defineCommand, present } from "../options.js";
import { statusLine } from "../summaries/run.js";
import { integrityLines } from "../summaries/verification.js";
import type { Paint } from "../terminal.js";

type VerifyFlags = CommonOptions & VerifyOptions & { requireTrusted?: boolean };

export function register(program: Command): void {
  defineCommand(
    program,
    "verify [run]",
    "check a run, or with no argument the whole store",
    "agentdiff verify latest",
  )
    .option("--expect-head <hash>", "fail unless the history ends in this hash")
    .option(
      "--trust <keyfile>",
      "also trust these keys, and fail unless the signer is trusted (repeatable)",
      collect,
    )
    .option("--require-trusted", "fail unless the signer is trusted")
    .action(check);
}

function check(run: string | undefined, flags: VerifyFlags): void {
  const project = findProject(flags);
  const result = verify(project, run, flags);
  if (!result.ok || ((flags.trust || flags.requireTrusted) && !result.trusted))
    process.exitCode = EXIT.unverified;
  present(flags, result, (_, paint) => [
    ...(run === undefined ? [] : outcomeLines(project, run, paint)),
    ...integrityLines(result, paint, run === undefined ? "Store" : "Capsule"),
    `Head: ${result.head ?? "none, as nothing is recorded"}`,
  ]);
}

/** A run can be too damaged to have an outcome, and its issues must be shown all the same. */
function outcomeLines(project: Project, run: string, paint: Paint): string[] {
  try {
    const { result } = inspectRun(project, run);
    return [statusLine(result, paint), `Blast radius: ${result.blast_radius.score}/100`];
  } catch (error) {
    if (errnoOf(error) === "damaged" || errnoOf(error) === "store") return [];
    throw error;
  }
}
