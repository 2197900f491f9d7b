import { Command, CommanderError } from "commander";
import { defineRundiff } from "./commands/rundiff.js";
import { RUNDIFF_EXIT, reportError, usageError } from "./exit.js";
import { tolerateClosedPipe } from "./stdio.js";

const program = new Command("rundiff").exitOverride().configureOutput({ outputError: () => undefined });

tolerateClosedPipe(RUNDIFF_EXIT.error);
defineRundiff(program, "rundiff")
  .parseAsync()
  .catch((error: unknown) => {
    if (error instanceof CommanderError && error.exitCode === 0) return;
    reportError("rundiff", error instanceof CommanderError ? usageError(error, "rundiff") : error);
    process.exitCode = RUNDIFF_EXIT.error;
  });
