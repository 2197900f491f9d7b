import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { installHooks, uninstallHooks } from "../../../../adapters/agents/hooks/install.js";
import { findAgents, setUpHooks } from "../../../../adapters/agents/hooks/set-up.js";
import { checkHooks } from "../../../../adapters/cli/doctor/hooks.js";
import { AGENTDIFF, makeGitProject, makeProject, tempDir, writeFiles } from "../../../support/project.js";

function settle(agent, files = {}, make = makeProject) {
  const project = make({ "src/a": "", ...files });
  const home = tempDir();
  vi.stubEnv("HOME", home);
  const site = { agent, root: project.root, scope: "project" } as const;
  return {
    ...project,
    home,
    site,
    install: (scope = "project") =>
      installHooks({ ...site, scope }, [process.execPath, AGENTDIFF, "hooks", "handle", agent]),
    check: (root = project.root, cwd = root) =>
      checkHooks({ root, home: project.store }, cwd).find(({ name }) => name === `${agent} hooks`),
  };
}

test.for([
  ["gemini", ".gemini/settings.json", '// mine\n{\n  "ui": { "theme": "x" } /* dark */\n}\n'],
  ["gemini", ".gemini/settings.json", '{\r\n  "hooks": {\r\n    "disabled": ["lint"]\r\n  }\r\n}'],
  ["cursor", ".cursor/hooks.json", '{"version":1,"hooks":{"stop":[{"command":"./mine.sh"}]}}'],
  ["cursor", ".cursor/hooks.json", '\ufeff{\r\n  "version": 1,\r\n  "mine": 1\r\n}\r\n'],
  ["cursor", ".cursor/hooks.json", undefined],
  ["copilot", ".github/hooks/agentdiff.json", undefined],
])("%s's %s is as it was after an install and an uninstall: %j", ([agent, file, text]) => {
  const { install, check, site, read, root, home } = settle(agent, text ? { [file]: text } : {});
  writeFiles(home, {
    ".gemini/trustedFolders.json": JSON.stringify({ [root]: "TRUST_FOLDER" }),
    ".copilot/config.json": JSON.stringify({ trustedFolders: [root] }),
  });
  expect([install().changed, install().changed, check().state]).toEqual([true, false, "yes"]);
  expect([uninstallHooks(site).changed, uninstallHooks(site).changed, check().state]).toEqual([
    true,
    false,
    "no",
  ]);
  expect(existsSync(join(root, file)) ? read(file) : undefined).toBe(text);
});

test.for([
  ["codex", ".codex/hooks.json", "utf8", "byte-order mark"],
  ["gemini", ".gemini/settings.json", "utf8", "byte-order mark"],
  ["copilot", ".github/hooks/agentdiff.json", "utf8", "byte-order mark"],
  ["codex", ".codex/hooks.json", "utf16le", "is UTF-16"],
])(
  "%s cannot read %s in %s with a mark, and the install and doctor say so",
  ([agent, file, encoding, cause]) => {
    const bytes = Buffer.from('\ufeff{\r\n  "version": 1,\r\n  "mine": 1\r\n}', encoding);
    const { install, check, site, root } = settle(agent, { [file]: bytes });
    expect(install().notes).toContainEqual(expect.stringContaining(cause));
    expect(check()).toMatchObject({ state: "broken", detail: expect.stringContaining(cause) });
    uninstallHooks(site);
    expect(readFileSync(join(root, file))).toEqual(bytes);
  },
);

test("doctor says that Copilot CLI cannot read a hook file with a comment", () => {
  const file = ".github/hooks/agentdiff.json";
  const { install, check, read, write } = settle("copilot");
  install();
  write({ [file]: `// mine\n${read(file)}` });
  expect(check()).toMatchObject({ state: "broken", detail: expect.stringContaining("at line 1") });
});

