import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";

export const REPOSITORY = resolve(import.meta.dirname, "../..");
export const AGENTDIFF = join(REPOSITORY, "dist/bin/agentdiff.cjs");

/** A new folder that is removed when the test file ends. */
export function tempDir() {
  return mkdtempSync(join(process.env.AGENTDIFF_TEST_SANDBOX ?? "", "t-"));
}

export function writeFiles(root, files: Record<string, string | Buffer>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

/** Runs a built program to its end. */
export function runProgram(program, args, { cwd, env = {}, input = "" }) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [program, ...args], {
    cwd,
    env: { ...process.env, ...env },
    input,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  return { code: status, stdout, stderr };
}

/** A project folder with a store of its own, and the built CLI pointed at both. */
export function makeProject(files = {}, name = "project") {
  const base = tempDir();
  const root = join(base, name);
  const store = join(base, "stores");
  mkdirSync(root);
  writeFiles(root, files);
  const env = { AGENTDIFF_HOME: store };
  const cli = (...args) => runProgram(AGENTDIFF, args, { cwd: root, env });
  const json = (...args) => {
    const split = args.includes("--") ? args.indexOf("--") : args.length;
    const result = cli(...args.slice(0, split), "--json", ...args.slice(split));
    if (result.stdout === "") throw new Error(`exit ${result.code}: ${result.stderr}`);
    return JSON.parse(result.stdout);
  };
  return {
    base,
    root,
    store,
    env,
    cli,
    json,
    /** Records a shell script as the agent, and returns the run's JSON. */
    agent: (script, ...flags) => json("run", ...flags, "--", "sh", "-c", script),
    sh: (script) => execFileSync("sh", ["-ec", script], { cwd: root, encoding: "utf8" }),
    write: (more) => writeFiles(root, more),
    read: (path) => readFileSync(join(root, path), "utf8"),
    snapshot: () => snapshot(root),
  };
}

/** A project whose files are committed to git. */
export function makeGitProject(files = {}, name = "project") {
  const project = makeProject(files, name);
  project.sh(`git init -q -b main; git config user.name test; git config user.email test@example.com
    git add -A; git commit -q --allow-empty -m start`);
  return project;
}

/** Every path's kind, mode and content, read without the product. Names are Latin-1, to keep their bytes. */
export function snapshot(root) {
  const found: Record<string, string> = {};
  const absolute = (path) => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, "latin1")]);
  const visit = (folder) => {
    for (const name of readdirSync(absolute(folder), "latin1")) {
      const path = folder + name;
      const stat = lstatSync(absolute(path));
      const mode = (stat.mode & 0o7777).toString(8);
      if (stat.isSymbolicLink()) found[path] = `link ${readlinkSync(absolute(path), "latin1")}`;
      else if (stat.isDirectory()) found[path] = `directory ${mode}`;
      else if (!stat.isFile()) found[path] = "special";
      else
        found[path] = `file ${mode} ${createHash("sha1")
          .update(readFileSync(absolute(path)))
          .digest("hex")}`;
      if (stat.isDirectory() && name !== ".git") visit(`${path}/`);
    }
  };
  visit("");
  return found;
}
