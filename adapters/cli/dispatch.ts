import { CommanderError } from "commander";
import { EXIT, usageError } from "./exit.js";
import { buildProgram } from "./program.js";
import { tolerateClosedPipe, tolerateHangUp } from "./stdio.js";

/** Parses a command line, and runs the command that it names. */
export async function dispatch(args: readonly string[]): Promise<void> {
  tolerateClosedPipe();
  tolerateHangUp();
  const program = await buildProgram(args[0]);
  try {
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return;
    if (error.code === "commander.help") {
      process.exitCode = EXIT.usage;
      return;
    }
    const known = program.commands.some((command) => command.name() === args[0]);
    throw usageError(error, known ? `agentdiff ${args[0]}` : "agentdiff");
  }
}
