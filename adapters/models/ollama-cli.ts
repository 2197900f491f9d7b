import { type ClientCommand, joinedPrompt, outputOf, programOf, runClient } from "./client.js";
import type { AnswerBuilder, PreparedRequest } from "./exchange.js";
import { TransportError } from "./faults.js";
import { ollamaHost } from "./ollama-client.js";
import { type ProviderCall, requireModel } from "./settings.js";

/**
 * For a model that sees or hears, `ollama run` attaches each such file whose path is in the prompt, and no flag
 * stops it. An invisible character after the dot does.
 */
const MEDIA_EXTENSION = /\.(?=(?:jpe?g|png|webp|wav)\b)/gi;
const WORD_JOINER = "\u2060";

export function ollamaCli(call: ProviderCall): PreparedRequest {
  const program = programOf(call, "ollama");
  const model = requireModel(call);
  const env = { OLLAMA_HOST: ollamaHost(call) };
  const command: ClientCommand = {
    argv: [program, "run", "--verbose", "--nowordwrap", "--hidethinking", model],
    env,
    stdin: joinedPrompt(call).replace(MEDIA_EXTENSION, `.${WORD_JOINER}`),
  };
  return {
    preview: { transport: "process", ...command },
    async send(builder, signal) {
      // `ollama run` would download a model that is missing, and print the vector of an embedding model.
      const description = await outputOf({ argv: [program, "show", model], env }, signal);
      if (/^\s*embedding\s*$/m.test(description))
        throw new TransportError("failed", `${model} is an embedding model`, "Choose a chat model.");
      const { stderr } = await runClient(command, signal, (stdout) => read(builder, stdout));
      builder.count(
        numberIn(stderr, /^prompt eval count: +(\d+)/m),
        numberIn(stderr, /^eval count: +(\d+)/m),
      );
      checkContext(builder, loadedContext(await outputOf({ argv: [program, "ps"], env }, signal), model));
    },
  };
}

/** Holds white space back until more text follows, because the client ends with blank lines of its own. */
async function read(builder: AnswerBuilder, stdout: AsyncIterable<string>): Promise<void> {
  let held = "";
  for await (const chunk of stdout) {
    const text = held + chunk;
    const visible = text.trimEnd();
    held = text.slice(visible.length);
    builder.write(visible);
  }
}

/** The client can neither set the context size nor forbid truncation. A full context is the only sign. */
function checkContext({ answer }: AnswerBuilder, context: number | undefined): void {
  const { input, output = 0 } = answer.usage;
  if (context === undefined || input === undefined) {
    answer.warnings.push(
      "Could not check that the request fitted Ollama's context. ollama-api always checks.",
    );
  } else if (input + output >= context) {
    const hint =
      "Use ollama-api, which sets the context size, or start the server with a larger OLLAMA_CONTEXT_LENGTH.";
    throw new TransportError("context-too-small", `Ollama dropped what did not fit ${context} tokens`, hint);
  }
}

function loadedContext(table: string, model: string): number | undefined {
  const [header = [], ...rows] = table.split("\n").map((line) => line.split(/ {2,}/));
  const names = [model, `${model}:latest`].map((name) => name.toLowerCase());
  const row = rows.find(([name = ""]) => names.includes(name.toLowerCase()));
  return numberIn(row?.[header.indexOf("CONTEXT")] ?? "", /^([1-9]\d*)$/);
}

function numberIn(text: string, pattern: RegExp): number | undefined {
  const digits = pattern.exec(text)?.[1];
  return digits === undefined ? undefined : Number(digits);
}
