import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, onTestFinished, test } from "vitest";
import { makeGitProject, writeFiles } from "../support/project.js";
import { installHooks } from "./support/hooks.js";
import { openSandbox } from "./support/sandbox.js";

const FILES = {
  "agentdiff.yaml": 'version: 1\nfilesystem: { allow_write: ["src/**"], deny: ["**/.env", "vault/**"] }\n',
  "docs/guide.md": "guide\n",
  "docs/deep/notes.md": "notes\n",
  "src/app.js": "app\n",
  "vault/key": "key\n",
};
const CLAUDE = ["-p", "--permission-mode", "acceptEdits", "--allowedTools", "Bash"];
const CODEX = ["exec", "--sandbox", "workspace-write"];

const call = (name, input) => ({ calls: [{ name, input }] });
const patch = (body) => `tools.apply_patch(${JSON.stringify(`*** Begin Patch\n${body}\n*** End Patch`)})`;
const AGENTS = {
  claude: {
    flags: CLAUDE,
    resume: [...CLAUDE, "--continue"],
    shell: (command) => call("Bash", { command }),
    write: (path) => call("Write", { file_path: join(project.root, path), content: "COLOUR=vermilion\n" }),
  },
  codex: {
    flags: [...CODEX, "-"],
    resume: [...CODEX, "resume", "--last", "-"],
    shell: (cmd) => call("exec_command", { cmd }),
    write: (path) => call("exec", `text(await ${patch(`*** Add File: ${path}\n+COLOUR=vermilion`)})`),
  },
};

let sandbox;
let project;
beforeEach(async () => {
  sandbox = await openSandbox();
  project = makeGitProject(FILES);
});
afterEach(() => sandbox.close());

const install = (agent) => installHooks(agent, project, sandbox);

async function converse(program, args, script?) {
  if (script) sandbox.model.play(script);
  const result = await sandbox.run(program, args, { cwd: project.root, env: project.env, input: "Tidy up." });
  return { ...result, told: (turn) => JSON.stringify(sandbox.model.requests[turn].body) };
}

const outline = () =>
  project
    .json("steps", "latest")
    .map(({ status, changes }) => [status, ...changes.map(({ path }) => path)].join(" "));
const events = () =>
  project
    .cli("events", "latest")
    .stdout.trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const ofOneModel = (counts) => ({ ...counts, models: [{ model: expect.any(String), ...counts }] });
const usage = () => events().findLast(({ type }) => type === "usage.reported")?.data;

test.for(["claude", "codex"])(
  "%s: a denied write is blocked, and a shell's rm -r is blamed and undone",
  async (agent) => {
    const { flags, resume, shell, write } = AGENTS[agent];
    await install(agent);
    Object.assign(project.env, { AGENTDIFF_DAEMON: "on" });
    onTestFinished(() => void project.cli("daemon", "stop"));
    const doctor = await sandbox.run("agentdiff", ["doctor"], { cwd: project.root, env: project.env });
    expect(doctor.stdout).toMatch(new RegExp(`yes +${agent} hooks`));
    const before = project.snapshot();
    const { code, told } = await converse(agent, flags, [
      write(".env"),
      shell("rm -r docs"),
      write("src/new.js"),
      shell("cd src; node -e 'fs.writeFileSync(`../vault/key`, `x`)'; exit 3"),
      "Done.",
      "Done again.",
    ]);
    expect(code).toBe(0);
    expect(existsSync(join(project.root, ".env"))).toBe(false);
    expect(told(1)).toContain("filesystem.deny[0]");
    expect(told(4)).toContain("filesystem.deny[1]");
    expect(outline()).toEqual([
      "denied",
      "ok docs/deep/notes.md docs/guide.md",
      "ok src/new.js",
      "error vault/key",
    ]);
    expect(project.json("blame", "docs/guide.md")).toMatchObject([
      { task: "Tidy up.", step: 2, tool: "Bash", change_type: "deleted", attribution: "bracketed" },
    ]);
    expect(usage()).toEqual(ofOneModel({ input: 60, cached_input: 0, output: 25 }));
    const [first] = project.json("runs");
    expect(first).toMatchObject({ kind: "session", status: "denied" });

    expect(project.cli("rollback", "latest", "--step", "2").code).toBe(0);
    expect(project.snapshot()).toEqual({
      ...before,
      "src/new.js": expect.any(String),
      "vault/key": expect.any(String),
    });
    expect(project.read("vault/key")).toBe("x");

    await converse(agent, resume);
    expect(project.json("inspect", "latest")).toMatchObject({
      metadata: { resumes: first.run_id },
      result: { status: "passed" },
    });
    expect(usage()).toEqual(ofOneModel({ input: 12, cached_input: 0, output: 5 }));
    expect(project.cli("verify").code).toBe(0);
    expect(project.json("daemon", "status").answered).toBeGreaterThan(5);
  },
);

