import { addToGroup, groupBy } from "../../journal/base/groups.js";
import { ancestorsOf } from "../../journal/base/paths.js";
import type { Decision } from "../../journal/events/policy.js";
import type { Projection } from "../../journal/events/projection.js";
import type { Verdict } from "../../journal/events/run.js";
import { coverage, isGlob } from "../../journal/run/authorship.js";
import { type Change, changesOf } from "../../journal/run/changes.js";
import { promptOfStep } from "../../journal/run/prompts.js";
import type { RecordedMutation, Run } from "../../journal/run/run.js";
import { evolve, startOf } from "../../journal/run/run.js";
import { type Call, emptyPairing, type Pairing, pairEvent, textOf } from "../../journal/run/transcript.js";

/** A tool call joined with what really changed while it ran. */
export interface Step {
  step: number;
  /** The number of the prompt that it answers. */
  prompt: number;
  /** It changed something, and a rollback that still stands has undone all of it. */
  undone: boolean;
  tool: string;
  call_id: string;
  status: Call["status"];
  /** Null if they are kept in the content store and were not loaded, or have expired. */
  args: string | null;
  /** Whether the tree was captured around it. Only then does an empty `changes` mean that nothing changed. */
  captured: boolean;
  changes: Change[];
  /** The steps that ran at the same time, and could have made some of the changes. */
  parallel: number[];
  /** The verdicts other than `allow` that were reached before it ran. */
  decisions: Decision[];
  /** The paths that it said it would write. */
  declared: string[];
  /** The changed paths that neither its arguments nor those of a parallel step declared. */
  undeclared: string[];
  /** The declared paths that it left as they were, although it reported success. */
  unfulfilled: string[];
}

/** The steps as last built, and what building one needs. Only the steps that new events touch are built again. */
export interface StepTable {
  run: Run;
  /** How much of the run's transcript, verdicts and revisions the table has taken in. */
  seen: { transcript: number; preflight: number; revisions: number };
  pairing: Pairing;
  mutations: Map<number, Set<RecordedMutation>>;
  /** The steps under which each mutation is listed, which a later event may correct. */
  listedUnder: Map<RecordedMutation, number[]>;
  verdicts: Map<string | undefined, Verdict[]>;
  callsById: Map<string | undefined, Call[]>;
  covers: ((path: string) => boolean)[];
  steps: Step[];
}

/** A step that has not changed is the same object in each output. */
export const stepsProjection: Projection<StepTable, Step[]> = {
  name: "steps",
  version: 1,
  start: (first) => emptyTable(startOf(first)),
  evolve(table, event) {
    evolve(table.run, event);
    return table;
  },
  output(table) {
    for (const step of takeInChanges(table)) {
      const call = table.pairing.calls[step - 1];
      if (call) table.steps[step - 1] = stepOf(table, call);
    }
    return [...table.steps];
  },
  needsText: ({ type }) => type === "tool.requested",
};

/** The steps of a run that is folded already. */
export function stepsOf(run: Run): Step[] {
  return stepsProjection.output(emptyTable(run));
}

/** Marks these steps as undone, which a run's own events cannot say. It gives the same object for the same step. */
export function undoneMarker(undone: readonly number[]): (step: Step) => Step {
  const numbers = new Set(undone);
  const marked = new WeakMap<Step, Step>();
  return (step) => {
    if (numbers.has(step.step) && !marked.has(step)) marked.set(step, { ...step, undone: true });
    return marked.get(step) ?? step;
  };
}

function emptyTable(run: Run): StepTable {
  const seen = { transcript: 0, preflight: 0, revisions: 0 };
  return {
    run,
    seen,
    pairing: emptyPairing(),
    mutations: new Map(),
    listedUnder: new Map(),
    verdicts: new Map(),
    callsById: new Map(),
    covers: [],
    steps: [],
  };
}

/** Returns the numbers of the steps that have changed. */
function takeInChanges(table: StepTable): Set<number> {
  const { run, seen, pairing, mutations, verdicts, callsById, covers } = table;
  const changed = new Set<number>();
  for (const event of run.transcript.slice(seen.transcript)) {
    const call = pairEvent(pairing, event);
    if (!call) continue;
    changed.add(call.step);
    if (call.step <= covers.length) continue;
    covers.push(coverage(call.declared ?? []));
    addToGroup(callsById, call.call_id, call);
  }
  for (const verdict of run.preflight.slice(seen.preflight)) {
    if (verdict.decision.action === "allow") continue;
    addToGroup(verdicts, verdict.call_id, verdict);
    for (const { step } of callsById.get(verdict.call_id) ?? []) changed.add(step);
  }
  for (const mutation of run.revisions.slice(seen.revisions)) {
    for (const step of table.listedUnder.get(mutation) ?? []) {
      if (!mutation.steps?.includes(step)) mutations.get(step)?.delete(mutation);
      changed.add(step);
    }
    table.listedUnder.set(mutation, mutation.steps ?? []);
    for (const step of mutation.steps ?? []) {
      mutations.set(step, (mutations.get(step) ?? new Set<RecordedMutation>()).add(mutation));
      changed.add(step);
    }
  }
  table.seen = {
    transcript: run.transcript.length,
    preflight: run.preflight.length,
    revisions: run.revisions.length,
  };
  return changed;
}

function stepOf({ run, mutations, verdicts, covers }: StepTable, call: Call): Step {
  const { step, tool, call_id, status, args, bracketed = false, declared = [] } = call;
  const own = groupBy(mutations.get(step) ?? [], ({ path }) => path);
  const changes = changesOf({ mutations: own });
  const sharers = (path: string): number[] => own.get(path)?.flatMap(({ steps = [] }) => steps) ?? [];
  const isDeclared = (path: string): boolean => sharers(path).some((other) => covers[other - 1]?.(path));
  const touched = new Set([...own.keys()].flatMap((path) => ["", ...ancestorsOf(path), path]));
  return {
    step,
    prompt: promptOfStep(run.prompts, step),
    undone: false,
    tool,
    call_id,
    status,
    args: textOf(args) ?? null,
    captured: bracketed,
    changes,
    parallel: [...new Set(changes.flatMap(({ path }) => sharers(path)))].filter((other) => other !== step),
    decisions: (verdicts.get(call_id) ?? [])
      .filter(({ enforced }) => !enforced || status === "denied")
      .map(({ decision }) => decision),
    declared,
    undeclared: changes.map(({ path }) => path).filter((path) => !isDeclared(path)),
    unfulfilled:
      bracketed && status === "ok" ? declared.filter((path) => !touched.has(path) && !isGlob(path)) : [],
  };
}
