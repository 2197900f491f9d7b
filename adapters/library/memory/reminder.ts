import { cardFacts, PRIORITY } from "../../../cortex/pack/facts.js";
import { fragileFacts } from "../../../cortex/pack/fragile.js";
import { fit } from "../../../cortex/pack/pack.js";
import { conceptsOf, pathsIn } from "../../../cortex/retrieval/concepts.js";
import { parseQuestion } from "../../../cortex/retrieval/question.js";
import type { Hit } from "../../../cortex/retrieval/search.js";
import { isOnSameSubject } from "../../../cortex/retrieval/unasked.js";
import type { Store } from "../../../journal/storage/store.js";
import { openMemory } from "./open.js";
import { findHits, LONGEST_QUERY } from "./search.js";

const BUDGET = 700;
const MOST_RUNS = 2;
/** "Yes, continue" matches earlier prompts, and is about nothing. */
const FEWEST_WORDS = 3;
const INTRODUCTION =
  "AgentDiff's journal of earlier work in this project holds this, which may bear on the request:";

/** A short pack for a prompt that an agent is about to work on in `run`. Undefined if nothing bears on it. */
export async function reminderFor(store: Store, run: string, prompt: string): Promise<string | undefined> {
  const text = prompt.replaceAll(`${store.project.root}/`, "").slice(0, LONGEST_QUERY);
  const named = pathsIn(text);
  if (named.length === 0 && text.trim().split(/\s+/).length < FEWEST_WORDS) return undefined;
  const memory = openMemory(store);
  const { evidence } = memory;
  const factsOf = (hit: Hit): Pick<Hit["card"], "paths" | "failures" | "steps"> =>
    (hit.prompt && evidence.prompt(hit.card.run_id, hit.prompt)?.outline.facts) || hit.card;
  const topic = conceptsOf(parseQuestion(text, new Date()), memory.index);
  const isWorthTelling = (hit: Hit): boolean => {
    const earlier = evidence.prompt(hit.card.run_id, hit.prompt);
    if (!earlier || !isOnSameSubject(topic, earlier)) return false;
    const { paths, failures, steps } = factsOf(hit);
    return paths.length + failures.length > 0 || steps.some(({ status }) => status === "error");
  };
  // In "fix the failed build", the outcome does not ask for any run that failed. The agent knows its own run.
  const hits = (await findHits(store, memory, prompt, { limit: MOST_RUNS + 2, wordsOnly: true }))
    .filter((hit) => !hit.asked && hit.card.run_id !== run && isWorthTelling(hit))
    .slice(0, MOST_RUNS);
  const paths = [...named, ...hits.flatMap((hit) => factsOf(hit).paths)];
  const fragile = fragileFacts(memory, paths, false).map((fact) => ({ ...fact, priority: PRIORITY.trouble }));
  const facts = hits
    .flatMap((hit) => cardFacts(hit, evidence, false, prompt))
    .filter(({ priority }) => priority < PRIORITY.detail);
  const pack = fit([...fragile, ...facts], BUDGET);
  return pack.refs.length > 0 ? `${INTRODUCTION}\n${pack.text}` : undefined;
}
