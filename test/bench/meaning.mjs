// Usage: node test/bench/meaning.mjs. The memory and time of a search by meaning at 10,000 prompts, beside 100.
// Needs the local runtime. Embedding 10,000 prompts takes long, so all but 100 get random vectors, as many as a
// prompt can have.
import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { indexMemory } from "../../dist/adapters/index.js";
import {
  putPassages,
  putSummary,
  readLocalIndex,
  writeLocalIndex,
} from "../../dist/adapters/library/memory/vector-rows.js";
import { openProject } from "../../dist/adapters/system/open-project.js";
import { LOCAL_MODEL } from "../../dist/journal/storage/vectors.js";
import { routineRuns } from "../support/history/routine.mjs";
import { writeRuns } from "../support/history/write.mjs";
import { agentdiff, CLEAN_ENV, check, figure, metered, note, race, scratch } from "./measure.mjs";

const [WIDTH, PASSAGES, EMBEDDED] = [384, 8, 100];
const env = { XDG_CACHE_HOME: process.env.XDG_CACHE_HOME || join(homedir(), ".cache") };
// The runs are signed, and not with the user's own key.
Object.assign(process.env, CLEAN_ENV, env, { XDG_CONFIG_HOME: "" });

const project = { root: join(scratch, "shop"), home: join(scratch, "stores") };
mkdirSync(project.root);
const planned = routineRuns(10_000);
const query = [
  "cortex",
  "memory",
  "search",
  "people cannot sign in",
  "--root",
  project.root,
  "--store",
  project.home,
];
const measure = (...flags) =>
  race({ search: () => metered(agentdiff(...query, ...flags), { env }) }, { rounds: 3, warmUps: 1 }).search;

writeRuns(project, planned.slice(0, EMBEDDED));
await indexMemory(project);
const short = measure();
const model = short.megabytes - measure("--words-only").megabytes;

const rest = writeRuns(project, planned.slice(EMBEDDED));
const vector = () => Array.from({ length: WIDTH }, () => Math.random() - 0.5);
const store = openProject(project);
store.database.write(() => {
  for (const { id } of rest) {
    putSummary(store, LOCAL_MODEL, id, vector());
    putPassages(store, id, 1, "0".repeat(64), Array.from({ length: PASSAGES }, vector));
  }
  writeLocalIndex(store, { ...readLocalIndex(store), position: store.journal.position() });
});
store.release();
const long = measure();

note("a search at 100 prompts, with the model", `${figure(short.megabytes)} MB, ${figure(short.ms)} ms`);
note("at 10,000", `${figure(long.megabytes)} MB, ${figure(long.ms)} ms`);
check("megabytes beyond the model and its runtime", long.megabytes - model, { atMost: 300 });
