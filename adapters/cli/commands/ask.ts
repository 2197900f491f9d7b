import { constants } from "node:os";
import { type Command, Option } from "commander";
import { ProviderError } from "../../../cortex/provider.js";
import type { AskOptions } from "../../library/ask/ask.js";
import { DEFAULT_TIMEOUT_SECONDS, PROVIDER_NAMES } from "../../models/catalog.js";
import { findProject } from "../../system/project.js";
import { EXIT, reportError } from "../exit.js";
import { type PackFlags, packOptionsOf, withPackFlags } from "../memory-flags.js";
import { defineCommand, locationFlags, positiveNumber, present, wantsJson } from "../options.js";
import { answerLines, answerPrinter, previewLines } from "../summaries/answer.js";
import { warn } from "../terminal.js";

const DESCRIPTION = "ask a model, with evidence from verified runs, and check its citations";
const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

interface AskFlags
  extends PackFlags,
    Pick<AskOptions, "provider" | "model" | "endpoint" | "executable" | "apiKeyEnv" | "previousResponseId"> {
  memory: boolean;
  tools: boolean;
  timeout?: number;
  requireGrounded?: boolean;
  dryRun?: boolean;
}

export function register(program: Command): void {
  const example = 'agentdiff ask "Why was the last run denied?" --provider ollama-api --model qwen3';
  withAskFlags(defineCommand(program, "ask <question...>", DESCRIPTION, example)).action(
    (words: string[], flags: AskFlags) => answer(words.join(" "), flags),
  );
}

/** The long form, `cortex agent ask`. */
export function registerUnder(agent: Command): void {
  const example =
    'agentdiff cortex agent ask --provider claude-api --task "How did we fix the login timeout?"';
  const command = defineCommand(agent, "ask", DESCRIPTION, example).requiredOption(
    "--task <text>",
    "the question",
  );
  withAskFlags(command).action((flags: AskFlags & { task: string }) => answer(flags.task, flags));
}

function withAskFlags(command: Command): Command {
  command
    .addOption(
      new Option("--provider <name>", "who answers")
        .choices(PROVIDER_NAMES)
        // The catalog checks the name, since it also knows the short forms.
        .argParser((name) => name)
        .makeOptionMandatory(),
    )
    .option("--model <id>", "the model (required for Ollama)");
  return withPackFlags(command)
    .option("--no-memory", "send the question alone")
    .option("--no-tools", "do not let the model search and read more by itself")
    .option("--endpoint <url>", "the provider's address")
    .option("--executable <file>", "the client program, in place of the one on PATH")
    .option("--api-key-env <name>", "the environment variable that holds the key")
    .option("--previous-response-id <id>", "continue an earlier response (openai-api)")
    .option(
      "--timeout <seconds>",
      `how long the whole answer may take (default: ${DEFAULT_TIMEOUT_SECONDS})`,
      positiveNumber,
    )
    .option(
      "--require-grounded",
      "exit 5 unless the answer cites only evidence that was sent and bears it out",
    )
    .option("--dry-run", "show what would be sent, and send nothing");
}

async function answer(question: string, flags: AskFlags): Promise<void> {
  const { ask, previewAsk } = await import("../../library/ask/ask.js");
  const project = findProject(flags);
  const options = { ...flags, ...packOptionsOf(flags), timeoutSeconds: flags.timeout, onWarning: warn };
  if (flags.dryRun) return present(flags, await previewAsk(project, question, options), previewLines);

  const cancel = new AbortController();
  for (const name of ENDING_SIGNALS) process.once(name, () => cancel.abort(128 + constants.signals[name]));
  const printer = wantsJson(flags) ? undefined : answerPrinter();
  try {
    const asking = ask(project, question, {
      ...options,
      signal: cancel.signal,
      onText: printer?.write,
      onWarning(warning) {
        printer?.end();
        warn(warning);
      },
    });
    const result = await asking.finally(printer?.end);
    present(flags, result, (_, paint) => [
      ...answerLines(result, paint, locationFlags(flags)),
      `Run: ${result.run_id}`,
    ]);
    if (flags.requireGrounded && !result.grounded) process.exitCode = EXIT.ungrounded;
  } catch (error) {
    if (!(error instanceof ProviderError && error.fault === "cancelled")) throw error;
    reportError("agentdiff", error);
    process.exitCode = Number(cancel.signal.reason);
  }
}
