import { Argument, type Command } from "commander";
import { SCRIPTS } from "../completion/scripts.js";
import { suggest } from "../completion/suggest.js";
import { printLines } from "../terminal.js";

export function register(program: Command): void {
  program
    .command("completion")
    .description("print a shell's completion script, for agentdiff and rundiff")
    .addArgument(new Argument("<shell>", "the shell").choices(Object.keys(SCRIPTS)))
    .addHelpText("after", '\nExample:\n  eval "$(agentdiff completion bash)"')
    .action((shell: keyof typeof SCRIPTS) => printLines([SCRIPTS[shell]]));

  // The command table lacks this name, so the program is built with every command when it is used.
  program
    .command("__complete <words...>", { hidden: true })
    .action((words: string[]) => printLines(suggest(program, words.slice(0, -1), words.at(-1) ?? "")));
}
