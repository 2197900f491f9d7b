import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { REPOSITORY, tempDir, writeFiles } from "../support/project.js";
import { NEEDS } from "../support/skips.js";

test("the reporter of .ci/run fails a skip, unless the machine itself is the cause", async () => {
  const cwd = tempDir();
  symlinkSync(join(REPOSITORY, "node_modules"), join(cwd, "node_modules"));
  writeFiles(cwd, {
    "machine.test.js": `test("as root", ({ skip }) => skip("${NEEDS.root}")); test("runs", () => {});`,
    "program.test.js": `test.runIf(false)("strace", () => {}); test("zsh", ({ skip }) => skip("needs zsh"));
      describe.skip("srt", () => test("denies", () => {}));`,
  });
  const flags = ["run", "--globals", "--reporter", join(REPOSITORY, "test/support/skips.ts")];
  const vitest = (file) => execa("node_modules/.bin/vitest", [...flags, file], { cwd, reject: false });
  expect(await vitest("machine")).toMatchObject({ exitCode: 0, stderr: "" });
  const { exitCode, stderr } = await vitest("program");
  expect([exitCode, stderr.match(/(?<=program.test.js > ).*/g)]).toEqual([
    1,
    ["strace", "zsh", "srt > denies"],
  ]);
});
