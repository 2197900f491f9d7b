// Queries over a long history, beside the same over a short one. Usage: node test/bench/history.mjs
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { routineRuns } from "../support/history/routine.mjs";
import { writeRuns } from "../support/history/write.mjs";
import { agentdiff, CLEAN_ENV, check, figure, note, race, scratch, timed } from "./measure.mjs";

// The runs are signed, and not with the user's own key.
Object.assign(process.env, CLEAN_ENV, { XDG_CONFIG_HOME: "" });

function historyOf(count) {
  const project = { root: join(scratch, `shop-${count}`), home: join(scratch, "stores") };
  mkdirSync(project.root);
  const runs = writeRuns(project, routineRuns(count));
  const ask = (...args) => timed(agentdiff(...args, "--root", project.root, "--store", project.home));
  return {
    ask,
    oldest: runs[0].id,
    path: runs.at(-1).changes[0].slice(2),
    rambling: runs
      .slice(0, 12)
      .map(({ task }) => task)
      .join(". "),
  };
}

const search = (query) => ["cortex", "memory", "search", query];
const QUERIES = {
  runs: () => ["runs"],
  "inspect latest": () => ["inspect", "latest"],
  "inspect by a prefix": ({ oldest }) => ["inspect", oldest.slice(0, -4)],
  "inspect by a suffix": ({ oldest }) => ["inspect", oldest.slice(-8)],
  blame: ({ path }) => ["blame", path],
  "memory search, rare words": () => search("coupon code throws on unexpected data"),
  "memory search, common words": () => search("fix test src auth login form index vitest"),
  "memory search, a path": ({ path }) => search(path),
  "memory search, a state": () => search("the last denied run"),
  "memory search, time and words": () => search("login runs that failed in the past 100 days"),
  "memory search, a long task": ({ rambling }) => search(rambling),
  "memory search, no match": () => search("kubernetes ingress"),
};

const [short, long] = [historyOf(100), historyOf(10_000)];
note("indexing 10,000 runs at once, by replay", `${figure(long.ask("replay").ms / 1000)} s`);
for (const [name, argsFor] of Object.entries(QUERIES)) {
  const times = race(
    { short: () => short.ask(...argsFor(short)), long: () => long.ask(...argsFor(long)) },
    { rounds: 7, warmUps: 9 },
  );
  check(
    `${name}, 10,000 runs over 100`,
    times.long.ms / times.short.ms,
    { atMost: 2 },
    `${figure(times.long.ms)} ms against ${figure(times.short.ms)} ms`,
  );
}
