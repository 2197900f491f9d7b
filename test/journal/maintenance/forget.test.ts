import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { lastValueFrom, toArray } from "rxjs";
import { expect, test, vi } from "vitest";
import {
  collectGarbage,
  exportCapsule,
  followStatus,
  forgetRun,
  importCapsule,
  inspectRun,
  repairStore,
  replayStore,
  rollback,
  searchMemory,
  storeStatus,
  verify,
} from "../../../adapters/index.js";
import { openProject } from "../../../adapters/system/open-project.js";
import { follow } from "../../../journal/storage/follow.js";
import { tableKey } from "../../../journal/storage/lmdb/table-key.js";
import { EMBEDDINGS } from "../../../journal/storage/views.js";
import { hookedProject } from "../../support/daemon.js";
import { openSession } from "../../support/session.js";
import { beginRun, filesHolding, flipBit, makeStore } from "../../support/stores.js";

const PLANTED = "zqplantedqz";

/** A run with the text in its task, commands, results, paths, small and chunked files, between two other runs. */
async function plant() {
  const made = makeStore({ notes: "one\n", large: randomBytes(600_000) });
  const start = made.snapshot();
  const earlier = await made.record("echo two >> notes");
  const session = await openSession(made, `Find ${PLANTED}`);
  await session.bash(
    `mkdir ${PLANTED}; echo ${PLANTED} > ${PLANTED}/${PLANTED}.txt; echo ${PLANTED} >> large`,
  );
  await session.bash(`seq 3000; cat ${PLANTED}/*`);
  const { run_id: run } = session.recorder.finish({ execution: "ok" });
  session.recorder[Symbol.dispose]();
  const { rollback_id: undo } = await rollback(made.project, run, { undo: "all" });
  const later = await made.record("echo three >> notes");
  return { ...made, start, earlier, run, undo, later };
}

test("no byte of the store holds a forgotten run's text, and the other runs are as they were", async () => {
  const made = await plant();
  const { project, run, undo, earlier, later } = made;
  expect((await searchMemory(project, PLANTED)).hits).not.toEqual([]);
  using store = openProject(project);
  store.database.put("views", tableKey(EMBEDDINGS, "model", run), Buffer.from(PLANTED));
  store.database.put("views", tableKey(EMBEDDINGS, "model", later), Buffer.from("vector"));
  store.release();
  const kept = [earlier, later].map((id) => inspectRun(project, id));
  expect(made.holders(PLANTED).join()).toMatch(/data\.mdb.*\.pack/);

  const refusal = made.cli("store", "forget", run);
  expect([refusal.code === 0, refusal.stderr]).toEqual([false, expect.stringContaining("--yes")]);
  expect(made.json("store", "forget", run, "--dry-run")).toMatchObject({
    dry_run: true,
    forgotten: [run, undo],
  });
  expect(made.runIds()).toHaveLength(4);

  expect(made.json("store", "forget", run, "--yes")).toMatchObject({
    forgotten: [run, undo],
    shared: ["large"],
  });
  expect([made.holders(PLANTED), made.issues(), made.runIds()]).toEqual([[], [], [later, earlier]]);
  expect([earlier, later].map((id) => inspectRun(project, id))).toEqual(kept);
  expect(storeStatus(project).events).toBe([...store.journal.everyRecord()].length);
  store.release();
  expect(() => inspectRun(project, run)).toThrow(/store forget/);
  expect(store.entry("run.forgotten", run)?.data.run).toBe(run);
  expect(store.database.get("views", tableKey(EMBEDDINGS, "model", later))?.toString()).toBe("vector");
  expect((await searchMemory(project, PLANTED)).hits).toEqual([]);

  expect(replayStore(project).runs).toBe(2);
  collectGarbage(project);
  expect(repairStore(project).repaired).toBe(false);
  for (const id of [later, earlier]) await rollback(project, id, { undo: "all" });
  expect([made.snapshot(), made.issues()]).toEqual([made.start, []]);
});

test("a version that another run has stays, is named, and goes with that run", async () => {
  const made = makeStore();
  const first = await made.record(`echo ${PLANTED} > left`);
  const second = await made.record("rm left");
  expect(forgetRun(made.project, first).shared).toEqual(["left"]);
  expect(made.holders(PLANTED)).not.toEqual([]);
  expect(forgetRun(made.project, second).shared).toEqual([]);
  expect([made.holders(PLANTED), made.issues(), made.runIds()]).toEqual([[], [], []]);
});

