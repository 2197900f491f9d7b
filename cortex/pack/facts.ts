// The lines of a pack. Fixed wording is unquoted, and all recorded text goes through `quote`.

import { counted } from "../../journal/base/units.js";
import type { Card, CardChange } from "../../projections/memory/card.js";
import type { ReportedStep } from "../../projections/memory/commands.js";
import type { Evidence } from "../memory.js";
import type { Hit } from "../retrieval/search.js";
import { changesByRelevance } from "./excerpts.js";
import { promptFacts } from "./prompt-facts.js";
import { quote } from "./quote.js";

const MOST = { changes: 12, failures: 6, steps: 6, excerpts: 2 };
const MOST_IF_ASKED = { changes: 40, failures: 12, steps: 30, excerpts: 4 };

/** What is kept first when not all fits. */
export const PRIORITY = { card: 0, trouble: 1, answer: 2, context: 3, detail: 4, excerpt: 5 } as const;

export interface Fact {
  /** What an answer cites for it: a run's id, or `RUN#INDEX`. */
  ref: string;
  text: string;
  priority: number;
  /** The run whose card line this fact is indented under. It is dropped if that line is. */
  under?: string;
}

const LABELS: Record<Card["label"], string> = {
  clean: "CLEAN EXAMPLE",
  warning: "WARNING",
  reported: "REPORTED",
};

/** A card's facts. `detailed` adds all its steps, and more excerpts of its diff. */
export function cardFacts(hit: Hit, evidence: Evidence, detailed: boolean, task: string): Fact[] {
  const { card, reasons, asked } = hit;
  const prompt = evidence.prompt(card.run_id, hit.prompt);
  const {
    run_id: run,
    changes,
    failures,
    steps,
    command,
  } = hit.prompt && prompt ? prompt.outline.facts : card;
  const most = detailed ? MOST_IF_ASKED : MOST;
  const fact = (priority: number, text: string, event?: number): Fact => ({
    ref: event === undefined ? run : `${run}#${event}`,
    text,
    priority,
    under: run,
  });
  const shownSteps = detailed
    ? steps
    : steps.filter((step) => step.command !== null || step.status === "error");
  const ranked = changesByRelevance(hit, changes, evidence, task);
  const excerpts = ranked
    .slice(0, most.excerpts)
    .flatMap(({ change, excerpt }) => (excerpt ? [{ text: excerpt, event: change.event }] : []));
  // What the question is about is listed, however many other changes there are.
  const listed = new Set([
    ...ranked
      .filter(({ relevance }) => relevance > 0)
      .slice(0, most.excerpts)
      .map(({ change }) => change),
    ...changes,
  ]);
  const isFirst = (change: CardChange): boolean => change === ranked[0]?.change;
  return [
    { ref: run, text: headline(card), priority: PRIORITY.card },
    fact(asked ? PRIORITY.trouble : PRIORITY.detail, `Retrieved for ${quote(reasons.join("; "))}`),
    ...(command === null ? [] : [fact(PRIORITY.context, `Ran ${quote(command)}`, 0)]),
    ...[...listed]
      .slice(0, most.changes)
      .map((change) =>
        fact(
          change.decision === "allow" && !isFirst(change) ? PRIORITY.context : PRIORITY.trouble,
          changeText(change),
          change.event,
        ),
      ),
    ...failures
      .slice(0, most.failures)
      .map(({ what, detail, event }) =>
        fact(PRIORITY.trouble, detail === null ? what : `${what}: ${quote(detail)}`, event),
      ),
    ...promptFacts(hit, evidence, detailed, task).map(({ kind, text, event }) =>
      fact(PRIORITY[kind], text, event),
    ),
    ...card.rollbacks.map((ref) => ({
      ...fact(PRIORITY.trouble, "This rollback undid it, or part of it"),
      ref,
    })),
    ...notable(shownSteps, most.steps).map((step) => fact(PRIORITY.detail, stepText(step), step.event)),
    ...excerpts.map(({ text, event }, rank) =>
      fact(rank === 0 ? PRIORITY.answer : PRIORITY.excerpt, text, event),
    ),
  ];
}

/** The counts tell the reader when the lists below are not whole. */
function headline(card: Card): string {
  const { label, cautions, task, created_at, outcome, blast_radius, changes, steps, imported } = card;
  const observed = [outcome, counted(changes.length, "change"), `blast radius ${blast_radius.score}/100`];
  return [
    `${LABELS[label]}${cautions.length > 0 ? ` (${cautions.join("; ")})` : ""}.`,
    `Task ${task === null ? "not given" : quote(task)}.`,
    `${[
      `${label === "reported" ? "Imported" : "Started"} ${quote(created_at)}`,
      ...(label === "reported" ? [] : observed),
      ...(steps.length > 0 ? [counted(steps.length, "step")] : []),
      ...(imported ? ["recorded in another store"] : []),
    ].join(", ")}.`,
  ].join(" ");
}

function changeText({ path, change_type, decision, rule, pattern, reason, steps }: CardChange): string {
  const during = steps.length > 0 ? ` in step ${steps.join(" or ")}` : "";
  const why =
    decision === "allow" ? "" : `, ${pattern === null ? quote(reason) : `pattern ${quote(pattern)}`}`;
  return `${change_type} ${quote(path)}${during}: ${decision} by rule ${quote(rule)}${why}`;
}

function stepText({ step, tool, status, command, paths }: ReportedStep): string {
  const subjects = command === null ? paths.slice(0, 3) : [command];
  return `Reported step ${step} (${status}): ${[tool, ...subjects].map((text) => quote(text, 200)).join(" ")}`;
}

/** In order. Of too many, those that went wrong are kept first, and then the last. */
function notable(steps: readonly ReportedStep[], most: number): ReportedStep[] {
  const isOk = ({ status }: ReportedStep): number => Number(status === "ok");
  return steps
    .toSorted((a, b) => isOk(a) - isOk(b) || b.step - a.step)
    .slice(0, most)
    .sort((a, b) => a.step - b.step);
}
