// Real SQLite, through Python's module, writes the databases and judges them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test, vi } from "vitest";
import { openProject } from "../../adapters/system/open-project.js";
import { stagingPath } from "../../journal/capture/restore.js";
import { rollbackRun } from "../../journal/rollback/rollback.js";
import { makeProject } from "../support/project.js";
import { openSession } from "../support/session.js";

/** Runs its arguments as SQL. `die` leaves without closing, and `serve` goes on with the lines of its input. */
const CLIENT = `import os, sqlite3, sys
db = sqlite3.connect("app.db", isolation_level=None)
for sql in sys.argv[1:]:
    if sql == "die": os._exit(0)
    if sql == "serve":
        for line in sys.stdin: print(db.execute(line).fetchall(), flush=True)
    else: print(db.execute(sql).fetchall())
db.close()
`;
const insert = (rows) =>
  `insert into t(v) with recursive n(i) as (select 1 union all select i+1 from n where i<${rows}) select randomblob(300) from n`;
const sql = (...statements) => `python3 client.py ${statements.map((text) => `"${text}"`).join(" ")}`;

function makeDatabase(mode = "wal") {
  const project = makeProject({ "client.py": CLIENT });
  project.sh(sql(`pragma journal_mode=${mode}`, "create table t(v)", insert(50)));
  const state = () =>
    project.sh(sql("pragma integrity_check", "select count(*) from t")).replace(/\W+/g, " ").trim();
  async function serve() {
    const child = spawn("python3", ["client.py", "serve"], {
      cwd: project.root,
      stdio: ["pipe", "pipe", "inherit"],
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    const ask = (statement) => {
      child.stdin.write(`${statement}\n`);
      return lines.next();
    };
    await ask("select count(*) from t");
    const stop = (how) => {
      if (how === "killed") child.kill("SIGKILL");
      else child.stdin.end();
      return once(child, "exit");
    };
    return { pid: child.pid, ask, stop };
  }
  return { ...project, state, serve };
}

test.each(["closed", "killed"])(
  "rows that a server committed after a migration survive, once it is %s",
  async (how) => {
    const project = makeDatabase();
    const { run_id } = project.agent(sql("alter table t add column w"));
    const server = await project.serve();
    await server.ask(insert(100));
    expect(project.cli("rollback", run_id, "--all").code).toBe(4);
    await server.stop(how);
    const { conflicts, actions } = project.json("rollback", run_id, "--all", "--merge");
    expect([conflicts, actions]).toEqual([
      [{ path: "app.db", reason: "the database was changed afterwards" }],
      [],
    ]);
    expect(project.state()).toBe("ok 150");
  },
);

test.each(["closed", "killed"])(
  "rows deleted under a server return once it is %s, and not before",
  async (how) => {
    const project = makeDatabase();
    const server = await project.serve();
    await server.ask(insert(10));
    const { run_id } = project.agent(sql("delete from t"));
    const refused = project.cli("rollback", run_id, "--all");
    expect([refused.code, refused.stdout]).toEqual([
      4,
      expect.stringContaining(`open in process ${server.pid} (`),
    ]);
    await server.stop(how);
    expect(project.cli("rollback", run_id, "--all").code).toBe(0);
    expect(project.state()).toBe("ok 60");
    expect([project.json("rollback", run_id, "--all").conflicts, project.state()]).toEqual([[], "ok 60"]);
    expect([project.json("redo").conflicts, project.json("rollback", run_id, "--all").conflicts]).toEqual([
      [],
      [],
    ]);
    expect(project.state()).toBe("ok 60");
  },
);

test("a query under a server is no conflict", async () => {
  const project = makeDatabase();
  const server = await project.serve();
  await server.ask(insert(10));
  const { run_id } = project.agent(`${sql("select count(*) from t")}; echo new > new`);
  expect(project.json("rollback", run_id, "--all")).toMatchObject({
    conflicts: [],
    actions: [{ path: "new" }],
  });
});

test("a database that was deleted under a server does not return while it runs", async () => {
  const project = makeDatabase();
  const server = await project.serve();
  const { run_id } = project.agent("rm app.db*");
  expect(project.json("rollback", run_id, "--all").actions).toEqual([]);
  await server.stop("closed");
  expect([project.json("rollback", run_id, "--all").conflicts, project.state()]).toEqual([[], "ok 50"]);
});

test.each([
  ["a log that the run left", "wal", sql("delete from t", "die")],
  ["a hot journal", "delete", sql("pragma cache_size=1", "begin", "delete from t", insert(200), "die")],
  ["a kept journal", "persist", sql("pragma journal_mode=persist", "delete from t", "vacuum")],
  ["a move", "wal", `${sql("delete from t", "die")}; mkdir old; mv app.db* old`],
])(
  "%s: --path on the database takes all its files back, and redo brings all of them again",
  (_name, mode, script) => {
    const project = makeDatabase(mode);
    const before = project.snapshot();
    const { run_id } = project.agent(script);
    const after = project.snapshot();
    const narrowing = existsSync(join(project.root, "app.db-wal")) ? ["--path", "app.db-wal"] : [];
    expect([project.json("rollback", run_id, "--all", ...narrowing).conflicts, project.snapshot()]).toEqual([
      [],
      before,
    ]);
    expect([project.json("redo").conflicts, project.snapshot()]).toEqual([[], after]);
  },
);

test("steps are undone across a checkpoint, but not past a later write", async () => {
  const project = makeDatabase();
  const session = await openSession(project);
  await session.bash(sql(insert(1), "die"));
  project.sh(sql("pragma wal_checkpoint(truncate)"));
  await session.bash(sql(insert(2), "die"));
  project.sh(sql(insert(4), "die"));
  await session.bash(sql("delete from t"));
  const { run_id } = session.recorder.finish({ execution: "ok" });
  expect([project.cli("rollback", run_id, "--step", "2").code, project.state()]).toEqual([4, "ok 0"]);
  expect([project.cli("rollback", run_id, "--all").code, project.state()]).toEqual([4, "ok 57"]);
});

test("--path on the database undoes a change of yours that also left a log", async () => {
  const project = makeDatabase();
  const session = await openSession(project);
  await session.bash("true");
  project.sh(sql(insert(1), "pragma wal_checkpoint(truncate)", insert(2), "die"));
  await session.bash("echo new > new");
  const { run_id } = session.recorder.finish({ execution: "ok" });
  const { conflicts } = project.json("rollback", run_id, "--all", "--path", "app.db");
  expect([conflicts, project.state()]).toEqual([[], "ok 50"]);
});

test("a database that cannot be replaced keeps its log", async () => {
  const project = makeDatabase();
  const { run_id } = project.agent(sql(insert(1), "pragma wal_checkpoint(truncate)", insert(2), "die"));
  const after = project.snapshot();
  using store = openProject({ root: project.root, home: project.store });
  // The last check before the first change. Without its staged copy, the rename of the database fails.
  vi.spyOn(store.ports.processes, "holdersOf").mockImplementation(() => {
    rmSync(join(project.root, stagingPath("app.db")), { force: true });
    return [];
  });
  onTestFinished(() => void vi.restoreAllMocks());
  const { ok } = await rollbackRun(store, run_id, { undo: "all" });
  expect([ok, project.snapshot(), project.state()]).toEqual([false, after, "ok 53"]);
});

test("a log that goes with its database is not reported as kept", () => {
  const project = makeDatabase();
  const { run_id } = project.agent(sql(insert(1), "pragma wal_checkpoint(truncate)", insert(2), "die"));
  expect(project.json("rollback", run_id, "--all", "--path", "app.db").skipped).toEqual([]);
  expect(project.cli("undo").stderr).toContain("no prompt's changes still stand");
});

test("restoring a folder keeps a database whose log holds your own commits", () => {
  const project = makeDatabase();
  const { run_id } = project.agent(sql(insert(1)));
  project.sh(sql(insert(2), "die"));
  const { conflicts, actions } = project.json("restore", ".", "--at", `${run_id}:0`);
  expect([conflicts.map(({ path }) => path), actions]).toEqual([["app.db-wal"], []]);
  expect(project.json("restore", "app.db", "--at", `${run_id}:0`).notes).toEqual([
    expect.stringContaining("your own edits"),
  ]);
  expect(project.state()).toBe("ok 50");
});
