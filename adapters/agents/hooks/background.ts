// Background tasks: how an agent says that one has begun, still runs, or is over.
import * as z from "zod";
import type { Draft } from "../../../journal/events/catalog.js";
import { hydrate } from "../../../journal/events/payloads.js";
import type { CallResult } from "../../../journal/recording/calls.js";
import type { Recorder } from "../../../journal/recording/recorder.js";
import { released } from "../../../journal/recording/unended.js";
import type { OpenCalls } from "../../../journal/run/open-calls.js";
import { textOf } from "../../../journal/run/transcript.js";
import type { HookInput } from "./common-form.js";
import { PROFILES } from "./profiles/index.js";

const OVER = /^(completed|failed|killed|stopped|cancell?ed)$/;

const id = z.string().optional().catch(undefined);
const argumentsSchema = z
  .object({ run_in_background: z.unknown().optional(), task_id: id, shell_id: id, bash_id: id, shellId: id })
  .catch({});
const responseSchema = z
  .object({ backgroundTaskId: id, status: id, task: z.object({ status: id }).optional().catch(undefined) })
  .catch({});

/** Set if a call that has just returned goes on: because it asked to, ran too long, or the user said so. */
export function backgroundOf({ tool_input, tool_response }: HookInput): CallResult["background"] {
  const { backgroundTaskId: task } = responseSchema.parse(tool_response);
  return task !== undefined || argumentsSchema.parse(tool_input).run_in_background === true
    ? { task }
    : undefined;
}

/** The task that a call has just stopped, or found to be over. */
export function taskEndedBy({
  agent,
  tool_name = "",
  tool_input,
  tool_response,
}: HookInput): string | undefined {
  const { task_id, shell_id, bash_id, shellId } = argumentsSchema.parse(tool_input);
  const { task, status = task?.status ?? "" } = responseSchema.parse(tool_response);
  const isStopped = PROFILES[agent].roleOf(tool_name) === "task-stopper";
  return isStopped || OVER.test(status) ? (task_id ?? shell_id ?? bash_id ?? shellId) : undefined;
}

/** The tasks that a prompt reports over. Undefined for a prompt that a person wrote. */
export function tasksEndedIn(prompt: string): string[] | undefined {
  if (!prompt.trimStart().startsWith("<task-notification>")) return undefined;
  return prompt.split("</task-notification>").flatMap((notification) => {
    const field = (name: string): string => new RegExp(`<${name}>([^<]*)<`).exec(notification)?.[1] ?? "";
    return OVER.test(field("status")) ? [field("task-id"), field("tool-use-id")] : [];
  });
}

/** The events that bring a run's background calls in line with the tasks that a turn's end lists. */
export function matchTasks(
  recorder: Recorder,
  openCalls: OpenCalls,
  { background_tasks }: HookInput,
): Draft[] {
  const calls = openCalls.lingering.filter(({ state }) => state === "background");
  const backgrounded = (step: number, task?: string): Draft => ({
    type: "step.backgrounded",
    data: { step, task },
  });
  // An agent that lists no tasks may never report one over. Without its id, a task ends at the next prompt.
  if (!background_tasks) return calls.filter(({ task }) => task).map(({ step }) => backgrounded(step));
  const running = background_tasks.filter(({ status = "" }) => !OVER.test(status));
  const nameless = calls.filter(({ task }) => task === undefined).map(({ step }) => step);
  const drafts = released(
    openCalls,
    ({ state, task }) => state === "background" && !running.some((listed) => listed.id === task),
  );
  for (const { id: task, type = "shell", command } of running) {
    const runsCommand = type === "shell" || command !== undefined;
    if (!runsCommand || calls.some((call) => call.task === task)) continue;
    const step = nameless.shift() ?? stepThatRan(recorder, openCalls.begun, command);
    if (step !== undefined) drafts.push(backgrounded(step, task));
  }
  return drafts;
}

/** The latest step of this prompt whose arguments hold a command. */
function stepThatRan({ store, id: run }: Recorder, begun: number, command = ""): number | undefined {
  let step = begun;
  for (const event of store.journal.newestFirst(run)) {
    if (event.type === "message.recorded" && event.data.role === "user" && !event.data.parent_call) break;
    const call = event.type === "tool.requested" ? hydrate(store.content, event) : undefined;
    if (call?.type !== "tool.requested") continue;
    const { bracketed, file_tool, args } = call.data;
    if (bracketed && !file_tool && textOf(args)?.includes(JSON.stringify(command).slice(1, -1))) return step;
    step--;
  }
  return undefined;
}
