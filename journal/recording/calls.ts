// The one way in which every integration records a tool call.

import { sha256 } from "../base/hash.js";
import type { Draft, EventData } from "../events/catalog.js";
import { notice } from "../events/notice.js";
import { mayWrite } from "../policy/tool-effects/surface.js";
import { isFileTool } from "../policy/tool-effects/tools.js";
import { refusalText } from "../policy/wording.js";
import { type Change, changesOf, isUncertain, withoutImplied } from "../run/changes.js";
import { type Loss, lossesOf } from "../run/losses.js";
import { answeredCall, type OpenCall, pausedCall } from "../run/open-calls.js";
import type { RecordedMutation } from "../run/run.js";
import { type Enforcement, enforceVerdicts, overruledChanges, type RequestOptions } from "./enforce.js";
import { externalLosses } from "./external-losses.js";
import { backUpOutside } from "./outside.js";
import { type JudgedCall, type Preflight, preflightCall } from "./preflight.js";
import { afterCalls, type CallEnd, isRequestOf, runSince } from "./reattribute.js";
import type { Recorder, Recording } from "./recorder.js";
import { withholdResult } from "./withhold.js";

const ABANDONED = "No result was reported: the call was refused or interrupted.";

export interface CallRequest extends JudgedCall {
  call_id: string;
  /** Give it if ids can be reused: a request that equals an earlier one in all else is a repeated delivery. */
  turn?: number | undefined;
  parent_call?: string | undefined;
  /** The agent's own id for the sub-agent that makes the call. */
  agent?: string | undefined;
  /** False if the agent has no workspace, so that nothing is captured. */
  workspace?: boolean | undefined;
}

export interface CallResult {
  call_id: string;
  status: EventData["tool.returned"]["status"];
  result: string;
  /** What was asked for, in case the request was never seen. Without it, such a result is withheld. */
  request?: Omit<CallRequest, "call_id"> | undefined;
  /** The agent will report the end of this call's batch. */
  batched?: boolean | undefined;
  /** The call goes on in the background, under the agent's id `task`. */
  background?: { task?: string | undefined } | undefined;
}

/** Judges and records a call before it runs. A refused one is recorded whole, and needs no `returnCall`. */
export async function requestCall(
  recorder: Recorder,
  call: CallRequest,
  options: RequestOptions,
): Promise<Pick<Enforcement, "refusal" | "questions">> {
  const { call_id } = call;
  const preflight = preflightFor(recorder, call);
  const isAnswered = (): boolean => recorder.has(resultKey(call_id));
  const { verdicts, refusal, questions, allowedOnce } = await enforceVerdicts(
    recorder,
    call,
    preflight,
    options,
    isAnswered,
  );
  const bracketed =
    !refusal &&
    call.workspace !== false &&
    !(call.readOnly ?? (preflight.readOnly || !mayWrite(call.tool, call.args)));
  const request = requested(call, preflight, bracketed);
  // The refusal is on record under the plain key, if the agent uses the same id again.
  if (allowedOnce) request.key += " allowed";

  await recorder.step((openCalls) => {
    const isResumed = pausedCall(openCalls, call) !== undefined;
    if (!isResumed && recorder.has(request.key)) return undefined;
    const drafts: Draft[] = [
      isResumed ? { type: request.type, data: request.data } : request,
      ...(isResumed && !refusal ? [] : verdicts).map((data): Draft => ({ type: "verdict.reached", data })),
      ...(refusal ? [returned(recorder, call_id, "denied", refusalText(refusal))] : []),
      ...(bracketed
        ? backUpOutside(recorder, pausedCall(openCalls, call)?.step ?? openCalls.begun + 1, preflight.targets)
        : []),
    ];
    return { drafts, phase: bracketed ? "step" : undefined };
  });
  return { refusal, questions };
}

/** Records a call's result, and returns the denied changes and the losses that came about while it ran. */
export async function returnCall(
  recorder: Recorder,
  outcome: CallResult,
): Promise<{ denied: Change[]; losses: Loss[] }> {
  const { call_id, status, result } = outcome;
  let call: OpenCall | undefined;
  await recorder.step((openCalls) => {
    call = answeredCall(openCalls, call_id);
    if (!call) return recorder.has(resultKey(call_id)) ? undefined : unrequested(recorder, outcome);
    if (call.paused && status === "paused") return undefined;
    const text = withholdResult(result, call.sensitive === true);
    if (!call.bracketed || call.paused) return { drafts: [returned(recorder, call_id, status, text)] };
    if (status === "abandoned") return abandonment(recorder, new Map([[call, "interrupted"]]), text);
    const { step, declared } = call;
    const { batched, background } = outcome;
    const drafts = [
      ...afterCalls(recorder, new Map([[call, "returned"]])),
      returned(recorder, call_id, status, text, batched && declared ? "settling" : undefined),
      ...externalLosses(call, status, result),
    ];
    if (background)
      drafts.push({ type: "step.backgrounded", data: { step, call_id, task: background.task } });
    return { drafts, phase: "step" };
  });
  using _ = recorder.store;
  const step = call ? call.bracketed && call.step : stepOfAnswered(recorder, call_id);
  if (!step) return { denied: [], losses: [] };
  // A parallel call's capture may have been the first to see some.
  const run = runSince(recorder, isRequestOf(call_id));
  const changes = changesOf(run, ({ steps }) => steps?.includes(step) === true);
  const denied = changes.filter(({ decision }) => decision === "deny");
  const overruled = overruledChanges(run, call_id, denied);
  if (overruled.length > 0) recorder.record(overruled);
  return {
    denied: denied.filter(({ path }) => !overruled.some(({ data }) => data.decision.subject === path)),
    losses: lossesOf(run).filter((loss) => loss.step === step),
  };
}

