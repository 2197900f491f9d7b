// Times `cortex memory search` as whole processes, over a short and a long history. Run `npm run build` first.
// Usage: node test/bench/memory.mjs [--rounds N] [--runs N]. Exits 1 if the target is missed.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { routineRuns } from "../support/history/routine.mjs";
import { writeRuns } from "../support/history/write.mjs";

const AGENTDIFF = fileURLToPath(new URL("../../dist/bin/agentdiff.cjs", import.meta.url));
const SHORT = 100;
const TARGET = 2;
const QUERIES = {
  "rare words": "coupon code throws on unexpected data",
  "common words": "fix test src auth login form index vitest",
  path: "src/auth/login-form.ts",
  state: "the last denied run",
  "time and words": "login runs that failed in the past 100 days",
  "long task": routineRuns(12, { seed: 7 })
    .map(({ task }) => task)
    .join(". "),
  nothing: "kubernetes ingress",
};

const { values: flags } = parseArgs({
  options: { rounds: { type: "string", default: "7" }, runs: { type: "string", default: "10000" } },
});
const folder = realpathSync(mkdtempSync(join(tmpdir(), "memory-bench-")));
// The runs are signed, and not with the user's own key.
process.env.XDG_CONFIG_HOME = folder;
delete process.env.NODE_EXTRA_CA_CERTS;

function timed(work) {
  const start = performance.now();
  const result = work();
  return { result, ms: Math.round(performance.now() - start) };
}

function search({ root, home }, query) {
  const args = [AGENTDIFF, "cortex", "memory", "search", query, "--json", "--root", root, "--store", home];
  return timed(() => JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" })));
}

function prepare(count) {
  const project = { root: join(folder, `shop-${count}`), home: folder };
  mkdirSync(project.root);
  const written = timed(() => writeRuns(project, routineRuns(count)));
  const first = search(project, "login");
  console.log(
    `${count} runs: written in ${written.ms} ms; the first search, which indexes them, took ${first.ms} ms`,
  );
  return project;
}

const median = (searches) => searches.map(({ ms }) => ms).sort((a, b) => a - b)[searches.length >> 1];

try {
  const projects = [prepare(SHORT), prepare(Number(flags.runs))];
  const rows = Object.entries(QUERIES).map(([name, query]) => {
    // In turns, so that a busy machine slows both alike.
    const rounds = Array.from({ length: Number(flags.rounds) }, () =>
      projects.map((one) => search(one, query)),
    );
    const [short, long] = [0, 1].map((side) => median(rounds.map((round) => round[side])));
    const hits = rounds[0].map(({ result }) => result.length).join(", ");
    return {
      query: name,
      hits,
      "short, ms": short,
      "long, ms": long,
      ratio: Number((long / short).toFixed(2)),
    };
  });
  console.table(rows);
  process.exitCode = rows.every(({ ratio }) => ratio <= TARGET) ? 0 : 1;
} finally {
  rmSync(folder, { recursive: true });
}
