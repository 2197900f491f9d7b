import { escapeJson } from "../../../journal/base/text.js";
import { listAtMost } from "../../../journal/base/units.js";
import { runSince } from "../../../journal/recording/reattribute.js";
import type { Recorder } from "../../../journal/recording/recorder.js";
import { changeTypeOf, isUncertain, netMutations, withoutImplied } from "../../../journal/run/changes.js";

const MOST_NAMED = 10;

/** No hook follows a background or interrupted call, so its denied changes are reported between turns. */
export function uncertainReport(recorder: Recorder): string | undefined {
  using _ = recorder.store;
  const run = runSince(recorder, ({ type, data }) => type === "message.recorded" && !data.parent_call);
  const denied = withoutImplied(netMutations(run, isUncertain)).filter(
    ({ decision }) => decision.action === "deny",
  );
  if (denied.length === 0) return undefined;
  const named = listAtMost(
    denied,
    MOST_NAMED,
    (mutation) => `${changeTypeOf(mutation)} ${escapeJson(JSON.stringify(mutation.path))}`,
  );
  const steps = [...new Set(denied.flatMap(({ steps = [] }) => steps))].join(" or ");
  return `AgentDiff: the policy denies what changed after step ${steps} was interrupted, went to the background or wrote without a file event: ${named}. Unless that was you, see "agentdiff steps ${recorder.id}" for the step to roll back.`;
}
