import { shellQuote } from "../../journal/base/shell-quote.js";
import type { Action } from "../../journal/events/policy.js";
import type { Loss } from "../../journal/run/losses.js";
import type { Run } from "../../journal/run/run.js";

/** A page's list of losses has the others. */
const MOST_REMEDIES = 3;

export interface UndoCommand {
  label: string;
  command: string;
}

interface Target {
  run: Run;
  whyNoRollback: string | null;
}

/** A command that a shell reads back exactly, whatever a path holds. Null if no rollback is offered. */
export function rollbackCommand({ run, whyNoRollback }: Target, flags: readonly string[]): string | null {
  return whyNoRollback === null ? shellQuote(["agentdiff", "rollback", run.id, ...flags]) : null;
}

/** The commands for a run as a whole. What is undone already is not offered again. */
export function undoCommands(
  target: Target & { isRedo: boolean },
  files: readonly { decision: Action; undo_command: string | null }[],
  losses: readonly Loss[],
): UndoCommand[] {
  if (target.whyNoRollback !== null) return [];
  const standing = files.filter(({ undo_command }) => undo_command !== null);
  const allowed = standing.filter(({ decision }) => decision === "allow").length;
  const remedies = new Set(losses.flatMap(({ undone, undoable, how }) => (undoable && !undone ? how : [])));
  const offer = (isUseful: boolean, label: string, flag: string): UndoCommand[] => {
    const command = isUseful && rollbackCommand(target, [flag]);
    return command ? [{ label, command }] : [];
  };
  const takeBack = target.isRedo ? "Undo this redo" : "Redo what this rollback undid";
  const whole = target.run.started.kind === "rollback" ? takeBack : "Undo everything";
  return [
    ...[...remedies]
      .slice(0, MOST_REMEDIES)
      .map((command) => ({ label: "Bring back what was lost", command })),
    ...offer(
      allowed > 0 && allowed < standing.length,
      "Undo what was not allowed, and keep the rest",
      "--safe-only",
    ),
    ...offer(standing.length > 0, whole, "--all"),
  ];
}
