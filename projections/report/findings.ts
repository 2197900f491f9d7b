import type { ResultChange } from "../../journal/run/changes.js";
import type { Loss } from "../../journal/run/losses.js";
import type { RunResult } from "../../journal/run/result.js";

/** A titled list of recorded text, which is not yet escaped. */
export interface Findings {
  title: string;
  items: string[];
}

/** A run's findings other than its changes. Empty lists are left out. */
export function findingsOf(result: RunResult): Findings[] {
  const { survivors = [], ports = [] } = result.runtime ?? {};
  const portsOf = (pid: number): string =>
    ports
      .filter((port) => port.pid === pid)
      .map(({ protocol, port }) => `, ${protocol} port ${port}`)
      .join("");
  const program = result.command_decision?.action === "review" ? [result.command_decision] : [];
  const lists = {
    Conflicts: (result.conflicts ?? []).map(({ path, reason }) => `${path}: ${reason}`),
    Losses: result.losses.map(describeLoss),
    "Judged before running": [
      ...program.map(({ subject, rule }) => `review ${subject} (${rule})`),
      ...result.call_decisions.map(
        ({ enforced, decision }) =>
          `${enforced ? "refused" : decision.action} ${decision.subject} (${decision.rule})`,
      ),
    ],
    "Limits exceeded": result.limit_violations.map(
      ({ name, observed, limit }) => `${name}: ${observed}, over the limit of ${limit}`,
    ),
    "Left running": survivors.map(({ pid, command }) => `pid ${pid}${portsOf(pid)}: ${command}`),
    Warnings: result.observation_warnings.map(({ path, reason }) =>
      path === null ? reason : `${path}: ${reason}`,
    ),
    Notes: result.notes,
  };
  return Object.entries(lists).flatMap(([title, items]) => (items.length > 0 ? { title, items } : []));
}

/** What was lost, in which step, and how to get it back. */
export function describeLoss({ subject, what, step, undoable, undone, how }: Loss): string {
  const outlook = undone ? "undone" : undoable ? `to undo it: ${how}` : `no rollback undoes it: ${how}`;
  return `${subject}: ${what}${step === null ? "" : ` (step ${step})`}; ${outlook}`;
}

/** What sets a change apart from a plain edit that can be undone. */
export function remarksOn(change: ResultChange, kind?: RunResult["kind"]): string[] {
  const undone = kind === "rollback" ? "redone" : "undone";
  return [
    change.undone === "all" && undone,
    change.undone === "partly" && `partly ${undone}`,
    change.renamed_from !== undefined && `moved from ${change.renamed_from}`,
    change.mode_changed && (change.content_changed ? "mode too" : "mode only"),
    change.policy_decision.rule === "builtin.discarded_work" && "discarded work",
    !change.reversible && `cannot be undone: ${change.recovery_reason}`,
  ].filter((remark) => remark !== false);
}
