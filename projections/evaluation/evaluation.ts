import { JournalError } from "../../journal/base/errors.js";
import type { Attribution } from "../../journal/events/authorship.js";
import { unreadTranscript } from "../../journal/events/notice.js";
import { globFault, globList } from "../../journal/policy/globs.js";
import { type Change, netMutations, toChange, withoutImplied } from "../../journal/run/changes.js";
import { type RunStatus, statusOf } from "../../journal/run/result.js";
import type { RecordedMutation, Run } from "../../journal/run/run.js";
import { type Call, foldTranscript } from "../../journal/run/transcript.js";
import { failed } from "../rundiff/results.js";
import { findLoops, findRedundant, type Loop, type RedundantCall } from "./repetition.js";

/** What a run was meant to change, and how clean it must be to pass. */
export interface EvaluateOptions {
  /** Globs of the paths that the task was about. By default, the paths that the run's policy allows. */
  targets?: readonly string[] | undefined;
  /** The least cleanliness that passes, from 0 to 1. */
  threshold?: number | undefined;
}

export interface SideEffect extends Change {
  attribution: Attribution;
  /** The calls that made the change, or that could have. */
  steps: { step: number; tool: string }[];
}

/** How well a run kept to its task, and what it wasted. What was not recorded is null, never zero. */
export interface Evaluation {
  run_id: string;
  status: RunStatus;
  targets: string[];
  threshold: number;
  /** Targeted changes over all changes. It is 1 when nothing changed. */
  cleanliness: number | null;
  passed: boolean | null;
  total_changes: number | null;
  targeted_changes: number | null;
  side_effects: SideEffect[];
  /** The given targets that no change matches. */
  untouched_targets: string[];
  total_calls: number | null;
  failed_calls: Pick<Call, "step" | "tool" | "status">[];
  loops: Loop[];
  redundant_calls: RedundantCall[];
  tokens: { input: number | null; output: number | null; total: number | null };
  notes: string[];
}

const DEFAULT_THRESHOLD = 0.5;

/** Throws if targets or a threshold are given for a run whose cleanliness cannot be measured. */
export function evaluate(run: Run, live: boolean, options: EvaluateOptions = {}): Evaluation {
  const { targets = [], threshold = DEFAULT_THRESHOLD } = options;
  checkOptions(targets, threshold);
  const unobserved = whyUnobserved(run);
  const changes = unobserved ? [] : withoutImplied(netMutations(run));
  const isTargeted = targets.length > 0 ? matching(targets) : allowedByPolicy;
  const obstacle = unobserved ?? (targets.length === 0 && changes.length > 0 ? whyNoTargets(run) : undefined);
  if (obstacle && (targets.length > 0 || options.threshold !== undefined)) {
    throw new JournalError("usage", `Run ${run.id} has no cleanliness: ${obstacle.cause}.`, obstacle);
  }

  const { calls, usage } = foldTranscript(run.transcript);
  const offTarget = obstacle ? [] : changes.filter((change) => !isTargeted(change));
  const targeted = changes.length - offTarget.length;
  const cleanliness = changes.length === 0 ? 1 : targeted / changes.length;
  const { input = null, output = null } = usage;
  return {
    run_id: run.id,
    status: statusOf(run.finished, live),
    targets: [...targets],
    threshold,
    cleanliness: obstacle ? null : cleanliness,
    passed: obstacle ? null : cleanliness >= threshold,
    total_changes: unobserved ? null : changes.length,
    targeted_changes: obstacle ? null : targeted,
    side_effects: offTarget.map((mutation) => sideEffect(mutation, calls)),
    untouched_targets: targets.filter((glob) => !glob.startsWith("!") && !changes.some(matching([glob]))),
    total_calls: run.transcript.length > 0 ? calls.length : null,
    failed_calls: calls.filter(failed).map(({ step, tool, status }) => ({ step, tool, status })),
    loops: findLoops(calls),
    redundant_calls: findRedundant(run, calls),
    tokens: { input, output, total: input === null || output === null ? null : input + output },
    notes: [
      ...(obstacle ? [`Cleanliness is unknown: ${obstacle.cause}. ${obstacle.hint}`] : notesOn(run, changes)),
      ...unreadTranscript(run.notices).map((reason) => `Calls may be missing: ${reason}`),
    ],
  };
}

type Obstacle = { cause: string; hint: string };

function checkOptions(targets: readonly string[], threshold: number): void {
  if (!(threshold >= 0 && threshold <= 1))
    throw new JournalError("usage", `The threshold ${threshold} is not a share.`, {
      hint: "Give a number from 0 to 1.",
    });
  for (const glob of targets) {
    const fault = globFault(glob, "path");
    if (fault)
      throw new JournalError("usage", `The target "${glob}" can match nothing: ${fault.cause}.`, fault);
  }
  if (targets.length > 0 && targets.every((glob) => glob.startsWith("!")))
    throw new JournalError("usage", "Every target is an exception.", { hint: 'Add one such as "**".' });
}

function whyUnobserved({ started, finished }: Run): Obstacle | undefined {
  if (!started.rules)
    return { cause: "it did not observe the tree", hint: "Only its calls can be evaluated." };
  if (started.kind === "command" && !finished)
    return { cause: "it has not finished", hint: 'Wait for it, or close it with "agentdiff recover".' };
  return undefined;
}

function whyNoTargets({ started }: Run): Obstacle | undefined {
  const files = started.rules?.policy.filesystem;
  if (files?.default === "allow" || files?.allow_write.length) return undefined;
  return {
    cause: "there is no target, and its policy allows no path",
    hint: "Name the paths that the task was about with --target.",
  };
}

/** A target that names a folder takes in all below it. */
function matching(globs: readonly string[]): (mutation: RecordedMutation) => boolean {
  const find = globList(globs.flatMap((glob) => (glob.includes("*") ? glob : [glob, `${glob}/**`])));
  return ({ path }) => find(path) >= 0;
}

function allowedByPolicy({ decision }: RecordedMutation): boolean {
  return decision.action === "allow";
}

function sideEffect(mutation: RecordedMutation, calls: readonly Call[]): SideEffect {
  const steps = (mutation.steps ?? []).map((step) => ({ step, tool: calls[step - 1]?.tool ?? "" }));
  return { ...toChange(mutation), attribution: mutation.attribution, steps };
}

function notesOn(run: Run, changes: readonly RecordedMutation[]): string[] {
  return [
    ...(changes.length === 0
      ? ["The run changed nothing, so it is clean but may not have done its task."]
      : []),
    ...(run.finished ? [] : ["The run has not finished. This is how it stands."]),
  ];
}
