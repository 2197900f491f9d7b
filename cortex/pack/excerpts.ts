import { isWithin } from "../../journal/base/paths.js";
import type { CardChange } from "../../projections/memory/card.js";
import { changedLines } from "../../projections/memory/prompt.js";
import { endingsOf } from "../../projections/memory/weights.js";
import type { Evidence } from "../memory.js";
import { pathsIn } from "../retrieval/concepts.js";
import type { Hit } from "../retrieval/search.js";
import { quote } from "./quote.js";
import { relevanceOf, windowOf } from "./relevance.js";

const EXCERPT_LINES = 16;
const LONGEST_LINE = 160;
const SEARCHED_FILES = 60;
const SEARCHED_LINES = 2000;

interface RankedChange {
  change: CardChange;
  relevance: number;
  excerpt: string | undefined;
}

/** A hit's changes with an excerpt each: first the paths that the question names, then by their best line. */
export function changesByRelevance(
  hit: Hit,
  changes: readonly CardChange[],
  evidence: Evidence,
  question: string,
): RankedChange[] {
  const named = pathsIn(question);
  const isNamed = ({ path }: CardChange): number =>
    Number(named.some((name) => isWithin(path, name) || endingsOf(path).includes(name)));
  const files = changes
    .toSorted((a, b) => isNamed(b) - isNamed(a))
    .slice(0, SEARCHED_FILES)
    .map((change) => {
      const patches = evidence.patches(hit.card.run_id, change.path, hit.prompt);
      const lines = patches.flatMap(changedLines);
      return {
        change,
        lines,
        texts: [change.path, ...lines.slice(0, SEARCHED_LINES)],
        omitted: patches.find((patch) => patch.omitted)?.omitted,
      };
    });
  const scores = relevanceOf(
    files.flatMap(({ texts }) => texts),
    question,
  );
  return files
    .map(({ change, lines, texts, omitted }) => {
      const [ofPath = 0, ...ofLines] = scores.splice(0, texts.length);
      const excerpt =
        lines.length > 0
          ? excerptOf(change.path, lines, ofLines, question)
          : omitted && `No diff of ${quote(change.path)}: ${omitted}`;
      return { change, relevance: isNamed(change) + ofPath + Math.max(0, ...ofLines), excerpt };
    })
    .sort((a, b) => isNamed(b.change) - isNamed(a.change) || b.relevance - a.relevance);
}

/** The best lines with their neighbours, and then the first ones, in their own order. */
function excerptOf(
  path: string,
  lines: readonly string[],
  scores: readonly number[],
  question: string,
): string {
  const places = lines
    .slice(0, SEARCHED_LINES * 2)
    .flatMap((line, at) => (line.slice(1).trim() === "" ? [] : at));
  const best = places
    .filter((at) => (scores[at] ?? 0) > 0)
    .sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0))
    .slice(0, EXCERPT_LINES / 2);
  const beside = best.slice(0, 2).flatMap((at) => places.filter((other) => Math.abs(other - at) === 1));
  // A rewrite begins with all that it removes, so the added lines get their share first.
  const added = places.filter((at) => lines[at]?.startsWith("+")).slice(0, EXCERPT_LINES * 0.75);
  const chosen = [...new Set([...best, ...beside, ...added, ...places])]
    .slice(0, EXCERPT_LINES)
    .sort((a, b) => a - b);
  const shown = lines.length <= EXCERPT_LINES ? lines : chosen.map((at) => lines[at] ?? "");
  const part = shown.length < lines.length ? ` (${shown.length} of ${lines.length} changed lines)` : "";
  const cut = (line: string): string => {
    const text = line.slice(1);
    return (
      line.charAt(0) + ((text.length > LONGEST_LINE && windowOf(text, question, LONGEST_LINE - 1)) || text)
    );
  };
  return `Diff of ${quote(path)}${part}: ${shown.map((line) => quote(cut(line), LONGEST_LINE)).join(" ")}`;
}