test.for(["claude", "codex"])("%s: inside agentdiff run, the conversation joins that run", async (agent) => {
  const { flags, shell } = AGENTS[agent];
  await install(agent);
  await converse("agentdiff", ["run", "--", agent, ...flags], [shell("rm src/app.js"), "Done."]);
  expect(project.json("runs")).toMatchObject([{ kind: "command" }]);
  expect(outline()).toEqual(["ok src/app.js"]);
});

test.for(["claude", "codex"])("%s: nothing runs while the store cannot be written", async (agent) => {
  const { flags, shell } = AGENTS[agent];
  await install(agent);
  writeFiles(project.base, { stores: "a file, where a folder should be" });
  await converse(agent, flags, [shell("rm src/app.js"), "Done."]);
  expect(project.read("src/app.js")).toBe("app\n");
});

test("claude: a call that the user refuses, and a sub-agent, make no other step ambiguous", async () => {
  const { shell, write } = AGENTS.claude;
  await install("claude");
  const delegate = {
    description: "Go",
    prompt: "Go.",
    subagent_type: "general-purpose",
    run_in_background: false,
  };
  await converse("claude", CLAUDE, [
    write("../elsewhere"),
    call("Agent", delegate),
    shell("touch src/b"),
    "Made.",
    "Done.",
  ]);
  expect(outline()).toEqual(["abandoned", "ok", "ok src/b"]);
  expect(project.json("blame", "src")).toMatchObject([{ step: 3, attribution: "bracketed" }]);
});

test("codex: a failed patch and a command that is left running make no later step ambiguous", async () => {
  const { flags, shell } = AGENTS.codex;
  await install("codex");
  const together = `await Promise.all([${patch("*** Add File: src/p\n+p")}, ${patch("*** Add File: src/q\n+q")}])`;
  await converse("codex", flags, [
    call("exec", `text(await ${patch("*** Update File: nope\n@@\n-a\n+b")})`),
    call("exec_command", { cmd: "sleep 0.6; touch src/late", yield_time_ms: 250 }),
    () => new Promise((resolve) => setTimeout(resolve, 1500, shell("touch src/b"))),
    call("exec", together),
    "Done.",
  ]);
  expect(outline()).toEqual(["abandoned", "ok src/late", "ok src/b", "ok src/p", "ok src/q"]);
});

test("codex: what write_stdin types fires no hook, and is judged afterwards as the command's change", async () => {
  await install("codex");
  const typed = () => {
    const [, id] = /session ID (\d+)/.exec(JSON.stringify(sandbox.model.requests.at(-1).body));
    return call("write_stdin", {
      session_id: Number(id),
      chars: "rm vault/key; exit\n",
      yield_time_ms: 5000,
    });
  };
  const shell = call("exec_command", { cmd: "sh", tty: true, yield_time_ms: 250 });
  await converse("codex", AGENTS.codex.flags, [shell, typed, "Done."]);
  expect(outline()).toEqual(["ok vault/key"]);
  expect(project.json("runs")).toMatchObject([{ status: "denied" }]);
});
