// Builds an earlier release from its commit, works with it, and installs this one over it in the middle of a conversation.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { PRODUCT_VERSION } from "../../journal/base/version.js";
import { makeGitProject, REPOSITORY, writeFiles } from "../support/project.js";
import { NEEDS } from "../support/skips.js";
import { install, runInstaller } from "./support/install.js";

const lacksHistory = execaSync("git", ["cat-file", "-e", "3928c69"], {
  cwd: REPOSITORY,
  reject: false,
}).failed;

const PROGRAM = `import { findProject, inspectRun, listRuns, rollback, runCommand, verify } from "agentdiff-journal";
  import { createMcpHook } from "agentdiff-journal/mcp";
  const project = findProject();
  const run = await runCommand(project, ["sh", "-c", "echo KEY=theirs > .env; touch src/kept"]);
  const inspected = inspectRun(project, listRuns(project)[0].run_id).result;
  const undone = await rollback(project, run.run_id, { undo: "safe-only" });
  await rollback(project, run.run_id, { undo: "all" });
  const hook = await createMcpHook();
  console.log(JSON.stringify({
    run: [run.status, inspected.blast_radius.score],
    changes: run.changes.map(({ path, decision, rule }) => [path, decision, rule]),
    undone: undone.actions.map(({ path }) => path),
    call: hook.evaluate("write_file", { path: ".env" }).action,
    intact: verify(project).ok,
  }));`;

function installation() {
  const project = makeGitProject({ "src/a": "start\n", ".env": "KEY=mine\n" });
  const app = join(project.base, "my app");
  writeFiles(app, { "package.json": "{}", "program.mjs": PROGRAM });
  const env = { ...project.env, AGENTDIFF_DAEMON: "", PATH: `${app}/node_modules/.bin:${process.env.PATH}` };
  const sh = (line, input = "") => execaSync("sh", ["-ec", line], { cwd: project.root, env, input }).stdout;
  onTestFinished(() => void sh("agentdiff daemon stop || true"));
  return {
    ...project,
    sh,
    json: (line) => JSON.parse(sh(`agentdiff ${line} --json`)),
    program: () => JSON.parse(sh(`node "${app}/program.mjs"`)),
    add: (tarball) => runInstaller("npm", ["install", "--prefix", app, "--prefer-offline", tarball]),
  };
}

/** Like Claude Code, it reads the hooks' commands once, when the conversation starts. */
function conversation({ root, sh }, session_id) {
  const { hooks } = JSON.parse(readFileSync(join(root, ".claude/settings.local.json"), "utf8"));
  const send = (hook_event_name, fields = {}) => {
    const event = JSON.stringify({ session_id, cwd: root, hook_event_name, ...fields });
    return sh(hooks[hook_event_name]?.[0].hooks[0].command ?? "", event);
  };
  const call = (command) => ({ tool_name: "Bash", tool_use_id: command, tool_input: { command } });
  const begin = (prompt, command) =>
    [send("UserPromptSubmit", { prompt }), send("PreToolUse", call(command))].join("");
  const end = (command) => {
    sh(command);
    return [send("PostToolUse", call(command)), send("PostToolBatch"), send("Stop")].join("");
  };
  return { send, begin, end, prompt: (text, command) => begin(text, command) + end(command) };
}

test.for(["0.1.0", "0.2.0-dev"])("all that was made with %s works after the upgrade", (release, { skip }) => {
  skip(lacksHistory, NEEDS.history);
  const user = installation();
  const { sh, json, read } = user;
  user.add(install(`agentdiff-journal-${release}.tgz`));
  expect(sh("agentdiff --version")).toBe(release);
  sh("agentdiff policy init; agentdiff hooks install claude --local; agentdiff keys export > ../old.pub");
  const printed = user.program();
  expect(printed).toMatchObject({ undone: [".env"], call: "deny", intact: true });
  sh("agentdiff run --task Old --export ../old.capsule --with-contents -- sh -c 'echo old > src/old'");
  const old = json("inspect latest");
  const chat = conversation(user, "open");
  chat.prompt("First", "echo first >> src/a");
  chat.begin("Second", "echo second > src/b");

  // "npm pack" would build again, under the other tests.
  sh(`tar -czf ../new.tgz -C "${REPOSITORY}" --transform 's,^,package/,' package.json dist`);
  user.add(join(user.base, "new.tgz"));
  expect(sh("agentdiff --version")).toBe(PRODUCT_VERSION);

  expect(chat.end("echo second > src/b")).toBe("");
  expect(chat.prompt("Third", "echo third >> src/a")).toBe("");
  expect(chat.begin("Fourth", "rm .env")).toContain('"permissionDecision":"deny"');
  const steps = json("steps latest").map(({ prompt, status, changes }) => [
    prompt,
    status,
    ...changes.map(({ path }) => path),
  ]);
  expect(steps).toEqual([
    [1, "ok", "src/a"],
    [2, "ok", "src/b"],
    [3, "ok", "src/a"],
    [4, "denied"],
  ]);
  expect(json("blame src/a --lines").map(({ prompt_text }) => prompt_text)).toEqual([null, "First", "Third"]);
  sh("agentdiff undo --prompts 3; test ! -e src/b");
  expect(read("src/a")).toBe("start\n");
  chat.send("SessionEnd");
  expect(json("runs").filter(({ kind }) => kind === "session")).toMatchObject([
    { task: "First", status: "denied" },
  ]);

  const { run_id } = old.result;
  expect(json(`inspect ${run_id}`).result).toMatchObject(old.result);
  sh(`agentdiff rollback ${run_id} --all; test ! -e src/old`);
  sh("agentdiff import ../old.capsule --trust ../old.pub --store ../elsewhere");
  expect(sh(`agentdiff diff ${run_id} --store ../elsewhere`)).toContain("\n+old");
  expect(user.program()).toEqual(printed);

  sh("agentdiff hooks install claude --local");
  const groups = Object.values(JSON.parse(read(".claude/settings.local.json")).hooks);
  expect(groups.filter((list) => Object(list).length !== 1)).toEqual([]);
  conversation(user, "new").prompt("Fifth", "touch src/c");
  expect(json("blame src/c")).toMatchObject([{ prompt_text: "Fifth" }]);
  expect(json("verify")).toMatchObject({ ok: true, trusted: true });
});
