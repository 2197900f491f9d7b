import { escapeJson } from "../../../journal/base/text.js";
import { listAtMost } from "../../../journal/base/units.js";
import type { Change } from "../../../journal/run/changes.js";
import type { Loss } from "../../../journal/run/losses.js";

const MOST_NAMED = 10;
const MOST_REPORTED = 20;

interface Report {
  user: string;
  agent: string;
}

/** What the user and the agent are told after a call that lost something or made a denied change. */
export function callReport(
  { denied, losses }: { denied: readonly Change[]; losses: readonly Loss[] },
  run: string,
): Report | undefined {
  const reports = [lossReport(losses), deniedReport(denied, run)].filter((report) => report !== undefined);
  if (reports.length === 0) return undefined;
  return {
    user: reports.map(({ user }) => user).join("\n"),
    agent: reports.map(({ agent }) => agent).join("\n"),
  };
}

function lossReport(losses: readonly Loss[]): Report | undefined {
  if (losses.length === 0) return undefined;
  const irreversible = losses.filter(({ undoable }) => !undoable);
  const undoable = losses.filter(({ undoable }) => undoable);
  const commands = [...new Set(undoable.map(({ how }) => how))];
  const user = [
    undoable.length > 0 && `AgentDiff: this call destroyed ${listOf(undoable, ({ what }) => what)}.`,
    irreversible.length > 0 &&
      `AgentDiff cannot undo the loss of ${listOf(irreversible, ({ what, how }) => `${what}; ${how}`)}.`,
    commands.length > 0 && `To get it back, run: ${commands.join(" && ")}`,
  ]
    .filter((sentence) => sentence !== false)
    .join("\n");
  const advice =
    "Tell the user now, unless this is what they asked for. Leave any undoing to them, and do not recreate it from memory.";
  return { user, agent: `${user}\n${advice}` };
}

/** Names are quoted, so that none can pass for an instruction. */
function listOf(losses: readonly Loss[], detail: (loss: Loss) => string): string {
  return listAtMost(
    losses,
    MOST_NAMED,
    (loss) => `${escapeJson(JSON.stringify(loss.subject))} (${detail(loss)})`,
  );
}

/** Names are quoted, so that none can pass for an instruction. */
function deniedReport(denied: readonly Change[], run: string): Report | undefined {
  if (denied.length === 0) return undefined;
  const listed = listAtMost(
    denied,
    MOST_REPORTED,
    ({ change_type, path, policy_decision }) =>
      `${change_type} ${JSON.stringify(path)} (${policy_decision.rule})`,
  );
  const report = `The project's AgentDiff policy denies what changed during this call: ${listed}.`;
  return {
    user: `${report} See "agentdiff steps ${run}" for the step to roll back.`,
    agent: `${report} Do not change these paths again, and tell the user, who can undo this step.`,
  };
}
