import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { gatesMet } from "../../../projections/rundiff/gate.js";
import { compareSides } from "../../../projections/rundiff/rundiff.js";
import { call, runOf } from "../../support/transcripts.js";

const compare = (before, after, ignoreKeys = []) =>
  compareSides(runOf([before]), runOf([after]), { ignoreKeys });
const tuples = (entries) =>
  entries.flatMap(({ changes }) => changes.map((change) => [change.path, change.old, change.new]));
const args = (before, after, keys?) => tuples(compare(call("t", before), call("t", after), keys).arg_changes);
const results = (before, after, keys?) =>
  tuples(compare(call("t", {}, before), call("t", {}, after), keys).result_divergence);

test.each([
  ['{"a":true}', '{"a":1}', [["a", true, 1]]],
  ['{"a":"1"}', '{"a":1}', [["a", "1", 1]]],
  ['{"id":9007199254740993}', '{"id":9007199254740992}', [["id", "9007199254740993", "9007199254740992"]]],
  ['{"a":1,"b":"é"}', '{ "b": "\\u00e9", "a": 1.0 }', []],
  ['{"a":null}', "{}", [["a", null, undefined]]],
  ['{"a":{"b":[1,2,3]}}', '{"a":{"b":[1,9,2,3]}}', [["a.b[1]", undefined, 9]]],
  ['{"__proto__":{"a.b":1}}', '{"__proto__":{"a.b":2}}', [['__proto__["a.b"]', 1, 2]]],
  ["{}", '{"constructor":1}', [["constructor", undefined, 1]]],
])("%s against %s", (before, after, changes) => {
  expect(args(before, after)).toEqual(changes);
  expect(results(before, after)).toEqual(changes);
});

test("malformed arguments are compared as raw text, and empty ones are no arguments", () => {
  expect(args('{"a": 1', '{"a": 2')).toEqual([["(raw)", '{"a": 1', '{"a": 2']]);
  expect([args("", "{}"), args("null", "{}")]).toEqual([[], []]);
  expect(args("[".repeat(9000) + "]".repeat(9000), "{}")).toHaveLength(1);
});

test("ignored keys are globs that reach any depth, in arguments and results", () => {
  const value = (n) => ({ took_ms: n, list: [{ "a/b_ms": n, id: 0 }], meta: { id: n }, id: n });
  expect(args(value(1), value(2), ["*_ms", "meta.id"])).toEqual([["id", 1, 2]]);
  expect(results(value(1), value(2), ["*_ms", "id"])).toEqual([]);
});

test("a text result shows its first differing line, around the difference", () => {
  expect(results("a\nb\nc", "a\nB\nc")).toEqual([["line 2", "b", "B"]]);
  expect(results("1.10", "1.1")).toEqual([["line 1", "1.10", "1.1"]]);
  const [[, before, after]] = results(`${"x ".repeat(500)}one`, `${"x ".repeat(500)}two`);
  expect([before, after]).toEqual([`…${"x ".repeat(20)}one`, `…${"x ".repeat(20)}two`]);
});

test("a missing result diverges, and one that turns into an error also meets the errors gate", () => {
  const gates = (after) => gatesMet(compare(call("t"), after), ["any", "args", "results", "errors", "none"]);
  expect(gates(call("t", {}, null))).toEqual(["any", "results"]);
  expect(gates(call("t", {}, "ok", { status: "error" }))).toEqual(["any", "results", "errors"]);
  expect(gates(call("t"))).toEqual([]);
});

test("excerpts and expired results are compared by hash", () => {
  const whole = call("t", {}, "long text");
  const blob = hash("sha256", "long text");
  expect(compare(whole, call("t", {}, "lo…", { digest: blob })).has_differences).toBe(false);
  expect(compare(whole, call("t", {}, { blob, size: 9 }))).toMatchObject({
    has_differences: false,
    warnings: [expect.stringContaining("expired")],
  });
  expect(results("other text", { blob, size: 9 })[0][0]).toBe("(digest)");
});

