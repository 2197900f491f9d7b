import { messageOf } from "../../../journal/base/errors.js";
import type { Recorder } from "../../../journal/recording/recorder.js";
import type { Caller } from "./caller.js";
import type { HookInput } from "./common-form.js";
import type { HookOutput } from "./output.js";

/** Adds what memory holds on a prompt, if the user has opted in. It never keeps the prompt from the agent. */
export async function promptMemory(
  { store, id }: Recorder,
  { prompt = "", hook_event_name: hookEventName }: HookInput,
  { env }: Caller,
): Promise<HookOutput | undefined> {
  if (!/^(?:on|1|true)$/i.test(env.AGENTDIFF_MEMORY ?? "")) return undefined;
  try {
    const { reminderFor } = await import("../../library/memory/reminder.js");
    const additionalContext = await reminderFor(store, id, prompt);
    return additionalContext ? { hookSpecificOutput: { hookEventName, additionalContext } } : undefined;
  } catch (error) {
    return { systemMessage: `AgentDiff could not search its memory for this prompt. ${messageOf(error)}` };
  }
}
