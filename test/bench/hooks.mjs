// What hooks cost, through the installed commands and with the resident recorder, beside a shadow git repository.
// Usage: node test/bench/hooks.mjs [--tree DIR] [--only PART,...] [--size small|large] [--rounds N] [--keep DIR]
// The parts are write, read, prompt, run, long and blame. --keep names a folder for the trees, to use them again.

import { mkdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { openProject } from "../../dist/adapters/system/open-project.js";
import { closeRun, openRun } from "../../dist/journal/recording/start.js";
import { conversation } from "./conversation.mjs";
import {
  agentdiff,
  check,
  chosenParts,
  figure,
  MEGABYTE,
  median,
  note,
  race,
  scratch,
  timed,
} from "./measure.mjs";
import { fillTree } from "./trees.mjs";

const text = (value) => ({ type: "string", default: value });
const { values: flags } = parseArgs({
  options: {
    tree: text(),
    only: text(),
    size: text(),
    keep: text(),
    rounds: text("15"),
    calls: text("2000"),
    runs: text("10000"),
  },
});
const parts = chosenParts(flags.only, ["write", "read", "prompt", "run", "long", "blame"]);
const rounds = Number(flags.rounds);
const OFF = { AGENTDIFF_DAEMON: "off" };
const TARGETS = { small: { write: 0.6, run: 2 }, large: { write: 0.1, run: 0.8 } };

/** Every run changes the same file, which is the worst case for blaming it. */
function history(runs) {
  const root = join(scratch, `history-${runs}`);
  mkdirSync(root);
  const store = openProject({ root, home: `${root}.store` });
  const state = (size) => ({ kind: "file", hash: "0".repeat(64), size, mode: 0o644, stored: false });
  store.commit(() => {
    for (let run = 0; run < runs; run++) {
      const data = { path: "src/app.ts", before: state(run), after: state(run + 1), attribution: "run" };
      closeRun(
        store,
        openRun(store, { kind: "command", task: `Task ${run}` }),
        [{ type: "file.changed", data }],
        { execution: "ok" },
      );
    }
  });
  store.release();
  return () => timed(agentdiff("blame", "src/app.ts", "--store", `${root}.store`), { cwd: root });
}

function compare(name, ours, theirs, atMost) {
  check(name, ours / theirs, { atMost }, `${figure(ours)} ms against ${figure(theirs)} ms`);
}

const byHook = ({ before, after, batch }) => `${[before, after, batch].map(figure).join(", ")} ms`;

function writingCalls(site, atMost) {
  const { edit, shell, git } = race(
    { edit: site.edit, shell: site.shell, git: site.shadow },
    { rounds, warmUps: 5 },
  );
  compare(`the three hooks of an edit, ${site.label}, times two git snapshots`, edit.ms, git.ms, atMost);
  compare(`those of a shell call, ${site.label}`, shell.ms, git.ms, atMost);
  note("each hook", `edit ${byHook(edit)}; shell ${byHook(shell)}`);
  const { alone } = race({ alone: (round) => site.edit(round, OFF) }, { rounds: 3, warmUps: 1 });
  note("an edit without the recorder", `${figure(alone.ms)} ms`);
}

function readingCalls(site) {
  const node = () => timed([process.execPath, "-e", "0"]);
  const shell = () => timed(["/bin/sh", "-c", "/bin/sh -c :"]);
  const times = race({ read: site.read, node, shell }, { rounds, warmUps: 5 });
  compare(`the three hooks of a read, ${site.label}, times node -e 0`, times.read.ms, times.node.ms, 0.5);
  note("each hook", `${byHook(times.read)}; one that does nothing takes ${figure(times.shell.ms)} ms`);
}

function prompts(site) {
  // Until a call has written, a prompt captures nothing.
  site.edit(0);
  const prompt = () => ({ ms: site.fire("Stop") + site.fire("UserPromptSubmit", { prompt: "Go on." }) });
  const { ours, git } = race({ ours: prompt, git: site.shadow }, { rounds, warmUps: 2 });
  note(
    `both hooks of a prompt, ${site.label}`,
    `${figure(ours.ms)} ms against ${figure(git.ms)} ms for two git snapshots`,
  );
}

function warmRuns(site, atMost) {
  const { ours, alone, floor, git } = race(
    { ours: () => site.run(), alone: () => site.run(OFF), floor: site.floorRun, git: site.shadowRun },
    { rounds, warmUps: 5 },
  );
  compare(`warm run with the recorder, ${site.label}, times git`, ours.ms, git.ms, atMost);
  note("without it", `${figure(alone.ms)} ms`);
  note(
    "Node's start and two sweeps of lstat",
    `${figure(floor.ms)} ms, ${figure(floor.ms / git.ms)} times git`,
  );
}

/** Half of the calls edit a file, and there is a prompt for each 50. */
async function longConversation(site) {
  const calls = Number(flags.calls);
  const [edits, megabytes] = [[], []];
  const { pid } = site.status();
  for (let call = 1; call <= calls; call++) {
    if (call % 2) edits.push(site.edit(call).ms);
    else site.read(call);
    if (call % 50 === 0)
      for (const event of ["Stop", "UserPromptSubmit"]) site.fire(event, { prompt: "Go on." });
    if (call % Math.ceil(calls / 8) === 0) megabytes.push(site.status().memory_bytes / MEGABYTE);
  }
  if (site.status().pid !== pid) throw new Error("The recorder was replaced, so its memory says nothing.");
  const after = `${site.label}, after ${figure(calls)} calls`;
  check(
    `the recorder's MB, ${after}`,
    Math.max(...megabytes),
    { atMost: 200 },
    megabytes.map(figure).join(", "),
  );
  compare(`an edit, ${after} over at first`, median(edits.slice(-50)), median(edits.slice(0, 50)), 1.25);
  if (process.platform !== "linux") return;
  const cpuMs = () => Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, "utf8"), 10) / 1e6;
  // V8 collects garbage once or twice after the last work, at no fixed time.
  const shares = [];
  while (shares.length < 7) {
    const before = cpuMs();
    await sleep(10_000);
    shares.push((cpuMs() - before) / 100);
  }
  const name = "the idle recorder's share of a core, in percent, median";
  check(name, median(shares), { atMost: 0.1 }, shares.map(figure).join(", "));
}

for (const size of chosenParts(flags.size, Object.keys(TARGETS))) {
  if (parts.every((part) => part === "blame")) break;
  const { write, run } = TARGETS[size];
  const site = conversation(join(resolve(flags.keep ?? scratch), size), (root) =>
    fillTree(root, size, flags.tree),
  );
  try {
    if (parts.includes("write")) writingCalls(site, write);
    if (parts.includes("read")) readingCalls(site);
    if (parts.includes("prompt")) prompts(site);
    if (parts.includes("long") && (flags.size || size === "large")) await longConversation(site);
    if (parts.includes("run")) warmRuns(site, run);
  } finally {
    site.end();
  }
}

if (parts.includes("blame")) {
  const blames = race({ few: history(100), many: history(Number(flags.runs)) }, { rounds, warmUps: 10 });
  compare(`blame, ${figure(Number(flags.runs))} runs over 100`, blames.many.ms, blames.few.ms, 1.25);
}
