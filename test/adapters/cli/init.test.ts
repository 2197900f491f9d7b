import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { validatePolicy } from "../../../adapters/index.js";
import { everydayPolicy } from "../../../adapters/system/policy-file/everyday.js";
import { initPolicy } from "../../../adapters/system/policy-file/init.js";
import {
  AGENTDIFF,
  makeGitProject,
  makeProject,
  runProgram,
  tempDir,
  writeFiles,
} from "../../support/project.js";

/** A person with a home of their own, and no agent on their PATH. */
function person(project, files = {}) {
  const home = tempDir();
  const bin = tempDir();
  writeFiles(home, files);
  project.sh(`ln -s "$(command -v git)" ${bin}/git`);
  const env = { ...project.env, HOME: home, PATH: bin };
  return {
    home,
    in: (folder, ...args) => runProgram(AGENTDIFF, args, { cwd: join(project.root, folder), env }),
  };
}

test("init sets up the agents that it finds, leaves only the policy for git, and may be run again", () => {
  const project = makeGitProject({ "src/a": "a", ".codex/config.toml": "" });
  const me = person(project, { ".claude/settings.json": "{}" });
  project.write({ ".claude/settings.local.json": '{ "model": "mine" }' });
  const { code, stdout } = me.in("src", "init");
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /Wrote agentdiff.yaml.*\n.*30 days.*\nClaude Code: hooks installed in .claude\/settings.local.json/,
  );
  expect(stdout).toContain("Codex: hooks installed in .codex/hooks.json");
  expect(project.sh("git status --porcelain -uall")).toBe("?? agentdiff.yaml\n");
  expect(JSON.parse(project.read(".claude/settings.local.json"))).toMatchObject({
    model: "mine",
    hooks: { PreToolUse: [{}] },
  });

  const before = [project.snapshot(), project.read(".git/info/exclude")];
  project.sh("rm agentdiff.schema.json");
  expect(JSON.parse(me.in(".", "init", "--json").stdout)).toMatchObject({
    policy: { written: false, version: 2 },
    hooks: [{ changed: false }, { changed: false }],
  });
  expect([project.snapshot(), project.read(".git/info/exclude")]).toEqual(before);
  expect(me.in(".", "hooks", "uninstall", "claude").stdout).toContain("were removed");
  expect(project.read(".claude/settings.local.json")).toBe('{ "model": "mine" }');
});

test("in a worktree it sets up the main checkout, and takes over the hooks of an earlier install", () => {
  const project = makeGitProject({ a: "a" });
  const me = person(project);
  project.sh("git worktree add -q ../tree");
  expect(me.in("../tree", "init", "--agent", "claude", "--agent", "codex").code).toBe(0);
  expect(
    ["agentdiff.yaml", ".claude/settings.local.json", ".codex/hooks.json", "../tree/.codex"].filter(
      (path) => !existsSync(join(project.root, path)),
    ),
  ).toEqual([]);
  expect(me.in("../tree", "doctor").stdout).toContain(join(project.root, ".claude/settings.local.json"));
  me.in(".", "hooks", "install", "claude");
  expect(me.in(".", "init", "--agent", "claude").stdout).toContain("moved out of");
  expect(project.read(".claude/settings.json")).not.toContain("agentdiff");
});

test("it keeps a policy, writes to no tracked file, and installs nothing beside a broken policy", () => {
  const project = makeGitProject({ "agentdiff.yml": "version: 1\n", ".codex/hooks.json": "{}" });
  const me = person(project);
  expect(me.in(".", "init").stdout).toMatch(
    /Kept agentdiff.yml, a version 1.*\nCodex has no hooks: git tracks/,
  );
  project.write({ "agentdiff.yml": "version: 7\n" });
  expect(me.in(".", "init", "--agent", "claude")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("line 1"),
  });
  expect(project.sh("git status --porcelain --ignored")).toBe(" M agentdiff.yml\n");
});

test("one agent's unusable settings fail init, and the others still get their hooks", () => {
  const project = makeGitProject({ "a.txt": "a" });
  project.write({ ".cursor/hooks.json": "{ // mine", ".opencode/opencode.json": "{}" });
  const { code, stdout, stderr } = person(project).in(".", "init");
  expect(code).toBe(2);
  expect(stderr).toContain(".cursor/hooks.json is not valid JSON");
  expect(stdout).toMatch(/OpenCode: hooks installed.*Cursor: the hooks could not be installed/s);
  expect(project.read(".cursor/hooks.json")).toBe("{ // mine");
});

test("--user holds for every project, and a project then needs nothing more", () => {
  const project = makeProject({ a: "a" });
  const me = person(project);
  expect(me.in(".", "init", "--user").stdout).toContain("No agent was found");
  expect(me.in(".", "init", "--user", "--agent", "claude").code).toBe(0);
  expect(readFileSync(join(me.home, ".claude/settings.json"), "utf8")).toContain("hooks handle claude");
  expect(me.in(".", "init").stdout).toContain("were already in ~/.claude/settings.json");
  expect(Object.keys(project.snapshot())).toEqual(["a"]);
  expect(me.in(".", "policy", "explain", "--command", "npm publish").stdout).toMatch(
    /^ask npm publish\n.*\.config\/agentdiff\/agentdiff\.yaml:\d+/,
  );
});

test("--no-hooks writes only the policy, and the home folder is no project", () => {
  const project = makeProject({ ".claude/x": "" });
  const me = person(project);
  expect(JSON.parse(me.in(".", "init", "--no-hooks", "--json").stdout)).toMatchObject({
    policy: { written: true },
    hooks: [],
    notes: [],
  });
  expect(me.in(".", "init", "--root", me.home)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--user"),
  });
  expect(existsSync(join(me.home, "agentdiff.yaml"))).toBe(false);
});

test.each(["agentdiff.yaml", "agentdiff.json"])("the everyday preset as %s", async (name) => {
  const { root } = makeProject();
  initPolicy(root, { preset: "everyday", output: join(root, name) });
  expect(await validatePolicy({ root })).toMatchObject({ warnings: [], policy: everydayPolicy() });
});
