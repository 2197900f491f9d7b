// How often the check of claims catches a contradiction, and refuses a true claim.
//   node test/bench/claims.mjs FOLDER [--misses tuned|held-out]
// FOLDER holds express/, flask/ and cobra/ as the recall benchmark leaves them with --keep.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { lookUp } from "../../dist/adapters/library/ask/look-up.js";
import { checkCitations } from "../../dist/cortex/citations.js";
import { checkClaims } from "../../dist/cortex/claims/claims.js";

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { misses: { type: "string" } },
});
if (positionals.length !== 1) throw new Error("Name the folder that holds the replayed histories.");

async function judge(name) {
  const folder = resolve(positionals[0], name.replace("-held-out", ""));
  process.env.XDG_CONFIG_HOME = join(folder, "config");
  const project = {
    root: join(folder, "project"),
    home: join(folder, "stores"),
  };
  const commits = JSON.parse(readFileSync(join(folder, "commits.json"), "utf8"));
  const lines = readFileSync(join(import.meta.dirname, "claims", `${name}.txt`), "utf8").split("\n");
  const judged = [];
  let run;
  let evidence;
  for (const line of lines.filter((text) => /^\w/.test(text))) {
    const [, kind, claim] = /^(\S+) ?(.*)/.exec(line);
    if (claim === "") {
      const commit = commits.find(({ id }) => id.startsWith(kind));
      if (!commit) throw new Error(`The history of ${name} lacks commit ${kind}.`);
      run = commit.run;
      evidence = await lookUp(project, "open_prompt", commit, { budget: 4000, topic: commit.subject });
      continue;
    }
    const answer = claim.replace(/\.?$/, ` [${run}].`);
    const { citations, sources } = checkClaims(answer, checkCitations(answer, evidence.refs), evidence.text);
    judged.push({ kind, claim, supported: citations[0].supported, problems: sources[0].problems });
  }
  return judged;
}

const refusedOf = (claims) =>
  `${claims.filter(({ supported }) => supported === false).length} of ${claims.length}`;

const SETS = { tuned: ["express", "flask", "cobra"], "held-out": ["express-held-out", "flask-held-out"] };
const KINDS = ["quote", "number", "path", "outcome", "direction", "prose"];

for (const [name, files] of Object.entries(SETS)) {
  const judged = [];
  for (const file of files) judged.push(...(await judge(file)));
  const ofKind = (...kinds) => judged.filter(({ kind }) => kinds.includes(kind));
  console.log(name);
  console.log(`  contradicting, caught: ${refusedOf(ofKind(...KINDS))}`);
  for (const kind of KINDS) console.log(`    ${kind}: ${refusedOf(ofKind(kind))}`);
  console.log(`  true, refused: ${refusedOf(ofKind("true"))}`);
  console.log(`  true, not checked: ${ofKind("true").filter(({ supported }) => supported === null).length}`);
  for (const { kind, claim, supported, problems } of values.misses === name ? judged : [])
    if ((kind === "true") === (supported === false))
      console.log(`  MISS ${kind}: ${claim} ${problems.join("; ")}`);
}
