import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runAction } from "../support/action.js";
import { makeGitProject, makeProject, REPOSITORY } from "../support/project.js";
import { install } from "./support/install.js";

const read = (path) => readFileSync(join(REPOSITORY, path), "utf8");
const [WORKFLOW] = read("docs/ci.md").match(/(?<=```yaml\n)on:.*?(?=```)/s);

/** actionlint checks a local action through a workflow that uses it. */
function lint(workflow, action = read("action.yml")) {
  const project = makeGitProject({
    ".github/workflows/agent.yml": workflow,
    "tools/agentdiff/action.yml": action,
  });
  const { status, stdout } = spawnSync(install("actionlint"), ["-oneline"], {
    cwd: project.root,
    encoding: "utf8",
  });
  return { status, stdout };
}

test("actionlint accepts the action and the manual's workflow, and does read them", () => {
  expect(lint(WORKFLOW)).toEqual({ status: 0, stdout: "" });
  expect(lint(WORKFLOW.replace("fail-on:", "fail-if:")).stdout).toContain('input "fail-if" is not defined');
  expect(lint(WORKFLOW, read("action.yml").replace("using: composite", "using: glue")).status).toBe(1);
});

test("the action builds itself from its checkout, outside the project, and gates", () => {
  const project = makeProject();
  const home = process.env.AGENTDIFF_TEST_REAL_HOME;
  // npm gets its registry settings and its cache back, and the product keeps the temporary home.
  const env = {
    npm_config_userconfig: join(home, ".npmrc"),
    npm_config_cache: join(home, ".npm"),
    NODE_EXTRA_CA_CERTS: process.env.AGENTDIFF_TEST_CA,
    NODE_ENV: "production",
  };
  const { code, log, outputs } = runAction(project, { command: "echo x > .env" }, { env });
  expect(code, log).toBe(3);
  expect(readFileSync(outputs.report, "utf8")).toContain("<h2>Denied</h2>");
  expect(readdirSync(project.root)).toEqual([".env"]);
});
