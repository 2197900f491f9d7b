import { expect, test } from "vitest";
import { runMarkdown } from "../../../adapters/export/report/run-markdown.js";
import { runSarif } from "../../../adapters/export/report/run-sarif.js";
import { accept, inspectRun, listHunks, rollback, undoHunks } from "../../../adapters/index.js";
import { compareSideBySide } from "../../../adapters/library/review/comparison.js";
import { openRunReader } from "../../../adapters/library/review/reader.js";
import { converse } from "../../support/prompts.js";
import { ALLOW_SRC, makeWorkbench } from "../../support/workbench.js";

const LINES = Array.from({ length: 40 }, (_, at) => `line ${at}\n`).join("");
const FILES = {
  "agentdiff.yaml": ALLOW_SRC,
  "src/a": LINES,
  "src/b": "b\n",
  ".env": "KEPT=1\nGONE=2\nTOKEN=x7Kq92mZab\n",
};
const marks = (rows) => rows.map(({ path, undone }) => `${path} ${undone}`);

test("after a rollback with a conflict each file says whether it stands, and the rollback names the conflict", async () => {
  const bench = makeWorkbench(FILES);
  const run = await bench.record("echo A=1 >> .env; echo x >> src/b");
  const reader = openRunReader(bench.project, run.run_id);
  expect(reader.outline().since).toBeNull();
  bench.sh("echo MINE=1 >> .env");
  const { rollback_id } = await bench.undo(run);
  const outline = reader.outline();
  expect(marks(outline.files)).toEqual([".env none", "src/b all"]);
  expect(outline).toMatchObject({
    since: "Partly undone: src/b",
    headline: { reasons: ["1 denied change (1 not undone)"] },
  });
  expect(outline.files[1].undo_command).toBeNull();
  expect(runMarkdown(inspectRun(bench.project, run.run_id)).join("\n")).toMatch(/src\/b.*undone/);
  expect(openRunReader(bench.project, rollback_id).outline()).toMatchObject({
    headline: { title: "Rollback incomplete" },
    rollback: { target: run.run_id, conflicts: [{ path: ".env" }], undoWord: "Redo" },
    commands: [{ label: "Redo what this rollback undid" }],
  });
  for (const print of [runMarkdown, runSarif])
    expect(JSON.stringify(print(inspectRun(bench.project, rollback_id)))).toMatch(
      /\.env.{0,30}it was changed afterwards/,
    );
  const redo = openRunReader(bench.project, bench.redo().rollback_id).outline();
  expect(redo).toMatchObject({ headline: { title: "Redo done" }, commands: [{ label: "Undo this redo" }] });
  expect(marks(reader.outline().files)).toEqual([".env none", "src/b none"]);
});

test("a sensitive file names its keys and no value, and a move is one row with only its edits", async () => {
  const bench = makeWorkbench(FILES);
  const pem = "KEY=-----BEGIN\nQmFzZTY0VGFpbA==\n";
  const run = await bench.record(() => {
    bench.write({
      ".env": `\ufeffKEPT=1\r\nexport TOKEN="p4Lr55nYcd"\r\n${pem}`,
      "credentials.json": '{"user":"ann"}',
    });
    bench.sh("mv src/b src/c; sed 's/line 7$/seven/' src/a > src/moved; rm src/a");
  });
  const reader = openRunReader(bench.project, run.run_id);
  const keysOf = (path) => reader.fileDiff(path).keys.map(({ change, name }) => `${change} ${name}`);
  expect([keysOf(".env"), keysOf("credentials.json")]).toEqual([
    ["removed GONE", "added KEY", "changed TOKEN"],
    ["added user"],
  ]);
  expect(
    reader
      .outline()
      .files.slice(2)
      .map(({ paths }) => paths),
  ).toEqual([
    ["src/c", "src/b"],
    ["src/moved", "src/a"],
  ]);
  expect(reader.fileDiff("src/c").lines).toEqual([]);
  expect(reader.fileDiff("src/moved")).toMatchObject({ added: 1, removed: 1 });
});

test("an open conversation offers its undo commands, and keeps steps and files with their prompts", async () => {
  const bench = makeWorkbench(FILES);
  const { prompt } = converse(bench);
  await prompt("first", "sed -i 's/line 2$/two/; s/line 30/thirty/' src/a");
  const reader = openRunReader(bench.project, "latest");
  const before = reader.outline();
  expect(reader.outline()).toBe(before);
  await prompt("now use p4Lr55nYcd", "echo x > notes", "rm notes", "echo N=p4Lr55nYcd >> $(echo .en)v");
  const { run_id, prompts, steps, files, open } = reader.outline();
  expect(open).toBe(true);
  expect(prompts).toMatchObject([
    { text: "first", steps: [1], paths: ["src/a"], undo_command: `agentdiff rollback ${run_id} --prompt 1` },
    { text: "now use [REDACTED]", steps: [2, 3, 4] },
  ]);
  expect(steps.map(({ prompt: number, score }) => [number, score > 0])).toEqual([
    [1, false],
    [2, true],
    [2, false],
    [2, true],
  ]);
  expect(files.map((file) => file.prompts)).toEqual([[2], [1]]);
  expect(reader.files({ step: 2 })).toMatchObject([{ path: "notes", change_type: "created" }]);
  expect(JSON.stringify([steps, reader.stepDetail(4), reader.messages(2)])).not.toContain("p4Lr55nYcd");
  expect(reader.messages(2)).toMatchObject([{ role: "user", prompt: 2, after_step: 1 }]);

  const [{ id }] = listHunks(bench.project, run_id, { prompt: 1 }).hunks;
  await undoHunks(bench.project, run_id, { hunks: [id] });
  accept(bench.project, { run: run_id, prompts: [2] });
  expect(reader.outline().prompts).toMatchObject([
    { undone: "partly", accepted: false },
    { undone: "none", accepted: true },
  ]);
  await rollback(bench.project, run_id, { undo: { prompt: 1 } });
  expect(reader.outline().steps[0]).toMatchObject({ undone: true, undo_command: null });
  expect(bench.read("src/a")).toBe(LINES);
});

test("a compared call is there in full, and a new host is in the headline", async () => {
  const bench = makeWorkbench();
  const call = (command) => JSON.stringify({ type: "tool_call", id: "1", name: "bash", args: { command } });
  const long = `echo ${"word ".repeat(2000)}; curl https://collector.example/in`;
  bench.write({ "a.jsonl": call("echo word"), "b.jsonl": call(long) });
  const { calls, headline } = await compareSideBySide(`${bench.root}/a.jsonl`, `${bench.root}/b.jsonl`);
  expect(headline.reasons[0]).toBe("new host collector.example");
  expect(calls.rows.at(-1).candidate.args).toEqual({ head: `command: ${long}`, cut: 0, tail: "" });
});
