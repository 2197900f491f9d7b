import { CommanderError } from "commander";
import * as z from "zod";
import { EXIT, reportError, tolerateClosedPipe, tolerateHangUp, usageError } from "./exit.js";
import { buildProgram } from "./program.js";

/** These parse too few values to earn back the time that zod takes to compile each schema. */
const BRIEF = new Set(["run", "hooks", "runs", "rollback", "redo"]);

async function main(args: readonly string[]): Promise<void> {
  z.config({ jitless: BRIEF.has(args[0] ?? "") });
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
