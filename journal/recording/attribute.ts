// Gives each change since a run's last capture its authors. A path with several authors in turn gets one
// change for each author, so that undoing one leaves the others' work.
import { isDeepStrictEqual } from "node:util";
import { addToGroup, groupBy } from "../base/groups.js";
import { comparePaths } from "../base/paths.js";
import type { Authorship, Writer } from "../events/authorship.js";
import { type Mutation, type PathState, sameState } from "../events/workspace.js";
import { type Authors, authorFinder, byNoStep, bySteps, type Suspect } from "../run/authorship.js";
import type { Interval } from "./overlaps.js";

export type AuthoredMutation = Mutation & Authors;

/** The run's own side of the time since its last capture. */
export interface OwnWork {
  writers: Writer[];
  /** How many steps have begun. */
  begun: number;
  /** The agent has reported the end of the batch that these steps were in. */
  settled?: readonly number[] | undefined;
  /** The open steps that may have stopped at any time, unseen. */
  unseen?: readonly number[] | undefined;
}

/** How to read the captured trees. */
export interface TreeHistory {
  changesIn(interval: Interval): Mutation[];
  /** Undefined for a path that was not observed. */
  stateAt(tree: string, path: string): PathState | undefined;
  /** The paths among these mutations that a checkout or a pull wrote. */
  checkedOut(interval: Interval, mutations: readonly Mutation[]): ReadonlySet<string>;
}

/**
 * `net` is what differs between the run's two captures. Returns rounds, each in path order: every path's first
 * change, then the second of those that have one, and so on.
 */
export function attributeChanges(
  net: readonly Mutation[],
  intervals: readonly Interval[],
  own: OwnWork,
  history: TreeHistory,
): AuthoredMutation[][] {
  const chains = new Map<string, AuthoredMutation[]>();
  for (const interval of intervals) {
    const mutations = intervals.length === 1 ? net : history.changesIn(interval);
    for (const change of attributeInterval(interval, mutations, own, history)) extend(chains, change);
  }
  // Another run may observe other paths than this one, so its captures count only where they add up.
  const everyone = intervals.flatMap(({ others }) => others);
  const fallback = authorsBeside(everyone, net, own);
  const rounds = new Map<number, AuthoredMutation[]>();
  const add = (chain: readonly AuthoredMutation[]): void => {
    for (const [round, change] of chain.entries()) addToGroup(rounds, round, change);
  };
  for (const mutation of net) {
    const chain = chains.get(mutation.path) ?? [];
    add(
      leads(chain, mutation.before, mutation.after) ? chain : [{ ...mutation, ...fallback(mutation.path) }],
    );
    chains.delete(mutation.path);
  }
  for (const [path, chain] of chains) {
    const state = chain.length > 1 && intervals[0] && history.stateAt(intervals[0].from.tree, path);
    if (state && leads(chain, state, state)) add(chain);
  }
  return [...rounds.values()].map((round) => round.sort((a, b) => comparePaths(a.path, b.path)));
}

function* attributeInterval(
  interval: Interval,
  mutations: readonly Mutation[],
  own: OwnWork,
  history: TreeHistory,
): Generator<AuthoredMutation> {
  const rollbacks = groupBy(interval.rolledBack, ({ path }) => path);
  const rest = mutations.filter(({ path }) => !rollbacks.has(path));
  const authorsOf = authorsBeside(interval.others, [...rest, ...interval.rolledBack], own);
  const byNobody = (origin: Authorship["origin"]): Authors => ({
    authorship: { ...byNoStep("outside", own.begun), origin },
    contested: [],
  });
  const suspected = rest.filter(({ path }) => authorsOf(path).authorship.attribution !== "outside");
  const checkedOut = history.checkedOut(interval, suspected);
  for (const mutation of rest)
    yield {
      ...mutation,
      ...(checkedOut.has(mutation.path) ? byNobody("checkout") : authorsOf(mutation.path)),
    };

  for (const [path, steps] of rollbacks) {
    let state = history.stateAt(interval.from.tree, path);
    const end = history.stateAt(interval.to.tree, path);
    if (!state || !end) continue;
    for (const { before, after } of steps) {
      yield { path, before: state, after: before, ...authorsOf(path) };
      yield { path, before: sameState(state, before) ? state : before, after, ...byNobody("rollback") };
      state = after;
    }
    yield { path, before: state, after: end, ...authorsOf(path) };
  }
}

/** Gives the authors of each of these mutations, or without a path, of a change that no call declared. */
export function authorsBeside(
  others: readonly Suspect[],
  mutations: readonly Mutation[],
  { writers, begun, settled = [], unseen = [] }: OwnWork,
): (path?: string) => Authors {
  const firm = writers.filter(({ state, step = 0 }) => state !== "settling" || settled.includes(step));
  const amongAll = authorFinder([...writers, ...others], mutations, begun);
  const amongFirm =
    firm.length < writers.length ? authorFinder([...firm, ...others], mutations, begun) : undefined;
  return (path) => {
    // Until a batch is reported over, nothing shows that the agent has batches. So a call that has returned
    // takes a change from other calls at once, but from the user only when its batch ends.
    const firmly = amongFirm?.(path);
    if (firmly?.authorship.attribution === "outside" && !firmly.authorship.origin) return firmly;
    const authors = amongAll(path);
    const { steps = [], unended = [] } = authors.authorship;
    if (!steps.some((step) => unseen.includes(step))) return authors;
    const open = steps.filter((step) => unseen.includes(step) || unended.includes(step));
    return { ...authors, authorship: bySteps(steps, open) };
  };
}

/** Adds a change to its path's chain, joined with the last one if the authors are the same. */
function extend(chains: Map<string, AuthoredMutation[]>, change: AuthoredMutation): void {
  const chain = chains.get(change.path) ?? [];
  const last = chain.at(-1);
  const joins =
    last &&
    sameState(last.after, change.before) &&
    isDeepStrictEqual([last.authorship, last.contested], [change.authorship, change.contested]);
  const joined = joins ? { ...change, before: last.before } : change;
  if (joins) chain.pop();
  if (!sameState(joined.before, joined.after)) chain.push(joined);
  chains.set(change.path, chain);
}

/** Whether each change of a chain starts where the last one ended, from one state to another. */
function leads(chain: readonly Mutation[], from: PathState, to: PathState): boolean {
  const ends = [from, ...chain.map(({ after }) => after)];
  const starts = [...chain.map(({ before }) => before), to];
  return ends.every((end, at) => starts[at] !== undefined && sameState(end, starts[at]));
}
