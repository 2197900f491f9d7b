// Turns what the index suggests into hits, by reading each run's verified events.
import { shorten } from "../../journal/base/text.js";
import type { Card } from "../../projections/memory/card.js";
import type { PromptTexts } from "../../projections/memory/prompt.js";
import { traitsOf, weightsOf } from "../../projections/memory/weights.js";
import type { Evidence } from "../memory.js";
import type { Match } from "./bm25.js";
import type { RunCandidate } from "./candidates.js";

const LONGEST_PROMPT = 400;

/** A run that a search found, and why. */
export interface Hit {
  card: Card;
  /** The number of the prompt that matched, in a session or a transcript. */
  prompt?: number;
  /** The start of that prompt. Null if it has expired. */
  prompt_text?: string | null;
  /** From 0 to 1, and comparable only within one search. A run that the question selects by id, time or state has 1. */
  score: number;
  reasons: string[];
  /** The question selects this run by id, time or state, not by similar words. */
  asked: boolean;
}

/** Takes candidates in order, and drops those whose verified events do not match the index. */
export function verifyCandidates(
  evidence: Evidence,
  candidates: Iterable<RunCandidate>,
  limit: number,
  accepts: (card: Card) => boolean = () => true,
): Hit[] {
  const hits: Hit[] = [];
  for (const candidate of candidates) {
    if (hits.length >= limit) break;
    // A run is listed once, by the first of its prompts.
    if (hits.some(({ card }) => card.run_id === candidate.run)) continue;
    const card = evidence.card(candidate.run);
    if (!card || !accepts(card)) continue;
    const prompt =
      candidate.prompt === undefined ? undefined : evidence.prompt(card.run_id, candidate.prompt);
    const lacking = (texts: Partial<PromptTexts>, among = candidate.matches): Match[] => {
      const weights =
        prompt && among.length > 0 ? weightsOf(prompt.outline, { ...prompt.texts, ...texts }) : undefined;
      return among.filter(({ concept }) => !weights?.has(concept.term));
    };
    const unobserved = lacking({ answer: undefined });
    const traits = traitsOf(prompt?.outline.facts ?? card);
    if (lacking({}, unobserved).length > 0) {
      evidence.warn(`The memory index does not agree with run ${card.run_id}. Run "agentdiff replay".`);
      continue;
    }
    const states = candidate.states.filter((state) =>
      state === "rolled_back" ? card.rolled_back : traits.includes(state),
    );
    if (candidate.states.length > 0 && states.length === 0) continue;
    const reasons = [
      ...matchReasons(candidate),
      ...(unobserved.length > 0
        ? [
            `only in the agent's answer, which is reported and not verified: ${unobserved.map(({ concept }) => concept.text).join(", ")}`,
          ]
        : []),
      ...states.map((state) => `state: ${state.replace("_", " ")}`),
      ...candidate.reasons,
      ...(traits.includes("risky") ? [`risk: blast radius ${card.blast_radius.score}`] : []),
    ];
    const request = prompt?.texts.request?.text;
    const matched = card.kind !== "command" &&
      prompt?.outline.request && {
        prompt: prompt.outline.number,
        prompt_text: request === undefined ? null : shorten(request, LONGEST_PROMPT),
      };
    hits.push({
      card,
      ...matched,
      score: Number(candidate.score.toFixed(4)),
      reasons,
      asked: candidate.asked,
    });
  }
  return hits;
}

function matchReasons({ matches }: RunCandidate): string[] {
  const paths = matches.filter(({ concept }) => concept.kind === "path");
  const words = matches
    .filter(({ concept }) => concept.kind === "word" || concept.kind === "name")
    .map(({ concept }) => concept.text);
  return [
    ...paths.map(({ concept }) => `path: ${concept.text}`),
    ...(words.length > 0 ? [`words: ${words.join(", ")}`] : []),
  ];
}
