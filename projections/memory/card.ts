import type { JournalEvent } from "../../journal/events/envelope.js";
import type { Action, Decision } from "../../journal/events/policy.js";
import type { Projection } from "../../journal/events/projection.js";
import type { RunKind } from "../../journal/events/run.js";
import type { BlastRadius } from "../../journal/events/score.js";
import {
  type ChangeType,
  changeTypeOf,
  type MutationFilter,
  netMutations,
  withoutImplied,
} from "../../journal/run/changes.js";
import { type RunStatus, resultOf } from "../../journal/run/result.js";
import type { Run } from "../../journal/run/run.js";
import { evolve, startOf } from "../../journal/run/run.js";
import { commandLine, type ReportedStep, reportedSteps } from "./commands.js";

export interface CardChange extends Pick<Decision, "rule" | "pattern" | "reason"> {
  path: string;
  change_type: ChangeType;
  decision: Action;
  /** The steps that were open when it changed. */
  steps: number[];
  /** The index of the event that recorded it. */
  event: number;
}

/** Something other than a change that went wrong: a refusal, a bad exit, a broken limit or a warning. */
export interface Failure {
  what: string;
  /** Recorded text. */
  detail: string | null;
  event: number;
}

/** What a run's own events say of it. */
export interface RunFacts {
  run_id: string;
  kind: RunKind;
  /** What fed the run, such as `claude`, `langchain` or a transcript format. */
  integration: string | null;
  created_at: string;
  task: string | null;
  /** The wrapped command. */
  command: string | null;
  outcome: RunStatus;
  safety_outcome: Action;
  blast_radius: BlastRadius;
  /** The paths of `changes`. */
  paths: string[];
  /** The denied first, then those for review. */
  changes: CardChange[];
  steps: ReportedStep[];
  failures: Failure[];
  /** The paths, refs and commands of the work or data that it destroyed. */
  lost: string[];
  /** The denied paths that changed between the calls of an agent in an application, whose own code may have done it. */
  denied_between_calls: string[];
}

/** What is known of a run from outside its own events, and can change after it has finished. */
export interface Circumstances {
  /** The rollbacks of it, whole or in part, that still stand. */
  rollbacks: string[];
  /** Why nobody can say that it still stands, if so. */
  doubt: string | undefined;
  /** It was recorded in another store. */
  imported: boolean;
}

/** One finished run or open session, as memory holds it. */
export interface Card extends RunFacts, Omit<Circumstances, "doubt"> {
  rolled_back: boolean;
  /** `clean` only if it succeeded, was allowed and still stands. An imported transcript is `reported`. */
  label: "clean" | "warning" | "reported";
  /** Why it is not clean. */
  cautions: string[];
}

const REMEMBERED_KINDS: readonly RunKind[] = ["command", "session", "import"];
const IN_APPLICATION: readonly (string | undefined)[] = ["langchain", "sdk"];
const SEVERITY: Record<Action, number> = { deny: 0, review: 1, allow: 2 };
const CAUTIONS: Partial<Record<RunStatus, string>> = {
  running: "it has not finished",
  failed: "it failed",
  timed_out: "it timed out",
  blocked: "it was blocked before it started",
  error: "it ended in an error",
  interrupted: "it was interrupted",
};

export interface FactsState {
  run: Run;
  failures: Failure[];
}

/** Undefined for an open command, a rollback, and a question: a model's answer is never evidence. */
export const factsProjection: Projection<FactsState, RunFacts | undefined> = {
  name: "memory-facts",
  version: 1,
  start: (first) => ({ run: startOf(first), failures: [] }),
  evolve(state, event) {
    evolve(state.run, event);
    for (const found of failuresIn(event)) state.failures.push({ ...found, event: event.index });
    return state;
  },
  output: factsOf,
};

