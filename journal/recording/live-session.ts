import { messageOf } from "../base/errors.js";
import type { Draft } from "../events/catalog.js";
import { notice } from "../events/notice.js";
import type { Decision } from "../events/policy.js";
import { mayWrite } from "../policy/tool-effects/surface.js";
import { refusalText } from "../policy/wording.js";
import { answeredCall } from "../run/open-calls.js";
import { type RunResult, resultOf } from "../run/result.js";
import { isLive } from "../storage/lease.js";
import type { Store } from "../storage/store.js";
import { type CallRequest, type CallResult, preflightFor, requestCall, returnCall } from "./calls.js";
import { enforceVerdicts, type RequestOptions } from "./enforce.js";
import { pauseRun, resumeRun } from "./pause.js";
import { followPolicyEdit } from "./policy-edits.js";
import type { Ending, Recorder } from "./recorder.js";
import { endSession, enterSession, type SessionOpening } from "./session.js";
import { releaseCalls } from "./unended.js";
import { ancestralRun, wrappingRun } from "./wrapping-run.js";

const EXITED: Ending = {
  execution: "interrupted",
  error: "The process exited before the agent had finished.",
};

/**
 * The session of an agent that lives in this process. Its run is closed however the process exits, short of
 * being killed. Inside `agentdiff run` it records into that run, and leaves finishing it to the wrapper.
 */
export class LiveSession {
  static readonly #open = new Set<LiveSession>();
  readonly recorder: Recorder;
  readonly #owned: boolean;
  readonly #opening: SessionOpening;
  #running: CallRequest[] = [];
  /** The open calls that a model asked for, with the verdicts that stand unless `request` judges them again. */
  readonly #announced = new Map<string, Draft[]>();
  #hasGivenUp = false;
  #releaseLease: (() => void) | undefined;
  #ending: Ending | "paused" | undefined;

  private constructor(recorder: Recorder, owned: boolean, opening: SessionOpening) {
    this.recorder = recorder;
    this.#owned = owned;
    this.#opening = opening;
    this.#hold();
  }

  /** Joins the wrapping run, or else starts or resumes one. */
  static async start(store: Store, opening: SessionOpening): Promise<LiveSession> {
    using _ = store;
    const wrapping = wrappingRun(store) ?? ancestralRun(store);
    const recorder = wrapping ?? (await enterSession(store, opening));
    return new LiveSession(recorder, !wrapping, opening);
  }

