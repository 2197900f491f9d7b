// What the tools find, as the facts of a pack.
import { JournalError } from "../../journal/base/errors.js";
import type { Card } from "../../projections/memory/card.js";
import { changedLines } from "../../projections/memory/prompt.js";
import type { Evidence } from "../memory.js";
import { cardFacts, type Fact, PRIORITY } from "../pack/facts.js";
import { estimateTokens } from "../pack/pack.js";
import { quote } from "../pack/quote.js";
import type { Hit } from "../retrieval/search.js";
import type { DiffArgs } from "./definitions.js";

const NEIGHBOURS = 3;
const MOST_FILES = 20;
const LONGEST_LINE = 200;
/** What a diff's line costs beside the changed lines: its citation, and the wording around them. */
const WORDING_TOKENS = 60;

export function searchFacts(hits: readonly Hit[], evidence: Evidence, query: string): Fact[] {
  return hits.flatMap((hit, rank) => cardFacts(hit, evidence, rank === 0, query));
}

/** A prompt in detail, with the requests of those around it. */
export function openedFacts(
  card: Card,
  evidence: Evidence,
  number: number | undefined,
  topic: string,
): Fact[] {
  const run = card.run_id;
  const opened = requirePrompt(card, evidence, number);
  const around = Array.from({ length: 2 * NEIGHBOURS + 1 }, (_, at) => opened - NEIGHBOURS + at)
    .filter((other) => other >= 1 && other !== opened)
    .flatMap((other): Fact[] => {
      const request = evidence.prompt(run, other)?.texts.request;
      if (!request) return [];
      const text = `Prompt ${other} asked ${quote(request.text, 120)}`;
      return [{ ref: `${run}#${request.event}`, text, priority: PRIORITY.excerpt, under: run }];
    });
  return [...ownFacts(card, evidence, opened, topic), ...around];
}

/** As many changed lines as fit in `budget`, in their order. */
export function diffFacts(card: Card, evidence: Evidence, args: DiffArgs, budget: number): Fact[] {
  const run = card.run_id;
  const prompt = args.prompt ? requirePrompt(card, evidence, args.prompt) : undefined;
  const all = (prompt && evidence.prompt(run, prompt)?.outline.facts.changes) || card.changes;
  const wanted = (args.path ?? "").replace(/^\.(\/|$)|\/+$/g, "");
  const changes = all.filter(({ path }) => wanted === "" || `/${path}/`.includes(`/${wanted}/`));
  if (changes.length === 0) {
    throw new JournalError(
      "usage",
      `That ${prompt ? "prompt" : "run"} changed nothing${wanted && " there"}.`,
      {
        hint: "open_prompt lists what it changed.",
      },
    );
  }
  const head = ownFacts(card, evidence, prompt, "").filter(({ priority }) => priority === PRIORITY.card);
  let left = budget - estimateTokens(head.map(({ text }) => text).join()) - 2 * WORDING_TOKENS;
  const diffs = changes.map(({ path, event }, at): Fact => {
    const fact = { ref: `${run}#${event}`, priority: PRIORITY.context, under: run };
    const room = left / Math.max(1, Math.min(changes.length, MOST_FILES) - at) - WORDING_TOKENS;
    const patches = at < MOST_FILES ? evidence.patches(run, path, prompt) : [];
    const lines = patches.flatMap(changedLines);
    const reason =
      at < MOST_FILES
        ? (patches.find(({ omitted }) => omitted)?.omitted ?? "no line changed")
        : "ask for it by its path";
    const text =
      lines.length > 0 ? diffText(path, lines, args.from ?? 1, room) : `No diff of ${quote(path)}: ${reason}`;
    left -= estimateTokens(`  [${fact.ref}] ${text}\n`);
    return { ...fact, text };
  });
  return [...head, ...diffs];
}

function diffText(path: string, lines: readonly string[], from: number, room: number): string {
  const first = Math.min(from, lines.length);
  const shown: string[] = [];
  let left = room - estimateTokens(path);
  for (const line of lines.slice(first - 1)) {
    const quoted = quote(line, LONGEST_LINE);
    left -= estimateTokens(` ${quoted}`);
    if (left < 0 && shown.length > 0) break;
    shown.push(quoted);
  }
  const part =
    shown.length < lines.length
      ? ` (changed lines ${first} to ${first + shown.length - 1} of ${lines.length})`
      : "";
  return `Diff of ${quote(path)}${part}: ${shown.join(" ")}`;
}

function ownFacts(card: Card, evidence: Evidence, prompt: number | undefined, topic: string): Fact[] {
  const hit = { card, prompt, score: 1, reasons: [], asked: true };
  return cardFacts(hit, evidence, true, topic).filter(({ text }) => !text.startsWith("Retrieved for "));
}

/** By default the last. */
function requirePrompt({ run_id }: Card, evidence: Evidence, number: number | undefined): number {
  const last = evidence.prompt(run_id)?.outline.number ?? 1;
  if (number === undefined || number <= last) return number ?? last;
  throw new JournalError("usage", `Run ${run_id} has no prompt ${number}.`, { hint: `Its last is ${last}.` });
}