test("a subscriber sees the forgetting and later runs, and nothing twice", async () => {
  const made = await plant();
  const seen = [];
  const subscription = follow(openProject(made.project), { live: true }).subscribe((event) =>
    seen.push(event),
  );
  const before = seen.length;
  made.json("store", "forget", made.run, "--yes");
  const next = await made.record("true");
  await vi.waitFor(
    () => expect(seen.at(-1)).toMatchObject({ type: "run.sealed", data: { run: next } }),
    20_000,
  );
  subscription.unsubscribe();
  expect(seen.slice(before, before + 3).map(({ type }) => type)).toEqual([
    "run.forgotten",
    "run.forgotten",
    "run.started",
  ]);
  const again = await lastValueFrom(follow(openProject(made.project)).pipe(toArray()));
  const placesOf = (events) =>
    events.filter(({ stream }) => stream === made.later).map(({ position, hash }) => [position, hash]);
  expect(placesOf(again)).toEqual(placesOf(seen));
  expect(again.at(-1).position).toBe(seen.at(-1).position);
});

test("a live run is refused, and goes on while another is forgotten", async () => {
  const made = makeStore({ a: "a" });
  const old = await made.record("echo b > a");
  const before = made.snapshot();
  using recorder = await beginRun(made.project);
  expect(() => forgetRun(made.project, recorder.id)).toThrow(/still running/);
  made.json("store", "forget", old, "--yes");
  made.sh("rm a");
  await recorder.capture("after");
  await rollback(made.project, recorder.finish({ execution: "ok" }).run_id, { undo: "all" });
  expect([made.snapshot(), made.issues()]).toEqual([before, []]);
});

test("an interrupted run can be forgotten, and its follower is told", async () => {
  const made = makeStore();
  made.cli("run", "--", "sh", "-c", `kill -KILL $PPID # ${PLANTED}`);
  const followed = lastValueFrom(followStatus(made.project, "latest"));
  forgetRun(made.project, "latest");
  await expect(followed).rejects.toMatchObject({ code: "run-not-found" });
  expect([made.holders(PLANTED), made.issues()]).toEqual([[], []]);
});

test("the resident recorder goes on, stores again what was removed, and records the conversation anew", async () => {
  const hooked = hookedProject();
  const { fire, status, located, json, read, store, base, sh } = hooked;
  const outside = join(base, "notes.txt");
  writeFileSync(outside, PLANTED);
  sh(
    "git init -q; git config user.name t; git config user.email t@example.com; git add -A; git commit -qm start",
  );
  const env = { HOME: base };
  const pid = await hooked.start({ env });
  await hooked.step("1", `echo only-here > left; echo other > ${outside}`, { env });
  await hooked.step("2", `git checkout -qb w; git commit -qm ${PLANTED} --allow-empty; git checkout -q -`, {
    env,
  });
  await hooked.step("3", "git branch -qD w; git reflog expire --expire=now --all; git gc -q --prune=now", {
    env,
  });
  await fire("SessionEnd", {}, { env });
  expect(inspectRun(located, "latest").result.losses.map(({ kind }) => kind)).toEqual([
    "outside_root",
    "git_history",
  ]);
  expect(filesHolding(store, PLANTED).join()).toMatch(/\/git\//);
  json("store", "forget", "latest", "--yes");
  expect([filesHolding(store, PLANTED), filesHolding(store, "only-here")]).toEqual([[], []]);
  await hooked.start({ env });
  await hooked.step("4", "rm left", { env });
  expect([json("undo").ok, read("left"), verify(located).issues]).toEqual([true, "only-here\n", []]);
  expect((await status()).pid).toBe(pid);
});

test("a repair neither brings a forgotten run back nor calls it lost, and its capsule does bring it back", async () => {
  const made = makeStore();
  const [run, kept] = [await made.record("echo a > a"), await made.record("echo b > b")];
  const capsule = join(made.base, "run.capsule");
  exportCapsule(made.project, run, capsule);
  forgetRun(made.project, run);
  flipBit(made.database, 24);
  expect(repairStore(made.project)).toMatchObject({ repaired: true, saved: [kept], lost: [] });
  importCapsule(made.project, capsule);
  expect([made.runIds(), made.issues()]).toEqual([[run, kept], []]);
  expect(forgetRun(made.project, run).notes).toEqual([expect.stringContaining("damaged")]);
  expect([made.runIds(), made.issues()]).toEqual([[kept], []]);
});
