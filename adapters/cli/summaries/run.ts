import { groupBy } from "../../../journal/base/groups.js";
import { escapeLine, type Paint, type Style } from "../../../journal/base/text.js";
import { counted } from "../../../journal/base/units.js";
import type { Action } from "../../../journal/events/policy.js";
import type { BlastRadius } from "../../../journal/events/score.js";
import { worstFirst } from "../../../journal/policy/judge.js";
import { type Change, isRoutine } from "../../../journal/run/changes.js";
import { recoveryOf } from "../../../journal/run/recovery.js";
import type { RunResult, RunStatus } from "../../../journal/run/result.js";
import { findingsOf, remarksOn } from "../../../projections/report/findings.js";
import { capped, moreLine } from "./capped.js";
import { crowdName, inCrowds } from "./crowds.js";

export const ACTION_STYLES: Record<Action, Style> = { allow: "green", review: "yellow", deny: "red" };
const LEVEL_STYLES: Record<BlastRadius["level"], Style> = {
  low: "green",
  moderate: "yellow",
  high: "red",
  critical: "red",
};
const SHOWN_AFTER_RUN = 30;

/** What `run` prints when the command has ended. */
export function runLines(result: RunResult, paint: Paint, flags = ""): string[] {
  const { changes, safety_outcome: outcome } = result;
  const count = (action: Action): number => changes.filter(({ decision }) => decision === action).length;
  return [
    paint("bold", headline(result)),
    "",
    `Expected changes:   ${count("allow")}`,
    `Unexpected changes: ${count("review")}`,
    `Protected changes:  ${count("deny")}`,
    "",
    `Blast Radius: ${paint(LEVEL_STYLES[result.blast_radius.level], `${result.blast_radius.level.toUpperCase()} (${result.blast_radius.score}/100)`)}`,
    recoveryLine(result),
    `Policy outcome: ${paint(ACTION_STYLES[outcome], outcome.toUpperCase())}`,
    "",
    statusLine(result, paint),
    `Mutations: ${changes.length}`,
    ...changeLines(changes, paint, SHOWN_AFTER_RUN, "inspect lists"),
    ...findingLines(result, paint, SHOWN_AFTER_RUN),
    "",
    `Run: ${result.run_id}`,
    ...nextCommands(result).map((command) => `  ${paint("cyan", `agentdiff ${command}${flags}`)}`),
  ];
}

export function statusLine(
  { status, safety_outcome }: Pick<RunResult, "status" | "safety_outcome">,
  paint: Paint,
): string {
  return `Status: ${paint(statusStyle(status), status)} (${safety_outcome})`;
}

export function statusStyle(status: RunStatus): Style {
  if (status === "passed") return "green";
  return status === "review" || status === "running" || status === "interrupted" ? "yellow" : "red";
}

export function recoveryLine(result: RunResult): string {
  const { available, obstacles } = recoveryOf(result);
  const why = obstacles.length > 0 ? ` (${escapeLine(obstacles.join("; "))})` : "";
  return `Recovery available: ${available}${why}`;
}

/** At most about `most` lines, the worst changes first. `lister` names what has the rest. */
export function changeLines(
  changes: readonly Change[],
  paint: Paint,
  most: number,
  lister: string,
): string[] {
  const listed = worstFirst(changes.filter((change) => !isRoutine(change)));
  const crowds = inCrowds(listed, most, (change) =>
    change.decision === "deny" || remarksOn(change).length > 0
      ? undefined
      : `${change.decision} ${change.change_type}`,
  );
  const shown = crowds.length > most + 1 ? crowds.slice(0, most) : crowds;
  const hidden = listed.length - shown.reduce((count, { items }) => count + items.length, 0);
  const ignored = changes.length - listed.length;
  return [
    ...shown.map((crowd) =>
      changeLine(
        crowd.folder === undefined
          ? crowd.items[0]
          : { ...crowd.items[0], kind: "file", path: crowdName(crowd) },
        paint,
      ),
    ),
    ...(hidden > 0 ? [moreLine(hidden, lister)] : []),
    ...(ignored > 0 ? [paint("dim", `  ${counted(ignored, "ignored file")}`)] : []),
  ];
}

/** Every change, with each rule and reason once, below the changes that it judged. */
export function explainedChangeLines(changes: readonly Change[], paint: Paint): string[] {
  const reasonOf = ({ policy_decision: { action, rule, reason } }: Change): string =>
    `${action} ${rule}: ${reason}`;
  return [...groupBy(worstFirst(changes), reasonOf).values()].flatMap((group) => [
    ...changeLines(group, paint, Number.POSITIVE_INFINITY, ""),
    ...group.slice(0, 1).map(({ policy_decision: { rule, reason } }) => {
      const scope = group.length > 1 ? ` (all ${group.length} above)` : "";
      return paint("dim", `${" ".repeat(18)}${rule}: ${escapeLine(reason)}${scope}`);
    }),
  ]);
}

export function changeLine(change: Change, paint: Paint): string {
  const { decision, change_type, path, kind } = change;
  const remarks = remarksOn(change);
  const suffix = remarks.length > 0 ? paint("dim", `  (${escapeLine(remarks.join("; "))})`) : "";
  const name = escapeLine(kind === "directory" ? `${path}/` : path);
  return `  ${paint(ACTION_STYLES[decision], decision.padEnd(6))} ${change_type.padEnd(8)} ${name}${suffix}`;
}

/** Lines for a run's findings other than its changes. */
export function findingLines(result: RunResult, paint: Paint, most = Number.POSITIVE_INFINITY): string[] {
  // A write that was marked for review before it ran is listed as a change, with the same verdict.
  const changed = new Set(result.changes.map(({ path }) => path));
  const call_decisions = result.call_decisions.filter(
    ({ enforced, decision }) => enforced || decision.asked || !changed.has(decision.subject),
  );
  return findingsOf({ ...result, call_decisions }).flatMap(({ title, items }) => [
    paint("bold", `${title}:`),
    ...capped(
      [...groupBy(items, (item) => item)].map(
        ([item, { length }]) => `  ${escapeLine(item)}${length > 1 ? ` (${length} times)` : ""}`,
      ),
      most,
      "inspect lists",
    ),
  ]);
}

function headline({ status, runtime, command_decision, execution_error }: RunResult): string {
  switch (status) {
    case "blocked":
      return escapeLine(
        `Task blocked: ${command_decision?.subject} was not started (${command_decision?.rule}: ${command_decision?.reason})`,
      );
    case "error":
      return escapeLine(`Task could not start: ${execution_error}`);
    case "timed_out":
      return "Task timed out";
    case "failed":
      return `Task failed with exit code ${runtime?.returncode}`;
    case "interrupted":
      return "Task interrupted";
    default:
      return "Task completed";
  }
}

function nextCommands({ run_id, changes, runtime }: RunResult): string[] {
  const undoable = changes.filter(({ reversible }) => reversible);
  const selection = undoable.some(({ decision }) => decision !== "allow") ? "--safe-only" : "--all";
  return [
    `inspect ${run_id}`,
    ...(changes.length > 0 ? [`diff ${run_id}`] : []),
    ...(undoable.length > 0 ? [`rollback ${run_id} ${selection}`] : []),
    ...(runtime?.survivors.length ? [`cleanup ${run_id}`] : []),
  ];
}
