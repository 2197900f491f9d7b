import { isObject, jsonText } from "../../../journal/base/exact-json.js";
import type { Decision } from "../../../journal/events/policy.js";
import { questionText, refusalWithAdvice } from "../../../journal/policy/wording.js";
import {
  abandonCalls,
  type CallRequest,
  preflightFor,
  requestCall,
  returnCall,
} from "../../../journal/recording/calls.js";
import type { Recorder } from "../../../journal/recording/recorder.js";
import { releaseCalls } from "../../../journal/recording/unended.js";
import type { OpenCall } from "../../../journal/run/open-calls.js";
import { backgroundOf, taskEndedBy } from "./background.js";
import { callReport } from "./call-report.js";
import { type HookInput, responseText } from "./common-form.js";
import type { Conversation } from "./conversation.js";
import { malformed } from "./input.js";
import { type HookOutput, mergeOutputs } from "./output.js";
import { PROFILES } from "./profiles/index.js";
import { callOutcomesIn, closeUnreportedCalls } from "./unreported.js";

/** Prints nothing for a call that may run: "allow" would skip the agent's own permission prompt. */
export async function beforeTool(
  recorder: Recorder,
  input: HookInput,
  { agent, caller }: Conversation,
): Promise<HookOutput | undefined> {
  const call = callOf(recorder, input);
  const earlier = await closeUnreportedCalls(
    recorder,
    input,
    (open) => open.call_id !== call.call_id && isFailedPatch(open, call),
    () => "refused",
  );
  const ask = PROFILES[agent].canAsk(input, caller) ? "agent" : undefined;
  const { refusal, questions } = await requestCall(
    recorder,
    { ...call, env: caller.env },
    { enforce: true, ask },
  );
  return mergeOutputs([earlier, decisionOutput(input, refusal, questions)]);
}

/**
 * Puts the questions about a shell command that `beforeTool` has recorded. If that hook has not let it pass yet, a
 * denied command is refused here too.
 */
export async function beforeShell(
  recorder: Recorder,
  input: HookInput,
  { caller: { env } }: Conversation,
): Promise<HookOutput | undefined> {
  const { tool_name: tool = "", tool_input, cwd } = input;
  const decisions = preflightFor(recorder, { tool, args: jsonText(tool_input), cwd, env }).verdicts.map(
    ({ decision }) => decision,
  );
  const hasPassed = recorder.openCalls().waiting.some((call) => call.tool === tool);
  const refusal = hasPassed ? undefined : decisions.find(({ action }) => action === "deny");
  return decisionOutput(
    input,
    refusal,
    decisions.filter(({ asked }) => asked),
  );
}

function decisionOutput(
  input: HookInput,
  refusal: Decision | undefined,
  questions: readonly Decision[],
): HookOutput | undefined {
  if (!refusal && questions.length === 0) return undefined;
  return {
    hookSpecificOutput: {
      hookEventName: input.hook_event_name,
      permissionDecision: refusal ? "deny" : "ask",
      permissionDecisionReason: refusal ? refusalWithAdvice(refusal) : questionText(questions),
    },
  };
}

export async function afterTool(
  recorder: Recorder,
  input: HookInput,
  { agent }: Conversation,
): Promise<HookOutput | undefined> {
  const request = callOf(recorder, input);
  const { call_id } = request;
  const { hook_event_name: hookEventName, tool_response: response, cut_short } = input;
  if (cut_short) {
    await abandonCalls(recorder, (call) => (call.call_id === call_id ? cut_short : undefined));
    return undefined;
  }
  const failed =
    hookEventName === "PostToolUseFailure" ||
    (isObject(response) && (response.isError === true || response.interrupted === true)) ||
    (typeof response === "string" && callOutcomesIn(input)(call_id).end === "error");
  const result = responseText(response ?? input.error);
  const damage = await returnCall(recorder, {
    call_id,
    status: failed ? "error" : "ok",
    result,
    request,
    batched: PROFILES[agent].endsBatches,
    background: failed ? undefined : backgroundOf(input),
  });
  const ended = failed ? undefined : taskEndedBy(input);
  if (ended !== undefined) await releaseCalls(recorder, ({ task }) => task === ended);
  const report = callReport(damage, recorder.id);
  return (
    report && {
      systemMessage: report.user,
      hookSpecificOutput: { hookEventName, additionalContext: report.agent },
    }
  );
}

/** Codex fires no hook for a patch that does not apply, and runs nothing else while one is being applied. */
function isFailedPatch(open: OpenCall, next: CallRequest): boolean {
  return (
    open.tool === "apply_patch" && open.call_id.startsWith("exec-") && open.parent_call === next.parent_call
  );
}

function callOf(recorder: Recorder, input: HookInput): CallRequest {
  const { tool_name: tool, tool_use_id: call_id, agent_id, cwd } = input;
  if (!tool) throw malformed('has no valid "tool_name"');
  if (!call_id) throw malformed('has no valid "tool_use_id"');
  const role = PROFILES[input.agent].roleOf(tool);
  return {
    call_id,
    tool,
    args: jsonText(input.tool_input),
    cwd,
    parent_call: agent_id && (onlySubagentCall(recorder, input) ?? agent_id),
    agent: agent_id,
    readOnly: (role !== undefined && role !== "skill") || undefined,
  };
}

/**
 * The call that started a sub-agent. Hooks name only the sub-agent, so it is known only if exactly one such call
 * is open.
 */
function onlySubagentCall(recorder: Recorder, input: HookInput): string | undefined {
  const { roleOf } = PROFILES[input.agent];
  const { waiting } = recorder.openCalls();
  const starters = waiting.filter(({ tool }) => roleOf(tool) === "subagent");
  const skills = waiting.filter(({ tool, agent }) => roleOf(tool) === "skill" && agent === undefined);
  const [only, second] = starters.length > 0 ? starters : skills;
  return second ? undefined : only?.call_id;
}
