import { existsSync } from "node:fs";
import { JournalError } from "../../../journal/base/errors.js";
import type { Project } from "../../../journal/base/location.js";
import { refuseHomeOrFilesystemRoot } from "../../../journal/capture/size-limits.js";
import type { Agent } from "../../../journal/recording/agents.js";
import { abandonCalls } from "../../../journal/recording/calls.js";
import { closeDeadSessions, closeLate } from "../../../journal/recording/close-late.js";
import type { Recorder } from "../../../journal/recording/recorder.js";
import { wrappingRun } from "../../../journal/recording/wrapping-run.js";
import { taskOf } from "../../../journal/run/task.js";
import type { Store } from "../../../journal/storage/store.js";
import { openProject } from "../../system/open-project.js";
import type { ProjectOptions } from "../../system/project.js";
import { type Caller, thisProcess } from "./caller.js";
import type { HookInput } from "./common-form.js";
import { type Conversation, enterConversation, joinConversation } from "./conversation.js";
import { identifyEvent } from "./identify.js";
import { locate } from "./locate.js";
import { dropNotes, notesOf, updateNotes } from "./notes.js";
import { type HookOutput, mergeOutputs } from "./output.js";
import { route } from "./route.js";
import { afterTool, beforeShell, beforeTool } from "./tool-events.js";
import {
  endBatch,
  endConversation,
  endSubagent,
  endTurn,
  interruptTurn,
  recordAnswer,
  recordPrompt,
} from "./turns.js";
import { enterWorktree } from "./worktree.js";

type Handler = (
  recorder: Recorder,
  input: HookInput,
  conversation: Conversation,
) => Promise<HookOutput | undefined>;

const TOOL_HANDLERS = new Map<string, Handler>([
  ["PreToolUse", beforeTool],
  ["PreShellExecution", beforeShell],
  ["PostToolUse", afterTool],
  ["PostToolUseFailure", afterTool],
]);

const TURN_HANDLERS = new Map<string, Handler>([
  ["UserPromptSubmit", recordPrompt],
  ["PostToolBatch", endBatch],
  ["SubagentStop", endSubagent],
  ["AssistantMessage", recordAnswer],
  ["Interrupt", interruptTurn],
  ["Stop", endTurn],
  ["StopFailure", endTurn],
  ["SessionEnd", endConversation],
]);

/** Records one hook event, and returns what the agent is to be told. Other events are ignored. */
export async function handleHook(
  agent: Agent,
  given: HookInput,
  options: ProjectOptions = {},
  caller: Caller = thisProcess(),
): Promise<HookOutput | undefined> {
  const arriving = { agent, session: given.session_id, caller };
  const first = locate(arriving, given.cwd, options);
  const unrecorded = whyUnrecorded(first.root);
  if (unrecorded)
    return given.hook_event_name === "UserPromptSubmit" ? { systemMessage: unrecorded } : undefined;

  const { conversation, input } = identifyEvent(first, arriving, { ...given, agent });
  const projects = route(first, conversation, input);
  await caller.onProjects?.(projects);
  const outputs: (HookOutput | undefined)[] = [];
  for (const [at, project] of projects.entries()) {
    const output = await handleIn(project, first, conversation, input);
    outputs.push(output);
    if (output?.hookSpecificOutput?.permissionDecision !== "deny") continue;
    for (const earlier of projects.slice(0, at)) await withdrawCall(earlier, conversation, input);
    break;
  }
  return mergeOutputs(outputs);
}

/** `first` is the project in which the conversation began. Any other is another working tree. */
async function handleIn(
  project: Project,
  first: Project,
  conversation: Conversation,
  input: HookInput,
): Promise<HookOutput | undefined> {
  const { hook_event_name: event, model, agent_id } = input;
  const isFirst = project.root === first.root;
  using store = openProject(project);
  if (event === "SessionStart") await startConversation(store, conversation, input);
  if (model && !agent_id) updateNotes(store, conversation, (notes) => ({ ...notes, model }));
  const handler = TOOL_HANDLERS.get(event) ?? TURN_HANDLERS.get(event);
  if (!handler) return undefined;

  // A conversation in which nothing is asked leaves no run behind.
  const open = async (): Promise<Recorder | undefined> => {
    if (!isFirst && TOOL_HANDLERS.has(event)) return await enterWorktree(store, first, conversation);
    const opens = TOOL_HANDLERS.has(event) || (isFirst && event === "UserPromptSubmit");
    return opens
      ? await enterConversation(store, conversation, { task: taskOf(input.prompt) })
      : joinConversation(store, conversation);
  };
  using recorder = wrappingRun(store, conversation.caller.env) ?? (await open());
  const known = { ...input, model: model ?? notesOf(store, conversation).model };
  if (event === "SessionEnd") dropNotes(store, conversation);
  if (!recorder) return undefined;
  // A worktree's run ends with the worktree.
  if (!isFirst && TURN_HANDLERS.has(event) && !existsSync(project.root))
    return void recorder.finish({ execution: "ok" });
  return await handler(recorder, known, conversation);
}

/** Closes a call that another working tree's policy has refused. */
async function withdrawCall(
  project: Project,
  conversation: Conversation,
  { tool_use_id }: HookInput,
): Promise<void> {
  using store = openProject(project);
  const recorder = wrappingRun(store, conversation.caller.env) ?? joinConversation(store, conversation);
  if (recorder)
    await abandonCalls(recorder, ({ call_id }) => (call_id === tool_use_id ? "refused" : undefined));
}

/** Hooks that are installed for every project also fire in the home folder, where the agent must still work. */
function whyUnrecorded(root: string): string | undefined {
  try {
    refuseHomeOrFilesystemRoot(root);
    return undefined;
  } catch (error) {
    if (!(error instanceof JournalError)) throw error;
    return `AgentDiff neither records nor judges this conversation. ${error.message}`;
  }
}

/** A compaction also starts a session, and changes nothing here. */
async function startConversation(
  store: Store,
  conversation: Conversation,
  { source }: HookInput,
): Promise<undefined> {
  // Fail now if the store cannot be written, before the agent does any work.
  store.exclusive(() => undefined);
  if (source === "compact") return;
  const unclosed = source === "resume" ? joinConversation(store, conversation) : undefined;
  if (unclosed) await closeLate(unclosed);
  await closeDeadSessions(store);
}
