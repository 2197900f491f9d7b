import { type Cited, plain } from "./cited.js";
import { type Finding, finding, type Literal, literalsIn, type Sentence } from "./sentence.js";

/** A count that the model made itself, which `figures.ts` judges. */
const COUNT = /§\d+(?= (?:\w+ ){0,2}(?:files|paths|lines|runs|prompts|steps|changes|tests)\b)/g;
/** Their digits would bear out almost any number. */
const NO_NUMBERS = /\d{4}-\d\d-\d\dt[\d:.]+z|\b(?=\d*[a-f])[\da-f]{12,}\b/g;

/** Whether the evidence holds a claim's quotes, paths, identifiers and numbers. */
export function literalFindings(sentence: Sentence, cited: Cited): Finding[] {
  return sentence.clauses.flatMap(({ text, isNegated }) =>
    literalsIn(
      text.replace(COUNT, (count) => (literalsIn(count, sentence)[0]?.kind === "number" ? "" : count)),
      sentence,
    )
      // A single digit is often a count too, and `agentdiff` begins a command that the model suggests.
      .filter((literal) => !/^\d$|^agentdiff /.test(literal.text))
      .flatMap((literal) => {
        const isThere = occursIn(cited.text, literal);
        // "It never touched x" is true precisely because the evidence lacks x.
        return isNegated && !isThere
          ? []
          : finding(isThere, `${shown(literal)} is not in the cited evidence`);
      }),
  );
}

export function shown({ kind, text }: Literal): string {
  return kind === "quote" ? `"${text}"` : text;
}

/**
 * Whether `plain` text holds a literal. 6.14 stands for 6.14.0, and a hash for a longer one, but 3.1 is not 3.12.
 * With `isExact`, a word does not stand for a longer one either.
 */
export function occursIn(text: string, { kind, text: literal }: Literal, isExact = false): boolean {
  if (kind === "number" || /^[v^~]\d[\d.]*$/.test(literal)) {
    const digits = escaped(literal.replace(/^\D|,/g, ""));
    // An answer may give milliseconds as seconds.
    return new RegExp(`(?<!\\d|\\d\\.)${digits}(?:000)?(?!\\d)`).test(
      text.replace(NO_NUMBERS, "").replace(/(?<=\d)[,_](?=\d{3}\b)/g, ""),
    );
  }
  // A model shortens a quote with an ellipsis, and joins a package to its version.
  return plain(literal)
    .split(/\.{3}|…|(?<=\w)(?:@|==)v?/)
    .map((piece) => piece.replace(/^(?:[+-](?!-)|\.\/)|(?:\(\)|(?<=^<\w+)>)?[.,;:]?$/g, "").trim())
    .every((piece) => {
      const before = /^[a-z]/.test(piece) ? "(?<![a-z])" : "";
      const isHash = /^[\da-f]{7,}$/.test(piece);
      const after = isExact && /\w$/.test(piece) ? "(?![a-z\\d])" : /\d$/.test(piece) ? "(?!\\d)" : "";
      return new RegExp(
        before + escaped(piece).replace(/ ?([=,:]) ?/g, " ?$1 ?") + (isHash ? "" : after),
      ).test(text);
    });
}

function escaped(text: string): string {
  return text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
}
