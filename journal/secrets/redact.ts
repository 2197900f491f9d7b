import { isFlagFor, jsonSecrets, textSecrets, valueSecrets } from "./json.js";
import { isSecretValue } from "./names.js";
import { argumentSecrets } from "./programs.js";
import { maskRanges, type SecretRange } from "./span.js";

/** Masking one secret can uncover the edge of the next. The bound keeps the time linear. */
const MAX_PASSES = 5;

/** Replaces each secret in prose, code, a command or its output with `[REDACTED]`. */
export function redactText(text: string): string {
  return redact(text, textSecrets);
}

/** Like `redactText`, but JSON stays valid, and every byte outside a secret stays as it is. */
export function redactJsonText(text: string): string {
  return redact(text, jsonSecrets);
}

/** Redacts a command's arguments, using the preceding flags as context. */
export function redactArgv(argv: readonly string[]): string[] {
  const byProgram = argumentSecrets(argv);
  return argv.map((argument, index) =>
    redactArgument(maskRanges(argument, byProgram[index] ?? []), argv[index - 1] ?? ""),
  );
}

function redactArgument(argument: string, previous: string): string {
  const redactValue = (name: string, value: string): string =>
    redact(value, (text) => valueSecrets(name, text));
  if (isFlagFor(previous, argument) && isSecretValue(previous, argument))
    return redactValue(previous, argument);
  // In `--flag=…` and `NAME=…` all the rest is the value, unless the argument is a script for `sh -c`.
  const assignment = /^-[a-z]*c$/.test(previous) ? null : /^(-[\w.-]+|[A-Z_][A-Z\d_]*)=/.exec(argument);
  const [prefix = "", name = ""] = assignment ?? [];
  return redactJsonText(prefix + redactValue(name, argument.slice(prefix.length)));
}

function redact(text: string, find: (text: string) => SecretRange[]): string {
  let current = text;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const masked = maskRanges(current, find(current));
    if (masked === current) break;
    current = masked;
  }
  return current;
}