function factsOf({ run, failures }: FactsState): RunFacts | undefined {
  const { kind, task, command } = run.started;
  if ((!run.finished && kind !== "session") || !REMEMBERED_KINDS.includes(kind)) return undefined;
  const { status, safety_outcome, blast_radius } = resultOf(run, true);
  const changes = changesIn(run);
  return {
    run_id: run.id,
    kind,
    integration: run.started.integration ?? null,
    created_at: run.created_at,
    task,
    command: command && commandLine(command),
    outcome: status,
    safety_outcome,
    blast_radius,
    paths: changes.map(({ path }) => path),
    changes,
    steps: reportedSteps(run.transcript),
    failures: [...failures],
    lost: run.losses.map(({ subject }) => subject),
    denied_between_calls: deniedBetweenCalls(run),
  };
}

export function cardOf(facts: RunFacts, { rollbacks, doubt, imported }: Circumstances): Card {
  const isReported = facts.kind === "import";
  const cautions = [
    isReported && "it is an imported transcript, and nothing in it was observed",
    CAUTIONS[facts.outcome],
    facts.lost.length > 0 && "it destroyed work or data",
    facts.safety_outcome === "deny" && "the policy denied it",
    facts.safety_outcome === "review" && "the policy wants it reviewed",
    !isReported && facts.steps.at(-1)?.status === "error" && "its last tool call failed",
    facts.denied_between_calls.length > 0 && "a denied file changed between its tool calls",
    rollbacks.length > 0 && "it was rolled back, wholly or in part",
    doubt,
  ].filter((caution) => typeof caution === "string");
  const label = isReported ? "reported" : cautions.length > 0 ? "warning" : "clean";
  return { ...facts, rolled_back: rollbacks.length > 0, rollbacks, imported, label, cautions };
}

/** Between a coding agent's calls it is the user who works. */
function deniedBetweenCalls(run: Run): string[] {
  if (!IN_APPLICATION.includes(run.started.integration)) return [];
  return netMutations(run, ({ attribution, origin }) => attribution === "outside" && origin === undefined)
    .filter(({ decision }) => decision.action === "deny")
    .map(({ path }) => path);
}

export function changesIn(run: Run, wanted?: MutationFilter): CardChange[] {
  return withoutImplied(netMutations(run, wanted))
    .map((mutation) => {
      const { action, rule, pattern, reason } = mutation.decision;
      const { path, steps = [], index: event } = mutation;
      return {
        path,
        change_type: changeTypeOf(mutation),
        decision: action,
        rule,
        pattern,
        reason,
        steps,
        event,
      };
    })
    .sort((a, b) => SEVERITY[a.decision] - SEVERITY[b.decision]);
}

function failuresIn({ type, data }: JournalEvent): Omit<Failure, "event">[] {
  switch (type) {
    case "verdict.reached": {
      const { action, phase, subject, rule } = data.decision;
      if (action === "allow" || phase !== "preflight") return [];
      const what = data.enforced ? "refused before it ran" : `judged ${action} before it ran`;
      return [{ what, detail: `${data.on} ${subject}, by ${rule}` }];
    }
    case "process.ended":
      if (data.timed_out) return [{ what: "the command ran out of time", detail: null }];
      return data.returncode
        ? [{ what: `the command exited with ${data.returncode}`, detail: data.signal }]
        : [];
    case "loss.found":
      return [
        {
          what: data.undoable ? "lost work or data" : "lost work or data for good",
          detail: `${data.subject}: ${data.what}`,
        },
      ];
    case "notice.raised":
      if (data.level !== "warning") return [];
      return [{ what: "warning", detail: data.path === null ? data.reason : `${data.path}: ${data.reason}` }];
    case "run.finished":
      return [
        ...(data.error === null ? [] : [{ what: "error", detail: data.error }]),
        ...data.limit_violations.map(({ name, observed, limit }) => ({
          what: `${observed} is over the limit of ${limit}`,
          detail: name,
        })),
      ];
    default:
      return [];
  }
}
