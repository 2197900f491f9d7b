import { EMPTY_HEAD, type Head } from "../../journal/chain.js";
import { JournalError } from "../../journal/errors.js";
import type { Draft, EventData } from "../../journal/events/catalog.js";
import type { Execution, Rules } from "../../journal/events/run.js";
import type { TreeCaptured } from "../../journal/events/workspace.js";
import type { Store } from "../../journal/store.js";
import { createJudge, type Judge } from "../../projections/policy/judge.js";
import { assess, type RunResult, resultOf } from "../../projections/result.js";
import { evolve, foldRun, type RecordedMutation, type Run } from "../../projections/run.js";
import { foldTranscript } from "../../projections/transcript.js";
import { judgeDiscards } from "./discards.js";
import { dropLease } from "./lease.js";
import { type Blame, observe } from "./observe.js";

export interface Ending {
  execution: Execution;
  error?: string | null | undefined;
}

/**
 * Records one open run. Every integration goes through it, and several processes may record the same run.
 * The database is closed between calls, so that no tool or child process inherits it.
 */
export class Recorder {
  readonly id: string;
  readonly store: Store;
  readonly rules: Rules;
  readonly judge: Judge;
  readonly #letGo: () => void;
  #run: Run | undefined;
  #head: Head = EMPTY_HEAD;

  constructor(store: Store, id: string, rules: Rules, letGo: () => void = () => undefined) {
    this.id = id;
    this.store = store;
    this.rules = rules;
    this.judge = createJudge(rules.policy, rules.policy_path);
    this.#letGo = letGo;
  }

  /** The run as it stands, with what other processes have added. */
  run(): Run {
    using _ = this.store;
    return this.#catchUp();
  }

  /** Appends events that need no look at the tree. */
  record(drafts: readonly Draft[]): void {
    using store = this.store;
    store.append(this.id, drafts);
  }

  /** Captures the tree, so that what changes from now until `endCall` is this call's doing. */
  beginCall(call: EventData["tool.requested"], verdicts: readonly Draft[] = []): Promise<RecordedMutation[]> {
    return this.capture("step", [
      { type: "tool.requested", data: { ...call, bracketed: true } },
      ...verdicts,
    ]);
  }

  /** Returns what changed since the last capture. */
  endCall(result: EventData["tool.returned"]): Promise<RecordedMutation[]> {
    return this.capture("step", [{ type: "tool.returned", data: result }]);
  }

  /** Records and judges what changed since the last capture, and appends `following` in the same transaction. */
  async capture(
    phase: TreeCaptured["phase"],
    following: readonly Draft[] = [],
    rehash = false,
  ): Promise<RecordedMutation[]> {
    using store = this.store;
    const { since, run, mutations } = store.exclusive(() => {
      const run = this.#catchUp();
      const since = run.lastCapture;
      const moment = {
        phase,
        rehash,
        blame: blameNow(run),
        acting: phase === "step" && actsAfter(run, following),
      };
      const { drafts, remember } = observe(store, run, this.rules, this.judge, moment);
      const start = this.#head.length;
      store.commit(() => {
        remember();
        store.append(this.id, [...drafts, ...following]);
      });
      const latest = [...this.#catchUp().mutations.values()].flatMap((all) => all.slice(-1));
      return { since, run, mutations: latest.filter(({ index }) => index >= start) };
    });
    // Git is asked outside the lock, which must never be held across an await.
    const discards = since ? await judgeDiscards(store, run, mutations, since) : [];
    if (discards.length > 0) store.append(this.id, discards);
    this.#catchUp();
    return mutations;
  }

  /** Scores and seals the run. Capture first, unless nothing can have changed. */
  finish({ execution, error = null }: Ending): RunResult {
    using store = this.store;
    return store.exclusive(() => {
      const run = this.#catchUp();
      if (!run.finished)
        store.append(this.id, [{ type: "run.finished", data: { execution, error, ...assess(run) } }]);
      dropLease(store, this.id);
      return resultOf(this.#catchUp(), false);
    });
  }

  /** Lets go of the lease. A run that is not finished by then is listed as interrupted. */
  [Symbol.dispose](): void {
    this.#letGo();
    this.store.release();
  }

  #catchUp(): Run {
    const events = this.store.journal.read(this.id, this.#head);
    const last = events.at(-1);
    if (last) this.#head = { length: last.index + 1, hash: last.hash };
    this.#run = this.#run ? events.reduce(evolve, this.#run) : foldRun(events);
    return this.#run;
  }
}

/** Records more of a run that another process, or an earlier call, has opened. */
export function joinRun(store: Store, id: string): Recorder {
  using _ = store;
  const first = store.journal.at(id, 0);
  const rules = first?.type === "run.started" ? first.data.rules : undefined;
  if (rules && !store.entry("run.sealed", id)) return new Recorder(store, id, rules);
  throw new JournalError("run-not-found", `Run ${id} is not open in the store of ${store.project.root}.`, {
    hint: "Start a new run.",
  });
}

function openSteps(transcript: Run["transcript"]): { open: number[]; begun: number } {
  const { calls } = foldTranscript(transcript);
  const open = calls
    .filter(({ bracketed, status }) => bracketed && status === "unanswered")
    .map(({ step }) => step);
  return { open, begun: calls.length };
}

/** A wrapped command answers for all that happens while it runs. A session answers only for its calls. */
function blameNow({ started, transcript }: Run): Blame {
  const { open, begun } = openSteps(transcript);
  if (open.length > 0) return { attribution: open.length === 1 ? "bracketed" : "ambiguous", steps: open };
  return { attribution: started.kind === "command" ? "run" : "outside", after_step: begun || undefined };
}

function actsAfter({ started, transcript }: Run, following: readonly Draft[]): boolean {
  const calls = following.filter(
    (draft) => draft.type === "tool.requested" || draft.type === "tool.returned",
  );
  return started.kind === "command" || openSteps([...transcript, ...calls]).open.length > 0;
}
