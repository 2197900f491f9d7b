import { randomBytes } from "node:crypto";
import { readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import {
  collectGarbage,
  inspectRun,
  listRuns,
  repairStore,
  replayStore,
  rollback,
  storeStatus,
  verify,
} from "../../adapters/index.js";
import { openProject } from "../../adapters/system/open-project.js";
import { pauseRun } from "../../journal/recording/pause.js";
import { enterSession } from "../../journal/recording/session.js";
import { makeHistory, sweepDamage } from "../support/damage.js";
import {
  beginRun,
  flipBit,
  makeStore,
  recordConversation,
  runsOfConversation,
  spoil,
} from "../support/stores.js";

/** After a repair the store verifies, and a new run can be undone in full. */
async function expectHealthy({ project, issues, snapshot, record }) {
  expect(issues()).toEqual([]);
  expect(repairStore(project).repaired).toBe(false);
  const before = snapshot();
  const run = await record("find . -mindepth 1 -delete");
  collectGarbage(project);
  await rollback(project, run, { undo: "all" });
  expect([snapshot(), issues()]).toEqual([before, []]);
}

test("flipped bits, cuts and zeroed pages are refused or do no harm", async () => {
  const { repairs } = await sweepDamage(8, 4);
  expect(repairs).toBeGreaterThan(5);
});

test("every command names a database that was cut short, and the agent is not started", async () => {
  const made = await makeHistory();
  truncateSync(made.database, statSync(made.database).size / 2);
  const [damaged, before] = [readFileSync(made.database), made.snapshot()];
  for (const args of [
    "runs",
    "verify",
    "rollback latest --all",
    "replay",
    "store gc",
    "run -- touch started",
  ]) {
    expect(made.cli(...args.split(" ")), args).toEqual({
      code: 6,
      stdout: "",
      stderr: expect.stringMatching(
        /^agentdiff: The database \S+ was cut short\. Run "agentdiff store repair".*\n$/,
      ),
    });
  }
  expect(made.snapshot()).toEqual(before);
  const { kept_at } = made.json("store", "repair");
  expect(readFileSync(join(kept_at, "data.mdb")).equals(damaged)).toBe(true);
  await expectHealthy(made);
});

test.each([
  ["emptied", (path) => truncateSync(path)],
  ["deleted", (path) => rmSync(path)],
])("a database that was %s is no empty history", async (_, damage) => {
  const made = makeStore({ a: "a" });
  await made.record("echo b > b");
  damage(made.database);
  expect(made.runIds).toThrow(/is (empty|missing)/);
  expect(repairStore(made.project)).toMatchObject({ saved: [], notes: [expect.stringMatching(/no trace/)] });
  await expectHealthy(made);
});

test("without its header, a database gives back every run, and the same head", async () => {
  const made = await makeHistory();
  const [listing, { head }] = [listRuns(made.project), verify(made.project)];
  writeFileSync(made.database, readFileSync(made.database).fill(0, 0, 8192));
  expect(repairStore(made.project)).toMatchObject({ lost: [], lost_content: [] });
  expect([listRuns(made.project), verify(made.project).head]).toEqual([listing, head]);
  await expectHealthy(made);
});

test("an older copy of the database is no shorter history", async () => {
  const made = makeStore();
  await made.record("touch a");
  const older = readFileSync(made.database);
  await made.record("touch b");
  writeFileSync(made.database, older);
  expect(made.runIds).toThrow(/lacks its latest commits/);
  expect(repairStore(made.project).saved).toHaveLength(1);
});

test("a run with a damaged event is named as lost, and the others are saved", async () => {
  const made = makeStore({ a: "a" });
  const [first, second, third] = [
    await made.record("rm a"),
    await made.record("touch victim"),
    await made.record("touch c"),
  ];
  spoil(made.database, '"path":"victim"');
  const { stdout } = made.cli("store", "repair");
  expect(stdout).toMatch(
    new RegExp(`Saved 2 runs.\nLost 1 run:\n  ${second}: 1 of its \\d+ events cannot be read`),
  );
  expect([made.runIds(), storeStatus(made.project).runs.lost]).toEqual([[third, first], 1]);
  expect(() => inspectRun(made.project, second)).toThrow(/was lost to damage/);
  await rollback(made.project, first, { undo: "all" });
  expect(made.read("a")).toBe("a");
  await expectHealthy(made);
});

test("a damaged store stream is made again from the runs, in their order", async () => {
  const made = await makeHistory();
  const ids = made.runIds();
  spoil(made.database, `run.opened ${ids[2]}`);
  spoil(made.database, `run.sealed ${ids[1]}`);
  expect(repairStore(made.project).lost).toEqual([]);
  expect(made.runIds()).toEqual(ids);
  expect(verify(made.project, ids[1])).toMatchObject({ ok: true, signed: false });
});

test.each([
  ["has a flipped bit", (pack) => flipBit(pack, statSync(pack).size - 100_000)],
  ["was cut short", (pack) => truncateSync(pack, statSync(pack).size - 100_000)],
])("of a pack that %s, only what is unreadable is lost", async (_, damage) => {
  const made = makeStore({ a: randomBytes(300_000), b: randomBytes(400_000) });
  const before = made.snapshot();
  const run = await made.record("rm a b");
  const [pack] = made.packs();
  damage(pack);
  const damaged = readFileSync(pack);

  const { lost, lost_content, kept_at } = repairStore(made.project);
  expect([lost, lost_content]).toEqual([[], [{ run_id: run, paths: ["b"] }]]);
  expect(readFileSync(join(kept_at, basename(pack))).equals(damaged)).toBe(true);
  const { integrity, result } = inspectRun(made.project, run);
  expect(integrity).toMatchObject({ ok: true, pruned: false, salvaged: true });
  expect(result.changes.map(({ reversible }) => reversible)).toEqual([true, false]);
  await rollback(made.project, run, { undo: "all" });
  expect(made.snapshot()).toEqual({ a: before.a });
  await expectHealthy(made);
});

test("files whose only backup was in a deleted pack are backed up again", async () => {
  const made = makeStore({ "src/a": "a" });
  await made.record("true");
  for (const pack of made.packs()) rmSync(pack);
  replayStore(made.project);
  expect(() => collectGarbage(made.project)).toThrow(/is missing/);
  expect(repairStore(made.project)).toMatchObject({ repaired: true, lost: [], lost_content: [] });
  await expectHealthy(made);
});

test.each([
  ["lost", (path) => rmSync(path)],
  [
    "changed in its secret",
    (path) =>
      writeFileSync(
        path,
        readFileSync(path, "utf8").replace(/(?<="secret": ")./, (digit) => (digit === "0" ? "1" : "0")),
      ),
  ],
])("with store.json %s, a secret's backup still returns", async (_, damage) => {
  const made = makeStore({ ".env": "KEY=1" });
  const run = await made.record("echo KEY=2 > .env");
  damage(join(made.directory, "store.json"));
  expect(made.runIds).toThrow(/store.json is missing or damaged/);
  expect(repairStore(made.project)).toMatchObject({ saved: [run], lost_content: [] });
  await rollback(made.project, run, { undo: "all" });
  expect(made.read(".env")).toBe("KEY=1");
});

test("a run that is live during damage and repair ends well, and an open reader follows", async () => {
  const made = makeStore({ a: "a" });
  using recorder = await beginRun(made.project);
  using reader = openProject(made.project);
  const position = reader.journal.position();
  made.sh("rm a");
  flipBit(made.database, 24);
  expect(made.json("store", "repair").saved).toEqual([recorder.id]);
  await recorder.capture("after");
  recorder.finish({ execution: "ok" });
  expect(reader.journal.position()).toBeGreaterThan(position);
  await rollback(made.project, recorder.id, { undo: "all" });
  expect(made.read("a")).toBe("a");
});

test("a store of a newer format is not repaired", async () => {
  const made = makeStore();
  await made.record("true");
  writeFileSync(join(made.directory, "store.json"), '{"format": 99}');
  expect(() => repairStore(made.project)).toThrow(/has format 99/);
});

test("a paused session is saved, although it has neither a lease nor an end", async () => {
  const made = makeStore({ a: "a" });
  using recorder = await enterSession(openProject(made.project), { session: "waiting" });
  pauseRun(openProject(made.project), recorder.id);
  writeFileSync(made.database, readFileSync(made.database).fill(0, 0, 8192));
  expect(repairStore(made.project)).toMatchObject({ saved: [recorder.id], lost: [] });
});

test("a conversation's later runs are still found when an earlier one is lost", async () => {
  const made = makeStore({ a: "a" });
  const lost = await recordConversation(made.project, "talk", "victim");
  const later = await recordConversation(made.project, "talk");
  spoil(made.database, '"task":"victim"');
  expect(repairStore(made.project).lost).toMatchObject([{ run_id: lost }]);
  expect([runsOfConversation(made.project, "talk"), made.issues()]).toEqual([[later], []]);
});
