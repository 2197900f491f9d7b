// A git project with installed hooks, and an agent that fires them as Claude Code does.

import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { agentdiff, figure, timed } from "./measure.mjs";
import { filesOf } from "./trees.mjs";

const SNAPSHOT = "git add -Af && git write-tree";
const RUN_FLOOR = fileURLToPath(new URL("run-floor.cjs", import.meta.url));

/** Fills a project, unless an earlier benchmark has left it there. Its repository starts as a copy of the peer's. */
function prepare(root, fill) {
  if (existsSync(join(root, ".git"))) return;
  mkdirSync(root, { recursive: true });
  fill(root);
  const shadow = { cwd: root, env: { GIT_DIR: `${root}.git`, GIT_WORK_TREE: root } };
  timed(["sh", "-ec", `git init -q; ${SNAPSHOT}`], shadow);
  const commit = `git init -q; cp -al "$0"/objects/?? .git/objects; cp "$0/index" .git
    git -c user.name=bench -c user.email=bench@example.com -c gc.auto=0 commit -qm start`;
  timed(["sh", "-ec", commit, `${root}.git`], { cwd: root });
}

export function conversation(root, fill) {
  prepare(root, fill);
  const ours = { cwd: root, env: { AGENTDIFF_HOME: `${root}.store`, AGENTDIFF_DAEMON: "on" } };
  const git = { cwd: root, env: { GIT_DIR: `${root}.git`, GIT_WORK_TREE: root } };
  const cli = (...args) => timed(agentdiff(...args), ours);
  cli("daemon", "stop");
  rmSync(join(root, ".claude"), { recursive: true, force: true });
  cli("init", "--agent", "claude");
  const settings = ["settings.json", "settings.local.json"].map((name) => join(root, ".claude", name));
  const { hooks } = JSON.parse(readFileSync(settings.find(existsSync), "utf8"));

  const files = filesOf(root).filter((path) => !path.startsWith(".git/"));
  writeFileSync(`${root}.files`, files.join("\n"));
  const plain = files.filter((path) => /^[\w/-]+\.[ch]$/.test(path));
  const spread = (count, at) => plain[Math.floor((((at % count) + 0.5) * plain.length) / count)];
  const change = (path) => appendFileSync(join(root, path), "/* more */\n");
  const editTen = `for file in ${Array.from({ length: 10 }, (_, at) => spread(10, at)).join(" ")}; do echo "/* $$ */" >> $file; done`;
  const session_id = randomUUID();

  const fire = (hook_event_name, more, env) =>
    timed(["/bin/sh", "-c", hooks[hook_event_name][0].hooks[0].command], {
      cwd: root,
      env: { ...ours.env, ...env },
      input: JSON.stringify({ hook_event_name, session_id, cwd: root, ...more }),
    }).ms;
  /** The time of every hook of one call. */
  const call = (tool_name, tool_input, work, env) => {
    const tool = { tool_use_id: randomUUID(), tool_name, tool_input };
    const before = fire("PreToolUse", tool, env);
    const after = fire("PostToolUse", { ...tool, tool_response: work() ?? {} }, env);
    const batch = fire("PostToolBatch", { tool_calls: [tool] }, env);
    return { ms: before + after + batch, before, after, batch };
  };
  const snapshot = () => timed(["sh", "-c", SNAPSHOT], git).ms;

  fire("SessionStart", { source: "startup" });
  cli("daemon", "status");
  fire("UserPromptSubmit", { prompt: "Tidy up." });
  execFileSync("sync");
  return {
    label: `${figure(files.length)} files`,
    fire,
    call,
    status: () => JSON.parse(cli("daemon", "status", "--json").stdout),
    edit(round, env) {
      const path = spread(97, round);
      const input = { file_path: join(root, path), old_string: "a", new_string: "b" };
      return call("Edit", input, () => change(path), env);
    },
    shell: (round) => call("Bash", { command: "make generate" }, () => change(spread(89, round))),
    read: (round) =>
      call("Read", { file_path: join(root, spread(97, round)) }, () => ({
        file: { content: `text ${round}\n`.repeat(300) },
      })),
    /** The peer's two snapshots around an edit. */
    shadow(round) {
      const before = snapshot();
      change(spread(83, round));
      return { ms: before + snapshot() };
    },
    run: (env) =>
      timed(agentdiff("run", "--", "sh", "-c", editTen), { cwd: root, env: { ...ours.env, ...env } }),
    floorRun: () => timed([process.execPath, RUN_FLOOR, `${root}.files`, editTen], { cwd: root }),
    shadowRun: () => timed(["sh", "-c", `${SNAPSHOT}; ${editTen}; ${SNAPSHOT}`], git),
    end() {
      fire("SessionEnd");
      cli("daemon", "stop");
    },
  };
}
