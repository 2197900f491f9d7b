import { existsSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listRuns, relinkStore, rollback, verify } from "../../../adapters/index.js";
import { AGENTDIFF, runProgram, snapshot } from "../../support/project.js";
import { beginRun, makeStore, record, recordConversation, runsOfConversation } from "../../support/stores.js";

async function renamedProject(script = "echo changed > a; echo KEY=2 > .env") {
  const old = makeStore({ a: "a", b: "b", ".env": "KEY=1" });
  const before = old.snapshot();
  const run = await old.record(script);
  const project = { root: join(old.base, "renamed"), home: old.store };
  renameSync(old.root, project.root);
  return { old, run, before, project };
}

test("a renamed project is pointed to relink, which brings its history along", async () => {
  const { old, run, before, project } = await renamedProject();
  const cli = (...args) => runProgram(AGENTDIFF, args, { cwd: project.root, env: old.env });
  expect(cli("runs").stdout).toContain(`agentdiff store relink ${old.root}`);
  symlinkSync(project.root, old.root);
  await expect(rollback(project, "latest", { undo: "all" })).rejects.toMatchObject({
    hint: expect.stringContaining(`relink ${old.root}`),
  });

  expect(cli("store", "relink", "../project/").stdout).toBe(
    `Brought 1 run from ${old.root} to ${project.root}.\n`,
  );
  expect((await rollback(project, run, { undo: "all" })).ok).toBe(true);
  expect([snapshot(project.root), existsSync(old.directory)]).toEqual([before, false]);
});

test("where the new root has runs already, both histories can be undone, secrets included", async () => {
  const { old, run, before, project } = await renamedProject();
  const newer = await record(project, "rm b; echo KEY=3 > .env");
  const heads = [verify(old.project, run).head, verify(project, newer).head];
  symlinkSync(project.root, old.root);

  expect(relinkStore(project, old.root)).toMatchObject({ runs: 1, merged: true });
  expect(listRuns(project).map(({ run_id }) => run_id)).toEqual([newer, run]);
  expect([run, newer].map((id) => verify(project, id).head)).toEqual(heads);
  expect(verify(project)).toMatchObject({ ok: true, signed: true });
  for (const id of [newer, run]) expect((await rollback(project, id, { undo: "all" })).conflicts).toEqual([]);
  expect([snapshot(project.root), existsSync(old.directory)]).toEqual([before, false]);
});

test("a deleted secret returns even if the two stores had different keys", async () => {
  const { old, run, before, project } = await renamedProject("rm .env");
  rmSync(join(old.store, "secret.key"));
  await record(project, "true");
  relinkStore(project, old.root);
  await rollback(project, run, { undo: "all" });
  expect([snapshot(project.root), verify(project).issues]).toEqual([before, []]);
});

test("a wrong root, a live run and a damaged store are refused, and nothing moves", async () => {
  const { project: former, root, base, store, record: recordThere, packs, directory } = makeStore({ a: "a" });
  await recordThere("rm a");
  const project = { root: base, home: store };
  expect(() => relinkStore(project, join(base, "never"))).toThrow(/holds no store for/);
  expect(() => relinkStore(former, root)).toThrow(/root already/);
  {
    using _ = await beginRun(former);
    expect(() => relinkStore(project, root)).toThrow(/still running/);
  }
  await record(project, "true");
  rmSync(packs()[0]);
  expect(() => relinkStore(project, root)).toThrow(/fails verification, so nothing was merged/);
  expect([existsSync(directory), listRuns(project).length]).toEqual([true, 1]);
});

test("a conversation that went on at the new root keeps its runs from both stores", async () => {
  const old = makeStore({ a: "a" });
  const runs = [await recordConversation(old.project, "talk"), await recordConversation(old.project, "talk")];
  const project = { root: join(old.base, "renamed"), home: old.store };
  renameSync(old.root, project.root);
  runs.push(await recordConversation(project, "talk"));
  relinkStore(project, old.root);
  expect([runsOfConversation(project, "talk"), verify(project).issues]).toEqual([runs, []]);
});
