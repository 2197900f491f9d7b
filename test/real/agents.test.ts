// Gemini CLI, Copilot CLI and OpenCode themselves, each against a scripted model.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { messagesOf } from "../support/agent.js";
import { AGENTDIFF, makeGitProject, writeFiles } from "../support/project.js";
import { addAgent } from "./support/agent-clis.js";
import { openSandbox } from "./support/sandbox.js";

const FILES = {
  "agentdiff.yaml": 'version: 2\nfilesystem: { deny: ["vault/**"] }\ncommands: { ask: ["touch asked"] }\n',
  "docs/guide.md": "guide\n",
  script: "echo x > vault/key\n",
  "src/app.js": "app\n",
  "vault/key": "key\n",
};

const together = (...calls) => ({ calls });
const AGENTS = {
  gemini: {
    flags: ["--yolo", "-p"],
    resume: ["--yolo", "--resume", "latest", "-p"],
    shell: (command) => ({ name: "run_shell_command", input: { command } }),
    write: (file_path) => ({ name: "write_file", input: { file_path, content: "new\n" } }),
  },
  copilot: {
    flags: ["-p"],
    resume: ["--continue", "-p"],
    shell: (command) => ({ name: "bash", input: { command, description: "Run" } }),
    write: (path) => ({ name: "create", input: { path: join(project.root, path), file_text: "new\n" } }),
    delegate: {
      name: "task",
      input: {
        agent_type: "general-purpose",
        name: "helper",
        description: "Go",
        prompt: "Go.",
        mode: "sync",
      },
    },
  },
  opencode: {
    flags: ["run"],
    resume: ["run", "--continue"],
    shell: (command) => ({ name: "bash", input: { command } }),
    write: (filePath) => ({ name: "write", input: { filePath, content: "new\n" } }),
    delegate: { name: "task", input: { subagent_type: "general", description: "Go", prompt: "Go." } },
  },
  opencode2: {
    name: "opencode",
    flags: ["run", "--standalone"],
    resume: ["run", "--standalone", "--continue"],
    shell: (command) => ({ name: "shell", input: { command } }),
    write: (path) => ({ name: "write", input: { path, content: "new\n" } }),
    delegate: { name: "subagent", input: { agent: "general", description: "Go", prompt: "Go." } },
  },
};
const nameOf = (program) => AGENTS[program].name ?? program;

let sandbox;
let project;
beforeEach(async () => {
  sandbox = await openSandbox();
  project = makeGitProject(FILES);
  // The hook command has shell variables of these names, which an agent must not fill in.
  Object.assign(project.env, {
    p: "/elsewhere",
    c: "/elsewhere",
    HOME: sandbox.home,
    AGENTDIFF_DAEMON: "on",
  });
});
afterEach(async () => {
  project.cli("daemon", "stop");
  await sandbox.close();
});

function setUp(agent, ...more) {
  addAgent(sandbox, agent);
  expect(project.cli("init", "--agent", [nameOf(agent), ...more].join()).code).toBe(0);
}

async function converse(agent, flags, script, { cwd = project.root, env = project.env } = {}) {
  sandbox.model.play(script);
  const result = await sandbox.run(agent, [...flags, "Tidy"], { cwd, env });
  return { ...result, told: (turn) => JSON.stringify(sandbox.model.requests[turn].body) };
}

const outline = (run = "latest") =>
  project
    .json("steps", run)
    .map(({ status, changes }) => [status, ...changes.map(({ path }) => path)].join(" "));
const messages = () => messagesOf({ root: project.root, home: project.store });

test.for(["gemini", "copilot", "opencode", "opencode2"])(
  "%s: a write is denied, steps are blamed, and undo is reported",
  async (agent) => {
    const { flags, resume, shell, write } = AGENTS[agent];
    setUp(agent);
    const before = project.snapshot();
    const { code, told } = await converse(agent, flags, [
      together(write("vault/new")),
      together(shell("rm -r docs")),
      together(write("src/new.js")),
      together(shell("touch asked")),
      together(shell("sh script; exit 3")),
      together(shell("true"), shell("true")),
      "Done.",
    ]);
    expect(code).toBe(0);
    expect(told(1)).toContain("filesystem.deny[0]");
    expect(told(4)).toContain("commands.ask[0]");
    expect(told(5)).toContain("denies what changed during this call");
    expect(outline()).toEqual([
      "denied",
      "ok docs/guide.md",
      "ok src/new.js",
      // Only Copilot CLI takes a question when nobody is there to answer it.
      agent === "copilot" ? "abandoned" : "denied",
      "error vault/key",
      "ok",
      "ok",
    ]);
    expect(messages()).toEqual(["user: Tidy", "assistant: Done."]);
    expect(project.json("blame", "docs/guide.md")).toMatchObject([
      { task: "Tidy", step: 2, attribution: "bracketed" },
    ]);
    const [first] = project.json("runs");
    expect(project.json("inspect", "latest")).toMatchObject({
      metadata: { integration: nameOf(agent) },
      result: { status: "denied", usage: { input: 84, output: 35 } },
    });
    expect(project.json("daemon", "status").answered).toBeGreaterThan(5);

    expect(project.cli("undo").code).toBe(0);
    const { ".opencode/.gitignore": _, ...after } = project.snapshot();
    expect(after).toEqual(before);

    const again = await converse(agent, resume, ["Seen."]);
    expect(again.told(0)).toContain("AgentDiff was used to undo");
    expect(project.json("inspect", "latest")).toMatchObject({
      metadata: { resumes: first.run_id },
      result: { status: "passed", usage: { input: 12, output: 5 } },
    });
    expect(project.cli("verify").code).toBe(0);
  },
);