test("doctor knows which folders Gemini CLI trusts, and that init would not help in a subfolder", () => {
  const { install, check, home, root, base } = settle("gemini");
  install();
  const stateWith = (rules) => {
    writeFiles(home, { ".gemini/trustedFolders.json": JSON.stringify(rules) });
    return check().state;
  };
  const trusting = [{ [base]: "TRUST_FOLDER" }, { [join(root, "src")]: "TRUST_PARENT" }];
  const others = [{ [`${root}2`]: "TRUST_FOLDER" }, { [base]: "TRUST_FOLDER", [root]: "DO_NOT_TRUST" }];
  expect([...trusting, ...others].map(stateWith)).toEqual(["yes", "yes", "partly", "partly"]);
  writeFiles(home, { ".gemini/settings.json": '{"security":{"folderTrust":{"enabled":false}}}' });
  expect(check().state).toBe("yes");
  expect(check(root, join(root, "src")).detail).toContain(`start it in ${root}`);
});

test("doctor knows which folders Copilot CLI trusts, and that the user's hooks need no trust", () => {
  const { install, check, home, root, base, sh, site } = settle("copilot", {}, makeGitProject);
  const worktree = join(base, "other");
  sh("git worktree add -q ../other");
  install();
  installHooks({ ...site, root: worktree }, [AGENTDIFF, "hooks", "handle", "copilot"]);
  const statesWith = (...trustedFolders) => {
    writeFiles(home, { ".copilot/config.json": `// managed\n${JSON.stringify({ trustedFolders })}` });
    return [check().state, check(worktree).state];
  };
  expect(statesWith(root)).toEqual(["yes", "yes"]);
  expect(statesWith(worktree)).toEqual(["partly", "yes"]);
  install("user");
  expect(statesWith()).toEqual(["yes", "yes"]);
});

test("a comment beside our hooks outlasts them", () => {
  const file = ".gemini/settings.json";
  const { install, site, read, write, check } = settle("gemini", { [file]: "{\n  // first\n}\n" });
  install();
  write({
    [file]: read(file).replace('"AfterTool"', '// second\n"Notification": [], // third\n"AfterTool"'),
  });
  uninstallHooks(site);
  expect(read(file).match(/\/\/ \w+/g)).toEqual(["// first", "// second", "// third"]);
  expect(check().state).toBe("no");
});

test("OpenCode's plugin is written, checked and removed, and another file of its name is left alone", () => {
  const file = ".opencode/plugins/agentdiff.js";
  const { cli, json, write, read, root, check } = settle("opencode");
  expect([1, 2].map(() => json("hooks", "install", "opencode").changed)).toEqual([true, false]);
  expect(check(root, join(root, "src")).state).toBe("partly");
  expect(check().state).toBe("yes");
  cli("hooks", "uninstall", "opencode");
  expect(existsSync(join(root, file))).toBe(false);
  write({ [file]: "mine" });
  expect(cli("hooks", "install", "opencode").stderr).toContain("is not AgentDiff's plugin");
  expect([json("hooks", "uninstall", "opencode").changed, read(file)]).toEqual([false, "mine"]);
});

test("an agent is found by its settings folder, and Copilot not by .github alone", () => {
  const { root, home } = settle("gemini", { ".github/workflows/ci.yml": "", ".cursor/rules": "" });
  vi.stubEnv("PATH", tempDir());
  writeFiles(home, { ".gemini/settings.json": "", ".config/opencode/opencode.json": "" });
  expect(findAgents(root)).toEqual(["gemini", "cursor", "opencode"]);
  vi.unstubAllEnvs();
});

test.for([
  ["async", true],
  ["if", "Bash(git *)"],
])("doctor says that Claude's hook is narrowed by %s, and an install mends it", ([key, value]) => {
  const { install, check, read, write } = settle("claude");
  install();
  const settings = JSON.parse(read(".claude/settings.json"));
  settings.hooks.PreToolUse[0].hooks[0][key] = value;
  // As earlier releases installed it.
  settings.hooks.SessionEnd[0].hooks[0].timeout = 3;
  write({ ".claude/settings.json": JSON.stringify(settings) });
  expect(check()).toMatchObject({
    state: "broken",
    detail: expect.stringContaining(`PreToolUse is missing or narrowed by "${key}"`),
  });
  install();
  expect(check().state).toBe("yes");
  expect(JSON.parse(read(".claude/settings.json")).hooks.SessionEnd).toMatchObject([
    { hooks: [{ timeout: 60 }] },
  ]);
});

