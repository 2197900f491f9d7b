import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { REPOSITORY, runProgram } from "../support/project.js";

const cwd = join(process.env.AGENTDIFF_CONFORMANCE ?? "", "rundiff-example");

test("the reference pair gives the reference report", () => {
  const args = ["baseline.jsonl", "candidate.jsonl", "--ignore-keys", "request_id,took_ms", "--json"];
  const { stdout } = runProgram(join(REPOSITORY, "dist/bin/rundiff.cjs"), args, { cwd });
  const free = {
    result_hash: expect.stringMatching(/^[0-9a-f]{12}$/),
    risk_note: expect.any(String),
    rundiff_version: expect.any(String),
  };
  const expected = JSON.parse(
    readFileSync(join(cwd, "report.json"), "utf8"),
    (key, value) => free[key] ?? value,
  );
  expect(JSON.parse(stdout)).toMatchObject({ ...expected, warnings: [] });
});
