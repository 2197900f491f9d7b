import { CommanderError } from "commander";
import { EXIT, reportError, tolerateClosedPipe, tolerateHangUp, usageError } from "./exit.js";
import { buildProgram } from "./program.js";

async function main(args: readonly string[]): Promise<void> {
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

tolerateClosedPipe();
tolerateHangUp();
main(process.argv.slice(2)).catch((error: unknown) => {
  process.exitCode = reportError("agentdiff", error);
});