test.for([
  ["gemini", ".gemini/settings.json", '{"hooksConfig":{"enabled":false}}', "hooksConfig.enabled"],
  ["gemini", ".gemini/settings.json", '{"hooksConfig":{"disabled":["agentdiff"]}}', "hooksConfig.disabled"],
  ["copilot", ".copilot/settings.json", '// mine\n{"disableAllHooks":true}', "disableAllHooks"],
  ["codex", ".codex/config.toml", "[features]\nhooks = false\n", "hooks = false"],
  ["codex", ".codex/config.toml", "\ufefffeatures.codex_hooks=false\r\n", "hooks = false"],
  ["codex", ".codex/config.toml", "[features\n", "cannot be read"],
])("doctor says that %s's hooks are off by ~/%s: %j", ([agent, file, text, cause]) => {
  const { install, check, home } = settle(agent);
  install();
  writeFiles(home, { [file]: text });
  expect(check()).toMatchObject({ state: "broken", detail: expect.stringContaining(cause) });
});

test.for([
  ["copilot", ["no", "partly"]],
  ["cursor", ["partly", "partly"]],
  ["gemini", ["no", "no"]],
])("doctor knows which of Claude Code's hooks %s runs", ([agent, states]) => {
  const { site, check } = settle(agent);
  const stateWith = (scope) => {
    installHooks({ ...site, agent: "claude", scope }, [AGENTDIFF, "hooks", "handle", "claude"]);
    return check().state;
  };
  expect(["user", "local"].map(stateWith)).toEqual(states);
});

test("doctor tells Codex's trusted hooks from disabled ones", () => {
  const { install, check, home, read, write } = settle("codex");
  const { path } = install();
  const states = Object.keys(JSON.parse(read(".codex/hooks.json")).hooks)
    .map(
      (event) =>
        `[hooks.state."${path}:${event.replace(/\B[A-Z]/g, "_$&").toLowerCase()}:0:0"]\ntrusted_hash = "x"\n`,
    )
    .join("");
  expect(check().state).toBe("partly");
  writeFiles(home, { ".codex/config.toml": `${states}# enabled = false\n` });
  expect(check().state).toBe("yes");
  writeFiles(home, { ".codex/config.toml": states.replace(/pre_tool_use.*\n/, "$&enabled = false\n") });
  expect(check()).toMatchObject({
    state: "broken",
    detail: expect.stringContaining("PreToolUse has enabled = false"),
  });
  writeFiles(home, { ".codex/config.toml": `${states}[features]\nhooks = false\n` });
  write({ ".codex/config.toml": "features.hooks = true" });
  expect(check().state).toBe("yes");
});

test.for([
  ["claude", [false, false], [true, true]],
  ["codex", [true, false], [true, true]],
  ["gemini", [false, false], [false, true]],
  ["copilot", [true, false], [true, true]],
])(
  "doctor knows whether %s loads its hooks in a subfolder and in a worktree",
  ([agent, afterInstall, afterInit]) => {
    const { install, check, root, base, sh } = settle(agent, {}, makeGitProject);
    const worktree = join(base, "other");
    sh("git worktree add -q ../other");
    const loads = () =>
      [check(root, join(root, "src")), check(worktree)].map(
        ({ detail }) => !/does not load them|adds them/.test(detail),
      );
    install();
    expect(loads()).toEqual(afterInstall);
    vi.spyOn(process, "argv", "get").mockReturnValue([process.execPath, AGENTDIFF]);
    for (const at of [root, worktree]) setUpHooks(agent, at, undefined);
    vi.restoreAllMocks();
    expect(loads()).toEqual(afterInit);
  },
);
