import { JournalError } from "../base/errors.js";
import { damaged } from "../base/store-errors.js";
import type { Draft } from "../events/catalog.js";
import type { EventOf, JournalEvent } from "../events/envelope.js";
import { advance, type Cursor } from "../events/projection.js";
import type { Execution, Rules } from "../events/run.js";
import type { TreeCaptured } from "../events/workspace.js";
import { createJudge, type Judge } from "../policy/judge.js";
import { assess } from "../run/assess.js";
import { evolveOpenCalls, type OpenCalls, writersOf } from "../run/open-calls.js";
import { type RunResult, resultOf } from "../run/result.js";
import { evolve, type RecordedMutation, type Run, startOf, wholeRun } from "../run/run.js";
import { dropLease } from "../storage/lease.js";
import type { Store } from "../storage/store.js";
import type { OwnWork } from "./attribute.js";
import { dropCheckpoint, updateCheckpoint } from "./checkpoint.js";
import { judgeDiscards } from "./discards.js";
import { observe } from "./observe.js";
import { observeOutside } from "./outside.js";
import { withoutQuotedSecrets } from "./quoted-secrets.js";

/** Each change of policy is keyed by this and its number, so that a hook finds the latest without a replay. */
const POLICY_KEY = "policy.changed ";

export interface Ending {
  execution: Execution;
  error?: string | null | undefined;
}

/** What to record in one transaction. */
export interface Recording extends Pick<OwnWork, "settled" | "unseen"> {
  drafts: readonly Draft[];
  /** Captures the tree ahead of the drafts. */
  phase?: TreeCaptured["phase"] | undefined;
  rehash?: boolean;
  /** The open steps that never ran, and do not answer for what the capture finds. */
  refused?: readonly number[];
  /** Gives what is to be recorded about the changes that the capture finds. */
  remark?: (mutations: readonly RecordedMutation[]) => Draft[];
}

/**
 * Records one open run. Every integration goes through it, and several processes may record the same run.
 * The database is closed between calls, so that no tool or child process inherits it.
 */
export class Recorder {
  readonly id: string;
  readonly store: Store;
  /** A person's edit of the policy replaces these at a prompt. */
  rules: Rules;
  judge: Judge;
  readonly #releaseLease: () => void;
  #cursor: Cursor<Run> | undefined;

  constructor(store: Store, id: string, rules: Rules, releaseLease: () => void = () => undefined) {
    this.id = id;
    this.store = store;
    this.rules = rules;
    this.judge = createJudge(rules);
    this.#releaseLease = releaseLease;
  }

  /** The run as it stands, with what other processes have added. */
  run(): Run {
    using _ = this.store;
    return this.#catchUp();
  }

  /** The run's first event. */
  started(): EventOf<"run.started"> {
    const first = this.store.journal.at(this.id, 0);
    if (first?.type === "run.started") return first;
    if (this.store.journal.head(this.id).length === 0)
      throw new JournalError(
        "store",
        `Run ${this.id} was removed from the store while it was being recorded.`,
        {
          hint: "Start the agent again, to record a new run.",
        },
      );
    throw damaged(`The first event of run ${this.id} cannot be read.`);
  }

  /** How many steps have begun, and which are open. Unlike `run`, it replays nothing. */
  openCalls(): OpenCalls {
    return this.store.exclusive(() => updateCheckpoint(this.store, this.id).openCalls);
  }

  /** Whether an event with this idempotency key is on record. */
  has(key: string): boolean {
    return this.store.journal.find(this.id, key) !== undefined;
  }

  /** Appends events that need no look at the tree. */
  record(drafts: readonly Draft[]): void {
    using store = this.store;
    store.commit(() => store.append(this.id, withoutQuotedSecrets(store, this.id, drafts)));
  }

  /** Records that other rules hold from here on. */
  changeRules(rules: Rules): void {
    using store = this.store;
    store.commit(() => {
      const key = POLICY_KEY + store.journal.keysUnder(this.id, POLICY_KEY).length;
      this.#append([{ type: "policy.changed", key, data: { rules } }]);
    });
    this.rules = rules;
    this.judge = createJudge(rules);
  }

  /** Records and judges what changed since the last capture, and appends `following` in the same transaction. */
  capture(
    phase: TreeCaptured["phase"],
    following: readonly Draft[] = [],
    rehash = false,
  ): Promise<RecordedMutation[]> {
    return this.step(() => ({ phase, drafts: following, rehash }));
  }

  /**
   * Records what `decide` makes of the run's open calls, which no other process can change meanwhile.
   * Returns what changed since the last capture, if the recording asks for one. It replays nothing.
   */
  async step(decide: (openCalls: OpenCalls) => Recording | undefined): Promise<RecordedMutation[]> {
    return this.#step(decide);
  }

