// Usage: node test/bench/recall.mjs express|flask|cobra CLONE [--keep DIR] [--meaning [--local-model NAME]] [--misses]
// Replays 200 commits of the clone as runs, and measures search and packs beside SQLite FTS5 (through python3).
// --keep builds the store once. --meaning indexes with the local model first. Exits 1 if a target is missed.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { indexMemory, packContext, searchMemory } from "../../dist/adapters/index.js";
import { DEFAULT_LOCAL_MODEL } from "../../dist/adapters/library/memory/defaults.js";
import { check, note, scratch } from "./measure.mjs";
import { questionsOf } from "./recall/questions.mjs";
import { projectIn, replay } from "./recall/replay.mjs";

const HITS = 4;
const TARGETS = { paraphrases: 0.7, "diff-only words": 0.9, "later prompts": 0.9, "no answer": 0.8 };

const { values: flags, positionals } = parseArgs({
  options: {
    keep: { type: "string" },
    "local-model": { type: "string" },
    meaning: { type: "boolean" },
    misses: { type: "boolean" },
  },
  allowPositionals: true,
});
const [name, clone] = positionals;
if (!["express", "flask", "cobra"].includes(name) || !clone) {
  console.error("Name express, flask or cobra, and the folder of its clone.");
  process.exit(2);
}
const labels = await import(`./recall/${name}.mjs`);
const folder = resolve(flags.keep ?? scratch, name);
// The runs are signed, and not with the user's own key.
Object.assign(process.env, { XDG_CONFIG_HOME: join(folder, "config"), AGENTDIFF_DAEMON: "off" });
const listing = join(folder, "commits.json");
if (!existsSync(listing))
  writeFileSync(listing, JSON.stringify(await replay(resolve(clone), labels.head, folder)));
const commits = JSON.parse(readFileSync(listing, "utf8"));

// A store that has been indexed by meaning is always searched so, and therefore gets a copy.
const project = { ...projectIn(folder), ...(flags.meaning && { home: join(folder, "stores-meaning") }) };
if (flags.meaning) {
  if (!existsSync(project.home)) cpSync(join(folder, "stores"), project.home, { recursive: true });
  await indexMemory(project, { localModel: flags["local-model"] ?? DEFAULT_LOCAL_MODEL });
}

const questions = questionsOf(labels, commits);
const baseline = JSON.parse(
  execFileSync("python3", [fileURLToPath(new URL("recall/fts5.py", import.meta.url))], {
    input: JSON.stringify({
      documents: commits.map(({ subject, paths, lines, error }) =>
        [subject, ...paths, lines, error].join("\n"),
      ),
      questions: questions.map(({ text }) => text),
    }),
  }),
);

const results = [];
for (const [at, question] of questions.entries()) {
  const { text, answers, fact } = question;
  const options = { limit: HITS, now: new Date(commits.at(-1).at + 60_000) };
  const { hits } = await searchMemory(project, text, options);
  // A hit that names no prompt stands for its whole run.
  const found = hits.map(({ card, prompt }) =>
    commits.filter((commit) => commit.run === card.run_id && (!prompt || commit.prompt === prompt)),
  );
  const pack = fact && (await packContext(project, text, options)).text.replaceAll(/.*Retrieved for.*/g, "");
  const result = {
    ...question,
    ours: recallOf(answers, found.flat()),
    fts5: recallOf(
      answers,
      baseline[at].map((row) => commits[row]),
    ),
    packed: fact && Number(pack.toLowerCase().includes(fact.toLowerCase())),
  };
  results.push(result);
  if (flags.misses && (result.ours < 1 || result.packed === 0)) {
    note(text, `${result.ours.toFixed(2)}${result.packed === 0 ? `, and the pack lacks ${fact}` : ""}`);
    for (const [place, [commit]] of found.entries())
      note(`    ${commit.subject.slice(0, 50)}`, hits[place].reasons.join("; "));
  }
}

for (const kind of new Set(results.map((result) => result.kind)))
  report(kind, TARGETS[kind], (result) => result.kind === kind);
report("all that have an answer", 0.85, ({ answers }) => answers.length > 0);
const packs = results.filter(({ fact }) => fact);
check("packs with the needed fact", mean(packs, "packed"), { atLeast: 0.9 }, `${packs.length} questions`);
const findable = packs.filter(({ ours }) => ours > 0);
note("of those whose search found an answer", mean(findable, "packed").toFixed(2));

/** A run is listed once, so the right runs are counted. Without an answer, only finding nothing is right. */
function recallOf(answers, found) {
  if (answers.length === 0) return Number(found.length === 0);
  const runs = (list) => new Set(list.map(({ run }) => run)).size;
  return runs(found.filter((commit) => answers.includes(commit))) / Math.min(HITS, runs(answers));
}

function mean(list, key) {
  return list.reduce((sum, result) => sum + result[key], 0) / list.length;
}

function report(title, atLeast, wanted) {
  const chosen = results.filter(wanted);
  const detail = `FTS5 ${mean(chosen, "fts5").toFixed(2)}; ${chosen.length} questions`;
  if (atLeast) check(title, mean(chosen, "ours"), { atLeast }, detail);
  else note(title, `${mean(chosen, "ours").toFixed(2)}; ${detail}`);
}
