import type { Issue } from "../../journal/chain.js";
import type { JournalEvent } from "../../journal/envelope.js";
import { errnoOf, messageOf } from "../../journal/errors.js";
import { STORE_STREAM } from "../../journal/events/store.js";
import type { Project } from "../../journal/location.js";
import { Store } from "../../journal/store.js";
import { contentOf } from "../../projections/references.js";
import { resolveRun } from "./runs.js";
import { verifyPacks } from "./verify-packs.js";

/** Whether a run, or a whole store, is as it was recorded. */
export interface Verification {
  ok: boolean;
  signed: boolean;
  trusted: boolean;
  /** The hash of the last event, which stands for all before it. */
  head: string | null;
  /** The content has expired through `store gc`, which is no damage. */
  pruned: boolean;
  issues: Issue[];
}

export interface VerifyOptions {
  /** A head that was noted earlier. A history that was cut short or rewritten does not have it. */
  expectHead?: string | undefined;
}

/** Checks a run's chain, its seal and its content. Without a run, checks every stream and every stored byte. */
export function verify(project: Project, run?: string, { expectHead }: VerifyOptions = {}): Verification {
  using store = new Store(project);
  const result = run === undefined ? verifyStore(store) : verifyRun(store, resolveRun(store, run));
  if (expectHead === undefined || expectHead.toLowerCase() === result.head) return result;
  const issue = {
    path: run ?? STORE_STREAM,
    reason: `the head is ${result.head}, not the expected ${expectHead}`,
  };
  return { ...result, ok: false, issues: [...result.issues, issue] };
}

type FaultOf = (hash: string) => string | undefined;

export function verifyRun(
  store: Store,
  id: string,
  faultOf: FaultOf = (hash) => store.content.faultOf(hash),
): Verification {
  const seal = store.entry("run.sealed", id)?.data;
  const { events, issues } = store.journal.check(id);
  const last = events.at(-1);
  if (seal && (last?.hash !== seal.head || last.index + 1 !== seal.length)) {
    issues.push({
      path: id,
      reason: `it was sealed with ${seal.length} events and head ${seal.head}, and does not end there`,
    });
  } else if (!last) issues.push({ path: id, reason: "its events are missing" });
  const pruned = store.entry("run.pruned", id) !== undefined;
  if (!pruned) issues.push(...contentIssues(events, faultOf));
  return { ok: issues.length === 0, signed: false, trusted: false, head: last?.hash ?? null, pruned, issues };
}

function contentIssues(events: readonly JournalEvent[], faultOf: FaultOf): Issue[] {
  return [...contentOf(events)].flatMap(([hash, path]) => {
    const reason = faultOf(hash);
    return reason ? { path, reason } : [];
  });
}

function verifyStore(store: Store): Verification {
  // Read before the list of runs, so that a run which is opened meanwhile is no stray.
  const streams = store.journal.streamsAfter(0);
  const { events, issues } = store.journal.check(STORE_STREAM);
  const runs = new Set(events.flatMap((event) => (event.type === "run.opened" ? event.data.run : [])));
  const strays = [...streams].filter((stream) => stream !== STORE_STREAM && !runs.has(stream));
  const packs = verifyPacks(store);
  const found = [
    ...issues,
    ...[...runs].flatMap((run) => guarded(run, () => verifyRun(store, run, packs.faultOf).issues)),
    ...strays.map((path) => ({ path, reason: "the store stream does not list this run" })),
    ...packs.issues,
  ];
  return {
    ok: found.length === 0,
    signed: false,
    trusted: false,
    head: events.at(-1)?.hash ?? null,
    pruned: false,
    issues: found,
  };
}

function guarded(path: string, check: () => Issue[]): Issue[] {
  try {
    return check();
  } catch (error) {
    if (errnoOf(error) !== "damaged") throw error;
    return [{ path, reason: messageOf(error) }];
  }
}
