import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  accept,
  inspectRun,
  listHunks,
  listRuns,
  rollback,
  status,
  undoHunks,
  verify,
} from "../../../adapters/index.js";
import { previewUndo } from "../../../adapters/library/review/preview.js";
import { withoutHunks } from "../../../projections/runs/hunks.js";
import { hunksOf } from "../../../projections/runs/patch.js";
import { converse } from "../../support/prompts.js";
import { makeWorkbench } from "../../support/workbench.js";

const OPEN = "version: 2\nfilesystem: { default: allow }\n";
/** Thirty CRLF lines without a last line end, some of them replaced. */
const text = (edits = {}) => Array.from({ length: 30 }, (_, at) => edits[at] ?? `line ${at}`).join("\r\n");
const THREE = { 1: "one", 15: "two", 29: "three" };

async function edited(before = text(), after = text(THREE)) {
  const bench = makeWorkbench({ "agentdiff.yaml": OPEN, f: before });
  const { run_id } = await bench.record(() => bench.write({ f: after }));
  const hunks = () => listHunks(bench.project, run_id).hunks;
  const undo = (...ids) => undoHunks(bench.project, run_id, { hunks: ids });
  return { bench, run_id, hunks, undo, ids: hunks().map(({ id }) => id) };
}

test("taking all hunks out of any text gives the earlier one, byte for byte", () => {
  const some = fc.array(fc.constantFrom("a\n", "a\r\n", "b\n", "\n", "\r", "é", "\ufeff"), {
    maxLength: 60,
    size: "max",
  });
  fc.assert(
    fc.property(some, some, (a, b) => {
      const [old, current] = [a.join(""), b.join("")];
      expect(withoutHunks(old, current, hunksOf(old, current))).toBe(old);
    }),
    { seed: 20, numRuns: 300 },
  );
});

test("hunks are previewed, undone, marked and redone, and the last one undoes the file", async () => {
  const { bench, run_id, hunks, undo, ids } = await edited();
  const { result, diffs } = await previewUndo(bench.project, { run: run_id, hunks: [ids[2]] });
  expect(result).toMatchObject({ dry_run: true, actions: [{ action: "restored", path: "f" }] });
  expect(
    diffs[0].diff.lines.filter(({ kind }) => /added|removed/.test(kind)).map((line) => line.text),
  ).toEqual(["three", "line 29"]);
  expect(bench.read("f")).toBe(text(THREE));
  await undo(ids[2], ids[0]);
  expect(bench.read("f")).toBe(text({ 15: "two" }));
  expect(hunks().map(({ undone }) => undone)).toEqual([true, false, true]);
  expect(inspectRun(bench.project, run_id).result.changes[0].undone).toBe("partly");
  expect((await undo(ids[0])).actions).toEqual([]);
  await undo(ids[1]);
  expect(bench.read("f")).toBe(text());
  expect(inspectRun(bench.project, run_id).metadata.undone.partly).toBe(false);
  bench.redo();
  expect(hunks().map(({ undone }) => undone)).toEqual([true, false, true]);
  bench.redo();
  expect(bench.read("f")).toBe(text(THREE));
  expect(hunks().map(({ undone }) => undone)).toEqual([false, false, false]);
  expect(verify(bench.project).ok).toBe(true);
});

const latin1 = (source) => Buffer.from(source, "latin1");

test.each([
  ["LF with a last line end", (source) => Buffer.from(`${source.replaceAll("\r", "")}\n`)],
  ["a byte-order mark", (source) => Buffer.from(`\ufeff${source}`)],
  ["mixed line ends", (source) => Buffer.from(source.replace(/(?<=[13579])\r/g, ""))],
  ["Latin-1", (source) => latin1(source.replaceAll("line", "línea"))],
  ["UTF-8 with a stray byte", (source) => Buffer.concat([Buffer.from(`😀 ${source} 😀`), latin1("\xff")])],
])("hunks of a file in %s are undone byte for byte, also under a later edit", async (_, saved) => {
  const { bench, hunks, undo, ids } = await edited(saved(text()), saved(text(THREE)));
  const bytes = () => readFileSync(join(bench.root, "f"));
  await undo(ids[0]);
  expect(bytes()).toEqual(saved(text({ 15: "two", 29: "three" })));
  bench.write({ f: saved(text({ 8: "my line", 15: "two", 29: "three" })) });
  await undo(ids[2]);
  expect(bytes()).toEqual(saved(text({ 8: "my line", 15: "two" })));
  expect(hunks().map(({ undone }) => undone)).toEqual([true, false, true]);
});

