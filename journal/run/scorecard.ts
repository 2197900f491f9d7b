import { ancestorsOf, comparePaths } from "../base/paths.js";
import { type ChangeTally, emptyTally, tallyChange } from "../policy/change-tally.js";
import { byTheRun, type Change, netMutation, toChange } from "./changes.js";
import type { Run } from "./run.js";

/** The changes that `changesOf` lists, tallied. It is kept up path by path, so a live score costs the same in a long run. */
export interface Scorecard {
  /** How many of the run's revisions it has taken in. */
  seen: number;
  net: Map<string, Change>;
  /** For each folder, how many net changes lie below it. */
  below: Map<string, number>;
  tally: ChangeTally;
  /** The denied paths that the run changed, and then changed back. */
  changedBack: Set<string>;
}

export function emptyScorecard(): Scorecard {
  return { seen: 0, net: new Map(), below: new Map(), tally: emptyTally(), changedBack: new Set() };
}

export function updateScorecard(card: Scorecard, run: Run): Scorecard {
  for (const path of new Set(run.revisions.slice(card.seen).map((mutation) => mutation.path))) {
    const mutations = run.mutations.get(path) ?? [];
    const net = netMutation(mutations);
    replaceChange(card, path, net && toChange(net));
    const wasDenied = mutations.some((mutation) => byTheRun(mutation) && mutation.decision.action === "deny");
    if (wasDenied && !net) card.changedBack.add(path);
    else card.changedBack.delete(path);
  }
  card.seen = run.revisions.length;
  return card;
}

/** What `changesOf` lists. A change stays the same object until its path is revised. */
export function changesIn(card: Scorecard): Change[] {
  return [...card.net.values()]
    .filter((change) => counts(card, change))
    .sort((a, b) => comparePaths(a.path, b.path));
}

function replaceChange(card: Scorecard, path: string, change: Change | undefined): void {
  const gained = Number(change !== undefined) - Number(card.net.has(path));
  const folders = gained === 0 ? [] : ancestorsOf(path);
  for (const affected of [path, ...folders]) count(card, affected, -1);
  if (change) card.net.set(path, change);
  else card.net.delete(path);
  for (const folder of folders) card.below.set(folder, (card.below.get(folder) ?? 0) + gained);
  for (const affected of [path, ...folders]) count(card, affected, 1);
}

function count(card: Scorecard, path: string, by: 1 | -1): void {
  const change = card.net.get(path);
  if (change && counts(card, change)) tallyChange(card.tally, change, by);
}

/** A folder that was created or deleted along with something in it does not count. */
function counts({ below }: Scorecard, { change_type, path }: Change): boolean {
  return change_type === "modified" || !below.get(path);
}
