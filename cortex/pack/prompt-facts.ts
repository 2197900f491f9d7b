import type { Evidence, RememberedPrompt } from "../memory.js";
import type { Hit } from "../retrieval/search.js";
import { quote } from "./quote.js";
import { relevanceOf, windowOf } from "./relevance.js";

const LONGEST = 500;
const MOST_PROMPTS = 6;
const MOST_ERRORS = 4;

interface PromptFact {
  kind: "trouble" | "answer" | "context" | "detail";
  text: string;
  event: number;
}

/** What was asked, why calls failed, and what the agent said of it. A whole run in detail shows its last prompts. */
export function promptFacts(hit: Hit, evidence: Evidence, detailed: boolean, question: string): PromptFact[] {
  const run = hit.card.run_id;
  const all = evidence.outlines(run).map(({ number }) => number);
  const numbers = hit.prompt === undefined ? all.slice(detailed ? -MOST_PROMPTS : -1) : [hit.prompt];
  return numbers.flatMap((number) => {
    const prompt = evidence.prompt(run, number);
    const isLast = number === numbers.at(-1);
    return prompt ? factsOf(prompt, detailed && isLast ? MOST_ERRORS : 1, question) : [];
  });
}

function factsOf({ outline, texts }: RememberedPrompt, mostErrors: number, question: string): PromptFact[] {
  const { request, errors, answer } = texts;
  const shown = (text: string): string => quote(windowOf(text, question, LONGEST) ?? text, LONGEST);
  const facts: PromptFact[] = [];
  if (request && request.text !== outline.facts.task)
    facts.push({
      kind: "trouble",
      text: `Prompt ${outline.number} asked ${shown(request.text)}`,
      event: request.event,
    });
  const scores = relevanceOf(
    errors.map(({ text }) => text),
    question,
  );
  const chosen = errors
    .map((error, at) => ({ ...error, score: scores[at] ?? 0 }))
    .sort((a, b) => b.score - a.score || b.event - a.event)
    .slice(0, mostErrors);
  for (const [rank, { step, text, event }] of chosen.entries()) {
    const ending = text.slice(-LONGEST).toWellFormed();
    const [inAll = 0, inEnding = 0] = relevanceOf([text, ending], question);
    const part = inAll > inEnding ? `with ${shown(text)}` : `ending ${quote(ending, LONGEST)}`;
    facts.push({
      kind: rank === 0 ? "trouble" : "context",
      text: `${step === null ? "Output of the command" : `Reported error of step ${step}`}, ${part}`,
      event,
    });
  }
  if (answer)
    facts.push({
      kind: windowOf(answer.text, question, LONGEST) === undefined ? "detail" : "answer",
      text: `Reported answer of the agent, not verified: ${shown(answer.text)}`,
      event: answer.event,
    });
  return facts;
}
