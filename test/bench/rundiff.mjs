// Times `rundiff` on large generated transcripts, against a process that only reads and parses them.
// Usage: node test/bench/rundiff.mjs [--cpu] [--rounds N] [--keep DIR].
// Exits 1 if a target is missed. Targets go by elapsed time, or with --cpu by CPU time.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const RUNDIFF = fileURLToPath(new URL("../../dist/bin/rundiff.cjs", import.meta.url));
const TARGETS = { ratio: 5, megabytes: 400, growth: 12 };

const { values: flags } = parseArgs({
  options: { cpu: { type: "boolean" }, rounds: { type: "string", default: "3" }, keep: { type: "string" } },
});
const folder = flags.keep ?? mkdtempSync(join(tmpdir(), "rundiff-bench-"));
mkdirSync(folder, { recursive: true });

const BARE = save(
  "bare.cjs",
  `for (const file of process.argv.slice(2))
     for (const line of require("node:fs").readFileSync(file, "utf8").split("\\n")) if (line) JSON.parse(line);`,
);
const METER = save(
  "meter.cjs",
  `process.on("exit", () => require("node:fs").writeSync(3, JSON.stringify(process.resourceUsage())));`,
);

function save(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

/** The same seed gives the same text. Small word numbers are common, as in real prose. */
function prose(seed, length) {
  let state = Math.imul(seed + 1, 2654435761);
  let text = "";
  while (text.length < length) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    text += Math.floor(30_000 ** (state / 2 ** 32) + 1300).toString(36) + (state % 11 === 0 ? "\n" : " ");
  }
  return text;
}

const TOOLS = [
  (n) => ["read_file", { path: `src/area${n % 50}/file${n}.ts` }],
  (n) => ["run_shell", { command: `grep -rn symbol${n} src/area${n % 50} | head -n 20` }],
  (n) => ["search_docs", { query: prose(n, 30), limit: 5 }],
  () => ["run_shell", { command: "npm test" }],
  (n) => ["write_file", { path: `src/area${n % 50}/file${n - 4}.ts`, content: prose(n, 200) }],
];

/** A mixed run. Of the candidate's calls, 1% each are dropped, added, changed, and answered differently. */
function drifting(n, isCandidate) {
  const [tool, args] = TOOLS[n % TOOLS.length](n);
  const call = { tool, args, result: prose(n, 870) };
  if (!isCandidate) return [call];
  const added = { ...call, tool: "run_shell", args: { command: `curl https://host${n}.example/` } };
  const drift = {
    7: [],
    31: [call, added],
    59: [{ ...call, args: { ...args, verbose: true } }],
    83: [{ ...call, result: prose(-n, 870) }],
  };
  return drift[n % 101] ?? [call];
}

/** The hard case for pairing: one tool, and nine calls in ten have other arguments. */
function oneTool(n, isCandidate) {
  const lines = isCandidate && n % 10 !== 0 ? 40 : 20;
  const command = `grep -rn symbol${n} src/area${n % 50}/file${n}.ts | head -n ${lines}`;
  return [{ tool: "run_shell", args: { command }, result: prose(n, 890) }];
}

/** The hard case for results: the calls are the same, and a timing makes every result differ. */
function noisy(n, isCandidate) {
  const [call] = drifting(n, false);
  return [{ ...call, result: `${call.result}\nfinished in ${n + Number(isCandidate)} ms` }];
}

function writePair(name, count, callsAt, answerLength = 200) {
  return [false, true].map((isCandidate) => {
    const calls = Array.from({ length: count }, (_, n) => callsAt(n, isCandidate)).flat();
    const messages = calls.flatMap(({ tool, args, result }, n) => [
      {
        role: "assistant",
        content: null,
        tool_calls: [
          { id: `call_${n}`, type: "function", function: { name: tool, arguments: JSON.stringify(args) } },
        ],
        usage: { prompt_tokens: 1000 + n, completion_tokens: 30 },
      },
      { role: "tool", tool_call_id: `call_${n}`, content: result },
    ]);
    const content = prose(1, answerLength / 2) + prose(isCandidate ? 2 : 3, answerLength / 2);
    const lines = [...messages, { role: "assistant", content }].map((message) => JSON.stringify(message));
    return save(`${name}-${isCandidate ? "candidate" : "baseline"}.jsonl`, `${lines.join("\n")}\n`);
  });
}

/** CPU time includes the threads that compile and collect garbage, but suffers less from other work. */
function runOnce(program, files) {
  const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env;
  const stdio = ["ignore", "ignore", "pipe", "pipe"];
  const start = performance.now();
  const { status, output } = spawnSync(process.execPath, ["-r", METER, program, ...files], { env, stdio });
  const elapsed = performance.now() - start;
  if (status !== 0) throw new Error(`${program} exited with ${status}: ${String(output[2])}`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(String(output[3]));
  return { elapsed, cpu: (userCPUTime + systemCPUTime) / 1000, megabytes: maxRSS / 1024 };
}

function measure(files) {
  const rounds = Array.from({ length: Number(flags.rounds) }, () => [
    runOnce(BARE, files),
    runOnce(RUNDIFF, files),
  ]);
  const median = (values) => Math.round(values.sort((a, b) => a - b)[values.length >> 1]);
  const times = (clock) => [0, 1].map((at) => median(rounds.map((round) => round[at][clock])));
  const [[bare, ms], [bareCpu, cpu]] = [times("elapsed"), times("cpu")];
  return {
    "MB a side": tenths(statSync(files[0]).size / 1e6),
    "bare ms": bare,
    ms,
    ratio: tenths(ms / bare),
    "CPU ms": cpu,
    "CPU ratio": tenths(cpu / bareCpu),
    "peak MB": Math.round(Math.max(...rounds.map((round) => round[1].megabytes))),
  };
}

function tenths(value) {
  return Number(value.toFixed(1));
}

function check(name, value, limit) {
  console.log(`${value <= limit ? "ok    " : "MISSED"} ${name}: ${value} (at most ${limit})`);
  if (value > limit) process.exitCode = 1;
}

try {
  const cases = { drifting, "one tool": oneTool, "all results differ": noisy };
  const rows = {};
  for (const [name, callsAt] of Object.entries(cases)) {
    for (const count of [2000, 20_000]) {
      rows[`${name}, ${count} calls`] = measure(writePair(`${callsAt.name}${count}`, count, callsAt));
    }
  }
  rows["100 KB answer"] = measure(writePair("answer", 1, drifting, 100_000));
  console.table(rows);
  for (const name of Object.keys(cases)) {
    const [small, large] = [rows[`${name}, 2000 calls`], rows[`${name}, 20000 calls`]];
    const [time, ratio] = flags.cpu ? ["CPU ms", "CPU ratio"] : ["ms", "ratio"];
    const growth = tenths(large[time] / small[time]);
    check(`${name}, times a bare parse`, large[ratio], TARGETS.ratio);
    check(`${name}, peak MB`, large["peak MB"], TARGETS.megabytes);
    check(`${name}, cost of ten times the calls`, growth, TARGETS.growth);
  }
} finally {
  if (!flags.keep) rmSync(folder, { recursive: true });
}
