import { distinctLines } from "../base/lines.js";
import { isSidecar } from "../capture/sidecar.js";
import type { Draft } from "../events/catalog.js";
import type { EventOf } from "../events/envelope.js";
import { type PathState, sameContent } from "../events/workspace.js";
import { discardedWork } from "../policy/judge.js";
import { byTheRun } from "../run/changes.js";
import { foldRun, type RecordedMutation } from "../run/run.js";
import type { Candidate } from "../storage/ports.js";
import type { Store } from "../storage/store.js";
import { foundAt } from "./checkpoint.js";
import { irreplaceableAmong } from "./irreplaceable.js";
import { discardsAmong, lossOf } from "./lost-work.js";
import { REMOVED_WORKTREE_RULE } from "./nested-worktrees.js";
import { arrivalsIn, outsideMutations } from "./outside-losses.js";

/** Content above this size is data rather than work, and is not held in memory to ask git about it. */
const LARGEST_BYTES = 16 * 1024 * 1024;
/** An ordinary edit can change every line of a shorter file. */
const FEWEST_REPLACED_LINES = 5;
const OPENING_BYTES = 512;

/**
 * The verdicts and losses for those of a capture's mutations that threw away uncommitted work: the user's, or an
 * earlier prompt's. Git is asked once for everyday changes. The run is read only if something did go.
 */
export function judgeDiscards(
  store: Store,
  id: string,
  mutations: readonly RecordedMutation[],
  since: EventOf<"tree.captured">,
): Draft<"verdict.reached" | "loss.found">[] {
  const { git } = store.ports;
  const { root } = store.project;
  const load = (state: PathState): Buffer | null =>
    (state.kind === "file" && state.size <= LARGEST_BYTES && store.content.readIfIntact(state.hash)) || null;
  const suspects = suspectsAmong(root, mutations).flatMap((mutation) => {
    // The drafts that the agent has made since the prompt are nobody's work yet.
    const found = foundAt(store, id, mutation.path) ?? mutation.before;
    if (found.kind !== "file" || sameContent(found, mutation.after)) return [];
    const replaced =
      mutation.after.kind === "file" &&
      !shareAnOpeningLine(store, mutation) &&
      isReplaced(load(mutation.before), load(mutation.after));
    return { mutation, found, replaced };
  });
  const candidates = suspects.map(
    ({ mutation: { path, after }, found, replaced }): Candidate => ({
      path,
      before: () => load(found),
      after: after.kind === "file" && !replaced ? () => load(after) : null,
    }),
  );
  const [head, startedAt] = [since.data.git?.head ?? null, Date.parse(since.at)];
  const gone = git.findDiscarded(root, head, candidates, startedAt);
  const ignored = irreplaceableAmong(
    store,
    suspects.map(({ mutation }) => mutation),
    head,
  );
  if (gone.size + ignored.size === 0) return [];

  const run = foldRun(store.journal.read(id));
  const movedOut = arrivalsIn(outsideMutations(store, run, (change) => change.index > since.index));
  const discards = discardsAmong(
    run,
    suspects.filter(
      ({ mutation: { path, before } }) =>
        (gone.has(path) || ignored.has(path)) && !(before.kind === "file" && movedOut.has(before.hash)),
    ),
  );
  const contents = (states: readonly PathState[]) => (): Buffer[] =>
    states.flatMap((state) => load(state) ?? []);
  const kept = git.findKept(
    root,
    discards.map(({ mutation: { path, after }, found, versions }) => ({
      path,
      before: () => load(found),
      earlier: contents(versions),
      now: contents([after]),
    })),
    {
      head,
      since: startedAt,
      tips: run.moves.flatMap(({ ref, after }) => (ref.startsWith("refs/heads/") && after) || []),
    },
  );
  return discards.flatMap((discard): Draft<"verdict.reached" | "loss.found">[] => {
    const { path, decision } = discard.mutation;
    const keeper = kept.get(path);
    if (keeper === "commit") return [];
    const data = {
      on: "path",
      decision: discardedWork(decision, keeper === "stash"),
      enforced: false,
    } as const;
    const verdicts =
      decision.action === "deny" || !gone.has(path) ? [] : [{ type: "verdict.reached", data } as const];
    return keeper ? verdicts : [...verdicts, lossOf(run, discard)];
  });
}

/** The files that lost content which did not turn up under another name. */
function suspectsAmong(root: string, mutations: readonly RecordedMutation[]): RecordedMutation[] {
  const moved = new Set(mutations.map(({ renamed_from }) => renamed_from));
  const copies = new Set(
    mutations.flatMap(({ before, after }) =>
      before.kind === "absent" && after.kind === "file" ? after.hash : [],
    ),
  );
  // SQLite removes its logs whenever it closes a database.
  return mutations
    .filter((mutation) => byTheRun(mutation) && mutation.decision.rule !== REMOVED_WORKTREE_RULE)
    .filter(
      ({ before, after }) =>
        before.kind === "file" && !sameContent(before, after) && !copies.has(before.hash),
    )
    .filter(({ path }) => !moved.has(path) && !isSidecar(root, path));
}

/** True for most edits, and found without reading either version through. */
function shareAnOpeningLine({ content }: Store, { before, after }: RecordedMutation): boolean {
  const [old, current] = [before, after].map((state) => {
    const opening = state.kind === "file" ? content.peek(state.hash, OPENING_BYTES) : undefined;
    return opening && distinctLines(opening.subarray(0, opening.lastIndexOf("\n") + 1));
  });
  return [...(old ?? [])].some((line) => current?.has(line));
}

/** Whether a text was emptied, or overwritten with one that shares no line with it. */
function isReplaced(before: Buffer | null, after: Buffer | null): boolean {
  const [old, current] = [before && distinctLines(before), after && distinctLines(after)];
  if (!old || !current || old.size < (current.size === 0 ? 1 : FEWEST_REPLACED_LINES)) return false;
  return [...old].every((line) => !current.has(line));
}
