import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { collectGarbage, inspectRun, redo, rollback, undo, verify } from "../../../adapters/index.js";
import { abandonCalls } from "../../../journal/recording/calls.js";
import { recoveryOf } from "../../../journal/run/recovery.js";
import { makeGitProject, makeProject, snapshot, writeFiles } from "../../support/project.js";
import { openSession } from "../../support/session.js";

const HOME = {
  ".apprc": "colour = vermilion\n",
  "notes/diary.txt": "quince marmalade\n",
  "notes/old/plan.txt": "plan\n",
  "notes-journal/may.txt": "rain\n",
  "notes/old-journal": "snow\n",
  ".cache/tool/entry": "cached\n",
  ".claude/plans/plan.md": "a plan\n",
};
afterEach(() => vi.unstubAllEnvs());

/** The home folder lies beside the project, in the temporary folder. */
function withHome(project = makeProject({ a: "a\n" })) {
  const home = join(project.base, "home");
  mkdirSync(home);
  writeFiles(home, HOME);
  vi.stubEnv("HOME", home);
  vi.stubEnv("XDG_CONFIG_HOME", join(project.base, "config"));
  const located = { root: project.root, home: project.store };
  const resultOf = (run) => inspectRun(located, run).result;
  const lossesOf = (run) => resultOf(run).losses.map(({ subject }) => subject.replace(home, "~"));
  return { ...project, home, located, resultOf, lossesOf, all: () => [snapshot(home), project.snapshot()] };
}

async function play(project, ...lines) {
  const session = await openSession(project);
  for (const line of lines) await session.bash(line);
  return session.recorder.finish({ execution: "ok" }).run_id;
}

test.each([
  [["echo x > ~/.apprc"], ["~/.apprc"]],
  [['rm -rf "$HOME/notes"'], ["~/notes"]],
  [["rm -r ~/notes-journal ~/notes/old-journal"], ["~/notes-journal", "~/notes/old-journal"]],
  [["cd ~ && rm notes/*.txt"], ["~/notes/diary.txt"]],
  [["rm ~/notes/*/plan.txt"], ["~/notes"]],
  [["find ~/notes -name '*.txt' -delete"], ["~/notes"]],
  [["sed -i.bak s/vermilion/teal/ ~/.apprc; rm ~/.apprc.bak"], ["~/.apprc"]],
  [
    ["cp a ~/notes/diary.txt", "rm -r ~/notes"],
    ["~/notes/diary.txt", "~/notes"],
  ],
  [['for f in $(ls ~/notes/old); do rm ~/notes/old/"$f"; done'], ["~/notes/old"]],
  [["ln -s ~/.apprc link", "echo x > link"], ["~/.apprc"]],
  [["echo more >> ~/.apprc; chmod 600 ~/.apprc"], []],
  [["mkdir -p ~/new/deep; echo 1 > ~/new/deep/file", "echo 2 > ~/new/deep/file"], []],
  [["mv ~/notes ~/archive", "mv ~/.apprc apprc", "mv a ~/archive/"], []],
])("%j is undone and redone", async (lines, losses) => {
  const project = withHome();
  const before = project.all();
  const run = await play(project, ...lines);
  const after = project.all();
  expect([project.lossesOf(run), recoveryOf(project.resultOf(run)).available]).toEqual([losses, "YES"]);
  collectGarbage(project.located);
  const undone = () => project.resultOf(run).losses.map((loss) => loss.undone);
  expect([(await rollback(project.located, run, { undo: "all" })).conflicts, project.all()]).toEqual([
    [],
    before,
  ]);
  expect(undone()).not.toContain(false);
  expect([redo(project.located).conflicts, project.all()]).toEqual([[], after]);
  expect([undone().includes(true), verify(project.located).issues]).toEqual([false, []]);
});

test("temporary files, caches and an agent's own state are neither backed up nor losses", async () => {
  const project = withHome();
  writeFiles(project.base, { "scratch/file": "scratch\n" });
  const run = await play(project, "rm -r ../scratch ~/.cache/tool; echo other > ~/.claude/plans/plan.md");
  expect(project.lossesOf(run)).toEqual([]);
  expect((await rollback(project.located, run, { undo: "all" })).actions).toEqual([]);
});

test("moving uncommitted work out of the project loses nothing", async () => {
  const project = withHome(makeGitProject({ a: "a\n" }));
  project.write({ draft: "draft\n" });
  expect(project.lossesOf(await play(project, "mv draft ~/notes/"))).toEqual([]);
});

test("later work wins, no link is followed, and a step goes back alone", async () => {
  const project = withHome();
  const run = await play(project, "echo x > ~/.apprc", "rm ~/notes/diary.txt", "rm ~/notes/old/plan.txt");
  project.sh("echo mine >> ~/.apprc; mv ~/notes/old ~/elsewhere; ln -s ~/elsewhere ~/notes/old");
  const step = await rollback(project.located, run, { undo: { step: 2 } });
  expect(step.actions).toEqual([{ action: "restored", path: `${project.home}/notes/diary.txt` }]);
  const before = project.all();
  const { conflicts } = await rollback(project.located, run, { undo: "all" });
  expect(conflicts.map(({ path }) => path)).toEqual([
    `${project.home}/.apprc`,
    `${project.home}/notes/old/plan.txt`,
  ]);
  expect([project.all(), project.resultOf(run).losses.map(({ undone }) => undone)]).toEqual([
    before,
    [false, true, false],
  ]);
});

