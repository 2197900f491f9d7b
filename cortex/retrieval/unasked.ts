// A search that someone asks for gives its best guess. Memory that nobody asked for must be about the same thing.
import { wordsIn } from "../../projections/memory/terms.js";
import { weightsOf } from "../../projections/memory/weights.js";
import type { RememberedPrompt } from "../memory.js";
import type { Concept } from "./concepts.js";

const FEWEST_SHARED = 2;
const SHARE = 0.6;

/** Whether an earlier prompt has an identifier of the topic, or its request shares most of the words of one of them. */
export function isOnSameSubject(topic: readonly Concept[], { outline, texts }: RememberedPrompt): boolean {
  const weights = weightsOf(outline, { ...texts, answer: undefined });
  // A version alone is that of anything.
  if (topic.some(({ kind, term }) => kind === "name" && /\p{L}{2}/u.test(term) && weights.has(term)))
    return true;
  const request = wordsIn(texts.request?.text ?? outline.facts.task ?? "");
  const earlier = new Set(request.map(({ term }) => term));
  const specific = topic.filter(({ kind }) => kind !== "vague");
  const shared = specific.filter(({ kind, term }) => (kind === "word" ? earlier : weights).has(term)).length;
  return shared >= Math.max(FEWEST_SHARED, SHARE * Math.min(specific.length, earlier.size));
}
