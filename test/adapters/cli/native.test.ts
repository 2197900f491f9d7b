import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { beforeAll, expect, test } from "vitest";
import { makeProject, REPOSITORY, tempDir, writeFiles } from "../../support/project.js";

const installed = tempDir();

beforeAll(() => {
  for (const path of ["dist/bin", "package.json"])
    cpSync(join(REPOSITORY, path), join(installed, path), { recursive: true });
  mkdirSync(join(installed, "node_modules"));
  symlinkSync(
    join(REPOSITORY, "node_modules/fs-native-extensions"),
    join(installed, "node_modules/fs-native-extensions"),
  );
});

/** Runs a program of a package that lacks lmdb's binary, or of this one, after `preload` has faked the system. */
function run(line, { preload = "", from = installed } = {}) {
  const [program, ...args] = line.split(" ");
  const { root, base, env } = makeProject();
  writeFiles(base, { "preload.cjs": preload });
  const argv = ["-r", join(base, "preload.cjs"), join(from, `dist/bin/${program}.cjs`), ...args];
  return execaSync(process.execPath, argv, {
    cwd: root,
    env: { ...env, NODE_PATH: "" },
    reject: false,
    all: true,
  });
}

test("without lmdb's binary, help and rundiff work, and doctor and run name the cause", () => {
  expect(run("agentdiff --help")).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("Usage") });
  const [a, b] = ["baseline", "candidate"].map((side) =>
    join(REPOSITORY, `docs/examples/rundiff-${side}.jsonl`),
  );
  expect(JSON.parse(run(`rundiff ${a} ${b} --json`).stdout).has_differences).toBe(true);
  expect(run("agentdiff doctor").all).toMatch(/broken database .*lmdb.*--omit=optional/);
  expect(run("agentdiff run -- true")).toMatchObject({
    exitCode: 1,
    all: expect.stringContaining("--omit=optional"),
  });
});

test("an old glibc is named as the cause", () => {
  const preload = 'process.report.getReport = () => ({ header: { glibcVersionRuntime: "2.31" } });';
  expect(run("agentdiff doctor", { preload }).all).toContain("needs glibc 2.34, and this system has 2.31");
});

test("doctor and init warn of a store on a network filesystem", () => {
  const preload =
    'const fs = require("fs"), real = fs.statfsSync; fs.statfsSync = (p) => ({ ...real(p), type: 0x6969 });';
  for (const line of ["agentdiff doctor", "agentdiff init"])
    expect(run(line, { preload, from: REPOSITORY }).all).toContain("lies on NFS");
});
