import { spawnSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { evaluateRun, findProject } from "../../../adapters/index.js";
import { openProject } from "../../../adapters/system/open-project.js";
import { requestCall, returnCall } from "../../../journal/recording/calls.js";
import { closeRun, openRun, startRun } from "../../../journal/recording/start.js";
import { findLoops } from "../../../projections/evaluation/repetition.js";
import { AGENTDIFF, makeProject, REPOSITORY } from "../../support/project.js";

const POLICY = { "agentdiff.yaml": "version: 1\nfilesystem: { allow_write: ['src/**'] }\n" };

/** Records calls, given as `[tool, args, {writes, result, status, thenUserWrites}]`, and returns the evaluator. */
async function session(files, calls) {
  const made = makeProject(files);
  const project = findProject(made);
  using recorder = await startRun(openProject(project), { kind: "session" });
  let turn = 0;
  for (const [tool, args, { writes = {}, result = "", status = "ok", thenUserWrites = {} } = {}] of calls) {
    await requestCall(recorder, { call_id: "c", tool, args, turn: turn++ }, { enforce: false });
    made.write(writes);
    await returnCall(recorder, { call_id: "c", status, result });
    made.write(thenUserWrites);
  }
  await recorder.capture("after");
  recorder.finish({ execution: "ok" });
  return Object.assign((options = {}) => evaluateRun(project, "latest", options), { cli: made.cli });
}

test("cleanliness counts the agent's net changes, and side effects name their steps", async () => {
  const evaluate = await session(POLICY, [
    ["write", "1", { writes: { "src/a.js": "1" }, thenUserWrites: { "mine.txt": "1" } }],
    ["bash", "2", { writes: { "src/a.js": "2", "stray\x1b.log": "1" }, status: "error" }],
  ]);
  expect(evaluate({ targets: ["src", "docs/**"] })).toMatchObject({
    cleanliness: 0.5,
    passed: true,
    side_effects: [{ path: "stray\x1b.log", steps: [{ step: 2, tool: "bash" }] }],
    untouched_targets: ["docs/**"],
    failed_calls: [{ step: 2, tool: "bash", status: "error" }],
    tokens: { input: null, output: null, total: null },
  });
  expect(evaluate({ threshold: 0.51 })).toMatchObject({ cleanliness: 0.5, passed: false });
  expect(evaluate({ targets: ["**", "!src"] }).side_effects).toMatchObject([{ path: "src/a.js" }]);
  expect(() => evaluate({ targets: ["./src"] })).toThrow(/can match nothing/);
  expect(() => evaluate({ targets: ["!src"] })).toThrow(/exception/);
  expect(() => evaluate({ threshold: 50 })).toThrow(/not a share/);
  expect(evaluate.cli("evaluate", "latest")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("stray\\x1b.log (step 2, bash)"),
  });
});

test("a run without changes is clean, and one without any aim has no cleanliness", async () => {
  expect((await session({}, []))({ targets: ["src/**"] })).toMatchObject({
    cleanliness: 1,
    untouched_targets: ["src/**"],
    total_calls: null,
    notes: [expect.stringContaining("changed nothing")],
  });
  const aimless = await session({}, [["write", "", { writes: { a: "1" } }]]);
  expect(aimless()).toMatchObject({ cleanliness: null, passed: null, total_changes: 1, side_effects: [] });
  expect(() => aimless({ threshold: 0.5 })).toThrow(/no target/);
});

test("a repeat is redundant only if it has the same answer and nothing changed since", async () => {
  const evaluate = await session({}, [
    ["grep", '{"a":1,"b":2}'],
    ["bash", "ls"],
    ["grep", '{"b":2, "a":1.0}'],
    ["grep", '{"a":1,"b":2}', { result: "other" }],
    ["bash", "make", { writes: { out: "1" } }],
    ["bash", "ls", { thenUserWrites: { mine: "1" } }],
    ["bash", "ls"],
    ["bash", "make", { writes: { out: "2" } }],
    ["bash", "make", { writes: { out: "3" } }],
  ]);
  expect(evaluate().redundant_calls).toEqual([{ step: 3, tool: "grep", repeats_step: 1 }]);
});

test("a run that observed no tree has its calls and tokens evaluated, and cannot pass a gate", () => {
  const project = findProject(makeProject());
  using store = openProject(project);
  const calls = ["grep", "grep", "bash", "grep"].flatMap((tool) => [
    { type: "tool.requested", data: { call_id: "c", tool, args: { text: "{}" } } },
    { type: "tool.returned", data: { call_id: "c", status: "ok", result: { text: "" } } },
  ]);
  const id = openRun(store, { kind: "import" }, calls);
  closeRun(store, id, [{ type: "usage.reported", data: { input: 7, output: 0 } }], { execution: "ok" });
  store.release();
  expect(evaluateRun(project, id)).toMatchObject({
    cleanliness: null,
    total_changes: null,
    redundant_calls: [{ step: 2 }],
    tokens: { input: 7, output: 0, total: 7 },
  });
  expect(() => evaluateRun(project, id, { targets: ["src/**"] })).toThrow(/did not observe/);
});

test.each([
  ["aab", []],
  ["xaaaaaay", ["a x6 2-7"]],
  ["abababa", ["ab x3 1-6"]],
  ["aaabaaabaaab", ["aaab x3 1-12"]],
  ["aaaxbcbcbc", ["a x3 1-3", "bc x3 5-10"]],
  ["aBaCaD", ["a x3 1-5"]],
])("the loops of %s, where capitals are a sub-agent's calls", (letters, expected) => {
  const calls = letters.split("").map((tool, at) => ({
    step: at + 1,
    tool,
    args: { text: "{}" },
    parent_call: tool < "a" ? "outer" : undefined,
  }));
  const spell = (loop) => `${loop.tools.join("")} x${loop.rounds} ${loop.first_step}-${loop.last_step}`;
  expect(findLoops(calls).map(spell)).toEqual(expected);
});

test("the documented example prints what the page shows, and exits 3", () => {
  const { base, root, env } = makeProject();
  symlinkSync(AGENTDIFF, join(base, "agentdiff"));
  const { status, stdout } = spawnSync("sh", [join(REPOSITORY, "docs/examples/evaluate.sh")], {
    cwd: root,
    env: { ...process.env, ...env, PATH: `${base}:${process.env.PATH}` },
    encoding: "utf8",
  });
  const shown = /```text\n(.*?)```/s.exec(readFileSync(join(REPOSITORY, "docs/rundiff.md"), "utf8"))[1];
  expect(stdout).toContain(shown);
  expect(status).toBe(3);
});