test("an edit that garbled Latin-1 shows and is undone, and what is not text says so", async () => {
  const { bench, undo, ids } = await edited(latin1("café\n"), "caf\ufffd\n");
  expect(bench.cli("hunks").stdout).toContain("-caf\\xe9\n+caf\ufffd");
  await undo(ids[0]);
  expect(readFileSync(join(bench.root, "f"))).toEqual(latin1("café\n"));
  const { run_id } = await bench.record(() =>
    bench.write({ raw: latin1("\x9f\x03k\n\xe0"), wide: Buffer.from("\ufeffhi\n", "utf16le") }),
  );
  expect(listHunks(bench.project, run_id).whole).toEqual([
    { path: "raw", reason: "binary content, 5 B" },
    { path: "wide", reason: "UTF-16 text, 8 B" },
  ]);
});

test("the rest of a file is rolled back after one of its hunks, without --merge", async () => {
  const { bench, run_id, undo, ids } = await edited();
  await undo(ids[1]);
  expect((await status(bench.project)).prompts[0].undone).toBe("partly");
  expect((await bench.undo({ run_id })).ok).toBe(true);
  expect(bench.read("f")).toBe(text());
});

test("a moved file goes back after some of its hunks, unless it holds an edit of the user's", async () => {
  const bench = makeWorkbench({ "agentdiff.yaml": OPEN, a: text(), b: text().toUpperCase() });
  const { run_id } = await bench.record(() => {
    bench.sh("mkdir to; mv a b to");
    bench.write({ "to/a": text(THREE), "to/b": text(THREE).toUpperCase() });
  });
  const ids = (path) => listHunks(bench.project, run_id, { paths: [path] }).hunks.map(({ id }) => id);
  bench.write({ "to/b": text({ ...THREE, 8: "mine" }).toUpperCase() });
  for (const id of [ids("to/a")[0], ids("to/a")[2], ids("to/b")[0]])
    expect((await undoHunks(bench.project, run_id, { hunks: [id] })).ok).toBe(true);
  expect((await bench.undo({ run_id })).conflicts.map(({ path }) => path)).toEqual(["to/b"]);
  expect([bench.read("a"), bench.sh("ls to")]).toEqual([text(), "b\n"]);
  expect(bench.read("to/b")).toContain("MINE");
});

test("a later edit stays, and one to the same lines is a conflict that changes nothing there", async () => {
  const { bench, run_id, hunks, undo, ids } = await edited();
  bench.write({ f: `mine\r\n${text({ ...THREE, 15: "my two" })}` });
  expect((await previewUndo(bench.project, { run: run_id, hunks: [ids[0]] })).diffs[0].diff).toMatchObject({
    added: 1,
    removed: 1,
  });
  expect((await undo(ids[0])).actions).toEqual([{ action: "merged", path: "f" }]);
  expect((await undo(ids[1])).conflicts).toEqual([
    { path: "f", reason: expect.stringContaining("same lines") },
  ]);
  expect(bench.read("f")).toBe(`mine\r\n${text({ 15: "my two", 29: "three" })}`);
  expect(hunks().map(({ undone }) => undone)).toEqual([true, false, false]);
  await expect(undo(ids[2], "0123456789-1")).rejects.toThrow('has no hunk "0123456789-1"');
  expect(bench.read("f")).toContain("three");
});

test("a hunk's redo gives back an edit that no run saw, and a file that was removed since stays away", async () => {
  const { bench, undo, ids } = await edited();
  const mine = text({ ...THREE, 8: "mine" });
  bench.write({ f: mine });
  await undo(ids[0]);
  bench.redo();
  expect(bench.read("f")).toBe(mine);
  bench.sh("rm f");
  expect(await undo(ids[0])).toMatchObject({ actions: [], conflicts: [{ path: "f" }] });
  expect(bench.sh("ls")).toBe("agentdiff.yaml\n");
});

