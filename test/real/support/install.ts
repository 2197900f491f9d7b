// The real counterparts are large, so they live in a cache that all checkouts share, not in node_modules.
import { spawnSync } from "node:child_process";
import { closeSync, existsSync, mkdirSync, openSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { waitForLockSync } from "fs-native-extensions";
import { REPOSITORY } from "../../support/project.js";

const REAL_HOME = process.env.AGENTDIFF_TEST_REAL_HOME ?? "";
export const CACHE = process.env.AGENTDIFF_TEST_CACHE ?? join(REAL_HOME, ".cache/agentdiff-journal-tests");

const TOOLS = {
  claude: fromNpm("@anthropic-ai/claude-code", "2.1.358", "install.cjs"),
  codex: fromNpm("@openai/codex", "0.177.3"),
  gemini: fromNpm("@google/gemini-cli", "0.72.0"),
  copilot: fromNpm("@github/copilot", "1.0.102"),
  opencode: fromNpm("opencode-ai", "1.19.5", "postinstall.mjs"),
  opencode2: fromNpm("@opencode/cli", "2.2.5", "postinstall.mjs"),
  srt: fromNpm("@anthropic-ai/sandbox-runtime", "0.0.78"),
  transformers: { ...fromNpm("@huggingface/transformers", "4.3.2"), bin: "node_modules/@huggingface" },
  ollama: fromCondaForge("ollama", "0.24.0", "cpu*"),
  git: fromCondaForge("git", "2.56.0", "*"),
  "git-lfs": fromCondaForge("git-lfs", "3.7.1", "*"),
  actionlint: fromCondaForge("actionlint", "1.7.12", "*"),
  "nats-server": fromDebian("nats-server", "usr/sbin"),
  "agentdiff-journal-0.1.0.tgz": fromHistory("3928c69"),
  "agentdiff-journal-0.2.0-dev.tgz": fromHistory("fb2e5dd"),
};

/** The path of the pinned copy of a program. The first caller installs it, and the others wait. */
export function install(name: keyof typeof TOOLS): string {
  const { version, bin, fill } = TOOLS[name];
  const folder = join(CACHE, `${name}-${version}`);
  const complete = join(folder, ".complete");
  mkdirSync(CACHE, { recursive: true });
  const lock = openSync(`${folder}.lock`, "a");
  try {
    waitForLockSync(lock);
    if (!existsSync(complete)) {
      rmSync(folder, { recursive: true, force: true });
      fill(folder);
      writeFileSync(complete, "");
    }
  } finally {
    closeSync(lock);
  }
  return join(folder, bin, name);
}

function fromNpm(name, version, installScript?) {
  const fill = (folder) => {
    mkdirSync(folder);
    const flags = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"];
    runInstaller("npm", ["install", ...flags, `${name}@${version}`]);
    if (installScript) runInstaller(process.execPath, [join(folder, "node_modules", name, installScript)]);
  };
  return { version, bin: "node_modules/.bin", fill };
}

function fromCondaForge(name, version, build) {
  const fill = (folder) =>
    runInstaller("micromamba", [
      "create",
      "-y",
      "-p",
      folder,
      "-c",
      "conda-forge",
      `${name}=${version}=${build}`,
    ]);
  return { version, bin: "bin", fill };
}

/** Unpacked rather than installed, which needs no root and starts no service. */
function fromDebian(name, bin) {
  const fill = (folder) => {
    mkdirSync(folder);
    const script = 'cd "$0" && apt-get download "$1" && dpkg-deb --extract ./*.deb .';
    runInstaller("sh", ["-c", script, folder, name]);
  };
  return { version: "debian", bin, fill };
}

/** An earlier release of this package, packed as its users did. */
function fromHistory(commit) {
  const fill = (folder) => {
    const script = `mkdir -p "$0/source"; git -C "$1" archive "$2" | tar -x -C "$0/source"
      cd "$0/source"; npm pack --pack-destination ..; cd ..; rm -rf source`;
    runInstaller("sh", ["-ec", script, folder, REPOSITORY, commit]);
  };
  return { version: commit, bin: ".", fill };
}

/** Package managers get the real home back, since their registry settings and certificates are there. */
export function runInstaller(program, args) {
  const env = { ...process.env, HOME: REAL_HOME, NODE_EXTRA_CA_CERTS: process.env.AGENTDIFF_TEST_CA };
  const { error, status, stderr } = spawnSync(program, args, { cwd: CACHE, env, encoding: "utf8" });
  if (error)
    throw new Error(`test:real needs ${program} on the PATH. Install it and run the tests again.`, {
      cause: error,
    });
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} failed:\n${stderr}`);
}
