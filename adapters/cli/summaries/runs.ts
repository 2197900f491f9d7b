import { basename } from "node:path";
import { shellQuote } from "../../../journal/base/shell-quote.js";
import { escapeLine, type Paint, shorten } from "../../../journal/base/text.js";
import { counted, formatCost } from "../../../journal/base/units.js";
import type { RunKind } from "../../../journal/events/run.js";
import { describeParts, type UndoneParts } from "../../../journal/rollback/undone-parts.js";
import { addCosts } from "../../../journal/run/cost.js";
import type { DayActivity } from "../../../projections/runs/activity.js";
import type { RunSummary } from "../../../projections/runs/status.js";
import { statusStyle } from "./run.js";

const BAR_WIDTH = 20;
const PROJECT_WIDTH = 24;

/** The cost has a column only if a run has one. */
export function runTable(
  runs: readonly (RunSummary & { attention?: string[] })[],
  paint: Paint,
  withProjects = false,
): string[] {
  const nameOf = (root: string): string => escapeLine(shorten(basename(root), PROJECT_WIDTH));
  const width = runs.reduce((most, { root }) => Math.max(most, nameOf(root).length), "PROJECT".length);
  const project = (name: string): string => (withProjects ? `${name.padEnd(width)}  ` : "");
  const isPriced = runs.some(({ cost_usd }) => cost_usd !== null);
  const cost = (text: string): string => (isPriced ? `${text.padStart(8)}  ` : "");
  const rows = runs.map((run) => {
    const {
      run_id,
      kind,
      status,
      blast_radius,
      task,
      command,
      undone,
      paused,
      imported,
      attention = [],
    } = run;
    const score = kind === "command" || kind === "session" ? String(blast_radius.score) : "-";
    return [
      project(nameOf(run.root)),
      `${run_id}  ${kind.padEnd(8)}  ${paint(statusStyle(status), (paused ? "paused" : status).padEnd(11))}  `,
      `${score.padStart(5)}  ${cost(costText(run.cost_usd))}`,
      escapeLine(shorten(task ?? shellQuote(command ?? []), 70)),
      imported ? paint("dim", " (imported)") : "",
      undone ? paint("dim", ` (${escapeLine(undoneLabel(kind, undone))})`) : "",
      attention.length > 0 ? paint("yellow", ` (${attention.join(", ")})`) : "",
    ].join("");
  });
  return [
    paint(
      "bold",
      `${project("PROJECT")}${"RUN".padEnd(29)}  KIND      STATUS       SCORE  ${cost("COST")}TASK`,
    ),
    ...rows,
  ];
}

export function dayTable(days: readonly DayActivity[], paint: Paint): string[] {
  const line = (day: string, ...cells: (string | number)[]): string =>
    [day.padEnd(10), ...cells.map((cell) => String(cell).padStart(8))].join(" ");
  const busiest = Math.max(1, ...days.map(({ steps, prompts }) => steps + prompts));
  const rows = days.map(({ day, runs, prompts, steps, changes, cost_usd }) => {
    const bar = "█".repeat(Math.ceil(((steps + prompts) / busiest) * BAR_WIDTH));
    return `${line(day, runs, prompts, steps, changes, costText(cost_usd))}  ${paint("cyan", bar)}`;
  });
  const total = addCosts(days.flatMap(({ cost_usd }) => cost_usd ?? []));
  const rest = days.some(({ unpriced }) => unpriced > 0)
    ? ", without the runs whose model or tokens are unknown"
    : "";
  return [
    paint("bold", line("DAY", "RUNS", "PROMPTS", "STEPS", "CHANGES", "COST")),
    ...rows,
    ...(total === null
      ? []
      : [`About ${formatCost(total)} on ${counted(days.length, "day")} at list prices${rest}.`]),
  ];
}

function costText(dollars: number | null): string {
  return dollars === null ? "-" : formatCost(dollars);
}

function undoneLabel(kind: RunKind, undone: UndoneParts): string {
  if (!undone.partly) return kind === "rollback" ? "redone" : "rolled back";
  return `partly ${kind === "rollback" ? "redone" : "undone"}: ${describeParts(undone)}`;
}
