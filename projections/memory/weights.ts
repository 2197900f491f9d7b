// Which terms a prompt is found under, and how strongly: the part of BM25F that depends on it alone.

import { ancestorsOf } from "../../journal/base/paths.js";
import { REDACTED } from "../../journal/secrets/span.js";
import type { RunFacts } from "./card.js";
import { WITHHELD } from "./commands.js";
import type { PromptOutline, PromptTexts } from "./prompt.js";
import { wordsIn } from "./terms.js";

const SATURATION = 1.2;
const LENGTH_EFFECT = 0.5;
/** A field gives words only up to here. Every changed path is still found exactly. */
const LONGEST_FIELD = 6000;

/**
 * `usual` is a fixed length in words where BM25 takes the average. A run's weights then never depend on other
 * runs, and can be stored once.
 */
const FIELDS: readonly {
  boost: number;
  usual: number;
  longest?: number;
  texts: (facts: RunFacts, texts: PromptTexts) => (string | null | undefined)[];
}[] = [
  {
    boost: 2,
    usual: 8,
    texts: ({ task }, { request }) =>
      isStartOf(task, request?.text) ? [request?.text] : [task, request?.text],
  },
  { boost: 1, usual: 16, texts: ({ paths }) => paths },
  { boost: 0.6, usual: 24, texts: ({ command, steps }) => [command, ...steps.map((step) => step.command)] },
  { boost: 0.4, usual: 24, texts: ({ steps }) => steps.flatMap(({ tool, paths }) => [tool, ...paths]) },
  { boost: 0.6, usual: 12, texts: ({ failures }) => failures.map(({ detail }) => detail) },
  { boost: 0.3, usual: 200, longest: 300_000, texts: (_, { changed }) => changed },
  { boost: 0.6, usual: 100, longest: 30_000, texts: (_, { errors }) => errors.map(({ text }) => text) },
  { boost: 0.4, usual: 60, texts: (_, { answer }) => [answer?.text] },
];

/** A conversation's task is cut from its first request, whose words must not count twice. */
function isStartOf(task: string | null, request = ""): boolean {
  return task !== null && request.replace(/\s+/g, " ").startsWith(task.replace(/…$/, ""));
}

const TRAITS = {
  run: () => true,
  denied: ({ safety_outcome }) => safety_outcome === "deny",
  review: ({ safety_outcome }) => safety_outcome === "review",
  failed: ({ outcome }) => outcome === "failed" || outcome === "error" || outcome === "timed_out",
  call_failed: ({ steps }) => steps.some(({ status }) => status === "error"),
  lost: ({ lost }) => lost.length > 0,
  deleted_files: ({ changes }) => changes.some(({ change_type }) => change_type === "deleted"),
  timed_out: ({ outcome }) => outcome === "timed_out",
  interrupted: ({ outcome }) => outcome === "interrupted",
  passed: ({ outcome, kind }) => outcome === "passed" && kind !== "import",
  risky: ({ blast_radius }) => blast_radius.level === "high" || blast_radius.level === "critical",
} satisfies Record<string, (facts: RunFacts) => boolean>;

/** What a run can be asked for by, other than its words. Every run is a `run`. */
export type Trait = keyof typeof TRAITS;

// No word holds a colon, so these cannot collide with one.
export const traitTerm = (trait: string): string => `is:${trait}`;
export const pathTerm = (path: string): string => `path:${path.toLowerCase()}`;
export const changeTerm = (type: string, path: string): string => `${type}:${path.toLowerCase()}`;
export const runTerm = (idOrSuffix: string): string => `run:${idOrSuffix.slice(-12)}`;

/** With the run's kind, and its agent: `claude` also stands for the transcript format `claude-code`. */
export function traitsOf(facts: RunFacts): string[] {
  return [
    ...Object.entries(TRAITS).flatMap(([trait, holds]) => (holds(facts) ? trait : [])),
    facts.kind,
    ...(facts.integration?.split("-", 1) ?? []),
  ];
}

export function weightsOf({ facts }: PromptOutline, texts: PromptTexts): Map<string, number> {
  const weights = new Map<string, number>();
  for (const [term, frequency] of frequenciesOf(facts, texts))
    weights.set(term, Number(((frequency * (SATURATION + 1)) / (frequency + SATURATION)).toPrecision(4)));
  const exact = [
    runTerm(facts.run_id),
    ...traitsOf(facts).map(traitTerm),
    ...facts.paths.flatMap((path) => [...endingsOf(path), ...ancestorsOf(path)].map(pathTerm)),
    ...facts.changes.flatMap(({ change_type, path }) =>
      change_type === "created" || change_type === "deleted"
        ? endingsOf(path).map((ending) => changeTerm(change_type, ending))
        : [],
    ),
  ];
  for (const term of exact) weights.set(term, 1);
  return weights;
}

/** People leave out leading folders: `src/auth/login.ts`, `auth/login.ts`, `login.ts`. */
export function endingsOf(path: string): string[] {
  return path.split("/").map((_, at, parts) => parts.slice(at).join("/"));
}

function frequenciesOf(facts: RunFacts, content: PromptTexts): Map<string, number> {
  const frequencies = new Map<string, number>();
  for (const { boost, usual, longest = LONGEST_FIELD, texts } of FIELDS) {
    const text = [...new Set(texts(facts, content))].join("\n").slice(0, longest);
    const words = wordsIn(text.replaceAll(WITHHELD, "").replaceAll(REDACTED, ""));
    // A dotted name repeats words that are counted already.
    const { length } = words.filter(({ term }) => !term.includes("."));
    const share = boost / (1 - LENGTH_EFFECT + (LENGTH_EFFECT * length) / usual);
    for (const { term } of words) frequencies.set(term, (frequencies.get(term) ?? 0) + share);
  }
  return frequencies;
}
