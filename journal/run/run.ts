import { JournalError } from "../base/errors.js";
import { addToGroup } from "../base/groups.js";
import type { EventData } from "../events/catalog.js";
import type { EventOf, JournalEvent } from "../events/envelope.js";
import type { LossFound } from "../events/loss.js";
import type { Notice } from "../events/notice.js";
import type { OutsideChanged } from "../events/outside.js";
import type { Decision } from "../events/policy.js";
import type { ProcessEnd } from "../events/process.js";
import { fold, type Projection } from "../events/projection.js";
import type { Conflict, RollbackStep } from "../events/rollback.js";
import type { Rules, RunFinished, RunStarted, Verdict } from "../events/run.js";
import type { TranscriptEvent } from "../events/transcript.js";
import type { FileChanged, GitMove } from "../events/workspace.js";
import { addGitChanges, type RecordedGit, withdrawGitChanges } from "./git-changes.js";
import { evolvePrompts, noPrompts, type Prompts, promptOfChange } from "./prompts.js";
import { isTranscriptEvent } from "./transcript.js";

/** A mutation with its verdict, and its place in the run. */
export interface RecordedMutation extends FileChanged {
  /** The index of the event that recorded it. */
  index: number;
  /** The capture that found it. Undefined for what a rollback did. */
  capture: EventOf<"tree.captured"> | undefined;
  decision: Decision;
  /** The number of the prompt that caused it. Undefined for what the run did not do. */
  prompt: number | undefined;
  /** It was found after the run was interrupted, so it may be the user's own. */
  late: boolean;
  /** The other runs that could have made it. */
  contested: string[];
}

/** Changes outside the root, with the index of the event that recorded them. */
export type RecordedOutside = OutsideChanged & { index: number };

/** All that a run's events say. */
export interface Run {
  id: string;
  /** Of its first event, among the events of all runs. */
  position: number;
  created_at: string;
  updated_at: string;
  started: RunStarted;
  /** The rules in force: those that it started with, or those of the person's latest edit of the policy. */
  rules: Rules | undefined;
  baseline: EventOf<"tree.captured"> | undefined;
  lastCapture: EventOf<"tree.captured"> | undefined;
  /** Each path's mutations, oldest first. */
  mutations: Map<string, RecordedMutation[]>;
  /** Each mutation as it is added, judged again or withdrawn, so that a projection can revisit only those. */
  revisions: RecordedMutation[];
  /** The verdicts that were reached before the act. */
  preflight: Verdict[];
  process: EventData["process.started"] | undefined;
  ended: ProcessEnd | undefined;
  /** The event that holds the end of a failed command's output. */
  failedOutput?: JournalEvent;
  notices: Notice[];
  losses: LossFound[];
  outside: RecordedOutside[];
  moves: GitMove[];
  /** What it changed in git's folders, oldest first. */
  git: RecordedGit[];
  overlaps: Set<string>;
  transcript: (TranscriptEvent & JournalEvent)[];
  /** Of a question. */
  answers: EventOf<"answer.settled">[];
  prompts: Prompts;
  /** Whether it waits to be resumed. Null if no event has said. */
  paused: boolean | null;
  /** What a rollback meant to do and has not reported on. */
  unsettled: Map<string, RollbackStep>;
  /** The indexes of the mutations of its target that a rollback set out to undo, if it says. */
  undoes: number[] | undefined;
  conflicts: Conflict[];
  finished: RunFinished | undefined;
  /** The types of the events that this release does not understand. */
  unknown: Set<string>;
}

/** For the other kinds, having no changes says nothing about the tree. */
export function observesFiles({ kind }: Pick<RunStarted, "kind">): boolean {
  return kind === "command" || kind === "session" || kind === "rollback";
}

/** A projection whose state is the whole run. */
export function runProjection<Output>(
  name: string,
  version: number,
  output: (run: Run) => Output,
): Projection<Run, Output> {
  return { name, version, start: startOf, evolve, output };
}

/** Its output is its state, so a caller that goes on folding must not keep an earlier one. */
export const wholeRun: Projection<Run, Run> = runProjection("run", 1, (run) => run);

export function foldRun(history: readonly JournalEvent[]): Run {
  return fold(wholeRun, history);
}

export function startOf(event: JournalEvent): Run {
  if (event.type !== "run.started") {
    throw new JournalError("store", `This release cannot read how run ${event.stream} starts.`, {
      hint: 'Upgrade agentdiff-journal, or check the store with "agentdiff verify".',
    });
  }
  return {
    position: event.position,
    revisions: [],
    paused: null,
    id: event.stream,
    created_at: event.at,
    updated_at: event.at,
    started: event.data,
    rules: event.data.rules,
    baseline: undefined,
    lastCapture: undefined,
    mutations: new Map(),
    preflight: [],
    process: undefined,
    ended: undefined,
    notices: [],
    losses: [],
    outside: [],
    moves: [],
    git: [],
    overlaps: new Set(),
    transcript: [],
    answers: [],
    prompts: noPrompts(),
    unsettled: new Map(),
    undoes: undefined,
    conflicts: [],
    finished: undefined,
    unknown: new Set(),
  };
}

