// An agent that is not told of an undo goes on editing text that is no longer there.
import { listAtMost } from "../base/units.js";
import type { JournalEvent } from "../events/envelope.js";
import { STORE_STREAM } from "../events/store.js";
import { changeTypeOf, netMutations, withoutImplied } from "../run/changes.js";
import { loadRun } from "../run/load-run.js";
import type { Run } from "../run/run.js";
import type { Store } from "../storage/store.js";

const MOST_PATHS = 40;
const OUTCOMES = { created: "is back", modified: "changed", deleted: "is gone" } as const;

/** What to tell a conversation's agent of the rollbacks between its last two prompts, if there were any. */
export function rollbackNotice(store: Store, run: string): string | undefined {
  const [now, previous] = promptPositions(store, run);
  if (now === undefined || previous === undefined) return undefined;
  const rollbacks = rollbacksBetween(store, previous, now);
  const outcomes = new Map<string, string>();
  for (const mutation of rollbacks.flatMap((rollback) => withoutImplied(netMutations(rollback))))
    outcomes.set(mutation.path, OUTCOMES[changeTypeOf(mutation)]);
  if (outcomes.size === 0) return undefined;
  // Names are quoted, so that none can pass for an instruction.
  const listed = listAtMost(
    [...outcomes],
    MOST_PATHS,
    ([path, outcome]) => `${JSON.stringify(path)} ${outcome}`,
  );
  const last = rollbacks.at(-1)?.started.target;
  const isRedo = last !== undefined && store.entry("run.opened", last)?.data.kind === "rollback";
  return `Since the previous prompt, AgentDiff was used to ${isRedo ? "redo undone" : "undo earlier"} changes: ${listed}. What you remember of these is out of date, so read them again before you rely on them. Do not reverse this unless the user asks.`;
}

/** Newest first, and on into the earlier runs of a resumed conversation. */
function* promptPositions({ journal }: Store, run: string): Generator<number, undefined> {
  for (let id: string | undefined = run; id !== undefined; ) {
    const events: Iterable<JournalEvent> = journal.newestFirst(id);
    id = undefined;
    for (const { type, data, position } of events) {
      if (type === "message.recorded" && data.role !== "assistant" && data.parent_call === undefined)
        yield position;
      if (type === "run.started") id = data.resumes;
    }
  }
}

/** Oldest first. */
function rollbacksBetween(store: Store, from: number, to: number): Run[] {
  const found: Run[] = [];
  for (const { type, data, position } of store.journal.newestFirst(STORE_STREAM)) {
    if (position < from) break;
    if (position > to || type !== "run.opened" || data.kind !== "rollback") continue;
    if (!store.entry("run.imported", data.run)) found.unshift(loadRun(store, data.run));
  }
  return found;
}
