import { isLongFlag, jsonSecrets, textSecrets, valueSecrets } from "./secrets/json.js";
import { secrecyOf } from "./secrets/names.js";
import { shortFlagSecrets } from "./secrets/shapes.js";
import { maskSpans, REDACTED, type Span } from "./secrets/span.js";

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

/** Redacts a command's arguments, each in the light of those before it. */
export function redactArgv(argv: readonly string[]): string[] {
  return maskShortFlags(argv).map((argument, index) => {
    // The whole rest of the argument is the value, whatever characters it holds.
    const [prefix = "", name = ""] = /^(-[\w.-]+|[A-Z_][A-Z\d_]*(?==\S*$))=/.exec(argument) ?? [];
    const previous = argv[index - 1] ?? "";
    const flag = isLongFlag(previous) ? previous : "";
    if (flag !== "" && secrecyOf(flag) === "secret")
      return redact(argument, (text) => valueSecrets(flag, text));
    const value = redact(argument.slice(prefix.length), (text) => valueSecrets(name || flag, text));
    return prefix ? redactText(prefix + value) : value;
  });
}

/** Reads the argv as one command line, in which each argument is a single word. */
function maskShortFlags(argv: readonly string[]): string[] {
  const line = argv.map((argument) => argument.replace(/[\s"';|&]/g, "x")).join(" ");
  const startsByEnd = new Map(shortFlagSecrets(line).map(({ start, end }) => [end, start]));
  let end = -1;
  return argv.map((argument) => {
    end += argument.length + 1;
    const start = startsByEnd.get(end);
    return start === undefined ? argument : argument.slice(0, start - end) + REDACTED;
  });
}

function redact(text: string, find: (text: string) => Span[]): string {
  let current = text;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const masked = maskSpans(current, find(current));
    if (masked === current) break;
    current = masked;
  }
  return current;
}
