// Measures recall@4 of memory search, beside plain term overlap. Run `npm run build` first.
// Usage: node test/bench/recall.mjs [--tuning]. Exits 1 if the target is missed.
// Misses are listed only for the tuning questions, so that the ranking is never fitted to the others.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { HELD_OUT } from "./recall/held-out.mjs";
import { byOverlap, bySearch, mean, measure, writeCorpus } from "./recall/measure.mjs";
import { TUNING } from "./recall/tuning.mjs";

const TARGET = 0.9;

const { values: flags } = parseArgs({
  options: { tuning: { type: "boolean" } },
});
const queries = flags.tuning ? TUNING : HELD_OUT;
const folder = mkdtempSync(join(tmpdir(), "recall-bench-"));
// The runs are signed, and not with the user's own key.
process.env.XDG_CONFIG_HOME = folder;
try {
  const project = { root: join(folder, "shop"), home: folder };
  const runs = writeCorpus(project);
  const ours = await measure(queries, runs, bySearch(project));
  const overlap = await measure(queries, runs, byOverlap(runs));
  const row = (name, wanted) => ({
    questions: name,
    count: ours.filter(wanted).length,
    search: Number(mean(ours.filter(wanted)).toFixed(3)),
    overlap: Number(mean(overlap.filter(wanted)).toFixed(3)),
  });
  const answerable = row("all that have an answer", ({ group }) => group !== "nothing");
  console.log(`${flags.tuning ? "Tuning" : "Held-out"} questions over ${runs.length} runs`);
  console.table([
    ...Object.keys(queries).map((name) => row(name, ({ group }) => group === name)),
    answerable,
  ]);
  for (const { query, found } of flags.tuning ? ours.filter(({ recall }) => recall < 1) : [])
    console.log(
      query,
      found.map((hit) => runs.find(({ id }) => id === hit).task),
    );
  process.exitCode = answerable.search >= TARGET ? 0 : 1;
} finally {
  rmSync(folder, { recursive: true });
}
