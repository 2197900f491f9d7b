// Records a short history with the built programs, and keeps it as test/fixtures/VERSION for later releases to open.
// Run it with "npm run fixtures". Only before a version is released may "-- --force" replace its fixtures.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { homedir, hostname } from "node:os";
import { join, resolve } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { execa } from "execa";
import { findProject, openSession } from "../../dist/adapters/index.js";
import { openProject } from "../../dist/adapters/system/open-project.js";
import { LiveSession } from "../../dist/journal/recording/live-session.js";
import { packFolder, workingFiles } from "./archive.mjs";

const repository = resolve(import.meta.dirname, "../..");
const { version } = JSON.parse(readFileSync(join(repository, "package.json"), "utf8"));
const output = join(repository, "test/fixtures", version);
if (existsSync(output) && !process.argv.includes("--force"))
  throw new Error(`${output} exists. Raise the version, or pass --force if ${version} is not released yet.`);

// Events record these paths, so they are the same on every machine. The signing key is made here, and discarded.
const realHome = homedir();
const base = join(realpathSync("/tmp"), "agentdiff-fixture");
const [root, other, stores] = ["project", "other", "stores"].map((name) => join(base, name));
const env = {
  PATH: "/usr/bin:/bin",
  HOME: join(base, "home"),
  AGENTDIFF_HOME: stores,
  AGENTDIFF_DAEMON: "off",
  GIT_CONFIG_NOSYSTEM: "1",
};
// The session below is signed from this process.
process.env.HOME = env.HOME;
delete process.env.XDG_CONFIG_HOME;
const sh = (script) => execFileSync("sh", ["-ec", script], { cwd: root, env });

async function agentdiff(args, options = {}) {
  const program = join(repository, "dist/bin/agentdiff.cjs");
  return (
    await execa(process.execPath, [program, ...args], {
      cwd: root,
      env,
      extendEnv: false,
      input: "",
      ...options,
    })
  ).stdout;
}
const json = async (...args) => JSON.parse(await agentdiff([...args, "--json"]));
const record = async (task, script, options) =>
  JSON.parse(
    await agentdiff(
      ["run", "--json", "--fail-on", "never", "--task", task, "--", "sh", "-ec", script],
      options,
    ),
  ).run_id;

/** A lock keeps the rollback from removing the branch, which it records. */
async function recordBlockedRef() {
  const run = await record("Make a branch", "git branch spare; touch .git/refs/heads/spare.lock");
  await agentdiff(["rollback", run, "--all", "--git"], { reject: false });
  sh("rm .git/refs/heads/spare.lock");
}

async function recordCommand() {
  await recordBlockedRef();
  const run = await record(
    "Update the parser",
    `echo 'def parse(text): return text.split()' > src/parser.py; git commit -qam 'Split words'
    rm .env; mv notes.txt src/notes.txt; chmod +x build.sh; ln -s src/parser.py link; printf '\\0\\377' > data.bin
    sleep 60 >/dev/null 2>&1 &`,
  );
  await json("cleanup", run);
  await json("rollback", run, "--safe-only");
  await json("redo");
  await json("accept", run, "--path", "src");
  return run;
}

async function recordSession() {
  const hook = (hook_event_name, fields) => {
    const input = JSON.stringify({ session_id: "fixture", cwd: root, hook_event_name, ...fields });
    return agentdiff(["hooks", "handle", "claude"], { input });
  };
  const call = (id, command) => ({ tool_use_id: id, tool_name: "Bash", tool_input: { command } });
  await hook("SessionStart", { source: "startup" });
  await hook("UserPromptSubmit", { prompt: "Add a lexer" });
  for (const [index, command] of [
    "echo lex > src/lexer.py",
    "echo more >> src/lexer.py; rm build.sh",
  ].entries()) {
    await hook("PreToolUse", call(`call-${index}`, command));
    sh(command);
    if (index === 0) await record("Look on", "true");
    await hook("PostToolUse", {
      ...call(`call-${index}`, command),
      tool_response: { stdout: "done\n".repeat(2000) },
    });
  }
  await hook("PreToolUse", call("refused", "curl --version"));
  await json("allow");
  await hook("PreToolUse", call("allowed", "curl --version"));
  await hook("PostToolUse", call("allowed", "curl --version"));
  sh("echo 'limits: { files_deleted: 10 }' >> agentdiff.yaml");
  await hook("UserPromptSubmit", { prompt: "Go on" });
  await hook("PreToolUse", call("watch", "make watch"));
  sh("echo built > src/built.py");
  // This sees the change while the call is open, and the call's result then confirms it.
  await json("status");
  await hook("PostToolUse", { ...call("watch", "make watch"), tool_response: { backgroundTaskId: "task" } });
  await hook("Stop", { background_tasks: [], last_assistant_message: "The lexer is there." });
  await hook("SessionEnd", { reason: "other" });
  sh("git checkout -q agentdiff.yaml");
  return (await json("runs")).find(({ kind }) => kind === "session").run_id;
}

