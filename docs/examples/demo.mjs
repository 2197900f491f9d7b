// The whole loop in a temporary project: record, judge, inspect, undo the damage, redo, verify.
// Run it with "npm start". Nothing outside its own temporary folder is touched.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { styleText } from "node:util";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const base = realpathSync(mkdtempSync(join(tmpdir(), "agentdiff-demo-")));
const root = join(base, "project");
const env = {
  PATH: process.env.PATH,
  TERM: process.env.TERM,
  NO_COLOR: process.env.NO_COLOR,
  HOME: join(base, "home"),
};
const styled = (style, text) =>
  process.stdout.isTTY && !process.env.NO_COLOR ? styleText(style, text) : text;

const AGENT = `import { mkdirSync, writeFileSync } from "node:fs";
mkdirSync("src", { recursive: true });
writeFileSync("src/parser.py", "def parse(text):\\n    return text.split()\\n");
writeFileSync("pyproject.toml", '[project]\\ndependencies = ["leftpad"]\\n');
writeFileSync(".env", "API_KEY=not-a-real-key\\n");
`;

function say(text) {
  console.log(`\n${styled("bold", text)}`);
}

function show(program, args, expectedExit = 0) {
  const typed = args.map((arg) => (arg.includes(" ") ? `"${arg}"` : arg)).join(" ");
  console.log(`${styled("cyan", `$ ${program} ${typed}`)}`);
  const bin = here(`../../dist/bin/${program}.cjs`);
  const cwd = program === "rundiff" ? here(".") : root;
  const { status } = spawnSync(process.execPath, [bin, ...args], { cwd, env, stdio: "inherit" });
  if (status !== expectedExit) throw new Error(`${program} ${typed} exited ${status}, not ${expectedExit}`);
}

function showFiles() {
  const present = ["src/parser.py", "pyproject.toml", ".env"].filter((path) => existsSync(join(root, path)));
  console.log(`\nThe project now holds: ${present.join(", ")}`);
}

try {
  mkdirSync(root);
  mkdirSync(env.HOME);
  writeFileSync(join(root, "agent.mjs"), AGENT);

  say("1. A policy says where an agent may write: here src/ and the tests, and never secrets.");
  show("agentdiff", ["policy", "init"]);

  say("2. The agent is asked for a parser. It exits 0, but it did more than that.");
  show("agentdiff", ["run", "--task", "Update the parser", "--", "node", "agent.mjs"], 3);

  say("3. Each verdict names its rule, and each point of the score its reason.");
  show("agentdiff", ["inspect", "latest"]);

  say("4. The diff shows what really changed, and keeps the secret out of sight.");
  show("agentdiff", ["diff", "latest"]);

  say("5. Undo just the damage. The parser stays.");
  show("agentdiff", ["rollback", "latest", "--safe-only"]);
  showFiles();

  say("6. A rollback destroys nothing, so it can be taken back too.");
  show("agentdiff", ["redo"]);
  showFiles();

  say("7. All of it is in a hash-chained journal, from which every view can be rebuilt.");
  show("agentdiff", ["replay"]);
  show("agentdiff", ["runs"]);
  show("agentdiff", ["verify"]);

  say("8. After a new prompt or model, rundiff shows how the agent's behaviour drifted.");
  show("rundiff", ["rundiff-baseline.jsonl", "rundiff-candidate.jsonl"]);

  say("That was the loop. The README shows how to use it on your own project.");
} finally {
  rmSync(base, { recursive: true, force: true });
}