test.for(["copilot", "opencode", "opencode2"])(
  "%s: with several sets of hooks, twins and a sub-agent's call are each one step",
  async (agent) => {
    const { flags, shell, delegate } = AGENTS[agent];
    setUp(agent, "claude");
    project.cli("hooks", "install", nameOf(agent), "--user");
    project.cli("hooks", "install", "claude");
    const twin = shell("echo x >> log");
    const script = [
      together(twin, twin),
      together(delegate),
      together(shell("touch made")),
      "Made.",
      "Done.",
    ];
    await converse(agent, flags, script, { cwd: join(project.root, "src") });
    expect(project.json("runs")).toHaveLength(1);
    expect(project.read("src/log")).toBe("x\nx\n");
    expect(outline()).toEqual([
      expect.stringMatching(/^ok/),
      expect.stringMatching(/^ok/),
      "ok",
      "ok src/made",
    ]);
    expect(messages()).toEqual(["user: Tidy", expect.stringMatching(/^user: .*Go\.$/s), "assistant: Done."]);
    expect(project.json("inspect", "latest").result.usage).toMatchObject({ input: 60, output: 25 });
  },
);

test("copilot: Claude Code's hooks alone record it as itself", async () => {
  const { flags, shell, write } = AGENTS.copilot;
  addAgent(sandbox, "copilot");
  project.cli("hooks", "install", "claude");
  await converse("copilot", flags, [together(write("vault/new"), shell("rm src/app.js")), "Done."]);
  expect(outline()).toEqual(["denied", "ok src/app.js"]);
  expect(project.json("inspect", "latest").metadata.integration).toBe("copilot");
});

test.for(["gemini", "copilot", "opencode"])(
  "%s: nothing runs while the store cannot be written",
  async (agent) => {
    const { flags, shell } = AGENTS[agent];
    setUp(agent);
    writeFiles(project.base, { stores: "a file, where a folder should be" });
    const { stdout, stderr } = await converse(agent, flags, [together(shell("rm src/app.js")), "Done."]);
    expect(existsSync(join(project.root, "src/app.js"))).toBe(true);
    expect(stdout + stderr).toContain("could not record this");
  },
);

test("copilot: a hook whose program is gone says how to mend or remove it", async () => {
  const { flags, shell } = AGENTS.copilot;
  const file = ".github/hooks/agentdiff.json";
  setUp("copilot");
  project.write({ [file]: project.read(file).replaceAll(AGENTDIFF, "/gone/agentdiff.cjs") });
  rmSync(join(sandbox.bin, "agentdiff"));
  const { stdout } = await converse("copilot", flags, [together(shell("rm src/app.js")), "Done."]);
  expect(stdout).toMatch(/Denied.*hooks\s+install\s+copilot.*delete\s+agentdiff\.json/s);
});

test("copilot: doctor says yes only once the folder is trusted, and only then is it recorded", async () => {
  setUp("copilot");
  const env = { ...project.env, COPILOT_ALLOW_ALL: undefined };
  const outcome = async () => {
    await converse("copilot", ["-p"], ["Done."], { env });
    return [/(\w+) +copilot hooks/.exec(project.cli("doctor").stdout)[1], project.json("runs").length];
  };
  expect(await outcome()).toEqual(["partly", 0]);
  writeFiles(sandbox.home, { ".copilot/config.json": JSON.stringify({ trustedFolders: [project.base] }) });
  expect(await outcome()).toEqual(["yes", 1]);
});

test.for(["copilot", "opencode", "opencode2"])(
  "%s: a turn that dies of an API error fails its run",
  async (agent) => {
    setUp(agent);
    // The hooks are then slow enough to be still running when the agent exits.
    project.env.AGENTDIFF_DAEMON = "off";
    await converse(agent, AGENTS[agent].flags, [
      { error: { status: 400, body: { error: { message: "No." } } } },
    ]);
    expect(project.json("runs")).toMatchObject([{ status: "failed" }]);
  },
);
