import { type Command, InvalidArgumentError, Option } from "commander";
import { type Paint, painter, printJson, printLines } from "./terminal.js";

export interface CommonOptions {
  root?: string;
  store?: string;
  format?: "summary" | "json";
  json?: boolean;
  color: boolean;
}

/** Adds a subcommand with the flags that all commands share, and an example in its help. */
export function defineCommand(parent: Command, usage: string, description: string, example: string): Command {
  return parent
    .command(usage)
    .description(description)
    .optionsGroup("Common options:")
    .option("--root <dir>", "the project (default: the nearest folder with agentdiff.yaml or .git)")
    .option("--store <dir>", "where stores are kept (default: $AGENTDIFF_HOME, or the user's state folder)")
    .addOption(new Option("--format <format>", "how to print the result").choices(["summary", "json"]))
    .option("--json", "short for --format json")
    .option("--no-color", "never use colour")
    .optionsGroup("Options:")
    .addHelpText("after", `\nExample:\n  ${example}`);
}

export function wantsJson(options: CommonOptions): boolean {
  return options.json === true || options.format === "json";
}

/** Prints a result as JSON or as the lines that `summarize` makes of it. */
export function present<Result extends object>(
  options: CommonOptions,
  result: Result,
  summarize: (result: Result, paint: Paint) => readonly string[],
): void {
  if (wantsJson(options)) printJson(result);
  else printLines(summarize(result, painter(options.color)));
}

export function positiveInteger(text: string): number {
  const value = nonNegativeNumber(text);
  if (!Number.isInteger(value) || value < 1) throw new InvalidArgumentError("Give a whole number from 1 up.");
  return value;
}

export function nonNegativeNumber(text: string): number {
  const value = text.trim() === "" ? Number.NaN : Number(text);
  if (!Number.isFinite(value) || value < 0) throw new InvalidArgumentError("Give a number from 0 up.");
  return value;
}

/** Gathers the values of a flag that may be repeated. */
export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}
