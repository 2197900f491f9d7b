// A conversation is one run of kind `session` for each time that it is opened. The `store` stream links them.
import { sha256 } from "../base/hash.js";
import { STORE_STREAM } from "../events/store.js";
import type { Store } from "../storage/store.js";
import { isAgent } from "./agents.js";

/** A conversation, by its agent's or application's own id. Without an id, no later session can find it. */
export interface SessionName {
  integration?: string | undefined;
  session?: string | undefined;
}

/** A conversation's runs, oldest first. Each is one look-up, however long the history is. */
export function runsOf(store: Store, name: SessionName): string[] {
  const runs: string[] = [];
  while (name.session !== undefined) {
    const link = store.journal.find(STORE_STREAM, linkKey(name, runs.length));
    if (link?.type !== "run.linked") break;
    runs.push(link.data.run);
  }
  return runs;
}

/** Makes `run` the conversation's newest. Call it in the transaction that opens the run. */
export function linkRun(store: Store, name: SessionName, run: string): void {
  if (name.session === undefined) return;
  const key = linkKey(name, runsOf(store, name).length);
  store.journal.append(STORE_STREAM, [{ type: "run.linked", key, data: { run } }]);
}

/** The newest run of a conversation that has not been forgotten. */
export function lastRunOf(store: Store, name: SessionName): string | undefined {
  return runsOf(store, name).findLast((run) => store.entry("run.opened", run));
}

/** Earlier releases linked only the conversations of hooks, so others are searched for among the newest runs. */
export function lastUnlinkedRunOf(store: Store, name: SessionName, most: number): string | undefined {
  if (name.session === undefined || isAgent(name.integration)) return undefined;
  let left = most;
  for (const { run, kind } of store.runs()) {
    const isRecorded = kind === "session" && !store.entry("run.imported", run);
    const first = isRecorded ? store.journal.at(run, 0) : undefined;
    const { integration, session } = first?.type === "run.started" ? first.data : {};
    if (integration === name.integration && session === name.session) return run;
    if (--left === 0) break;
  }
  return undefined;
}

/** An application's id can be any text of any length, and keys are neither masked nor forgotten. */
function linkKey({ integration, session = "" }: SessionName, nth: number): string {
  return linkKeyOf(`run.linked ${integration} ${isAgent(integration) ? session : sha256(session)}`, nth);
}

export function linkKeyOf(conversation: string, nth: number): string {
  return `${conversation} ${nth}`;
}

export function parseLinkKey(key: string): { conversation: string; nth: number } {
  const space = key.lastIndexOf(" ");
  return { conversation: key.slice(0, space), nth: Number(key.slice(space + 1)) };
}
