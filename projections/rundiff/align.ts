import { alikePairs, likenessMeter } from "./likeness.js";
import { around, Matching, only, type Sides, splitSides, zip } from "./matching.js";
import { pairInOrder } from "./sequence.js";
import { groupBy, type Pair, type Step } from "./steps.js";

export interface Alignment {
  /** In the candidate's order. */
  pairs: Pair[];
  removed: readonly Step[];
  added: readonly Step[];
}

/** A number that is equal for equal results. It decides among calls that are otherwise the same. */
type OutcomeOf = (step: Step) => number;

const byRequest = (step: Step): unknown => step.request;
const byTool = (step: Step): unknown => step.request.tool;

/** A match outweighs any number of equal results, which only break ties. */
const MATCH = 1024;
const NEARBY = 8;
const MOST_PAIRS_TO_WEIGH = 400;

/**
 * Pairs the calls of two runs in near-linear time: those with equal arguments first, then the most alike,
 * and last those of one tool that stand in the same place.
 */
export function align(runs: Sides, outcomeOf: OutcomeOf): Alignment {
  const matching = new Matching(runs);
  const uneven: Sides[] = [];
  for (const group of splitSides(runs, byRequest)) {
    if (group.baseline.length === group.candidate.length) matching.offer(pairEven(group, outcomeOf));
    else uneven.push(group);
  }
  if (uneven.length > 0) pairUneven(matching, uneven, outcomeOf);
  pairAlike(matching, matching.unmatched);
  for (const gap of matching.gaps()) matching.offer(splitSides(gap, byTool).flatMap(pairInPlace));
  uncross(matching);
  const { baseline: removed, candidate: added } = matching.unmatched;
  return { pairs: matching.pairs, removed, added };
}

/** A request that both runs make equally often pairs in order, but twins within a turn by their results. */
function pairEven(group: Sides, outcomeOf: OutcomeOf): Pair[] {
  const inOrder = zip(group);
  if (inOrder.length === 1) return inOrder;
  const sharesTurn = (side: keyof Sides): Map<number, Pair[]> => groupBy(inOrder, (pair) => pair[side].rank);
  const [left, right] = [sharesTurn("baseline"), sharesTurn("candidate")];
  return [...(left.size <= right.size ? left : right).values()].flatMap((twins) => {
    if (twins.length === 1) return twins;
    const sides = {
      baseline: twins.map((pair) => pair.baseline),
      candidate: twins.map((pair) => pair.candidate),
    };
    const equal = splitSides(sides, outcomeOf).flatMap(zip);
    const paired = new Set(equal.flatMap((pair) => [pair.baseline, pair.candidate]));
    return [...equal, ...zip(only(sides, (step) => !paired.has(step)))];
  });
}

/**
 * When one run repeats a request more often, the calls around each repeat tell which ones are extra. Calls
 * whose arguments changed are such landmarks too, so they are paired for the while.
 */
function pairUneven(matching: Matching, groups: readonly Sides[], outcomeOf: OutcomeOf): void {
  const repeated = new Set(groups.map(({ baseline }) => baseline[0]?.request));
  const isRepeat = (step: Step): boolean => repeated.has(step.request);
  pairAlike(
    matching,
    only(matching.unmatched, (step) => !isRepeat(step)),
  );

  const worth = (a: Step, b: Step): number =>
    a.request === b.request ? MATCH + Number(outcomeOf(a) === outcomeOf(b)) : 0;
  for (const gap of matching.gaps()) matching.offer(pairInOrder(only(gap, isRepeat), worth, MATCH + 1));
  const locate = matching.locator();
  for (const group of splitSides(matching.unmatched, byRequest)) matching.offer(nearestFirst(group, locate));
  for (const group of splitSides(matching.unmatched, byRequest)) matching.offer(zip(group));

  // An extra repeat may be a better partner for a changed call than the one that it has now.
  const contested = new Set([...repeated].map((request) => request?.tool));
  matching.release(
    (pair) => pair.baseline.request !== pair.candidate.request && contested.has(pair.baseline.request.tool),
  );
}

function nearestFirst({ baseline, candidate }: Sides, locate: (candidate: Step) => number): Pair[] {
  const options = candidate.flatMap((step) => {
    const position = locate(step);
    return around(baseline, position, NEARBY).map((partner) => ({
      baseline: partner,
      candidate: step,
      distance: Math.abs(partner.index - position),
    }));
  });
  return options.sort((a, b) => a.distance - b.distance);
}

function pairAlike(matching: Matching, sides: Sides): void {
  const groups = splitSides(sides, byTool);
  if (groups.length === 0) return;
  const locate = matching.locator();
  for (const group of groups) matching.offer(alikePairs(group, locate));
}

/** Where one run has more such calls than the other, what little they share picks among them. */
function pairInPlace(group: Sides): Pair[] {
  const { baseline, candidate } = group;
  if (baseline.length === candidate.length || baseline.length * candidate.length > MOST_PAIRS_TO_WEIGH)
    return zip(group);
  const likeness = likenessMeter();
  return pairInOrder(group, (a, b) => MATCH + likeness(a, b), MATCH + 1);
}

/** Equally good partners can be taken crosswise, which would read as a reorder that never happened. */
function uncross(matching: Matching): void {
  const likeness = likenessMeter();
  const changed = matching.pairs.filter((pair) => pair.baseline.request !== pair.candidate.request);
  for (const pairs of groupBy(changed, (pair) => pair.candidate.request.tool).values()) {
    for (let at = 1; at < pairs.length; at++) {
      for (let back = at; back > Math.max(0, at - NEARBY); back--) {
        const first = pairs[back - 1];
        const second = pairs[back];
        if (!first || !second || first.baseline.index < second.baseline.index) break;
        const crossed =
          likeness(first.baseline, first.candidate) + likeness(second.baseline, second.candidate);
        const straight =
          likeness(second.baseline, first.candidate) + likeness(first.baseline, second.candidate);
        if (straight < crossed) break;
        pairs.splice(back - 1, 2, ...matching.swap(first, second));
      }
    }
  }
}
