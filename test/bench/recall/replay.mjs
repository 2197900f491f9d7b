// Records a repository's commits as an agent's work, at the commits' own times, through the hooks and the recorder.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { handleHook } from "../../../dist/adapters/agents/hooks/handle.js";
import { parseInput } from "../../../dist/adapters/agents/hooks/input.js";
import { findProject, inspectRun } from "../../../dist/adapters/index.js";
import { openProject } from "../../../dist/adapters/system/open-project.js";
import { startRun } from "../../../dist/journal/recording/start.js";

const COMMITS = 200;
/** The prompts of each run in turn. 0 is a wrapped command. */
const RUN_SIZES = [0, 1, 3, 0, 0, 4, 1, 0, 2];
/** Commits hold no failures, so some prompts of sessions end on one of these. */
export const ERRORS = [
  "Error: listen EADDRINUSE: address already in use :::4173",
  "OSError: [Errno 28] No space left on device",
  "fatal: unable to access the remote: certificate has expired",
];

export const projectIn = (folder) =>
  findProject({ root: join(folder, "project"), store: join(folder, "stores") });

/** Returns each commit with its `run` and `prompt`, oldest first. */
export async function replay(source, head, folder) {
  const root = join(folder, "project");
  mkdirSync(root, { recursive: true });
  const git = (...args) =>
    execFileSync("git", ["-C", source, ...args], {
      encoding: "utf8",
      maxBuffer: 2 ** 28,
      env: { ...process.env, GIT_INDEX_FILE: join(folder, "index") },
    });
  const checkOut = (commit) => git("--work-tree", root, "read-tree", "-u", "--reset", commit);
  writeFileSync(join(root, "agentdiff.yaml"), 'version: 1\nfilesystem: { allow_write: ["**"] }\n');
  const waiting = readCommits(git, head);
  const project = projectIn(folder);
  const done = [];
  const clock = movableClock();
  // Whatever lies between two commits, such as a merge, is the user's own work.
  const prepare = (commit) => {
    checkOut(`${commit.id}^`);
    commit.at = clock.moveTo(commit.at);
  };
  let errors = 0;
  for (let turn = 0; waiting.length > 0; turn++) {
    const size = RUN_SIZES[turn % RUN_SIZES.length];
    const commits = waiting.splice(0, size || 1);
    const fails = turn % 25 === 11 || turn % 25 === 12;
    if (size === 0) {
      const [commit] = commits;
      prepare(commit);
      const opening = { kind: "command", task: commit.subject, command: ["agent"] };
      const recorder = await startRun(openProject(project), opening);
      checkOut(commit.id);
      await recorder.capture("after");
      recorder.finish({ execution: fails ? "failed" : "ok" });
      recorder[Symbol.dispose]();
      commit.failed = fails;
    } else {
      const fire = (hook_event_name, more) => {
        const input = { session_id: `session-${turn}`, cwd: root, hook_event_name, ...more };
        return handleHook("claude", parseInput(JSON.stringify(input)), { store: join(folder, "stores") });
      };
      const call = (tool_use_id, command) => ({ tool_use_id, tool_name: "Bash", tool_input: { command } });
      for (const [at, commit] of commits.entries()) {
        prepare(commit);
        await fire("UserPromptSubmit", { prompt: commit.subject });
        await fire("PreToolUse", call(commit.id, "./edit"));
        checkOut(commit.id);
        await fire("PostToolUse", { ...call(commit.id, "./edit"), tool_response: "" });
        commit.prompt = at + 1;
        if (fails && at === 0 && errors < ERRORS.length) {
          commit.error = ERRORS[errors++];
          await fire("PreToolUse", call("check", "./check"));
          await fire("PostToolUseFailure", { ...call("check", "./check"), error: commit.error });
        }
        await fire("Stop");
      }
      await fire("SessionEnd");
    }
    const run = inspectRun(project, "latest").result.run_id;
    done.push(...commits.map((commit) => ({ ...commit, run })));
  }
  clock.restore();
  return done;
}

function readCommits(git, head) {
  const log = git(
    "log",
    "--no-merges",
    "--topo-order",
    "--reverse",
    `-${COMMITS}`,
    "--format=%H %ct %s",
    head,
  );
  return [...log.matchAll(/^(\w+) (\d+) (.*)$/gm)].map(([, id, seconds, subject]) => {
    const diff = (...flags) => git("diff", "--no-renames", ...flags, `${id}^`, id);
    const files = [...diff("--name-status", "-z").matchAll(/(\w)\0([^\0]+)\0/g)];
    return {
      id,
      subject,
      at: seconds * 1000,
      paths: files.map(([, , path]) => path),
      created: files.flatMap(([, status, path]) => (status === "A" ? path : [])),
      lines: (diff("-U0").match(/^(?!\+\+\+ |--- )[+-].*/gm) ?? []).join("\n"),
    };
  });
}

/** The journal stamps each event with the present, so the present is moved, and only ever forward. */
function movableClock() {
  const RealDate = Date;
  let now = 0;
  globalThis.Date = class extends RealDate {
    constructor(...values) {
      super(...(values.length > 0 ? values : [now]));
    }
  };
  return {
    moveTo(time) {
      now = Math.max(time, now + 60_000);
      return now;
    },
    restore() {
      globalThis.Date = RealDate;
    },
  };
}
