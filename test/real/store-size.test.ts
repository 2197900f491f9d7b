import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { expect, test } from "vitest";
import { rollback } from "../../adapters/index.js";
import { fiftyRuns } from "../support/fifty-runs.js";
import { REPOSITORY } from "../support/project.js";
import { NEEDS } from "../support/skips.js";
import { canMount, makeCrampedStore } from "../support/small-disk.js";
import { beginRun, makeStore } from "../support/stores.js";

test("fifty runs over one unchanged 100 MB file, some killed, leave one copy after gc", () => fiftyRuns(100));

test("however little room is left, a run is recorded or refused, and the history stays readable", async ({
  skip,
}) => {
  skip(!canMount, NEEDS.mount);
  const made = await makeCrampedStore({ a: "a" });
  const before = made.snapshot();
  const older = await made.record("true");
  const codes = new Set();
  for (let room = 0; room < 160; room += 8) {
    const known = made.runIds();
    const { code, stderr } = made.cramped(room * 1024, "run", "--", "sh", "-c", "seq 30 | xargs touch; rm a");
    codes.add(code);
    expect(stderr, `${room} KB`).toMatch(code === 0 ? /^$/ : /Free some space/);
    expect(made.cramped(0, "runs", "--limit", "100")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(older),
    });
    for (const run of made.runIds().filter((id) => !known.includes(id)))
      await rollback(made.project, run, { undo: "all", confirm: () => true });
    expect([made.snapshot(), made.issues()], `${room} KB`).toEqual([before, []]);
  }
  expect(codes).toEqual(new Set([0, 1]));
});

test("gc in one process, again and again, harms no run, rollback or reader in another", async () => {
  const made = makeStore({ kept: randomBytes(600_000) });
  await made.record("true");
  const loop = `const { collectGarbage } = await import("${REPOSITORY}/dist/adapters/index.js");
    process.stdin.on("end", () => process.exit()).resume();
    setInterval(() => collectGarbage(${JSON.stringify(made.project)}, { keepDays: 0 }).reclaimed_bytes && console.log(), 5);`;
  const collector = spawn(process.execPath, ["--input-type=module", "-e", loop], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exit = once(collector, "exit");
  try {
    await once(collector.stdout, "data");
    for (let round = 0; round < 25; round++) {
      made.write({ draft: randomBytes(300_000) });
      const before = made.snapshot();
      using recorder = await beginRun(made.project);
      made.sh("rm kept draft");
      await recorder.capture("step");
      expect(made.issues()).toEqual([]);
      expect([(await rollback(made.project, recorder.id, { undo: "all" })).ok, made.snapshot()]).toEqual([
        true,
        before,
      ]);
      recorder.finish({ execution: "ok" });
      expect(made.issues()).toEqual([]);
    }
  } finally {
    collector.stdin.end();
  }
  expect(await exit).toEqual([0, null]);
});
