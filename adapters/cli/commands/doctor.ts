import type { Command } from "commander";
import { escapeLine, type Paint, type Style } from "../../../journal/base/text.js";
import { findProject } from "../../system/project.js";
import type { Check } from "../doctor/check.js";
import { diagnose } from "../doctor/doctor.js";
import { EXIT } from "../exit.js";
import { type CommonOptions, defineCommand, present } from "../options.js";

const STYLES: Record<Check["state"], Style> = { yes: "green", no: "dim", partly: "yellow", broken: "red" };

export function register(program: Command): void {
  defineCommand(
    program,
    "doctor",
    "say what is observed, what is enforced and what is installed",
    "agentdiff doctor",
  ).action(async (flags: CommonOptions) => {
    const result = await diagnose(findProject(flags));
    if (!result.ok) process.exitCode = EXIT.failure;
    present(flags, result, ({ checks }, paint) => checkLines(checks, paint));
  });
}

function checkLines(checks: readonly Check[], paint: Paint): string[] {
  const width = Math.max(...checks.map(({ name }) => name.length));
  return [...new Set(checks.map(({ area }) => area))].flatMap((area) => [
    paint("bold", `${area.charAt(0).toUpperCase()}${area.slice(1)}`),
    ...checks
      .filter((check) => check.area === area)
      .map(
        ({ state, name, detail }) =>
          `  ${paint(STYLES[state], state.padEnd(6))} ${name.padEnd(width)} ${escapeLine(detail)}`,
      ),
  ]);
}
