// Follows invocations for a middleware that has no handler beside it. A middleware is not told when an agent stops
// between its steps, so the run is suspended after each step, which releases its lease and the database.
import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { isObject } from "../../../journal/base/exact-json.js";
import { type Beginning, type End, Invocation } from "./invocation.js";
import type { JournalOptions } from "./options.js";

/** The invocation that some work belongs to, and the tool call that it is part of. */
export interface InvocationScope {
  invocation: Invocation;
  call: string | undefined;
}

/** One model call or tool call of an agent. */
export interface StandaloneStep<Result> extends Omit<Beginning, "id"> {
  config: object;
  options: JournalOptions;
  work: (scope: InvocationScope) => Promise<Result>;
  /** How the step's failure ends the invocation, if it does. */
  endOf: (error: unknown) => End | undefined;
}

interface TrackedInvocation {
  invocation: Invocation;
  activeSteps: number;
  end?: End | undefined;
}

const nesting = new AsyncLocalStorage<InvocationScope>();
const byControl = new WeakMap<object, Map<unknown, TrackedInvocation>>();

export async function runStep<Result>(step: StandaloneStep<Result>): Promise<Result> {
  const outer = nesting.getStore();
  if (outer) return await step.work(outer);
  const tracked = trackedUnder(step.config);
  let state = tracked.get(step.thread);
  if (!state || state.invocation.hasEnded) {
    state = { invocation: new Invocation(step.options, { ...step, id: randomUUID() }), activeSteps: 0 };
    tracked.set(step.thread, state);
  }
  state.activeSteps++;
  try {
    await state.invocation.observe(({ session }) => session.do("resume", undefined));
    return await step.work({ invocation: state.invocation, call: undefined });
  } catch (error) {
    state.end ??= step.endOf(error);
    throw error;
  } finally {
    state.activeSteps--;
    await endOrSuspend(state);
    if (state.invocation.hasEnded && tracked.get(step.thread) === state) tracked.delete(step.thread);
  }
}

/** An agent that a tool starts belongs to that tool's call. */
export function runInside<Result>(scope: InvocationScope, work: () => Result): Result {
  return nesting.run(scope, work);
}

export async function agentFinished(config: object, thread: unknown): Promise<void> {
  const tracked = trackedUnder(config);
  const state = nesting.getStore() ? undefined : tracked.get(thread);
  if (!state) return;
  tracked.delete(thread);
  state.end ??= { execution: "ok" };
  await endOrSuspend(state);
}

/** When one of several parallel tools pauses, the others still run to their end. */
async function endOrSuspend({ invocation, activeSteps, end }: TrackedInvocation): Promise<void> {
  if (activeSteps > 0) return;
  await (end ? invocation.end(end) : invocation.observe(({ session }) => session.do("suspend", undefined)));
}

/**
 * LangGraph's documented `control` is all that tells a middleware which invocation it is in. It makes one for each,
 * but a server that drains them together passes its own, and then their threads tell them apart.
 */
function trackedUnder(config: object): Map<unknown, TrackedInvocation> {
  const control = "control" in config && isObject(config.control) ? config.control : byControl;
  const tracked = byControl.get(control) ?? new Map<unknown, TrackedInvocation>();
  byControl.set(control, tracked);
  return tracked;
}
