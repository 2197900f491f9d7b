// How every session finds, opens, resumes and ends its run: a hook's, an SDK's, LangChain's and the MCP proxy's.
import type { Draft } from "../events/catalog.js";
import { notice } from "../events/notice.js";
import type { ProcessId } from "../events/process.js";
import type { Rules } from "../events/run.js";
import { loadRun } from "../run/load-run.js";
import { type RunResult, resultOf } from "../run/result.js";
import { isLive, takeLease } from "../storage/lease.js";
import { newRunId, type Store } from "../storage/store.js";
import { closeDeadSessions } from "./close-late.js";
import { isPaused, resumeRun } from "./pause.js";
import { type Ending, joinRun, Recorder } from "./recorder.js";
import { lastRunOf, lastUnlinkedRunOf, linkRun, runsOf, type SessionName } from "./session-runs.js";
import { beginRun, freezeRules, openRun, type RunDescription, readRules } from "./start.js";

export interface SessionOpening
  extends SessionName,
    Pick<RunDescription, "task" | "command" | "labels" | "began_in"> {
  /** Instead of the project's own. */
  policyFile?: string | undefined;
  /** False if the tree is never to be captured. */
  workspace?: boolean | undefined;
  /** Whether it takes up the conversation where that paused, and brings no new input. */
  isResume?: boolean | undefined;
  /**
   * Finds the agent's process, for a session that is recorded from outside it. Such a session is entered anew for
   * each event, and all of them share one run. Otherwise each session has its own, which lives with this process.
   */
  owner?: (() => ProcessId | undefined) | undefined;
}

/** Most new input starts a new conversation, so the search for an unlinked run is bounded. A resume searches on. */
const RECENT_RUNS = 200;

/** The recorder of the conversation's open run, if it has one. */
export function joinSession(store: Store, name: SessionName): Recorder | undefined {
  const run = runsOf(store, name).at(-1);
  return run === undefined || store.entry("run.sealed", run) || store.entry("run.forgotten", run)
    ? undefined
    : joinRun(store, run);
}

/** Takes up the conversation's run if this session continues it, and else opens one that links to it. */
export async function enterSession(store: Store, opening: SessionOpening): Promise<Recorder> {
  const { policyFile, workspace = true, isResume, owner, ...described } = opening;
  const takeUp = (): Recorder | undefined => {
    if (owner) return joinOwned(store, opening, owner);
    return isResume ? resumePaused(store, opening) : undefined;
  };
  const continued = takeUp();
  if (continued) return continued;
  if (owner) await closeDeadSessions(store);
  const rules = await (workspace ? freezeRules : readRules)(store, policyFile);
  return store.exclusive(() => {
    // If several hooks arrive at once, only one opens the run.
    const winner = takeUp();
    if (winner) return winner;
    const description = {
      kind: "session",
      ...described,
      resumes: previousRun(store, opening),
      rules,
    } as const;
    const alongside = (run: string): void => linkRun(store, opening, run);
    return workspace
      ? beginRun(store, description, { owner: owner?.(), alongside })
      : beginUnobserved(store, description, alongside);
  });
}

/** Takes the last capture ahead of the drafts, and seals the run. Inside `agentdiff run` that is the wrapper's job. */
export function endSession(recorder: Recorder, ending: Ending, drafts: readonly Draft[]): RunResult {
  const isOwn = recorder.started().data.kind === "session";
  if (isOwn || drafts.length > 0) recorder.captureNow(isOwn ? "after" : "step", drafts);
  return isOwn ? recorder.finish(ending) : resultOf(recorder.run(), true);
}

function joinOwned(
  store: Store,
  name: SessionName,
  owner: () => ProcessId | undefined,
): Recorder | undefined {
  const joined = joinSession(store, name);
  // The conversation has moved to another process, and must not be closed as a dead one.
  if (joined && !isLive(store, joined.id)) takeLease(store, joined.id, owner());
  return joined;
}

function resumePaused(store: Store, opening: SessionOpening): Recorder | undefined {
  return store.exclusive(() => {
    const id = previousRun(store, opening);
    if (id === undefined || store.entry("run.sealed", id)) return undefined;
    if (!isPaused(store, id, "session", loadRun(store, id).paused)) return undefined;
    return new Recorder(store, id, joinRun(store, id).rules, resumeRun(store, id));
  });
}

function previousRun(store: Store, opening: SessionOpening): string | undefined {
  const most = opening.isResume ? Number.POSITIVE_INFINITY : RECENT_RUNS;
  return lastRunOf(store, opening) ?? lastUnlinkedRunOf(store, opening, most);
}

function beginUnobserved(
  store: Store,
  description: RunDescription & { rules: Rules },
  alongside: (run: string) => void,
): Recorder {
  const id = newRunId();
  const unobserved = notice("note", "no-workspace", "it has no workspace, so no file was observed");
  store.commit(() => alongside(openRun(store, description, [unobserved], id)));
  return new Recorder(store, id, description.rules, takeLease(store, id));
}