async function recordPause() {
  const session = await LiveSession.start(openProject({ root, home: stores }), { task: "Wait" });
  session.suspend();
  session.close({ execution: "ok" });
}

async function recordAsk(run) {
  const message = { role: "assistant", content: `It removed .env [${run}].` };
  const reply = {
    model: "scripted",
    message,
    done: true,
    done_reason: "stop",
    prompt_eval_count: 12,
    eval_count: 5,
  };
  const tool_calls = [{ function: { name: "read_diff", arguments: { run } } }];
  const replies = [{ ...reply, message: { ...message, content: "", tool_calls } }, reply];
  const server = createServer((request, response) =>
    request.resume().on("end", () => response.end(`${JSON.stringify(replies.shift())}\n`)),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const flags = [
    "--provider",
    "ollama-api",
    "--model",
    "scripted",
    "--endpoint",
    `http://127.0.0.1:${server.address().port}`,
  ];
  await json("ask", "What did the parser update break?", "--run", run, ...flags).finally(() =>
    server.close(),
  );
}

async function recordImports() {
  copyFileSync(join(repository, "docs/examples/rundiff-baseline.jsonl"), join(base, "transcript.jsonl"));
  await json("import", "../transcript.jsonl");
  const totalled = [
    { type: "item.completed", item: { id: "1", type: "agent_message", text: "Done." } },
    { type: "turn.completed", usage: { input_tokens: 12, output_tokens: 5 } },
  ];
  await agentdiff(["import", "-"], { input: totalled.map((record) => JSON.stringify(record)).join("\n") });
  const elsewhere = { cwd: other, env: { ...env, AGENTDIFF_HOME: join(base, "other-stores") } };
  await agentdiff(
    ["export", await record("Work elsewhere", "echo a > a", elsewhere), "--output", "../other.capsule"],
    elsewhere,
  );
  await json("import", "../other.capsule");
}

async function writeFixtures() {
  for (const folder of [root, other, env.HOME]) mkdirSync(folder);
  sh(`mkdir src; echo pass > src/parser.py; echo 'Some notes.' > notes.txt; echo make > build.sh
    printf 'version: 1\\nfilesystem: { allow_write: ["src/**"], deny: ["**/.env"] }\\nprocess: { deny: [curl] }\\n' > agentdiff.yaml
    git init -q --template= -b main; git config user.name test; git config user.email test@example.com
    git add -A; git commit -qm Start; echo API_KEY=not-a-real-key > .env`);
  await record("Forget", "true");
  await json("store", "forget", "latest", "--yes");
  await record("Expire", "mkdir node_modules; echo old > old.txt");
  await json("store", "gc", "--keep-days", "0");
  sh("echo old > ~/.apprc");
  await record("Write outside the root", "echo new > ~/.apprc");
  const beforeCommand = workingFiles(root);
  const command = await recordCommand();
  const beforeSession = workingFiles(root);
  const session = await recordSession();
  const own = await openSession(findProject({ root, store: stores }), {
    task: "Take a note",
    workspace: false,
  });
  await own.note("ticket", { id: 7 });
  await own.finish();
  await recordPause();
  await recordImports();
  await recordAsk(command);
  await json("export", command, "--with-contents", "--output", "../run.capsule");

  const said = {
    runs: await json("runs"),
    result: (await json("inspect", command)).result,
    diff: await json("diff", command),
    steps: await json("steps", session),
    blame: await json("blame", "src/lexer.py"),
    head: (await json("verify")).head,
  };
  const saved = {
    root,
    command,
    session,
    said,
    beforeCommand,
    beforeSession,
    tree: packFolder(root),
    stores: packFolder(stores),
  };
  const capsule = readFileSync(join(base, "run.capsule"));
  const database = readFileSync(join(stores, readdirSync(stores)[0], "data.mdb"));
  const leak = [repository, process.execPath, `${realHome}/`, `"${hostname()}"`].find(
    (name) => database.includes(name) || capsule.includes(name),
  );
  if (leak) throw new Error(`The fixtures would hold ${leak}.`);
  mkdirSync(output, { recursive: true });
  writeFileSync(join(output, "store.json.br"), brotliCompressSync(JSON.stringify(saved)));
  writeFileSync(join(output, "run.capsule"), capsule);
  writeFileSync(join(output, "signer.pub"), `${await agentdiff(["keys", "export", "--name", "fixture"])}\n`);
}

process.umask(0o022);
mkdirSync(base);
await writeFixtures().finally(() => rmSync(base, { recursive: true }));
console.log(`Wrote ${output}`);
