import type { RunResult } from "../run/result.js";
import { isLive, leasedRuns } from "../storage/lease.js";
import type { Store } from "../storage/store.js";
import { isAgent } from "./agents.js";
import { abandonCalls } from "./calls.js";
import { type Ending, joinRun, type Recorder } from "./recorder.js";
import { releaseCalls } from "./unended.js";

/** Closes a conversation that did not end cleanly. Only a call with no seen end answers for later changes. */
export async function closeLate(recorder: Recorder): Promise<RunResult> {
  const ending = endingSoFar(recorder);
  await abandonCalls(recorder);
  await releaseCalls(recorder, ({ state }) => state !== "settling");
  return recorder.finish(ending);
}

/** Closes the conversations whose agent exited without reporting their end. */
export async function closeDeadSessions(store: Store): Promise<void> {
  for (const run of leasedRuns(store)) {
    const first = isLive(store, run) || store.entry("run.sealed", run) ? undefined : store.journal.at(run, 0);
    if (first?.type === "run.started" && isAgent(first.data.integration))
      await closeLate(joinRun(store, run));
  }
}

/** How the last turn ended. Closing the terminal after the agent has answered does not count as an interruption. */
export function endingSoFar({ store, id }: Recorder): Ending {
  for (const { type, data } of store.journal.newestFirst(id)) {
    if (type === "notice.raised" && data.code === "model-call-failed")
      return { execution: "failed", error: data.reason };
    if (type === "message.recorded") return { execution: data.final ? "ok" : "interrupted" };
    if (type === "tool.requested") return { execution: "interrupted" };
  }
  return { execution: "ok" };
}
