import { openingCommand } from "../../../cortex/citations.js";
import { shellQuote } from "../../../journal/base/shell-quote.js";
import { escapeBlock, escapeJson, escapeLine, type Paint, shorten } from "../../../journal/base/text.js";
import { counted } from "../../../journal/base/units.js";
import type { Answer, AskPreview } from "../../library/ask/ask.js";
import type { StoredAnswer } from "../../library/ask/stored.js";

const LONGEST_LINE = 240;
const LONGEST_UNCHECKED = 100;
const MOST_UNCHECKED = 3;

/** Prints an answer as it arrives, escaped, and ends its last line. */
export function answerPrinter(): { write: (text: string) => void; end: () => void } {
  let held = "";
  let isMidLine = false;
  const print = (text: string): void => {
    if (text === "") return;
    process.stdout.write(escapeBlock(text.replaceAll("\r\n", "\n")));
    isMidLine = !text.endsWith("\n");
  };
  return {
    write(text) {
      // Half a surrogate pair, or of a CRLF, waits for the other half.
      const all = held + text;
      held = /[\r\ud800-\udbff]$/.exec(all)?.[0] ?? "";
      print(all.slice(0, all.length - held.length));
    },
    end() {
      print(held);
      held = "";
      if (isMidLine) print("\n");
    },
  };
}

/** What follows the text of an answer. */
export function answerLines(answer: Answer, paint: Paint, flags = ""): string[] {
  const { citations, provider, model, usage, response_id, lookups } = answer;
  const sources = citations.flatMap(({ ref, supported }) => {
    const source = answer.sources.find((found) => found.ref === ref);
    if (!source)
      return `  [${escapeLine(ref)}]  ${paint("red", "INVALID: not in the evidence that was sent")}`;
    return [
      `  [${ref}]  ${paint("cyan", openingCommand(ref) + flags)}`,
      ...(source.line === "" ? [] : [`    ${escapeLine(shorten(source.line, LONGEST_LINE))}`]),
      ...source.problems.map((problem) => `    ${paint("red", `UNSUPPORTED: ${escapeLine(problem)}`)}`),
      ...(supported === null
        ? [`    ${paint("yellow", "Not checked: the claim has nothing to look up")}`]
        : []),
    ];
  });
  return [
    "",
    ...(sources.length > 0 ? [paint("bold", "Sources:"), ...sources] : []),
    ...(sources.length > 0 ? uncheckedLines(answer, paint) : []),
    `Grounded: ${answer.grounded ? paint("green", "yes") : paint("yellow", "no")} (${groundingReason(answer)})`,
    escapeLine(`Model: ${model ?? "unknown"}, through ${provider}`),
    ...(lookups.length > 0 ? [escapeLine(`Looked up: ${lookups.map(({ tool }) => tool).join(", ")}`)] : []),
    `Tokens: ${usage.input ?? "unknown"} in, ${usage.output ?? "unknown"} out`,
    ...(provider === "openai-api" && response_id ? [`Response: ${escapeLine(response_id)}`] : []),
  ];
}

function uncheckedLines({ unchecked }: Answer, paint: Paint): string[] {
  if (unchecked.length === 0) return [];
  const more = unchecked.length - MOST_UNCHECKED;
  return [
    paint("bold", "Not checked, for lack of a citation or of anything to look up:"),
    ...unchecked
      .slice(0, MOST_UNCHECKED)
      .map((sentence) => `  ${escapeLine(shorten(sentence, LONGEST_UNCHECKED))}`),
    ...(more > 0 ? [`  and ${counted(more, "more sentence")}`] : []),
  ];
}

/** A recorded answer, as it was shown when it was given. */
export function storedAnswerLines(stored: StoredAnswer, paint: Paint, flags: string): string[] {
  const notes = [
    ...stored.warnings,
    ...(stored.fault === null ? [] : [`The answer is not whole: ${stored.fault}.`]),
  ];
  return [
    "",
    paint("bold", "Answer, as the model gave it:"),
    escapeBlock(stored.answer.replaceAll("\r\n", "\n").trimEnd()),
    ...notes.map((note) => paint("yellow", escapeLine(note))),
    ...answerLines(stored, paint, flags),
  ];
}

export function previewLines({ provider, request, system, prompt }: AskPreview, paint: Paint): string[] {
  const heading = (text: string): string[] => ["", paint("bold", text)];
  const start = `Dry run: nothing is sent to ${provider}.`;
  if (request.transport === "process") {
    const env = Object.entries(request.env).map(([name, value]) => `${name}=${shellQuote([value])} `);
    const command = env.join("") + shellQuote(request.argv);
    return [start, ...heading("Command:"), command, ...heading("Its input:"), escapeBlock(request.stdin)];
  }
  // The two long texts are shown as they read, and not a second time as JSON strings.
  const placeholders = new Map([
    [system, "(the instructions below)"],
    [prompt, "(the prompt below)"],
  ]);
  const abridge = (_: string, value: unknown): unknown =>
    (typeof value === "string" && placeholders.get(value)) || value;
  return [
    start,
    ...heading(`POST ${escapeLine(request.url)}`),
    ...(request.headers ?? []).flatMap(({ name, variable, sent }) =>
      sent ? escapeLine(`${name}: (from ${variable})`) : [],
    ),
    escapeJson(JSON.stringify(request.body, abridge, 2)),
    ...heading("Instructions:"),
    system,
    ...heading("Prompt:"),
    escapeBlock(prompt),
  ];
}

function groundingReason({ grounded, citations, evidence }: Answer): string {
  if (grounded)
    return "its sources were in the evidence; only quotes, paths, numbers and outcomes are checked";
  const invalid = citations.filter(({ valid }) => !valid).length;
  if (invalid > 0) return counted(invalid, "invalid citation");
  const unsupported = citations.filter(({ supported }) => supported === false).length;
  if (unsupported > 0) return counted(unsupported, "unsupported citation");
  return evidence.length > 0 ? "the answer cites nothing" : "no evidence was sent";
}