export function evolve(run: Run, event: JournalEvent): Run {
  run.updated_at = event.at;
  evolvePrompts(run.prompts, event);
  switch (event.type) {
    case "tree.captured":
      run.baseline ??= event;
      run.lastCapture = event;
      break;
    case "file.changed":
      addMutation(run, event.index, event.data);
      break;
    case "verdict.reached":
      applyVerdict(run, event.data);
      break;
    case "changes.reattributed":
      reattribute(run, event.data);
      break;
    case "policy.changed":
      run.rules = event.data.rules;
      break;
    case "run.overlapped":
      run.overlaps.add(event.data.other);
      for (const path of event.data.paths) run.mutations.get(path)?.at(-1)?.contested.push(event.data.other);
      break;
    case "git.moved":
      run.moves = run.moves.concat(event.data.moves);
      break;
    case "git.changed":
      addGitChanges(run, event);
      break;
    case "git.settled":
      withdrawGitChanges(run, event);
      break;
    case "notice.raised":
      run.notices.push(event.data);
      break;
    case "outside.changed":
      run.outside.push({ index: event.index, ...event.data });
      break;
    case "loss.found":
      run.losses.push(event.data);
      break;
    case "process.started":
      run.process = event.data;
      break;
    case "process.ended":
      run.ended = event.data;
      if (event.data.output) run.failedOutput = event;
      break;
    case "rollback.planned":
      for (const step of event.data.steps) planStep(run, event.index, step);
      if (event.data.undoes) run.undoes = (run.undoes ?? []).concat(event.data.undoes);
      break;
    case "rollback.settled":
      settle(run, event.data);
      break;
    case "answer.settled":
      run.answers.push(event);
      break;
    case "run.paused":
    case "run.resumed":
      run.paused = event.type === "run.paused";
      break;
    case "run.finished":
      run.finished = event.data;
      run.paused = false;
      break;
    case "unknown":
      run.unknown.add(event.data.type);
      break;
    default:
      if (isTranscriptEvent(event)) run.transcript.push(event);
  }
  return run;
}

function addMutation(run: Run, index: number, change: FileChanged): void {
  const capture = run.lastCapture;
  const late = capture?.data.phase === "late";
  const prompt = promptOfChange(run.prompts, change);
  // The spread comes last: V8 is several times slower at adding keys after one.
  const mutation = {
    index,
    capture,
    decision: unjudged(run, change.path),
    late,
    prompt,
    contested: [],
    ...change,
  };
  addToGroup(run.mutations, change.path, mutation);
  run.revisions.push(mutation);
}

function reattribute(run: Run, { changes, ...authorship }: EventData["changes.reattributed"]): void {
  const { attribution, steps, unended, after_step, origin } = authorship;
  const prompt = promptOfChange(run.prompts, authorship);
  const sought = new Set(changes);
  // They are recent, so the search from the end is short.
  for (let at = run.revisions.length - 1; at >= 0 && sought.size > 0; at--) {
    const mutation = run.revisions[at];
    if (!mutation || !sought.delete(mutation.index)) continue;
    run.revisions.push(Object.assign(mutation, { attribution, steps, unended, after_step, origin, prompt }));
  }
}

/** A change's verdict follows it in the same transaction. Only what a rollback does is never judged. */
function unjudged(run: Run, subject: string): Decision {
  const ruling =
    run.started.kind === "rollback"
      ? ({ action: "allow", rule: "builtin.rollback", reason: "the user asked for this rollback" } as const)
      : ({ action: "review", rule: "builtin.unjudged", reason: "no verdict was recorded" } as const);
  return { subject, pattern: null, phase: "post_run", policy_version: 1, ...ruling };
}

function applyVerdict(run: Run, verdict: Verdict): void {
  const { decision } = verdict;
  if (decision.phase === "preflight") run.preflight.push(verdict);
  const judged = decision.phase === "post_run" ? run.mutations.get(decision.subject)?.at(-1) : undefined;
  if (!judged) return;
  judged.decision = decision;
  run.revisions.push(judged);
}

/** A rollback's plan counts as done until it says otherwise, so that one which was killed can still be undone. */
function planStep(run: Run, index: number, step: RollbackStep): void {
  run.unsettled.set(step.path, step);
  addMutation(run, index, { path: step.path, before: step.before, after: step.after, attribution: "run" });
}

function settle(run: Run, { done, conflicts }: EventData["rollback.settled"]): void {
  for (const path of done) run.unsettled.delete(path);
  for (const conflict of conflicts) {
    run.conflicts.push(conflict);
    if (!run.unsettled.delete(conflict.path)) continue;
    run.revisions.push(...(run.mutations.get(conflict.path) ?? []));
    run.mutations.delete(conflict.path);
  }
}
