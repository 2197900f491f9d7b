// The hooks that begin and end a turn, a batch or the whole conversation.

import { jsonText } from "../../../journal/base/exact-json.js";
import { shorten } from "../../../journal/base/text.js";
import type { Draft } from "../../../journal/events/catalog.js";
import { notice } from "../../../journal/events/notice.js";
import { endingSoFar } from "../../../journal/recording/close-late.js";
import { followPolicyEdit } from "../../../journal/recording/policy-edits.js";
import type { Ending, Recorder } from "../../../journal/recording/recorder.js";
import { endSession } from "../../../journal/recording/session.js";
import { released, settleBatch } from "../../../journal/recording/unended.js";
import { rollbackNotice } from "../../../journal/rollback/agent-notice.js";
import type { LingeringCall, OpenCalls } from "../../../journal/run/open-calls.js";
import { matchTasks, tasksEndedIn } from "./background.js";
import type { HookInput } from "./common-form.js";
import type { Conversation } from "./conversation.js";
import { lastLines } from "./log.js";
import { type HookOutput, mergeOutputs } from "./output.js";
import { PROFILES } from "./profiles/index.js";
import { promptMemory } from "./prompt-memory.js";
import { uncertainReport } from "./uncertain-report.js";
import { closeUnreportedCalls, endedWithTurn } from "./unreported.js";

export async function recordPrompt(
  recorder: Recorder,
  input: HookInput,
  { caller }: Conversation,
): Promise<HookOutput | undefined> {
  const { prompt = "", agent_id: parent_call, hook_event_name: hookEventName } = input;
  // An agent reports on a background task by a prompt of its own.
  const tasks = input.ended_tasks ?? tasksEndedIn(prompt);
  const message: Draft = {
    type: "message.recorded",
    key: `message ${caller.delivery}`,
    data: { role: tasks ? "system" : "user", content: { text: prompt }, parent_call },
  };
  if (parent_call !== undefined) {
    recorder.record([message]);
    return undefined;
  }

  const isOver = ({ state, task, call_id }: LingeringCall): boolean =>
    tasks
      ? state === "background" && tasks.some((id) => id === task || id === call_id)
      : state !== "background" || task === undefined;
  const unreported = await closeUnreportedCalls(
    recorder,
    input,
    tasks ? () => false : endedWithTurn(recorder, input),
  );
  const warning = await captureBetweenTurns(recorder, (openCalls) => released(openCalls, isOver));
  const systemMessage = tasks ? undefined : await followPolicyEdit(recorder);
  recorder.record([message]);
  const additionalContext = rollbackNotice(recorder.store, recorder.id);
  return mergeOutputs([
    unreported,
    warning,
    { systemMessage },
    additionalContext ? { hookSpecificOutput: { hookEventName, additionalContext } } : undefined,
    tasks ? undefined : await promptMemory(recorder, input, caller),
  ]);
}

/** A batch ends only when each of its calls has a result, so one that no hook reported was refused. */
export async function endBatch(recorder: Recorder, input: HookInput): Promise<undefined> {
  const ended = new Set(input.tool_calls?.map(({ tool_use_id }) => tool_use_id));
  await closeUnreportedCalls(
    recorder,
    input,
    ({ call_id }) => ended.has(call_id),
    () => "refused",
  );
  await settleBatch(recorder, ended);
}

export async function endSubagent(recorder: Recorder, input: HookInput): Promise<undefined> {
  const { agent_id: id } = input;
  if (id === undefined) return;
  await closeUnreportedCalls(recorder, input, ({ agent, parent_call }) => (agent ?? parent_call) === id);
}

export async function interruptTurn(
  recorder: Recorder,
  input: HookInput,
  conversation: Conversation,
): Promise<undefined> {
  await closeUnreportedCalls(recorder, input, endedWithTurn(recorder, input));
  if (input.usage) recorder.record(await usageOf(recorder, input, conversation));
}

export async function recordAnswer(
  recorder: Recorder,
  input: HookInput,
  conversation: Conversation,
): Promise<undefined> {
  recorder.record([answerOf(input, conversation, input.last_assistant_message ?? "")]);
}

function answerOf({ hook_event_name, model }: HookInput, { caller }: Conversation, text: string): Draft {
  return {
    type: "message.recorded",
    key: `message ${caller.delivery}`,
    data: { role: "assistant", content: { text }, final: hook_event_name !== "StopFailure", model },
  };
}

/** Records the answer, or that the turn died of an error of the model's API. */
export async function endTurn(
  recorder: Recorder,
  input: HookInput,
  conversation: Conversation,
): Promise<HookOutput | undefined> {
  const text = input.last_assistant_message ?? (await PROFILES[input.agent].log?.answerOf?.(input));
  const failed = input.hook_event_name === "StopFailure";
  const unreported = await closeUnreportedCalls(recorder, input, endedWithTurn(recorder, input));
  const warning = await captureBetweenTurns(recorder, (openCalls) => [
    ...released(openCalls, ({ state, agent }) => state === "settling" && agent === undefined),
    ...(failed && !input.background_tasks ? [] : matchTasks(recorder, openCalls, input)),
  ]);
  const reason = failureReason(text || jsonText(input.error));
  const hasAnswered = text === undefined && !failed && endingSoFar(recorder).execution === "ok";
  recorder.record([
    ...(await usageOf(recorder, input, conversation)),
    ...(hasAnswered ? [] : [answerOf(input, conversation, text ?? "")]),
    ...(failed
      ? [{ ...notice("note", "model-call-failed", reason), key: `failure ${conversation.caller.delivery}` }]
      : []),
  ]);
  return mergeOutputs([unreported, warning]);
}

/** The agent allows this hook a few seconds. If it is cut short, a later one closes the run. */
export async function endConversation(
  recorder: Recorder,
  input: HookInput,
  conversation: Conversation,
): Promise<undefined> {
  const ending = endingOf(recorder, input);
  await closeUnreportedCalls(recorder, input, () => true);
  // The log may have lacked the last response when the answer was recorded.
  endSession(recorder, ending, await usageOf(recorder, input, conversation));
}

function endingOf(recorder: Recorder, input: HookInput): Ending {
  const ending = endingSoFar(recorder);
  if (ending.execution !== "interrupted") return ending;
  const error =
    jsonText(input.error) || PROFILES[input.agent].log?.lastError?.(lastLines(input.transcript_path));
  return error === undefined ? { execution: "ok" } : { execution: "failed", error: failureReason(error) };
}

function failureReason(error: string): string {
  return `a model call failed: ${shorten(error, 300)}`;
}

/** Captures ahead of the drafts, and warns of what calls with no seen end have done since the last message. */
async function captureBetweenTurns(
  recorder: Recorder,
  draftsFor: (openCalls: OpenCalls) => Draft[],
): Promise<HookOutput | undefined> {
  await recorder.step((openCalls) =>
    openCalls.begun > 0 ? { phase: "step", drafts: draftsFor(openCalls) } : undefined,
  );
  return { systemMessage: uncertainReport(recorder) };
}

/** Loaded late, since only a turn's end needs it. */
async function usageOf(recorder: Recorder, input: HookInput, conversation: Conversation): Promise<Draft[]> {
  return await (await import("./usage.js")).usageDrafts(recorder, input, conversation);
}