  /** The same as `capture`, where nothing can be awaited. */
  captureNow(phase: TreeCaptured["phase"], drafts: readonly Draft[]): void {
    this.#step(() => ({ phase, drafts }));
  }

  /** Scores and seals the run. Capture first, unless nothing can have changed. */
  finish({ execution, error = null }: Ending): RunResult {
    using store = this.store;
    return store.exclusive(() => {
      const run = this.#catchUp();
      if (!run.finished)
        store.commit(() => {
          store.append(this.id, [{ type: "run.finished", data: { execution, error, ...assess(run) } }]);
          dropCheckpoint(store, this.id);
        });
      dropLease(store, this.id);
      return resultOf(this.#catchUp(), false);
    });
  }

  /** Releases the lease. A run that is not finished by then is listed as interrupted. */
  [Symbol.dispose](): void {
    this.#releaseLease();
    this.store.release();
  }

  #step(decide: (openCalls: OpenCalls) => Recording | undefined): RecordedMutation[] {
    using store = this.store;
    return store.exclusive(() => {
      const { openCalls, lastCapture } = updateCheckpoint(store, this.id);
      const recording = decide(openCalls);
      // A run without a baseline has no workspace.
      if (recording?.phase && lastCapture > 0)
        return this.#observe(recording, recording.phase, openCalls, lastCapture);
      if (recording) this.#append(recording.drafts);
      return [];
    });
  }

  #observe(
    recording: Recording,
    phase: TreeCaptured["phase"],
    openCalls: OpenCalls,
    lastIndex: number,
  ): RecordedMutation[] {
    const { store, id } = this;
    const run = startOf(this.started());
    const last = store.journal.at(id, lastIndex);
    const since = last?.type === "tree.captured" ? last : undefined;
    const { kind } = run.started;
    const next = recording.drafts.reduce(evolveOpenCalls, openCalls);
    const { settled, unseen = [], refused = [] } = recording;
    // A wrapped command answers for what no call is known to have done.
    const absent = kind === "command" ? [...refused, ...unseen] : refused;
    const writers = writersOf(kind, openCalls).filter(({ step = 0 }) => !absent.includes(step));
    const { drafts, remember } = observe(store, { ...run, lastCapture: since }, this.rules, this.judge, {
      phase,
      rehash: recording.rehash,
      before: { writers, begun: openCalls.begun, settled, unseen },
      writers: phase === "step" ? writersOf(kind, next) : [],
    });
    const outside = observeOutside(this, writers, unseen, drafts);
    return store.commit(() => {
      remember();
      const events = this.#append([...drafts, ...outside, ...recording.drafts]);
      const mutations = [...events.reduce(evolve, run).mutations.values()].flat();
      // In the same transaction, since no later capture would find the loss if this process died in between.
      const discards = since && mutations.length > 0 ? judgeDiscards(store, id, mutations, since) : [];
      const later = [...discards, ...(recording.remark?.(mutations) ?? [])];
      if (later.length === 0) return mutations;
      this.#append(later);
      const revised = new Map(
        discards.flatMap(({ type, data }) =>
          type === "verdict.reached" ? [[data.decision.subject, data.decision]] : [],
        ),
      );
      return mutations.map((mutation) => ({
        ...mutation,
        decision: revised.get(mutation.path) ?? mutation.decision,
      }));
    });
  }

  #append(drafts: readonly Draft[]): JournalEvent[] {
    return this.store.commit(() => {
      this.store.append(this.id, withoutQuotedSecrets(this.store, this.id, drafts));
      return updateCheckpoint(this.store, this.id).events;
    });
  }

  #catchUp(): Run {
    this.#cursor = advance(wholeRun, this.#cursor, this.store.journal.read(this.id, this.#cursor?.head));
    return this.#cursor.state;
  }
}

/** Records more of a run that another process, or an earlier call, has opened. */
export function joinRun(store: Store, id: string): Recorder {
  using _ = store;
  const changes = store.journal.keysUnder(id, POLICY_KEY).length;
  const latest = changes > 0 ? store.journal.find(id, POLICY_KEY + (changes - 1)) : store.journal.at(id, 0);
  const rules =
    latest?.type === "run.started" || latest?.type === "policy.changed" ? latest.data.rules : undefined;
  if (rules && !store.entry("run.sealed", id)) return new Recorder(store, id, rules);
  throw new JournalError("run-not-found", `Run ${id} is not open in the store of ${store.project.root}.`, {
    hint: "Start a new run.",
  });
}