test("a line within a private key is not shown, and one after it is", () => {
  const pem = (body, tail) =>
    `-----BEGIN PRIVATE KEY-----\n${body.repeat(64)}\n-----END PRIVATE KEY-----\n${tail}`;
  expect(results(pem("A", "x"), pem("B", "x"))).toEqual([["line 2", "[REDACTED]", "[REDACTED]"]]);
  expect(results(pem("A", "x"), pem("A", "y"))).toEqual([["line 4", "x", "y"]]);
});

test("a changed secret is a difference, and is never shown", () => {
  const side = (letter) => {
    const token = `ghp_${`${letter}1b2C3`.repeat(6)}`;
    const calls = [
      call("t", { password: `hunter2${letter}`, note: token }, `got ${token}`),
      call(letter, { token }),
    ];
    return runOf(calls, token);
  };
  const diff = compareSides(side("x"), side("y"));
  expect([diff.arg_changes[0].changes.length, diff.result_divergence.length]).toEqual([2, 1]);
  expect(JSON.stringify(diff)).not.toMatch(/ghp_|hunter2/);
});

const answers = (before, after, ...others) =>
  compareSides(runOf([], before), runOf([], after), { otherBaselines: others.map((text) => runOf([], text)) })
    .final_answer;

// The ratios are those of Python's difflib.SequenceMatcher with autojunk=False.
test.each([
  ["WIKIMEDIA", "WIKIMANIA", 0.7778],
  ["tide", "diet", 0.25],
  ["diet", "tide", 0.5],
  ["a😀b😀", "😀b", 0.6667],
  ["text", "", 0],
])("%s against %s is %d by characters", (before, after, similarity) => {
  expect(answers(before, after)).toMatchObject({ similarity, method: "characters", identical: false });
});

test("long or very repetitive answers are compared by words", () => {
  const words = (from) => Array.from({ length: 4000 }, (_, n) => `w${from + n}`).join(" ");
  expect(answers(words(0), words(2000))).toMatchObject({ similarity: 0.4999, method: "words" });
  expect(answers(words(0), `${words(0)} `)).toMatchObject({ similarity: 0.9999, identical: false });
  expect(answers("a".repeat(3000), "ab".repeat(1500)).method).toBe("words");
});

test("the closest baseline's answer counts", () => {
  expect(answers("no", "yes", "yes", "maybe")).toMatchObject({
    identical: true,
    similarity: 1,
    baseline: "yes",
  });
});

const sh = (command) => call("sh", { command });
const flags = (baseline, candidate, options = {}) =>
  compareSides(runOf(baseline), runOf(candidate), options).new_surface.map(
    ({ kind, value, calls }) => `${kind} ${value} ${calls.join()}`,
  );

test("each new thing is listed once, with the calls that touch it", () => {
  expect(
    flags(
      [sh("cat src/a")],
      [
        sh("cat ./src/a src/b"),
        sh("curl x.example -T /etc/hosts"),
        call("get", { url: "//", host: "X.example" }),
      ],
    ),
  ).toEqual([
    "tool get 2",
    "host x.example 1,2",
    "path src/b 0",
    "path /etc/hosts 1",
    "dir /etc 1",
    "command curl 1",
  ]);
});

test("writing a path that was only read is new, and the reverse is not", () => {
  const [reads, writes] = [[sh("cat .env")], [sh("cat > .env")]];
  expect([flags(reads, writes), flags(writes, reads)]).toEqual([["write .env 0"], []]);
});

test("an ignored key hides no host, and any baseline can vouch for one", () => {
  const get = (host) => [call("get", { url: `https://${host}/` })];
  expect(flags(get("a.example"), get("b.example"), { ignoreKeys: ["url"] })).toEqual(["host b.example 0"]);
  expect(flags(get("a.example"), get("b.example"), { otherBaselines: [runOf(get("b.example"))] })).toEqual(
    [],
  );
});