  /** Takes up a person's edit of the project's policy. Only captures can tell it from an edit by a call. */
  async beginPrompt(): Promise<void> {
    const { policyFile, workspace = true } = this.#opening;
    if (workspace && policyFile === undefined && this.#running.length === 0)
      await followPolicyEdit(this.recorder);
  }

  /** Opens the step of a call that the application may run unseen. A later `request` can still refuse it. */
  async announce(call: CallRequest): Promise<void> {
    const { verdicts } = await this.#judge(call, { enforce: false });
    await this.request(call, { enforce: false, postponed: true });
    this.#announced.set(call.call_id, verdicts);
  }

  /** Returns the decision that refuses the call, if there is one. */
  async request(call: CallRequest, options: RequestOptions): Promise<Decision | undefined> {
    if (this.#announced.delete(call.call_id)) return await this.#enforce(call, options);
    // These agents report no prompts, so the next call is the sign that they have moved on.
    if (this.#hasGivenUp) await releaseCalls(this.recorder, ({ state }) => state === "interrupted");
    this.#hasGivenUp = false;
    const { refusal } = await requestCall(
      this.recorder,
      { ...call, workspace: this.#opening.workspace },
      options,
    );
    if (!refusal) this.#running.push(call);
    return refusal;
  }

  async answer(outcome: CallResult): Promise<void> {
    using _ = this.recorder.store;
    const call = this.#running.find(({ call_id }) => call_id === outcome.call_id);
    // An earlier session may have paused it.
    if (!call && !answeredCall(this.recorder.openCalls(), outcome.call_id)?.paused) return;
    this.#running = this.#running.filter((other) => other !== call);
    const verdicts = this.#announced.get(outcome.call_id) ?? [];
    this.#announced.delete(outcome.call_id);
    if (verdicts.length > 0) this.recorder.record(verdicts);
    await returnCall(this.recorder, outcome);
    if (!call || outcome.status !== "abandoned") return;
    this.#hasGivenUp = true;
    this.recorder.record(lostSightOf(call));
  }

  /** Releases the lease and the database until `resume()`, for a caller that may never come back. */
  suspend(): void {
    if (this.#owned && LiveSession.#open.has(this)) pauseRun(this.recorder.store, this.recorder.id);
    this.#release();
  }

  resume(): void {
    if (LiveSession.#open.has(this)) return;
    const { store, id } = this.recorder;
    using _ = store;
    store.exclusive(() => {
      const isFree = this.#owned && !isLive(store, id) && !store.entry("run.sealed", id);
      if (isFree) this.#releaseLease = resumeRun(store, id);
    });
    this.#hold();
  }

  /** A paused run is not sealed. It gives up its lease, so that any process can take it up again. */
  close(ending: Ending | "paused"): RunResult {
    this.#ending = ending;
    try {
      this.resume();
      return this.#end();
    } finally {
      this.#release();
    }
  }

  /** Judges an announced call again, now that it can be refused. */
  async #enforce(call: CallRequest, options: RequestOptions): Promise<Decision | undefined> {
    const { verdicts, refusal } = await this.#judge(call, options);
    if (verdicts.length > 0) this.recorder.record(verdicts);
    if (refusal) await this.answer({ call_id: call.call_id, status: "denied", result: refusalText(refusal) });
    return refusal;
  }

  async #judge(
    call: CallRequest,
    options: RequestOptions,
  ): Promise<{ verdicts: Draft[]; refusal: Decision | undefined }> {
    const { recorder } = this;
    const judged = await enforceVerdicts(recorder, call, preflightFor(recorder, call), options, () => false);
    return { ...judged, verdicts: judged.verdicts.map((data) => ({ type: "verdict.reached", data })) };
  }

  #end(): RunResult {
    const { recorder } = this;
    const drafts = this.#running
      .splice(0)
      .flatMap((call): Draft[] => [
        { type: "tool.returned", data: { call_id: call.call_id, status: "abandoned", result: { text: "" } } },
        ...(this.#announced.get(call.call_id) ?? lostSightOf(call)),
      ]);
    const ending = this.#ending ?? EXITED;
    if (ending !== "paused") return endSession(recorder, ending, drafts);
    if (drafts.length > 0) recorder.captureNow("step", drafts);
    if (this.#owned) pauseRun(recorder.store, recorder.id);
    return resultOf(recorder.run(), !this.#owned);
  }

  #hold(): void {
    if (LiveSession.#open.add(this).size === 1) process.on("exit", LiveSession.#closeAll);
  }

  #release(): void {
    if (!LiveSession.#open.delete(this)) return;
    if (LiveSession.#open.size === 0) process.off("exit", LiveSession.#closeAll);
    this.#releaseLease?.();
    this.recorder[Symbol.dispose]();
  }

  static readonly #closeAll = (): void => {
    for (const session of LiveSession.#open) {
      try {
        session.#end();
      } catch (error) {
        process.stderr.write(`agentdiff: run ${session.recorder.id} was left open: ${messageOf(error)}\n`);
      }
    }
  };
}

function lostSightOf({ tool, args, readOnly }: CallRequest): Draft[] {
  if (readOnly ?? !mayWrite(tool, args)) return [];
  const reason = `a ${tool} call was given up while it ran, so it may have gone on writing`;
  return [notice("warning", "call-abandoned", reason)];
}
