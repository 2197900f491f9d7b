import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, test } from "vitest";
import { AGENTDIFF, makeProject, REPOSITORY, runProgram } from "./support/project.js";
import { followQuickstart } from "./support/quickstart.js";
import { ALLOW_SRC } from "./support/workbench.js";

const example = (name) => join(REPOSITORY, "docs/examples", name);

test("the demo walks through the whole loop", () => {
  const { code, stdout } = runProgram(example("demo.mjs"), [], { cwd: REPOSITORY });
  expect(code).toBe(0);
  const [, , silent, told, asked, , undone, wrapped, journal] = stdout.split(/^\d\. /m);
  expect(silent).not.toContain("AgentDiff");
  expect(told).toMatch(/AgentDiff: .*notes.md/s);
  expect(asked).toMatch(/AgentDiff asks .*remote's commits/s);
  expect(undone).toContain("holds: agentdiff.schema.json, agentdiff.yaml, notes.md, parser.py\n");
  expect(wrapped).toContain("agentdiff.yaml, lexer.py, notes.md, parser.py\n");
  expect(wrapped).not.toContain("not-a-real-key");
  expect(journal).toContain("Store integrity: true");
});

test("the quickstart prints what its page shows", () => {
  const { base, env } = makeProject();
  symlinkSync(AGENTDIFF, join(base, "agentdiff"));
  const options = { cwd: base, env: { ...env, PATH: `${base}:${process.env.PATH}` } };
  followQuickstart((script) => execaSync("sh", ["-c", script], options).stdout);
});

test("the library example undoes what was denied", () => {
  const { root, env, snapshot } = makeProject({ "agentdiff.yaml": ALLOW_SRC, "src/a": "" });
  const { stdout } = runProgram(example("library.mjs"), ["touch", ".env", "src/b"], { cwd: root, env });
  expect(stdout).toBe("deny created .env\nallow created src/b\nundid 1, with 0 conflicts\n");
  expect(Object.keys(snapshot())).toEqual(["agentdiff.yaml", "src", "src/a", "src/b"]);
});

test("the live example shows a run change, and stops it on drift", () => {
  const { root, env, snapshot } = makeProject();
  const { code, stdout } = runProgram(example("live.mjs"), [], { cwd: root, env });
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /status: running[\s\S]*drift: none[\s\S]*drift: new path .env[\s\S]*status: interrupted/,
  );
  expect(new Set(stdout.match(/blast radius: \d+/g)).size).toBeGreaterThan(1);
  expect(Object.keys(snapshot())).not.toContain("deploy.sh");
});
