// A text can be a script, or prose or code that quotes a command. So each command is parsed by itself, from its program on.
import { type Command, forEachChild, parse, type SyntaxNode } from "unbash";
import { isPlaceholder, looksLikePassword, secrecyOf } from "./names.js";
import { argumentSecrets, KNOWN_COMMANDS, readsSecret } from "./programs.js";
import { matchAt, type SecretRange } from "./span.js";

const MAX_COMMAND = 4000;
/** The parser's time grows with the square of the nesting. */
const MAX_PARENTHESES = 24;
/** Commands can overlap, until this much more than the text itself was parsed. That keeps the time linear. */
const MAX_OVERLAP = 50_000;

const GAP = String.raw`(?:[ \t]|["'], ?["'])`;
const WITH_INPUT = [
  "echo",
  "printf",
  "cat",
  "sudo",
  "passwd",
  "chpasswd",
  "kinit",
  "secret put",
  "secret create",
];
const USER_FLAG = /^(?:u|U|user|username)$/;
const STARTS = [...KNOWN_COMMANDS, ...WITH_INPUT].map((words) => words.replace(/^-+/, "").replace(" ", GAP));
const PROGRAM = new RegExp(String.raw`\b(?:${STARTS.toSorted().join("|")})(?=(?:\.exe)?${GAP})`, "g");
/** The rest of a list of strings in source code, such as the argument of `subprocess.run`. */
const LISTED = /["'],\s{0,40}(?:"([^"\n]{0,400})(?=")|'([^'\n]{0,400})(?='))/y;

/** A word as the program gets it, and as it is written from `pos` on. */
interface Word {
  value: string;
  text: string;
  pos: number;
}

/** The secrets among the arguments and the standard input of the commands in a text. */
export function commandSecrets(text: string): SecretRange[] {
  const ranges: SecretRange[] = [];
  let parsed = 0;
  PROGRAM.lastIndex = 0;
  for (let match = PROGRAM.exec(text); match; match = PROGRAM.exec(text)) {
    const dashes = /-*$/.exec(text.slice(Math.max(0, match.index - 2), match.index))?.[0] ?? "";
    const start = match.index - dashes.length;
    if (/[\w$.]/.test(text[start - 1] ?? "") || (dashes === "") === USER_FLAG.test(match[0])) continue;
    const listed = listedWords(text, start);
    const line = listed.length > 1 ? "" : commandAt(text, start);
    const found = listed.length > 1 ? wordSecrets(listed) : lineSecrets(line, start);
    ranges.push(...found);
    const length = line.length || (listed.at(-1)?.pos ?? start) - start;
    parsed += length;
    if (parsed > start + MAX_OVERLAP) PROGRAM.lastIndex = Math.max(PROGRAM.lastIndex, start + length);
  }
  return ranges;
}

function listedWords(text: string, start: number): Word[] {
  const words: Word[] = [];
  let value: string | undefined = matchAt(/[\w.-]{1,40}/y, text, start);
  for (
    let end = start + value.length;
    value !== undefined && end - start < MAX_COMMAND;
    end = LISTED.lastIndex
  ) {
    words.push({ value, text: value, pos: end - value.length });
    LISTED.lastIndex = end;
    const next = LISTED.exec(text);
    value = next?.[1] ?? next?.[2];
  }
  return words;
}

/** The pipeline that starts here. It ends with its line, or with the quotes that the program itself stands in. */
function commandAt(text: string, start: number): string {
  const lead = text.slice(Math.max(0, start - 200), start);
  const outer = /["'`]/.exec(
    lead.slice(lead.lastIndexOf("\n") + 1).replace(/\\.|\w'\w|"[^"]*"|'[^']*'|`[^`]*`/g, ""),
  )?.[0];
  const rest = text.slice(start, start + MAX_COMMAND);
  let quote = "";
  let opened = 0;
  for (const { 0: mark, index } of rest.matchAll(/\\\r?.|["'`;\n(]|&&|\|\s+|<<-? ?['"]?\w/gs)) {
    if (mark === outer || (mark === "(" && ++opened > MAX_PARENTHESES)) return rest.slice(0, index);
    if (mark === quote) quote = "";
    else if (quote) continue;
    else if (mark === '"' || mark === "'") quote = mark;
    else if (/^<<-? ?['"]?\w/.test(mark) && rest[index - 1] !== "<") return rest;
    else if (/^[;\n&]/.test(mark)) return rest.slice(0, index);
  }
  return quote ? (/^.*/.exec(rest)?.[0] ?? "") : rest;
}

function lineSecrets(line: string, offset: number): SecretRange[] {
  if (/^(?:echo|printf|sudo|passwd|kinit) /.test(line) ? !/[|>]|<</.test(line) : /^cat (?!<<)/.test(line))
    return [];
  // Blanks in place of carriage returns keep the positions, and a continued line whole.
  const stages = firstPipeline(parse(line.replaceAll("\\\r\n", " \\\n").replaceAll("\r", " ")));
  const words = stages.map(wordsOf);
  const ranges = stages.flatMap((stage, at) => {
    const own = words[at] ?? [];
    const isSecretInput = readsSecret(own.map(({ value }) => value));
    const input = isSecretInput
      ? [...printedBy(words[at - 1] ?? []), ...stages.slice(0, at + 1).flatMap(hereTexts)]
      : [];
    const saved = savesSecret(stage) ? printedBy(own) : [];
    // What is encoded by hand is mostly meant for a Kubernetes Secret or a header.
    const encoded = /^base64(?: -w ?0)?$/.test(own.map(({ value }) => value).join(" "));
    const hidden = encoded
      ? printedBy(words[at - 1] ?? []).filter(({ value }) => looksLikePassword(value))
      : [];
    const user = encoded || own.some(({ value }) => value.endsWith("chpasswd")) ? /^[^:]*:/ : /^/;
    const whole = [...input, ...saved, ...hidden].flatMap((word) => {
      const start = user.exec(word.value)?.[0].length ?? 0;
      return isPlaceholder(word.value.slice(start))
        ? []
        : [asWritten(word, { start, end: word.value.length })];
    });
    return [...wordSecrets(own), ...whole];
  });
  return ranges.map(({ start, end }) => ({ start: start + offset, end: end + offset }));
}

function firstPipeline(node: SyntaxNode): Command[] {
  if (node.type === "Command") return [node];
  if (node.type === "Pipeline") return node.commands.filter((stage) => stage.type === "Command");
  let first: SyntaxNode | undefined;
  forEachChild(node, (child) => {
    first ??= child;
  });
  return first ? firstPipeline(first) : [];
}

function wordsOf({ name, args }: Command): Word[] {
  return [...(name ? [name] : []), ...args.filter((arg) => arg.type === "Word")];
}

function printedBy([program, ...args]: readonly Word[]): Word[] {
  if (program?.value !== "echo" && program?.value !== "printf") return [];
  return args.filter(({ value }) => !/^-[neE]+$|^(?:%s|\\n|:)+$/.test(value));
}

function hereTexts({ redirects }: Command): Word[] {
  return redirects.flatMap((redirect) => {
    if (redirect.type === "HereString") return redirect.target ?? [];
    if (redirect.type !== "HereDoc") return [];
    const text = redirect.body.text.trimEnd();
    return { value: text, text, pos: redirect.body.pos };
  });
}

/** As in `echo … > db_password.txt`. */
function savesSecret({ redirects }: Command): boolean {
  return redirects.some((redirect) => {
    const path =
      redirect.type === "Redirect" && redirect.operator === ">" ? redirect.target?.value : undefined;
    return (
      path !== undefined &&
      secrecyOf(path.slice(path.lastIndexOf("/") + 1).replace(/^\.|\.txt$/g, "")) === "secret"
    );
  });
}

function wordSecrets(words: readonly Word[]): SecretRange[] {
  const found = argumentSecrets(words.map(({ value }) => value));
  return words.flatMap((word, index) => (found[index] ?? []).map((range) => asWritten(word, range)));
}

/** Maps a range in a word's value to the text, past the quotes and backslashes that the shell took out. */
function asWritten({ value, text, pos }: Word, { start, end }: SecretRange): SecretRange {
  const positions: number[] = [];
  for (let at = 0; at < text.length && positions.length < end; at++)
    if (text[at] === value[positions.length]) positions.push(at);
  const first = positions[start] ?? 0;
  const isEscaped = text[first - 1] === "\\";
  return { start: pos + first - (isEscaped ? 1 : 0), end: pos + (positions[end - 1] ?? text.length - 1) + 1 };
}