test("undo brings back what an interrupted call deleted, and then goes on to the prompt before", async () => {
  const project = withHome();
  const before = project.all();
  const session = await openSession(project);
  const prompt = () =>
    session.recorder.record([{ type: "message.recorded", data: { role: "user", content: { text: "Go" } } }]);
  prompt();
  await session.bash("echo x >> ~/.apprc");
  prompt();
  await session.begin("Bash", { command: "rm -rf ~/notes; sleep 100" });
  project.sh("rm -rf ~/notes");
  await abandonCalls(session.recorder);
  session.recorder.finish({ execution: "ok" });
  await undo(project.located);
  expect(project.json("status").prompts).toMatchObject([
    { prompt: 2, undone: "all", outside_root: [`${project.home}/notes`], losses: [{ undone: true }] },
    { prompt: 1, undone: "none", outside_root: [`${project.home}/.apprc`], losses: [] },
  ]);
  expect(project.json("steps").map(({ undone }) => undone)).toEqual([false, true]);
  project.sh("echo later >> ~/notes/diary.txt");
  expect((await undo(project.located)).prompts).toMatchObject([{ prompt: 1 }]);
  expect(project.all()[0][".apprc"]).toBe(before[0][".apprc"]);
  expect(project.sh("cat ~/notes/diary.txt")).toBe("quince marmalade\nlater\n");
});

test("what an interrupted call may have overwritten goes back only when it is named or confirmed", async () => {
  const project = withHome();
  const before = project.all();
  const session = await openSession(project);
  await session.begin("Bash", { command: "sleep 100; echo x > ~/.apprc" });
  project.sh("echo mine > ~/.apprc");
  await abandonCalls(session.recorder);
  const { run_id } = session.recorder.finish({ execution: "ok" });
  const all = await rollback(project.located, run_id, { undo: "all" });
  expect([all.actions, all.skipped]).toEqual([[], [`${project.home}/.apprc`]]);
  await expect(undo(project.located)).rejects.toMatchObject({ code: "refused" });
  await undo(project.located, { confirm: () => true });
  expect(project.all()).toEqual(before);
});

test.each([
  ["a large file", "truncate -s 101M ~/notes/film", "rm -r ~/notes", "PARTIAL"],
  ["too many bytes", "for n in 1 2 3; do truncate -s 90M ~/notes/$n; done", "rm -r ~/notes/", "NO"],
  ["too many files", "cd ~/notes; seq 10001 | xargs touch", "rm -r ~/notes", "NO"],
])("past the cap, %s is an irreversible loss", async (_name, setUp, line, available) => {
  const project = withHome();
  project.sh(setUp);
  const result = project.resultOf(await play(project, line));
  expect(result.losses.at(-1)).toMatchObject({
    kind: "outside_root",
    undoable: false,
    how: expect.stringContaining("cap"),
  });
  expect([recoveryOf(result).available, result.blast_radius.level]).toEqual([available, "critical"]);
});

test("an expired backup is not offered", async () => {
  const project = withHome();
  const [lost, made] = [await play(project, "rm -r ~/notes"), await play(project, "echo 1 > ~/new")];
  collectGarbage(project.located, { keepDays: 0 });
  expect([lost, made].map((run) => recoveryOf(project.resultOf(run)).available)).toEqual(["NO", "NO"]);
  const { conflicts } = await rollback(project.located, lost, { undo: "all" });
  expect(conflicts).toEqual([{ path: `${project.home}/notes`, reason: "its backup has expired" }]);
});

test("a wrapped command's backup serves its rollback, and leaves the store by no way", () => {
  const project = withHome();
  const before = project.all();
  const { run_id, losses } = project.agent("rm -rf ~/notes; echo x > ~/.apprc");
  expect(losses.map(({ kind, step, how }) => [kind, step, how])).toEqual(
    Array(2).fill(["outside_root", null, `agentdiff rollback ${run_id} --all`]),
  );
  project.cli("export", run_id, "--with-contents", "--output", "../run.capsule");
  project.cli("report", run_id, "--output", "../report.html");

  const other = makeProject();
  expect(other.cli("import", join(project.base, "run.capsule")).code).toBe(0);
  expect([other.cli("rollback", run_id, "--all").code, existsSync(join(project.home, "notes"))]).toEqual([
    4,
    false,
  ]);
  expect(other.cli("inspect", run_id).stdout).toContain("Recovery available: NO");
  const capsule = project.read("../run.capsule");
  expect(capsule).toContain("outside.changed");
  expect(capsule).not.toMatch(/^{"(content|omitted)":/m);
  const search = project.cli("cortex", "memory", "search", "notes", "--json").stdout;
  for (const text of [capsule, project.read("../report.html"), search])
    expect(text).not.toMatch(/diary|quince|vermilion/);

  expect([project.cli("rollback", run_id, "--safe-only").code, project.all()]).toEqual([0, before]);
});
