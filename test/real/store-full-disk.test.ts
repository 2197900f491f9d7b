import { randomBytes } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { listRuns, redo, rollback } from "../../adapters/index.js";
import { runProgram, snapshot } from "../support/project.js";
import { NEEDS } from "../support/skips.js";
import { canMount, fillDisk, makeCrampedStore, smallDisk } from "../support/small-disk.js";
import { asOrdinaryUser, giveAway, makeStore, record } from "../support/stores.js";

const KB = 1024;
// LMDB itself prints a few words when one of its writes fails.
const NO_ROOM = {
  code: 1,
  stdout: "",
  stderr: expect.stringMatching(/^(Write error: .*)?agentdiff: Cannot use the store .* Free some space.*\n$/),
};
const START = ["run", "--", "touch", "started"];
const hasStarted = ({ root }) => existsSync(`${root}/started`);

describe("a full disk", () => {
  test.each([0, 280, 296])("with %i KB for a new store, the agent is not started", async (room) => {
    const made = await makeCrampedStore({ a: randomBytes(400 * KB) });
    expect([made.cramped(room * KB, ...START), hasStarted(made)]).toEqual([NO_ROOM, false]);
    expect(readdirSync(made.project.home).filter((name) => name.includes(".new-"))).toEqual([]);
    await made.record("rm a");
    expect(made.issues()).toEqual([]);
  });

  test("in the middle of a baseline, the agent is not started and older runs stay readable", async () => {
    const made = await makeCrampedStore({ a: "a" });
    const older = await made.record("echo b > a");
    made.write({ large: randomBytes(2048 * KB) });
    const packs = made.packs();
    expect([made.cramped(1024 * KB, ...START), hasStarted(made), made.packs()]).toEqual([
      NO_ROOM,
      false,
      packs,
    ]);
    expect(made.cramped(0, "runs")).toMatchObject({ code: 0, stdout: expect.stringContaining(older) });
    expect(made.cramped(0, "inspect", older)).toMatchObject({ code: 0 });
    expect(made.issues()).toEqual([]);
  });

  test("at the closing capture, the run can be undone once there is room", async () => {
    const made = await makeCrampedStore({ a: "a" });
    const before = made.snapshot();
    const agent = "ulimit -S -f unlimited; rm a; head -c 2000000 /dev/urandom > large";
    const { code, stderr } = made.cramped(1024 * KB, "run", "--", "sh", "-c", agent);
    const [{ run_id, status }] = listRuns(made.project);
    expect([code, status]).toEqual([1, "interrupted"]);
    expect(stderr).toMatch(new RegExp(`^agentdiff: .*Free some space.*agentdiff recover ${run_id}.*\n$`));
    await rollback(made.project, run_id, { undo: "all", confirm: () => true });
    expect([made.snapshot(), made.issues()]).toEqual([before, []]);
  });

  test("a rollback that cannot store what it would remove touches nothing", async () => {
    const made = await makeCrampedStore({
      a: "a",
      "agentdiff.yaml": "version: 1\nrollback: { max_backup_file_mb: 1 }",
    });
    const run = await made.record("rm a; head -c 2000000 /dev/urandom > large");
    const after = made.snapshot();
    expect([made.cramped(1024 * KB, "rollback", run, "--all"), made.snapshot()]).toEqual([NO_ROOM, after]);
    expect((await rollback(made.project, run, { undo: "all" })).ok).toBe(true);
    redo(made.project);
    expect(made.snapshot()).toEqual(after);
  });

  test("under the project, a file that does not fit stays as it is until a retry", async ({ skip }) => {
    skip(!canMount, NEEDS.mount);
    const disk = await smallDisk();
    const project = { ...makeStore().project, root: `${disk}/project` };
    mkdirSync(project.root);
    writeFileSync(`${project.root}/large`, randomBytes(1024 * KB));
    const before = snapshot(project.root);
    const run = await record(project, "echo small > large");
    const [after, free] = [snapshot(project.root), fillDisk(disk, 64 * KB)];
    expect((await rollback(project, run, { undo: "all" })).conflicts).toEqual([
      { path: "large", reason: expect.stringContaining("no space left") },
    ]);
    expect(snapshot(project.root)).toEqual(after);
    free();
    await rollback(project, run, { undo: "all" });
    expect(snapshot(project.root)).toEqual(before);
  });

  test("gc makes room where there is none", async ({ skip }) => {
    skip(!canMount, NEEDS.mount);
    const made = await makeCrampedStore({ large: randomBytes(2048 * KB) });
    await made.record("rm large");
    expect(made.cramped(0, "store", "gc", "--keep-days", "0")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Reclaimed 2 MB"),
    });
    expect(made.issues()).toEqual([]);
  });
});

describe("as an ordinary user", () => {
  const cli = ({ root, env }, ...args) =>
    runProgram(asOrdinaryUser[0], [asOrdinaryUser[1], ...args], { cwd: root, env });
  const refusal = {
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/^agentdiff: Cannot use the store .* Make it writable.*\n$/),
  };

  test("a read-only store can be read, and refuses all that would write", async () => {
    const made = makeStore({ a: "a" });
    const run = await made.record("echo b > a");
    giveAway(made.base);
    made.sh(`chmod -R a-w ${made.store}`);
    const before = [made.snapshot(), snapshot(made.store)];
    expect(cli(made, "runs")).toMatchObject({ code: 0, stdout: expect.stringContaining(run) });
    expect(cli(made, "diff", run)).toMatchObject({ code: 0, stdout: expect.stringContaining("+b") });
    expect(cli(made, "verify").code).toBe(0);
    for (const args of [START, ["rollback", run, "--all"], ["store", "gc"]])
      expect(cli(made, ...args)).toEqual(refusal);
    expect([made.snapshot(), snapshot(made.store)]).toEqual(before);
  });

  test.each([
    ["", 0o000],
    ["packs", 0o500],
    ["leases", 0o500],
    ["lock.mdb", 0o400],
    ["work.lock", 0o000],
  ])("with the store's %j closed, the agent is not started", async (name, mode) => {
    const made = makeStore();
    await made.record("true");
    made.write({ a: "new" });
    giveAway(made.base);
    chmodSync(`${made.directory}/${name}`, mode);
    expect([cli(made, ...START), hasStarted(made)]).toEqual([refusal, false]);
  });

  test("a pack that may not be read is not taken for a damaged one", async () => {
    const made = makeStore({ a: "a" });
    await made.record("rm a");
    giveAway(made.base);
    const packs = made.packs();
    chmodSync(packs[0], 0);
    expect([cli(made, "store", "repair"), made.packs()]).toEqual([refusal, packs]);
  });
});
