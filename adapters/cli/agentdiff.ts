import { CommanderError } from "commander";
import { JournalError } from "../../journal/errors.js";
import { EXIT, reportError, tolerateClosedPipe, tolerateHangUp } from "./exit.js";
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
    const cause = error.message.replace(/^error: /, "").replaceAll("\n", " ");
    throw new JournalError("usage", /[.)]$/.test(cause) ? cause : `${cause}.`, {
      hint: `See "agentdiff ${known ? `${args[0]} ` : ""}--help".`,
    });
  }
}

tolerateClosedPipe();
tolerateHangUp();
main(process.argv.slice(2)).catch((error: unknown) => {
  process.exitCode = reportError("agentdiff", error);
});
