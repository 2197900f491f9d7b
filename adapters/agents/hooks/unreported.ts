// No hook fires for a call that the user refuses or interrupts, nor when a command that Codex left running ends.
import { abandonCalls, likelyEnd, returnCall } from "../../../journal/recording/calls.js";
import type { Recorder } from "../../../journal/recording/recorder.js";
import { releaseCalls } from "../../../journal/recording/unended.js";
import type { OpenCall } from "../../../journal/run/open-calls.js";
import { callReport } from "./call-report.js";
import type { HookInput } from "./common-form.js";
import { lastLines } from "./log.js";
import { type HookOutput, mergeOutputs } from "./output.js";
import type { LogStatus } from "./profile.js";
import { PROFILES } from "./profiles/index.js";

/** What the agent's log says became of a call. */
interface CallOutcome {
  end: Exclude<LogStatus, "yielded"> | undefined;
  yielded: boolean;
}

/** Reads the end of the log once, on first use. */
export function callOutcomesIn({ agent, transcript_path }: HookInput): (callId: string) => CallOutcome {
  let lines: string[] | undefined;
  return (callId) => {
    lines ??= lastLines(transcript_path);
    const statuses = PROFILES[agent].log?.statusesOf(lines, callId) ?? [];
    const end = (["error", "ok", "interrupted", "refused"] as const).find((status) =>
      statuses.includes(status),
    );
    return { end, yielded: statuses.includes("yielded") };
  };
}

/**
 * Closes the open calls that no hook will report on: those that the agent's log shows to have ended, and those
 * that `isOver` picks. `endOf` says what became of one that the log is silent about. Returns what the user is to
 * be told of them.
 */
export async function closeUnreportedCalls(
  recorder: Recorder,
  input: HookInput,
  isOver: (call: OpenCall) => boolean,
  endOf = likelyEnd,
): Promise<HookOutput | undefined> {
  const outcomeOf = callOutcomesIn(input);
  const { waiting, lingering } = recorder.openCalls();
  const ends = new Map<number, ReturnType<typeof likelyEnd>>();
  const warnings: HookOutput[] = [];
  for (const call of waiting) {
    const { call_id, step } = call;
    const { end, yielded } = outcomeOf(call_id);
    // Codex may log a command's end a moment before its hook runs, so only one that yielded is answered here.
    if (yielded && (end !== undefined || isOver(call))) {
      const background = end === undefined ? {} : undefined;
      const damage = await returnCall(recorder, {
        call_id,
        status: end === "error" ? "error" : "ok",
        result: "",
        background,
      });
      warnings.push({ systemMessage: callReport(damage, recorder.id)?.user });
    } else if (end === "refused" || end === "interrupted") ends.set(step, end);
    else if (isOver(call)) ends.set(step, endOf(call));
  }
  if (ends.size > 0) await abandonCalls(recorder, ({ step }) => ends.get(step));

  const finished = lingering.filter(({ state, call_id }) => {
    const outcome = state === "background" && call_id !== undefined ? outcomeOf(call_id) : undefined;
    return outcome?.yielded && outcome.end !== undefined;
  });
  if (finished.length > 0)
    await releaseCalls(recorder, ({ step }) => finished.some((call) => call.step === step));
  return mergeOutputs(warnings);
}

/** At the end of a turn, a sub-agent is still at work only if it was sent to the background. */
export function endedWithTurn(recorder: Recorder, { agent }: HookInput): (call: OpenCall) => boolean {
  const interrupted = recorder
    .openCalls()
    .waiting.some(({ tool }) => PROFILES[agent].roleOf(tool) === "subagent");
  return ({ parent_call }) => interrupted || parent_call === undefined;
}
