import { counted } from "../../journal/base/units.js";
import type { Action } from "../../journal/events/policy.js";
import type { RunResult, RunStatus } from "../../journal/run/result.js";

/** An outcome in a few words. */
export interface Headline {
  tone: Action | "neutral";
  title: string;
  reasons: string[];
}

const TITLES: Record<RunStatus, string> = {
  passed: "Passed",
  review: "Needs review",
  denied: "Denied",
  failed: "Command failed",
  timed_out: "Timed out",
  error: "Could not run",
  blocked: "Blocked",
  interrupted: "Interrupted",
  running: "Still running",
};

/** These kinds of run capture no files, so they are not shown as "Passed". */
const UNWATCHED: Partial<Record<RunResult["kind"], string>> = {
  import: "an imported transcript tells what the agent reported, and no files were watched",
  ask: "a question to a model watches no files",
  cleanup: "a cleanup ends processes, and watches no files",
};

export function headlineOf(result: RunResult, isRedo = false): Headline {
  const { kind, status, safety_outcome } = result;
  const unwatched = UNWATCHED[kind];
  if (status === "passed" && unwatched) return { tone: "neutral", title: "Not judged", reasons: [unwatched] };
  if (kind === "rollback" && (status === "passed" || status === "failed"))
    return rollbackHeadline(result, isRedo ? "Redo" : "Rollback");
  const tone = status !== "passed" && safety_outcome === "allow" ? "review" : safety_outcome;
  // The title takes the verdict's colour, so it must name the verdict.
  if (status === "running" && safety_outcome !== "allow") {
    const title = TITLES[safety_outcome === "deny" ? "denied" : "review"];
    return { tone, title, reasons: [...reasonsOf(result), "still running"] };
  }
  return { tone, title: TITLES[status], reasons: reasonsOf(result) };
}

function rollbackHeadline({ changes, conflicts = [] }: RunResult, noun: string): Headline {
  const done = `${counted(changes.length, "path")} put back`;
  return conflicts.length === 0
    ? { tone: "allow", title: `${noun} done`, reasons: [done] }
    : {
        tone: "review",
        title: `${noun} incomplete`,
        reasons: [counted(conflicts.length, "conflict"), done],
      };
}

export function countByVerdict(changes: readonly { decision: Action }[]): Record<Action, number> {
  const counts = { deny: 0, review: 0, allow: 0 };
  for (const { decision } of changes) counts[decision]++;
  return counts;
}

function reasonsOf(result: RunResult): string[] {
  const { changes, call_decisions, command_decision, runtime } = result;
  const { deny, review, allow } = countByVerdict(changes);
  const refused = new Set(call_decisions.filter(({ enforced }) => enforced).map(({ call_id }) => call_id));
  const flagged = new Set(call_decisions.map(({ call_id }) => call_id).filter((id) => !refused.has(id)));
  const some = (count: number, noun: string, rest: string): string | false =>
    count > 0 && `${counted(count, noun)}${rest}`;
  const standing = (action: Action, count: number): string => {
    const undone = changes.filter((change) => change.decision === action && change.undone === "all").length;
    if (undone === count) return " (undone)";
    return changes.some((change) => change.undone && change.undone !== "none")
      ? ` (${count - undone} not undone)`
      : "";
  };
  return [
    result.status === "failed" && runtime !== null && `exit code ${runtime.returncode}`,
    command_decision?.action === "deny" && "the program is denied",
    command_decision?.action === "review" && "the program needs review",
    result.losses.length > 0 && counted(result.losses.length, "loss", "losses"),
    some(deny, "denied change", standing("deny", deny)),
    some(review, "change", ` to review${standing("review", review)}`),
    some(refused.size, "call", " refused"),
    some(flagged.size, "call", " flagged"),
    some(result.limit_violations.length, "limit", " exceeded"),
    some(result.observation_warnings.length, "warning", ""),
    deny + review + result.losses.length === 0 &&
      (some(allow, "change", ", all allowed") || "no file changed"),
  ].filter((reason) => reason !== false);
}