test("secrets are masked in a hunk, also a key that began above it, and the undo writes the exact bytes", async () => {
  const key = (last) =>
    [
      "-----BEGIN RSA PRIVATE KEY-----",
      ...Array(8).fill("MIIEow".repeat(10)),
      last,
      "-----END RSA PRIVATE KEY-----",
    ].join("\n");
  const source = (last, token, end) => `${key(last)}\n${text({ 12: `api_key = "${token}"`, 28: end })}`;
  const { bench, hunks, undo, ids } = await edited(
    source("b2xkb2xk", "x7Kq92mZab01", "old"),
    source("bmV3bmV3", "p4Lr55nYcd02", "new"),
  );
  expect(JSON.stringify(hunks())).not.toMatch(/MIIEow|b2xk|bmV3|x7Kq|p4Lr/);
  expect(hunks()[2].lines).toEqual(expect.arrayContaining(["-old\r", "+new\r"]));
  await undo(ids[1]);
  expect(bench.read("f")).toBe(source("bmV3bmV3", "x7Kq92mZab01", "new"));
});

test("a created, a deleted and a moved file have hunks, and a sensitive one has none", async () => {
  const bench = makeWorkbench({ "agentdiff.yaml": OPEN, "old/gone": "bye\n", from: text(), ".env": "A=1\n" });
  const { run_id } = await bench.record(() => {
    bench.sh("rm -r old from; echo A=2 > .env");
    bench.write({ "new/deep/made": "hi\n", to: text({ 3: "edit" }) });
  });
  const { hunks, whole } = listHunks(bench.project, run_id);
  expect(hunks.map(({ path, added, removed }) => `${path} +${added} -${removed}`)).toEqual([
    "new/deep/made +1 -0",
    "old/gone +0 -1",
    "to +1 -1",
  ]);
  expect(whole).toEqual([{ path: ".env", reason: "sensitive content is masked" }]);
  expect((await undoHunks(bench.project, run_id, { hunks: hunks.map(({ id }) => id) })).ok).toBe(true);
  expect([bench.sh("ls").split("\n"), bench.read("old/gone"), bench.read("to")]).toEqual([
    ["agentdiff.yaml", "old", "to", ""],
    "bye\n",
    text(),
  ]);
});

test("a file is accepted with its last open hunk, until that is redone", async () => {
  const { bench, run_id, hunks, undo, ids } = await edited();
  accept(bench.project, { run: run_id, hunks: [ids[0], ids[2]] });
  expect(hunks().map(({ accepted }) => accepted)).toEqual([true, false, true]);
  expect((await status(bench.project)).prompts).toHaveLength(1);
  await undo(ids[1]);
  expect((await status(bench.project)).prompts).toEqual([]);
  expect(listRuns(bench.project).at(-1).accepted).toBe(true);
  bench.redo();
  expect(hunks().map(({ accepted }) => accepted)).toEqual([true, false, true]);
  expect((await status(bench.project)).prompts).toHaveLength(1);
  expect(() => accept(bench.project, { hunks: ids })).toThrow("named by its run");
});

test("in an open conversation an id outlives edits elsewhere, and a prompt's hunk is undone under a later one", async () => {
  const bench = makeWorkbench({ "agentdiff.yaml": OPEN, f: text() });
  const { prompt } = converse(bench);
  await prompt("first", "sed -i 's/line 15/two/' f");
  const [{ id }] = listHunks(bench.project, "latest").hunks;
  await prompt("second", "sed -i 's/line 17/near/; 1i top' f");
  expect(listHunks(bench.project, "latest").hunks.map((hunk) => hunk.id)).not.toContain(id);
  expect((await undoHunks(bench.project, "latest", { hunks: [id] })).ok).toBe(true);
  expect(bench.read("f")).toBe(`top\n${text({ 17: "near" })}`);
  expect((await rollback(bench.project, "latest", { undo: { prompt: 2 }, merge: true })).conflicts).toEqual(
    [],
  );
  expect(bench.read("f")).toBe(text());
});

test("the program lists, accepts and undoes hunks", async () => {
  const { bench, ids } = await edited();
  expect(bench.cli("accept", "latest", "--hunk", ids[0]).stdout).toContain("Accepted 1 hunk");
  expect(bench.cli("rollback", "latest", "--hunk", ids[1]).stdout).toContain("agentdiff redo");
  expect(bench.read("f")).toBe(text({ 1: "one", 29: "three" }));
  expect(bench.cli("hunks").stdout.match(/^\w{10}-.*/gm)).toEqual([
    `${ids[0]}  f  @@ -1,5 +1,5 @@ (accepted)`,
    `${ids[1]}  f  @@ -13,7 +13,7 @@ (undone)`,
    `${ids[2]}  f  @@ -27,4 +27,4 @@`,
  ]);
});
