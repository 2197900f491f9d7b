import type { EventOf } from "../../journal/events/envelope.js";
import type { Decision } from "../../journal/events/policy.js";
import { worstFirst } from "../../journal/policy/judge.js";
import { toChange, withoutImplied } from "../../journal/run/changes.js";
import type { RecordedMutation } from "../../journal/run/run.js";
import type { Attributes, Instant, TraceSpan } from "./span.js";

const MOST_EVENTS = 1000;

/** A verdict that was reached before a call or command ran. */
export interface PreflightVerdict {
  index: number;
  decision: Decision;
  enforced: boolean;
}

/** A span's losses, verdicts and changes. Where there are too many, the losses and the worst are kept and the rest are counted. */
export function spanEvents(
  verdicts: readonly PreflightVerdict[],
  mutations: readonly RecordedMutation[],
  losses: readonly EventOf<"loss.found">[],
  timeOf: (index: number) => Instant,
): Pick<TraceSpan, "events" | "droppedEvents"> {
  const event = (
    name: string,
    { index, decision }: Omit<PreflightVerdict, "enforced">,
    attributes: Attributes,
  ) => ({
    name,
    index,
    decision: decision.action,
    attributes: { ...attributes, "agentdiff.verdict": decision.action, "agentdiff.rule": decision.rule },
  });
  const all = [
    ...losses.map(({ index, data: { kind, subject, undoable } }) => ({
      name: "agentdiff.loss",
      index,
      decision: "deny" as const,
      attributes: {
        "agentdiff.loss.kind": kind,
        // The subject of an external loss is a command line, which is content.
        "agentdiff.subject": kind === "external" ? undefined : subject,
        "agentdiff.undoable": undoable,
      },
    })),
    ...verdicts.map((verdict) =>
      event("agentdiff.verdict", verdict, {
        "agentdiff.subject": verdict.decision.subject,
        "agentdiff.enforced": verdict.enforced,
      }),
    ),
    ...withoutImplied(mutations).map((mutation) => event("agentdiff.change", mutation, describe(mutation))),
  ];
  const events = worstFirst(all)
    .slice(0, MOST_EVENTS)
    .sort((a, b) => a.index - b.index)
    .map(({ name, index, attributes }) => ({ name, time: timeOf(index), attributes }));
  return { events, droppedEvents: all.length - events.length };
}

function describe(mutation: RecordedMutation): Attributes {
  const { path, change_type, reversible } = toChange(mutation);
  return {
    "agentdiff.path": path,
    "agentdiff.change_type": change_type,
    "agentdiff.attribution": mutation.attribution,
    "agentdiff.reversible": reversible,
  };
}
