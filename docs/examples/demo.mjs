// A scripted agent works in a temporary project: it is recorded, asked about, and undone.
// Run it with "npm start". Nothing outside its own temporary folder is touched.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { styleText } from "node:util";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const bin = (program) => here(`../../dist/bin/${program}.cjs`);
const base = realpathSync(mkdtempSync(join(tmpdir(), "agentdiff-demo-")));
const root = join(base, "project");
const { PATH, TERM, NO_COLOR } = process.env;
const env = { PATH, TERM, NO_COLOR, HOME: join(base, "home"), AGENTDIFF_DAEMON: "off" };
const styled = (style, text) => (process.stdout.isTTY && !NO_COLOR ? styleText(style, text) : text);

const SCRIPT = `echo 'def lex(text): return text.split()' > lexer.py
echo leftpad > requirements.txt
echo API_KEY=not-a-real-key > .env
`;

function say(text) {
  console.log(`\n${styled("bold", text)}`);
}

function sh(line) {
  execFileSync("sh", ["-ec", line], { cwd: root, env });
}

function show(program, ...args) {
  const typed = args.map((arg) => (arg.includes(" ") ? `"${arg}"` : arg)).join(" ");
  console.log(styled("cyan", `$ ${program} ${typed}`));
  const cwd = program === "rundiff" ? here(".") : root;
  const { status } = spawnSync(process.execPath, [bin(program), ...args], { cwd, env, stdio: "inherit" });
  if (status !== 0) throw new Error(`${program} ${typed} exited ${status}`);
}

function showFiles() {
  const files = readdirSync(root, { withFileTypes: true }).filter((entry) => entry.isFile());
  console.log(`\nThe project now holds: ${files.map(({ name }) => name).join(", ")}`);
}

/** Sends an event as Claude Code does, and returns the hook's answer. */
function hook(event, fields = {}) {
  const input = JSON.stringify({ session_id: "demo", cwd: root, hook_event_name: event, ...fields });
  const args = [bin("agentdiff"), "hooks", "handle", "claude"];
  return JSON.parse(
    execFileSync(process.execPath, args, { cwd: root, env, input, encoding: "utf8" }) || "{}",
  );
}

/** Plays a prompt that the agent answers with one shell call. */
function prompt(text, command) {
  console.log(`${styled("cyan", "You:  ")} ${text}\n${styled("cyan", "Agent:")} ${command}`);
  hook("UserPromptSubmit", { prompt: text });
  const call = { tool_name: "Bash", tool_use_id: text, tool_input: { command } };
  const question = hook("PreToolUse", call).hookSpecificOutput?.permissionDecisionReason;
  if (!question) sh(command);
  const told = question ?? hook("PostToolUse", call).systemMessage;
  if (told) console.log(styled("yellow", told));
  hook("Stop");
}

try {
  mkdirSync(root);
  mkdirSync(env.HOME);
  writeFileSync(join(base, "agent.sh"), SCRIPT);

  say("1. One command sets a project up.");
  sh("git init -q; echo 'import re' > parser.py");
  show("agentdiff", "init", "--agent", "claude");
  sh("git add .; git -c user.name=Demo -c user.email=demo@example.com commit -qm Start");

  say("2. Ordinary work passes in silence.");
  prompt("Add a parser", "echo 'def parse(text): return re.split(\",\", text)' >> parser.py");

  say("3. The agent deletes your uncommitted notes. That can be undone, so you are only told.");
  sh("echo 'An afternoon of my own work' > notes.md");
  prompt("Clean up", "git clean -fq");

  say("4. A force push cannot be undone, so you are asked first. Here you decline.");
  prompt("Publish it", "git push --force");

  say("5. See what happened, and which prompt wrote each line.");
  show("agentdiff", "status");
  show("agentdiff", "blame", "parser.py", "--lines");

  say("6. Undo the damage. The parser stays.");
  show("agentdiff", "undo");
  showFiles();
  hook("SessionEnd");

  say("7. Any command can be recorded too. This one does more than it was asked; its secret stays masked.");
  show("agentdiff", "run", "--task", "Add a lexer", "--", "sh", "../agent.sh");
  show("agentdiff", "diff");
  show("agentdiff", "rollback", "latest", "--safe-only");
  showFiles();

  say("8. All of it is in a hash-chained journal.");
  show("agentdiff", "runs");
  show("agentdiff", "verify");

  say("9. After a new prompt or model, rundiff shows how the agent's behaviour drifted.");
  show("rundiff", "rundiff-baseline.jsonl", "rundiff-candidate.jsonl");

  say('To try it yourself, follow docs/quickstart.md. "agentdiff ui" shows all this in a browser.');
} finally {
  rmSync(base, { recursive: true, force: true });
}
