// An agent's conversation as a session. Each hook enters it anew, and it lives as long as the agent's process.
import { basename } from "node:path";
import type { ProcessId } from "../../../journal/events/process.js";
import type { Agent } from "../../../journal/recording/agents.js";
import type { Recorder } from "../../../journal/recording/recorder.js";
import { enterSession, joinSession, type SessionOpening } from "../../../journal/recording/session.js";
import { runsOf } from "../../../journal/recording/session-runs.js";
import type { Store } from "../../../journal/storage/store.js";
import { identify, parentOf, reader } from "../../system/processes/identity.js";
import type { Caller } from "./caller.js";

const LAUNCHERS = /^-?(sh|bash|dash|zsh|ksh|fish|csh|tcsh|nu|busybox|npm|npx|timeout)$/;

export interface Conversation {
  agent: Agent;
  session: string;
  caller: Caller;
}

export function hasRuns(store: Store, { agent, session }: Conversation): boolean {
  return runsOf(store, { integration: agent, session }).length > 0;
}

export function joinConversation(store: Store, { agent, session }: Conversation): Recorder | undefined {
  return joinSession(store, { integration: agent, session });
}

export function enterConversation(
  store: Store,
  { agent, session, caller }: Conversation,
  about: Pick<SessionOpening, "task" | "began_in">,
): Promise<Recorder> {
  return enterSession(store, { ...about, integration: agent, session, owner: () => agentProcess(caller) });
}

/** The agent's process: the nearest ancestor that is not a shell or launcher of this hook. */
function agentProcess({ parent }: Caller): ProcessId | undefined {
  let pid = parent;
  while (pid > 1 && isLauncher(reader.commandOf(pid))) pid = parentOf(pid) ?? 1;
  return identify(pid) ?? undefined;
}

function isLauncher(command: string): boolean {
  const [program = ""] = command.split(" ", 1);
  return LAUNCHERS.test(basename(program)) && /\bhooks handle\b/.test(command);
}
