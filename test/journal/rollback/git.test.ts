import { existsSync, readdirSync, readFileSync, renameSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as agentdiff from "../../../adapters/index.js";
import { storeDirectory } from "../../../journal/base/location.js";
import { exported } from "../../support/capsules.js";
import { historyLosses, makeRepository, PRUNE, REMOTE, SUBMODULE } from "../../support/git.js";
import { converse } from "../../support/prompts.js";
import { flipBit, record } from "../../support/stores.js";

const WIP = "git switch -qc wip; save b; git switch -q main";
const BUSY = `${WIP}; git gc -q; save c; git tag -am v1 v1; echo 1 >> a; git stash -qm first; echo 2 >> a; git stash -qm second
  echo staged >> c; git add c; echo unstaged >> c`;
const paths = (list) => list.map(({ path }) => path);

test.each([
  ["its git folder", "rm -rf .git"],
  ["all that is in its git folder", "rm -rf .git/*"],
  ["its whole folder", 'rm -rf "$PWD"'],
])("a project that lost %s gets back refs, stashes, index, reflogs and submodules", (_, script) => {
  const bench = makeRepository(`${SUBMODULE}; (cd lib; save d); ${BUSY}`);
  const judge = () => [
    bench.judge(),
    bench.judge("lib"),
    bench.reflogs(),
    bench.snapshot(),
    bench.read(".git/config"),
  ];
  const before = judge();
  const { stdout } = bench.cli("run", "--", "sh", "-c", script);
  expect(stdout).toMatch(/Recovery available: +YES/);
  return agentdiff.rollback(bench.project, "latest", { undo: "all" }).then(({ conflicts }) => {
    expect([conflicts, judge()]).toEqual([[], before]);
    bench.redo();
    bench.sh("git fsck --full --no-dangling");
  });
});

test("a branch and two stash entries return after a prune, below a later entry, and redo takes them again", () => {
  const bench = makeRepository(BUSY);
  const before = bench.sh("git stash list --format='%H %gs %gd' --date=raw; git log -g --format=%gs wip");
  const run = bench.agent(`git branch -qD wip; git stash clear; ${PRUNE}`);
  expect([run.status, run.losses.length]).toEqual(["review", 3]);
  bench.sh("git stash -qm later");
  const after = bench.judge();
  expect(bench.json("rollback", "latest", "--all", "--dry-run").actions.length).toBeGreaterThan(3);
  expect(bench.judge()).toBe(after);

  expect(bench.cli("rollback", run.run_id, "--all").code).toBe(0);
  const [later, ...rest] = bench
    .sh("git stash list --format='%H %gs %gd' --date=raw; git log -g --format=%gs wip")
    .split("\n");
  expect([later, rest.filter((line) => line !== "agentdiff rollback").join("\n")]).toEqual([
    expect.stringContaining("later"),
    before,
  ]);
  expect(bench.json("inspect", run.run_id).result.losses.map(({ undone }) => undone)).toEqual([
    true,
    true,
    true,
  ]);
  expect(bench.cli("redo").code).toBe(0);
  expect(bench.judge()).toBe(after);
});

test("a ref that exists moves only with --git", () => {
  const bench = makeRepository("save b; save c");
  const before = bench.judge();
  bench.agent("git rebase -q --onto HEAD~2 HEAD~1");
  const rebased = bench.sh("git rev-parse main");
  const plain = bench.json("rollback", "latest", "--all");
  expect([plain.notes, bench.sh("git rev-parse main")]).toEqual([
    expect.arrayContaining([expect.stringContaining("--git")]),
    rebased,
  ]);
  expect(bench.cli("rollback", plain.run_id, "--all", "--git").stdout).toContain("refs/heads/main");
  expect(bench.judge()).toBe(before);
});

test("a later commit keeps its branch, HEAD and the index where they are", async () => {
  const bench = makeRepository();
  const run = await bench.record("git switch -qc feature; save b; git tag agent");
  bench.sh("save mine");
  const git = () => bench.sh("git symbolic-ref HEAD; git rev-parse HEAD; git ls-files --stage");
  const later = git();
  const result = await bench.undo(run, { git: true });
  expect([paths(result.conflicts), paths(result.actions)]).toEqual([
    ["refs/heads/feature", "HEAD"],
    ["b", "refs/tags/agent"],
  ]);
  expect(git()).toBe(later);
});

test("what the user staged since stays staged", async () => {
  const bench = makeRepository();
  const run = await bench.record("save b");
  bench.sh("echo mine >> a; git add a");
  expect((await bench.undo(run, { git: true })).ok).toBe(true);
  expect(bench.sh("git log --format=%s; git status --short")).toBe("start\nM  a\n");
});

test("a rebase that stopped at a conflict is taken back whole", async () => {
  const bench = makeRepository("git switch -qc other; save a theirs; git switch -q main; save a ours");
  const before = bench.judge();
  const run = await bench.record("git rebase other >/dev/null 2>&1 || true");
  const stopped = bench.judge();
  await bench.undo(run, { git: true });
  expect([bench.judge(), existsSync(join(bench.root, ".git/rebase-merge"))]).toEqual([before, false]);
  bench.redo();
  expect(bench.judge()).toBe(stopped);
});

test("undo takes back commits prompt by prompt in an open conversation, and leaves pushed ones", async () => {
  const bench = makeRepository(REMOTE);
  const talk = converse(bench);
  await talk.prompt("Push", "save b", "git push -q");
  const pushed = bench.judge();
  await talk.prompt("Edit", "echo more >> a");
  const edited = bench.judge();
  await talk.prompt(
    "Commit",
    "git switch -qc feature; git commit -qam More",
    "git commit -q --amend -m Better",
  );
  const committed = bench.judge();

  const undo = () => agentdiff.undo(bench.project);
  expect([(await undo()).prompts[0].prompt, bench.judge()]).toEqual([3, edited]);
  bench.redo();
  expect(bench.judge()).toBe(committed);
  await undo();
  expect([(await undo()).prompts[0].prompt, bench.judge()]).toEqual([2, pushed]);
  expect((await undo()).notes).toContainEqual(
    expect.stringMatching(/refs\/heads\/main: .*1 commit.* remote/),
  );
  expect(bench.sh("git status --short --branch")).toBe("## main...origin/main\n D b\n");
  await expect(undo()).rejects.toThrow("nothing to undo");
});

test("a rollback during an open call is not that call's loss", async () => {
  const bench = makeRepository();
  const talk = converse(bench);
  await talk.prompt("Commit", "save b");
  await talk.fire("UserPromptSubmit", { prompt: "Wait" });
  const call = await talk.begin("true");
  const { run_id } = await agentdiff.rollback(bench.project, "latest", { undo: { step: 1 }, git: true });
  await talk.fire("PostToolUse", call);
  expect([bench.sh("git log --format=%s"), bench.json("inspect", run_id).result.losses]).toEqual([
    "start\n",
    [],
  ]);
});

test("another worktree's commits are not the run's, and the common folder returns for a linked one", async () => {
  const bench = makeRepository("git worktree add -q ../side");
  const run = await bench.record("save b; cd ../side; save c; echo x >> c; git stash -q");
  const theirs = bench.judge("../side");
  await bench.undo(run, { git: true });
  expect(bench.judge("../side").replace(/.*heads\/main.*/, "")).toBe(theirs.replace(/.*heads\/main.*/, ""));

  const side = agentdiff.findProject({ root: join(bench.base, "side"), store: bench.store });
  const before = bench.judge("../side");
  await agentdiff.rollback(side, await record(side, "rm -rf ../project/.git"), { undo: "all" });
  expect(bench.judge("../side")).toBe(before);
});

test("a nested clone returns with its history", async () => {
  const bench = makeRepository(
    "git clone -q . inner; cd inner; git config user.name t; git config user.email t@t; save b",
  );
  const before = bench.judge("inner");
  const run = await bench.record("rm -rf inner");
  expect([historyLosses(run), (await bench.undo(run)).conflicts]).toEqual([["git_history inner/.git"], []]);
  expect(bench.judge("inner")).toBe(before);
});

test("a removed repository returns without the hook that the run had planted", async () => {
  const bench = makeRepository();
  await converse(bench).prompt(
    "Plant",
    "sh -c 'echo true > .git/hooks/pre-$(echo commit)'",
    "sh -c 'rm -r .$(echo git)'",
  );
  expect((await agentdiff.rollback(bench.project, "latest", { undo: "all" })).conflicts).toEqual([]);
  expect(bench.sh("git log --format=%s; ls .git/hooks | grep -v sample || true")).toBe("start\n");
});

test("a damaged copy is a conflict, and no half repository is made", async () => {
  const bench = makeRepository("git gc -q");
  const run = await bench.record("rm -rf .git");
  const folder = join(storeDirectory(bench.project), "git");
  const pack = readdirSync(folder)
    .map((name) => join(folder, name))
    .find((path) => readFileSync(path).includes("PACK"));
  truncateSync(pack, 40);
  expect((await bench.undo(run)).conflicts).toEqual([
    { path: ".git", reason: expect.stringContaining("damaged") },
  ]);
  expect(existsSync(join(bench.root, ".git"))).toBe(false);
});

test("the backup shows in the status, survives gc, repair and relink, reaches no capsule, and expires", async () => {
  const bench = makeRepository(
    "save b; git commit -q --amend -m 'a-private-subject'; echo x >> a; git stash -q",
  );
  const before = bench.judge();
  const run = await bench.record("rm -rf .git");
  const { git } = bench.json("store", "status").bytes;
  expect(git).toBeGreaterThan(0);
  const capsule = exported(bench.project, run.run_id, true).text;
  expect(capsule).toContain("git.changed");
  expect(capsule).not.toMatch(/a-private-subject|"blob"|"data":"/);

  agentdiff.collectGarbage(bench.project);
  flipBit(join(storeDirectory(bench.project), "data.mdb"), 24);
  expect(agentdiff.repairStore(bench.project).repaired).toBe(true);
  const moved = { ...bench.project, root: join(bench.base, "moved") };
  renameSync(bench.root, moved.root);
  await record(moved, "true");
  agentdiff.relinkStore(moved, bench.root);
  await agentdiff.rollback(moved, run.run_id, { undo: "all" });
  agentdiff.collectGarbage(moved, { keepDays: 0 });
  expect(agentdiff.storeStatus(moved).bytes.git).toBe(0);
  renameSync(moved.root, bench.root);
  expect(bench.judge()).toBe(before);
});

test("borrowed objects are noted, and are a warning once history is lost", async () => {
  const bench = makeRepository(
    `git clone -q --bare . ../lender; echo "$PWD/../lender/objects" > .git/objects/info/alternates; git gc -q; ${WIP}`,
  );
  const before = bench.judge();
  const quiet = await bench.record("save c");
  expect([quiet.status, quiet.notes[0]]).toEqual([
    "passed",
    expect.stringMatching(/alternates: not protected/),
  ]);
  const run = await bench.record("rm -rf .git");
  expect(paths(run.observation_warnings)).toEqual([".git/objects/info/alternates"]);
  for (const each of [run, quiet]) await bench.undo(each, { git: true });
  expect(bench.judge()).toBe(before);
});

test("a stash entry goes only once its files are back", async () => {
  const stashes = async (later) => {
    const bench = makeRepository("echo mine >> a");
    const run = await bench.record("git stash -q");
    bench.sh(later);
    await bench.undo(run, { git: true });
    return bench.sh("git stash list").split("\n").length - 1;
  };
  expect([await stashes("true"), await stashes("echo later > a")]).toEqual([0, 1]);
});

test.each([
  ["untracked", "mkdir node_modules; echo mine > node_modules/patched", "stash^3"],
  ["tracked", "mkdir node_modules; save node_modules/patched; echo mine >> node_modules/patched", "stash"],
])("a stash entry that holds an unobserved %s file stays", async (_, setUp, holder) => {
  const bench = makeRepository(`${setUp}; echo mine >> a`);
  const { notes } = await bench.undo(await bench.record("git stash -qu"), { git: true });
  expect(notes).toContainEqual(expect.stringContaining("the entry stays"));
  expect([bench.read("a"), bench.sh(`git show ${holder}:node_modules/patched`)]).toEqual(
    Array(2).fill(expect.stringContaining("mine")),
  );
});

test("a stash entry that also holds files above the root stays", () => {
  const bench = makeRepository("mkdir app; save app/b; echo mine >> a; echo mine >> app/b");
  const root = join(bench.root, "app");
  bench.agent("git stash -q", "--root", root);
  const { notes } = bench.json("rollback", "latest", "--all", "--git", "--root", root);
  expect(notes).toContainEqual(expect.stringContaining("the entry stays"));
  expect(bench.read("app/b")).toContain("mine");
  expect(bench.sh("git show stash:a")).toContain("mine");
});

test("a nested clone is not rebuilt through a link", async () => {
  const bench = makeRepository("git clone -q . vendor/lib");
  const run = await bench.record("rm -rf vendor/lib");
  bench.sh("mkdir ../elsewhere; ln -s ../../elsewhere vendor/lib");
  const { conflicts } = await bench.undo(run, { git: true });
  expect(conflicts).toContainEqual({
    path: "vendor/lib/.git",
    reason: expect.stringContaining("is a link now"),
  });
  expect(readdirSync(join(bench.base, "elsewhere"))).toEqual([]);
});
