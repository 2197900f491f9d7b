// An agent may load several of our hooks, and then sends each of them every event. Two calls of one batch can be
// alike in every byte too. So an event's copies are counted: the prompt shows how many each origin gets.
import { jsonText } from "../../../journal/base/exact-json.js";
import { sha256 } from "../../../journal/base/hash.js";
import type { Project } from "../../../journal/base/location.js";
import { openProject } from "../../system/open-project.js";
import { callAnsweredBy, newCallId } from "./call-ids.js";
import type { HookInput } from "./common-form.js";
import type { Conversation } from "./conversation.js";
import { type Arrival, notesOf, updateNotes } from "./notes.js";
import { PROFILES } from "./profiles/index.js";
import { waitingCallIds } from "./route.js";

const TURN_ENDS = ["Stop", "StopFailure", "Interrupt"];
const MESSAGES = ["UserPromptSubmit", "AssistantMessage", ...TURN_ENDS];
const CALLS = ["PreToolUse", "PostToolUse", "PostToolUseFailure"];
/** An event's copies come one after the other, with no more than a batch between them. */
const MOST_KEPT = 200;

/** Gives all copies of a message one `delivery`, and all those of a call and of its result one `tool_use_id`. */
export function identifyEvent(
  first: Project,
  conversation: Conversation,
  input: HookInput,
): { conversation: Conversation; input: HookInput } {
  const { caller, agent } = conversation;
  const event = input.hook_event_name;
  if (MESSAGES.includes(event) && input.stamp !== undefined) {
    const delivery = idOf(first, conversation, input, () => caller.delivery);
    return { conversation: { ...conversation, caller: { ...caller, delivery } }, input };
  }
  if (!CALLS.includes(event) || input.tool_use_id || !PROFILES[agent].lacksCallIds)
    return { conversation, input };
  const waiting = event === "PreToolUse" ? [] : waitingCallIds(first, conversation);
  const tool_use_id = idOf(first, conversation, input, (arrivals) => {
    // A twin's result may be on its way to the journal in another process.
    const unanswered = waiting.filter(
      (id) => !arrivals.some((other) => other.kind === "result" && other.id === id),
    );
    return callAnsweredBy(input, unanswered) ?? newCallId(input, caller.delivery);
  });
  return { conversation, input: { ...input, tool_use_id } };
}

/** The id that an earlier copy of this event got, or else a new one. */
function idOf(
  first: Project,
  conversation: Conversation,
  input: HookInput,
  newId: (arrivals: readonly Arrival[]) => string,
): string {
  const { delivery } = conversation.caller;
  const [event, kind, origin] = [digestOf(input), kindOf(input), input.installed_for];
  using store = openProject(first);
  return store.exclusive(() => {
    const noted = notesOf(store, conversation).arrivals ?? [];
    const again = noted.find((arrival) => arrival.delivery === delivery && arrival.event === event);
    if (again) return again.id;
    const isSameTurn = noted[0]?.event === event && !noted.some((arrival) => arrival.kind === "turn-end");
    const arrivals = kind === "prompt" && !isSameTurn ? [] : noted;
    const prompts = arrivals.filter((arrival) => arrival.kind === "prompt");
    const alike = arrivals.filter((arrival) => arrival.event === event);
    const fromOrigin = (list: readonly Arrival[]): number =>
      list.filter((arrival) => arrival.origin === origin).length;
    const nth = kind === "prompt" ? 0 : Math.floor(fromOrigin(alike) / Math.max(1, fromOrigin(prompts)));
    const id = alike.find((arrival) => arrival.nth === nth)?.id ?? newId(arrivals);
    const kept = arrivals.filter(
      (arrival, at) => arrival.kind === "prompt" || at >= arrivals.length - MOST_KEPT,
    );
    updateNotes(store, conversation, (notes) => ({
      ...notes,
      arrivals: [...kept, { event, kind, origin, delivery, nth, id }],
    }));
    return id;
  });
}

function kindOf({ hook_event_name: event, agent_id }: HookInput): Arrival["kind"] {
  if (event === "UserPromptSubmit" && agent_id === undefined) return "prompt";
  if (TURN_ENDS.includes(event)) return "turn-end";
  return event.startsWith("PostToolUse") ? "result" : "other";
}

function digestOf(input: HookInput): string {
  const { hook_event_name, stamp, agent_id, prompt, last_assistant_message, tool_name, tool_input } = input;
  const parts = [hook_event_name, stamp, agent_id, prompt, last_assistant_message, tool_name, tool_input];
  return sha256(jsonText(parts)).slice(0, 12);
}
