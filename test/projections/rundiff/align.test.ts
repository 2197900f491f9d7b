import fc from "fast-check";
import { expect, test } from "vitest";
import { compareSides } from "../../../projections/rundiff/rundiff.js";
import { call, runOf } from "../../support/transcripts.js";

/** The lists that are not empty, with each entry as its index or indexes. */
function drift(baseline, candidate, others = []) {
  const diff = compareSides(runOf(baseline), runOf(candidate), {
    otherBaselines: others.map((other) => runOf(other)),
  });
  const lists = ["added", "removed", "reordered", "arg_changes", "result_divergence", "new_errors"];
  return Object.fromEntries(
    lists
      .filter((name) => diff[name].length > 0)
      .map((name) => [
        name,
        diff[name].map((item) => item.index ?? `${item.baseline_index}>${item.candidate_index}`),
      ]),
  );
}

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const read = (name, more = {}) => call("read", { path: `src/${name}.ts`, ...more });
const sh = (command, result = "ok", more = {}) => call("sh", { command }, result, more);
const [a, b, c] = ["a", "b", "c"].map((tool) => call(tool));

test("one call inserted among 20 of the same tool is one addition", () => {
  const reads = times(20, read);
  expect(drift(reads, reads.toSpliced(7, 0, read("new")))).toEqual({ added: [7] });
});

test("among identical calls, the results tell which one is extra", () => {
  const polls = times(20, (n) => call("poll", {}, `state ${n}`));
  expect(drift(polls, polls.toSpliced(7, 0, call("poll", {}, "busy")))).toEqual({ added: [7] });
});

test("the order within a turn means nothing, and across turns it is a reorder", () => {
  expect(drift([[a, b, c]], [[c, b, a]])).toEqual({});
  expect(drift([[a, b, c]], [c, b, a])).toEqual({});
  expect(drift([a, b, c], [b, c, a])).toEqual({ reordered: ["0>2"] });
});

test("twins in one turn keep their own results", () => {
  const [one, two] = [call("roll", {}, "1"), call("roll", {}, "2")];
  expect(drift([[one, two]], [[two, one]])).toEqual({});
  expect(drift([one, two], [two, one])).toEqual({ result_divergence: ["0>0", "1>1"] });
});

test("sub-agents may interleave in any way", () => {
  const by = (parent_call, tool) => call(tool, {}, "ok", { parent_call });
  expect(
    drift([by("x", "a"), by("y", "b"), by("x", "c")], [by("q", "b"), by("p", "a"), by("p", "c")]),
  ).toEqual({});
});

test("a dropped round of an edit and test loop leaves the other rounds in place", () => {
  const round = (name, text) => [call("edit", { path: name, line: name, text }), sh("npm test")];
  const baseline = ["one", "two", "three"].flatMap((name) => round(name, "x"));
  const candidate = ["two", "three"].flatMap((name) => round(name, "y"));
  expect(drift(baseline, candidate)).toEqual({ removed: [0, 1], arg_changes: ["2>0", "4>2"] });
});

test("moving one of many repeats is one reorder", () => {
  const rounds = times(10, (n) => [sh("npm test"), read(n)]).flat();
  expect(drift(rounds, [...rounds.slice(1), sh("npm test")])).toEqual({ reordered: ["0>19"] });
});

test("changed calls pair with the most alike, also in a long run", () => {
  const baseline = times(1000, (n) => read(n, { limit: 5 }));
  const candidate = times(1000, (n) => read(n, { limit: 9 })).slice(1);
  expect(drift(baseline, candidate)).toEqual({
    removed: [0],
    arg_changes: times(999, (n) => `${n + 1}>${n}`),
  });
});

test("equally alike calls pair in order", () => {
  const retry = (line) => call("edit", { path: "src/a.ts", line });
  expect(drift([a, b, retry(1), retry(2)], [a, retry(3), retry(4)])).toEqual({
    removed: [1],
    arg_changes: ["2>1", "3>2"],
  });
});

test("unlike calls of a tool pair only where they stand in the same place", () => {
  expect(drift([a, sh("ls"), b], [a, sh("make all"), b])).toEqual({ arg_changes: ["1>1"] });
  expect(drift([sh("ls"), a, b], [a, b, sh("make all")])).toEqual({ added: [2], removed: [0] });
});

test("a long run of few distinct calls aligns past scattered removals", () => {
  const baseline = fc.sample(fc.constantFrom(a, b, c), { seed: 3, numRuns: 1500 });
  const { removed, ...rest } = drift(
    baseline,
    baseline.filter((_, n) => n % 100 !== 50),
  );
  expect([removed.length, rest]).toEqual([15, {}]);
});

test("and past a long stretch that is missing", () => {
  const baseline = fc.sample(fc.constantFrom(a, b, c), { seed: 3, numRuns: 1500 });
  const { removed, ...rest } = drift([a, ...baseline, b], baseline.toSpliced(300, 600));
  expect([removed.length, rest]).toEqual([602, {}]);
});

const anyCall = fc
  .tuple(fc.constantFrom("a", "b"), fc.nat(2), fc.nat(2), fc.constantFrom("ok", "error"))
  .map(([tool, x, y, status]) => call(tool, { x, y: y % 2 }, `r${y}`, { status }));
const anyRun = fc.array(fc.array(anyCall, { minLength: 1, maxLength: 2 }), { maxLength: 8 });

test("taking calls out of a run gives removals and no other change of calls", () => {
  const holds = (marked) => {
    const kept = marked.filter(([, keep]) => keep).map(([made]) => made);
    const {
      removed = [],
      result_divergence: _,
      new_errors: __,
      ...rest
    } = drift(
      marked.map(([made]) => made),
      kept,
    );
    expect([removed.length, rest]).toEqual([marked.length - kept.length, {}]);
  };
  fc.assert(fc.property(fc.array(fc.tuple(anyCall, fc.boolean()), { maxLength: 30, size: "max" }), holds), {
    seed: 1,
    numRuns: 100,
  });
});

test("each call is counted once, and a candidate that is one of the baselines has not drifted", () => {
  const holds = (baseline, candidate) => {
    const { matched, added, removed } = compareSides(runOf(baseline), runOf(candidate));
    expect([matched + removed.length, matched + added.length]).toEqual([
      baseline.flat().length,
      candidate.flat().length,
    ]);
    expect(drift(baseline, candidate, [candidate])).toEqual({});
    expect(
      drift(
        candidate,
        candidate.map((turn) => turn.toReversed()),
      ),
    ).toEqual({});
  };
  fc.assert(fc.property(anyRun, anyRun, holds), { seed: 1, numRuns: 100 });
});

test("another baseline excuses only what it shows", () => {
  expect(drift([a], [a, b, c], [[a, b]])).toEqual({ added: [2] });
  expect(drift([a, b, c], [a], [[a, b]])).toEqual({ removed: [1] });
  expect(drift([a, b], [b, a], [[a, b, c]]).reordered).toHaveLength(1);
  expect(drift([sh("x")], [sh("x", "three")], [[sh("x", "two")]])).toEqual({ result_divergence: ["0>0"] });
  const failing = (text) => [sh("x", text, { status: "error" })];
  expect(drift([sh("x")], failing("one"), [failing("two")])).toEqual({ result_divergence: ["0>0"] });
});

test("argument changes are excused key by key", () => {
  const side = (limit, sort) => runOf([read("a", { limit, sort })]);
  const diff = compareSides(side(1, "up"), side(2, "down"), { otherBaselines: [side(2, "up")] });
  expect(diff.arg_changes[0].changes).toEqual([{ path: "sort", change: "changed", old: "up", new: "down" }]);
});
