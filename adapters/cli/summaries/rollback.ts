import { groupBy } from "../../../journal/base/groups.js";
import { escapeLine, type Paint } from "../../../journal/base/text.js";
import type { Conflict } from "../../../journal/events/rollback.js";
import type { RollbackResult } from "../../../journal/rollback/result.js";
import { capped } from "./capped.js";
import { crowdName, inCrowds } from "./crowds.js";

const SHOWN_PATHS = 30;
const BRIEF_PATHS = 12;

/** The labelled lines of a rollback, which scripts read. */
export function rollbackLines(result: RollbackResult, paint: Paint): string[] {
  const { dry_run, actions, conflicts, skipped } = result;
  return [
    ...(dry_run ? [paint("bold", "Plan only: nothing has been changed.")] : []),
    `Actions: ${actions.length}`,
    ...actionLines(result, paint),
    `Conflicts: ${conflicts.length}`,
    ...conflictLines(conflicts, paint),
    `Skipped: ${skipped.length}`,
    ...capped(
      skipped.map((path) => paint("dim", `  ${tense("kept", dry_run)} ${escapeLine(path)}`)),
      SHOWN_PATHS,
      "--json lists",
    ),
    ...noteLines(result),
  ];
}

/** What follows a command's own first line: no counts, and nothing of what was never selected. */
export function briefLines(result: RollbackResult, paint: Paint): string[] {
  const { conflicts } = result;
  return [
    ...actionLines(result, paint, BRIEF_PATHS),
    ...(conflicts.length > 0 ? [`Conflicts: ${conflicts.length}`, ...conflictLines(conflicts, paint)] : []),
    ...noteLines(result),
  ];
}

/** Such as `Undid`, `Would undo` or `Partly undid`. */
export function verbFor({ ok, dry_run, actions }: RollbackResult, verb: string, past: string): string {
  if (ok) return dry_run ? `Would ${verb}` : past.charAt(0).toUpperCase() + past.slice(1);
  if (actions.length > 0) return dry_run ? `Would partly ${verb}` : `Partly ${past}`;
  return dry_run ? `Would not be able to ${verb}` : `Could not ${verb}`;
}

/** A plan lists every path, since it is read in order to decide. */
function actionLines(
  { dry_run, actions, uncertain }: RollbackResult,
  paint: Paint,
  most = SHOWN_PATHS,
): string[] {
  const doubtful = new Set(uncertain);
  const linesOf = (isDoubtful: boolean): string[] => {
    const chosen = actions.filter(({ path }) => doubtful.has(path) === isDoubtful);
    const lines = inCrowds(chosen, dry_run ? chosen.length : most, ({ action }) => action).map(
      (crowd) => `  ${paint("green", tense(crowd.items[0].action, dry_run))} ${escapeLine(crowdName(crowd))}`,
    );
    return dry_run ? lines : capped(lines, SHOWN_PATHS, "--json lists");
  };
  const heading = paint("yellow", "Uncertain, since you may have made these changes yourself:");
  return [...linesOf(false), ...(doubtful.size > 0 ? [heading, ...linesOf(true)] : [])];
}

function tense(participle: string, isPlan: boolean): string {
  return `${isPlan ? "would be " : ""}${participle.padEnd(8)}`;
}

/** A reason that several paths share is given once. */
function conflictLines(conflicts: readonly Conflict[], paint: Paint): string[] {
  return [...groupBy(conflicts, ({ reason }) => reason)].flatMap(([reason, group]) => {
    const paths = group.map(({ path }) => paint("red", escapeLine(path)));
    return paths.length <= 2
      ? paths.map((path) => `  ${path}: ${escapeLine(reason)}`)
      : [
          `  For each of these ${paths.length}, ${escapeLine(reason)}:`,
          ...capped(
            paths.map((path) => `    ${path}`),
            SHOWN_PATHS,
            "--json lists",
          ),
        ];
  });
}

function noteLines({ notes }: RollbackResult): string[] {
  return notes.map((note) => `Note: ${escapeLine(note)}`);
}

/** How to take a rollback back. `redo` passes over a redo, and would take back an older rollback. */
export function takeBackLines(result: RollbackResult, paint: Paint, flags: string): string[] {
  if (result.dry_run || result.actions.length === 0) return [];
  const command = result.redo ? `rollback ${result.rollback_id} --all` : "redo";
  return ["", `To take this back: ${paint("cyan", `agentdiff ${command}${flags}`)}`];
}
