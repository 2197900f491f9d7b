import { spawnSync } from "node:child_process";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { suggest } from "../../adapters/cli/completion/suggest.js";
import { buildProgram } from "../../adapters/cli/program.js";
import { AGENTDIFF, makeProject, tempDir, writeFiles } from "../support/project.js";
import { openTerminal } from "../support/terminal.js";

const TASK = "$(touch ran) `touch ran` (touch ran); touch ran\n\u001b[2J";
const project = makeProject({ "my $(touch ran).yaml": "", "sub dir/a": "" });
const program = await buildProgram();
const bin = tempDir();
let run: string;

beforeAll(() => {
  run = project.agent("true", "--task", TASK).run_id;
  symlinkSync(AGENTDIFF, join(bin, "agentdiff"));
  symlinkSync(AGENTDIFF, join(bin, "rundiff"));
});

function offered(line) {
  const words = line.split(" ");
  return suggest(program, words.slice(0, -1), words.at(-1)).map((reply) => reply.split("\t")[0]);
}

test.each([
  ["ru", "none runs run rundiff"],
  ["__", "none"],
  ["cortex memory se", "none search"],
  ["rollback latest --to", "none --to-step"],
  ["run --task rollback --fail-on ", "none never review deny"],
  ["run --fail-on = re", "none review"],
  ["run --task -", "none"],
  ["run --policy ", "files"],
  ["run --root=. -- ", "programs"],
  ["run python --ta", "files"],
  ["runs --store ", "folders"],
  ["ask --provider cod", "none codex-cli"],
  ["completion ", "none bash zsh fish"],
  ["rundiff a b --fail-on args,new-s", "none args,new-surface"],
  ["inspect --root /no/such/folder ", "none"],
])("%j offers %j", (line, expected) => {
  expect(offered(line).join(" ")).toBe(expected);
});

test("runs come from the project that the line names, each on one harmless line", () => {
  const reply = suggest(program, ["verify", "--root", `'${project.root}'`, `--store=${project.store}`], "2");
  expect(reply).toEqual([
    "files",
    `${run}\tcommand, passed: $(touch ran) \`touch ran\` (touch ran); touch ran\\n\\x1b[2J`,
  ]);
});

// Each shell loads its script as the manual says. Then both programs become functions that show their arguments.
const SHOW = `agentdiff() { if [ "$1" = __complete ]; then command agentdiff "$@"; else printf '<%s>' "$@"; echo; fi; }
rundiff() { agentdiff "$@"; }`;
const SHELLS = {
  bash: {
    argv: ["bash", "--rcfile", ".bashrc", "-i"],
    files: { ".bashrc": `eval "$(agentdiff completion bash)"\n${SHOW}\nPS1='ready> '` },
  },
  zsh: {
    argv: ["zsh", "-d", "-i"],
    files: {
      ".zshrc": `autoload -U compinit; compinit -uD\neval "$(agentdiff completion zsh)"\n${SHOW}\nPS1='ready> '`,
    },
  },
  fish: {
    argv: ["fish", "--no-config", "-i", "-C", "source ~/config.fish"],
    files: {
      "config.fish": `agentdiff completion fish | source
function agentdiff; if test $argv[1] = __complete; command agentdiff $argv; else; printf '<%s>' $argv; echo; end; end
function rundiff; agentdiff $argv; end
function fish_prompt; printf 'ready> '; end
set fish_autosuggestion_enabled 0`,
    },
  },
};
const installed = Object.keys(SHELLS).filter((shell) => spawnSync(shell, ["--version"]).status === 0);

test.each(installed)("Tab completes in %s, and runs no recorded text", async (shell) => {
  const { argv, files } = SHELLS[shell];
  const HOME = tempDir();
  writeFiles(HOME, files);
  const env = { ...project.env, HOME, TERM: "dumb", PATH: `${bin}:${process.env.PATH}` };
  const started = argv.map((word) => (word in files ? join(HOME, word) : word));
  const terminal = openTerminal(started, { cwd: project.root, env });
  for (const [typed, expected] of [
    ["agentdiff rollb\t2\t", `<rollback><${run}>`],
    ["agentdiff run --fail-on=rev\t--policy my\t", "<run><--fail-on=review><--policy><my $(touch ran).yaml>"],
    ["rundiff --root su\t", "<--root><sub dir"],
  ]) {
    await terminal.see(/ready> /);
    terminal.type(`${typed}\n`);
    expect((await terminal.see(/<[-r].*>\r?\n/))[0]).toContain(expected);
  }
  expect(existsSync(join(project.root, "ran"))).toBe(false);
});
