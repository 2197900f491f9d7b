import { memoize } from "../base/memoize.js";
import { ancestorsOf, isWithin } from "../base/paths.js";
import type { Accepted } from "../events/accept.js";
import type { EventOf } from "../events/envelope.js";
import { STORE_STREAM } from "../events/store.js";
import type { Store } from "../storage/store.js";
import { type Effect, effectsIn } from "./effects.js";
import { loadRun } from "./load-run.js";

const EVERY_RUN = "all";

export interface AcceptedHunk {
  id: string;
  /** Of the acceptance. */
  position: number;
}

/** What the user has accepted so far. */
export interface Acceptances {
  /** The newest acceptance of everything. */
  latest: EventOf<"work.accepted"> | undefined;
  /** The position up to which all of a run's work is accepted. */
  acceptedUntil(run: string): number;
  /** Whether some of the run's work after that position may be accepted too. */
  isNarrowed(run: string): boolean;
  covers(run: string, effect: Effect): boolean;
  hunks(run: string): AcceptedHunk[];
}

export function recordAcceptance(store: Store, data: Accepted): void {
  store.commit(() => {
    const key = `${keyPrefix(data.run ?? EVERY_RUN)}${new Date().toISOString()} ${store.journal.position()}`;
    store.journal.append(STORE_STREAM, [{ type: "work.accepted", key, data }]);
  });
}

export function readAcceptances(store: Store): Acceptances {
  const general = sinceLastWhole(store, EVERY_RUN);
  const of = memoize((run: string) => [...general, ...sinceLastWhole(store, run)]);
  return {
    latest: general.find(isWhole),
    acceptedUntil: (run) =>
      Math.max(0, ...of(run).flatMap((event) => (isWhole(event) ? event.position : []))),
    isNarrowed: (run) => !of(run).every(isWhole),
    hunks: (run) =>
      of(run).flatMap(({ position, data }) => data.hunks?.map((id) => ({ id, position })) ?? []),
    covers: (run, effect) =>
      of(run).some(
        ({ position, data: { paths, prompts, steps } }) =>
          position > effect.position &&
          (paths?.some((path) => isWithin(effect.subject, path)) ?? true) &&
          (prompts?.includes(effect.prompt) ?? true) &&
          (steps?.some((step) => effect.steps.includes(step)) ?? true),
      ),
  };
}

/** Whether the user has accepted all that a run did. `changedAt` is the position of its last effect, or of its start. */
export function isAccepted(store: Store, acceptances: Acceptances, run: string, changedAt: number): boolean {
  if (acceptances.acceptedUntil(run) > changedAt) return true;
  if (!acceptances.isNarrowed(run)) return false;
  const effects = [...effectsIn(loadRun(store, run))];
  // A folder that came or went with its files is never listed, and so never named.
  const folders = new Set(effects.flatMap(({ subject }) => ancestorsOf(subject)));
  return (
    effects.length > 0 &&
    effects.every((effect) => folders.has(effect.subject) || acceptances.covers(run, effect))
  );
}

/** Newest first, back to the one that makes all earlier ones redundant. */
function sinceLastWhole(store: Store, run: string): EventOf<"work.accepted">[] {
  const { journal } = store;
  const events: EventOf<"work.accepted">[] = [];
  for (const rest of journal.keysUnder(STORE_STREAM, keyPrefix(run)).reverse()) {
    const event = journal.find(STORE_STREAM, keyPrefix(run) + rest);
    if (event?.type !== "work.accepted" || hasLapsed(store, event)) continue;
    events.push(event);
    if (isWhole(event)) break;
  }
  return events;
}

function hasLapsed(
  { journal }: Store,
  { position, data: { until_redo } }: EventOf<"work.accepted">,
): boolean {
  for (const later of until_redo ? journal.newestFirst(STORE_STREAM) : []) {
    if (later.position < position) break;
    const first =
      later.type === "run.opened" && later.data.kind === "rollback" && journal.at(later.data.run, 0);
    if (first && first.type === "run.started" && until_redo?.includes(first.data.target ?? "")) return true;
  }
  return false;
}

function isWhole({ data }: EventOf<"work.accepted">): boolean {
  return !data.paths && !data.prompts && !data.steps;
}

function keyPrefix(run: string): string {
  return `work.accepted ${run} `;
}
