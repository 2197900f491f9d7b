// An agent's conversation as a session. Each hook enters it anew, and it lives as long as the agent's process.
import type { Agent } from "../../../journal/recording/agents.js";
import type { Recorder } from "../../../journal/recording/recorder.js";
import { enterSession, joinSession, type SessionOpening } from "../../../journal/recording/session.js";
import { runsOf } from "../../../journal/recording/session-runs.js";
import type { Store } from "../../../journal/storage/store.js";
import { identify } from "../../system/processes/identity.js";
import { agentPid, type Caller } from "./caller.js";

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
  return enterSession(store, {
    ...about,
    integration: agent,
    session,
    owner: () => identify(agentPid(caller)) ?? undefined,
  });
}
