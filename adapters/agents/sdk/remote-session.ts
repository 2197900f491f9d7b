import { resolve } from "node:path";
import type { Project } from "../../../journal/base/location.js";
import type { Draft } from "../../../journal/events/catalog.js";
import type { Decision } from "../../../journal/events/policy.js";
import { createJudge } from "../../../journal/policy/judge.js";
import type { CallRequest, CallResult } from "../../../journal/recording/calls.js";
import { preflightCall } from "../../../journal/recording/preflight.js";
import type { PolicyContext } from "../../../journal/recording/preflight-paths.js";
import type { SessionOpening } from "../../../journal/recording/session.js";
import { SYSTEM_PORTS } from "../../system/open-project.js";
import type { RecordingFailures } from "./failures.js";
import { type Ask, type RecorderProcess, recorderProcess } from "./recorder-process.js";
import type { Enforcing, Input, Opened, Operation, Order, Output } from "./recorder-protocol.js";

export interface RemoteOptions extends Enforcing {
  ask?: Ask | undefined;
}

let handles = 0;

/**
 * A `LiveSession` in the recorder process. What is asked of it is recorded in the order of asking. Without a workspace
 * no capture has to precede a call, so one that the policy allows does not wait for its commits.
 */
export class RemoteSession {
  readonly runId: string;
  readonly #recorder: RecorderProcess;
  readonly #handle: number;
  readonly #failures: RecordingFailures;
  /** Set if there is no workspace. The rules of such a session never change. */
  #policy: PolicyContext | undefined;
  readonly #backlog = new Set<Promise<unknown>>();
  readonly #running = new Set<string>();

  private constructor(recorder: RecorderProcess, handle: number, runId: string, failures: RecordingFailures) {
    this.#recorder = recorder;
    this.#handle = handle;
    this.#failures = failures;
    this.runId = runId;
  }

  static async open(
    { root, home }: Project,
    { policyFile, ...rest }: SessionOpening,
    failures: RecordingFailures,
  ): Promise<RemoteSession> {
    const [recorder, session] = [recorderProcess(), handles++];
    const project = { root: resolve(root), home: resolve(home) };
    const opening = { ...rest, policyFile: policyFile && resolve(policyFile) };
    const { runId, rules } = await recorder.send<Opened>({
      kind: "open",
      session,
      project,
      opening,
      env: { ...process.env },
    });
    const remote = new RemoteSession(recorder, session, runId, failures);
    if (opening.workspace === false)
      remote.#policy = {
        root: project.root,
        rules,
        judge: createJudge(rules),
        git: SYSTEM_PORTS.git,
        store: project.home,
      };
    return remote;
  }

  do<Name extends Operation>(operation: Name, input: Input<Name>, ask?: Ask): Promise<Output<Name>> {
    const order: Order<Name> = { kind: "do", session: this.#handle, operation, input };
    return this.#recorder.send<Output<Name>, Name>(order, ask);
  }

  record(...drafts: Draft[]): Promise<void> {
    return this.do("record", drafts);
  }

  /** Opens the step of a call that a model asked for. */
  announce(call: CallRequest): Promise<void> {
    this.#running.add(call.call_id);
    return this.do("announce", withEnvironment(call));
  }

  /** Returns the decision that refuses the call, if there is one. */
  async request(call: CallRequest, { ask, ...options }: RemoteOptions): Promise<Decision | undefined> {
    this.#running.add(call.call_id);
    if (this.#isAllowedWithoutCapture(call)) {
      await this.#inBackground(
        this.do("request", { call: withEnvironment(call), options: { enforce: false }, canAsk: false }),
      );
      return undefined;
    }
    const input = { call: withEnvironment(call), options, canAsk: ask !== undefined };
    const refusal = await this.do("request", input, ask);
    if (refusal) this.#running.delete(call.call_id);
    return refusal;
  }

  answer(outcome: CallResult): Promise<void> {
    this.#running.delete(outcome.call_id);
    const answered = this.do("answer", outcome);
    return this.#policy ? this.#inBackground(answered) : answered;
  }

  /** Whatever could not be recorded becomes a warning of the run. */
  async close(ending: Input<"close">, ...last: Draft[]): Promise<Output<"close">> {
    await Promise.all(this.#backlog);
    const drafts = [...this.#failures.warnings(), ...last];
    if (drafts.length > 0) await this.record(...drafts).catch(this.#failures.report);
    return await this.do("close", ending);
  }

  isRunning(id: string): boolean {
    return this.#running.has(id);
  }

  /** A number that no earlier turn has, even if other processes record into the same run. */
  nextTurn(): Promise<number> {
    return this.do("nextTurn", undefined);
  }

  #isAllowedWithoutCapture(call: CallRequest): boolean {
    const verdicts = this.#policy && preflightCall(this.#policy, call).verdicts;
    return verdicts?.every(({ decision }) => decision.action === "allow") ?? false;
  }

  async #inBackground(order: Promise<unknown>): Promise<void> {
    const done = order.catch(this.#failures.report).finally(() => this.#backlog.delete(done));
    this.#backlog.add(done);
    await this.#recorder.delivered();
  }
}

function withEnvironment(call: CallRequest): CallRequest {
  return { ...call, env: { ...process.env } };
}
