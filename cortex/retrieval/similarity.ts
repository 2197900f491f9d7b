// What is embedded, and which embeddings stand out as near a question's.
import type { Card } from "../../projections/memory/card.js";
import type { RememberedPrompt } from "../memory.js";

const MOST_NEIGHBOURS = 50;
const LONGEST_TEXT = 2000;
/** Small models are trained on short texts, and blur long ones. */
const PASSAGE_LENGTH = 400;
const MOST_DIFF_PASSAGES = 4;
/** Models differ in how alike they find unrelated texts. The median shows it, once there are enough of them. */
const ENOUGH_PROMPTS = 8;

export interface Similarity {
  run: string;
  prompt: number;
  similarity: number;
}

export interface Neighbour extends Similarity {
  /** How much of the way it lies from an unrelated text to a perfect match. */
  lead: number;
}

/** A run's summary. It holds nothing that can change after the run, or expire. */
export function embeddedText({ task, command, paths, steps }: Card): string {
  const lines = new Set([task, ...paths.slice(0, 30), command, ...steps.map((step) => step.command)]);
  return [...lines].filter(Boolean).join("\n").slice(0, LONGEST_TEXT).toWellFormed() || "(empty run)";
}

/** A prompt is as near as its nearest passage. Each change is embedded beside the request, which says what it is for. */
export function passagesOf({ outline: { facts }, texts }: RememberedPrompt): string[] {
  const request = texts.request?.text ?? facts.task ?? facts.command ?? "";
  const title = request.slice(0, PASSAGE_LENGTH / 4);
  const changes = texts.changed
    .map(wordiestLines)
    .filter(Boolean)
    .sort((a, b) => wordCount(b) - wordCount(a))
    .slice(0, MOST_DIFF_PASSAGES);
  const passages = [
    request,
    ...[facts.paths.join(" "), ...changes].map((text) => `${title}\n${text}`),
    texts.errors.at(-1)?.text.slice(-PASSAGE_LENGTH),
    texts.answer?.text,
  ];
  return [...new Set(passages.flatMap((text) => text?.trim().slice(0, PASSAGE_LENGTH).toWellFormed() || []))];
}

/** Comments, documentation and the names of tests say more to a language model than code or hashes do. */
function wordiestLines(changed: string): string {
  const lines = changed.split("\n").map((line) => line.slice(1).trim());
  const prose = lines.filter((line) => wordCount(line) >= 4);
  return [...new Set([...prose, ...lines])].join("\n").trim().slice(0, PASSAGE_LENGTH);
}

function wordCount(text: string): number {
  return text.match(/(?<!\S)\p{L}{2,}(?!\S)/gu)?.length ?? 0;
}

/** Nearest first. `unrelated` is the similarity to assume for unrelated texts while there are too few to tell. */
export function nearest(all: readonly Similarity[], unrelated: number): Neighbour[] {
  const ranked = all.toSorted((a, b) => b.similarity - a.similarity);
  const median = ranked.length >= ENOUGH_PROMPTS ? ranked[ranked.length >> 1]?.similarity : undefined;
  const background = median ?? unrelated;
  return ranked
    .slice(0, MOST_NEIGHBOURS)
    .filter(({ similarity }) => similarity > background)
    .map((found) => ({ ...found, lead: (found.similarity - background) / (1 - background) }));
}

export function cosine(a: readonly number[], b: ArrayLike<number>): number {
  let [dot, squaresOfA, squaresOfB] = [0, 0, 0];
  for (let at = 0; at < a.length; at++) {
    const x = a[at] ?? 0;
    const y = b[at] ?? 0;
    dot += x * y;
    squaresOfA += x * x;
    squaresOfB += y * y;
  }
  return dot === 0 ? 0 : dot / Math.sqrt(squaresOfA * squaresOfB);
}
