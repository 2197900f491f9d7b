import type { Command } from "commander";
import { damaged } from "../../../journal/store-errors.js";
import { readEnvelopes } from "../../history/events.js";
import { findProject } from "../../project.js";
import { type CommonOptions, defineCommand } from "../options.js";
import { escapeJson, printLines } from "../terminal.js";

export function register(program: Command): void {
  defineCommand(
    program,
    "events <run>",
    "print a run's events, one JSON envelope a line",
    "agentdiff events latest | jq .type",
  ).action(events);
}

function events(run: string, flags: CommonOptions): void {
  const { lines, intact } = readEnvelopes(findProject(flags), run);
  // A pipe gets the very bytes that were hashed.
  printLines(process.stdout.isTTY ? lines.map(escapeJson) : lines);
  if (!intact) throw damaged(`These events fail verification; "agentdiff verify ${run}" names which.`);
}