/** The step of a writing call whose result is delivered again. The first report on it may never have arrived. */
function stepOfAnswered(recorder: Recorder, call_id: string): number | undefined {
  return recorder.store.exclusive(() => {
    let step = recorder.openCalls().begun;
    for (const { type, data } of recorder.store.journal.newestFirst(recorder.id)) {
      if (type !== "tool.requested") continue;
      if (data.call_id === call_id) return data.bracketed ? step : undefined;
      step--;
    }
    return undefined;
  });
}

/** Closes the open calls whose result will never come. `endOf` says which, and what became of each. */
export async function abandonCalls(
  recorder: Recorder,
  endOf: (call: OpenCall) => Exclude<CallEnd, "returned"> | undefined = likelyEnd,
): Promise<void> {
  await recorder.step(({ waiting }) => {
    const ends = new Map<OpenCall, CallEnd>();
    for (const call of waiting) {
      const end = call.paused ? undefined : endOf(call);
      if (end) ends.set(call, end);
    }
    if (ends.size === 0) return undefined;
    const recording = abandonment(recorder, ends, ABANDONED);
    return { ...recording, remark: (mutations) => abandonmentWarning(recording.unseen ?? [], mutations) };
  });
}

function abandonmentWarning(steps: readonly number[], mutations: readonly RecordedMutation[]): Draft[] {
  const [first, ...more] = withoutImplied(mutations).filter(
    (mutation) => isUncertain(mutation) && mutation.steps?.some((step) => steps.includes(step)),
  );
  if (!first) return [];
  const what = more.length > 0 ? `this and ${more.length} more changes are` : "this change is";
  const reason = `step ${steps.join(" and ")} never reported back, so ${what} uncertain: its work, or your own`;
  return [notice("warning", "call-abandoned", reason, first.path)];
}

/** A file tool is done in an instant, so one that never reported back was still waiting for permission. */
export function likelyEnd({ file_tool }: OpenCall): Exclude<CallEnd, "returned"> {
  return file_tool ? "refused" : "interrupted";
}

function abandonment(recorder: Recorder, ends: ReadonlyMap<OpenCall, CallEnd>, text: string): Recording {
  const calls = [...ends.keys()];
  const stepsThatWere = (end: CallEnd): number[] =>
    calls.filter((call) => call.bracketed && ends.get(call) === end).map(({ step }) => step);
  const unseen = stepsThatWere("interrupted");
  const results = calls.map(({ call_id, step }) =>
    returned(recorder, call_id, "abandoned", text, unseen.includes(step) ? "interrupted" : undefined),
  );
  return {
    drafts: [...afterCalls(recorder, ends), ...results],
    phase: calls.some(({ bracketed }) => bracketed) ? "step" : undefined,
    unseen,
    refused: stepsThatWere("refused"),
  };
}

/** With no capture before it, the call is a step without changes of its own. */
function unrequested(recorder: Recorder, { call_id, status, result, request }: CallResult): Recording {
  const call = { call_id, ...(request ?? { tool: "unknown", args: "" }) };
  const preflight = preflightFor(recorder, call);
  const reason = `a ${call.tool} call was not seen before it ran, so it was not judged and no change is attributed to it`;
  const drafts: Draft[] = [
    { type: "tool.requested", data: requested(call, preflight, false).data },
    returned(recorder, call_id, status, withholdResult(result, !request || preflight.sensitive)),
    notice("note", "call-not-seen", reason),
  ];
  return { drafts };
}

export function preflightFor({ store, rules, judge }: Recorder, call: JudgedCall): Preflight {
  return preflightCall(
    { root: store.project.root, rules, judge, git: store.ports.git, store: store.project.home },
    call,
  );
}

function requested(
  { call_id, tool, turn, parent_call, agent }: CallRequest,
  { args, surface, declared, sensitive, wouldLose }: Preflight,
  bracketed: boolean,
): Draft<"tool.requested"> & { key: string } {
  const data = { call_id, tool, args: { text: args }, turn, parent_call, surface };
  return {
    type: "tool.requested",
    key: `call ${sha256(JSON.stringify(data)).slice(0, 24)}`,
    data: {
      ...data,
      bracketed: bracketed || undefined,
      declared: declared.length > 0 ? declared : undefined,
      file_tool: (bracketed && isFileTool(tool, args) && surface.writes.length > 0) || undefined,
      agent,
      sensitive: sensitive || undefined,
      would_lose: wouldLose.length > 0 ? wouldLose : undefined,
    },
  };
}

/** The first result under an id carries a key, by which a repeated one is told from one without a request. */
function returned(
  recorder: Recorder,
  call_id: string,
  status: CallResult["status"],
  text: string,
  lingers?: EventData["tool.returned"]["lingers"],
): Draft {
  const draft: Draft = { type: "tool.returned", data: { call_id, status, result: { text }, lingers } };
  return recorder.has(resultKey(call_id)) ? draft : { ...draft, key: resultKey(call_id) };
}

function resultKey(call_id: string): string {
  return `result ${call_id}`;
}
