// Appends and replay, beside SQLite (WAL, synchronous FULL) doing the same validation and hashing.
// Usage: node test/bench/journal.mjs [--events N]. The first use builds better-sqlite3 in a cache folder.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { agentdiff, check, figure, metered, note, race, scratch } from "./measure.mjs";

const { values: flags } = parseArgs({ options: { events: { type: "string", default: "1000000" } } });
const SIDE = fileURLToPath(new URL("journal-side.mjs", import.meta.url));
const PEER = fileURLToPath(new URL("../../node_modules/.cache/bench", import.meta.url));

if (!existsSync(join(PEER, "node_modules/better-sqlite3/build/Release/better_sqlite3.node"))) {
  mkdirSync(PEER, { recursive: true });
  execFileSync(
    "npm",
    ["install", "--prefix", PEER, "--ignore-scripts", "--no-audit", "--no-fund", "better-sqlite3@12"],
    { stdio: "inherit" },
  );
  execFileSync("npm", ["run", "build-release"], {
    cwd: join(PEER, "node_modules/better-sqlite3"),
    stdio: "inherit",
  });
}

/** Each side is a process of its own, and reports how long the work took within it. */
function side(engine, job, events) {
  const folder = join(scratch, engine);
  if (job === "append") {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    execFileSync("sync");
  }
  const { stdout, megabytes } = metered([process.execPath, SIDE, engine, job, folder, String(events), PEER]);
  const { ms, count } = JSON.parse(stdout);
  if (count !== events) throw new Error(`${engine} went through ${count} of ${events} events`);
  return { rate: (events / ms) * 1000, ms, megabytes };
}

function compare(job, events, atLeast) {
  const { ours, sqlite } = race(
    { ours: () => side("lmdb", job, events), sqlite: () => side("sqlite", job, events) },
    { rounds: 3 },
  );
  check(
    `${job} of ${figure(events)} events, times SQLite's rate`,
    ours.rate / sqlite.rate,
    { atLeast },
    `${figure(ours.rate)} against ${figure(sqlite.rate)} a second`,
  );
  check(
    `${job} of ${figure(events)} events, peak MB`,
    ours.megabytes,
    { atMost: 300 },
    `SQLite ${figure(sqlite.megabytes)} MB`,
  );
}

for (const events of [Number(flags.events) / 10, Number(flags.events)]) {
  compare("append", events, 0.8);
  compare("replay", events, 1);
  const folder = join(scratch, "lmdb");
  const whole = metered(agentdiff("replay", "--root", folder, "--store", folder));
  check(`"agentdiff replay" of ${figure(events)} events, peak MB`, whole.megabytes, { atMost: 300 });
  note(
    `"agentdiff replay" of ${figure(events)} events, with every index and view`,
    `${figure(whole.ms / 1000)} s`,
  );
}
