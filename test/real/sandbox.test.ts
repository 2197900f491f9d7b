import { afterAll, beforeAll, expect, test } from "vitest";
import { makeProject } from "../support/project.js";
import { openSandbox } from "./support/sandbox.js";

let sandbox;
beforeAll(async () => {
  sandbox = await openSandbox();
});
afterAll(() => sandbox.close());

test("a program inside sees only loopback and the sandbox's own environment", async () => {
  const links = JSON.parse((await sandbox.run("ip", ["-json", "link", "show", "up"])).stdout);
  expect(links.map((link) => link.ifname)).toEqual(["lo"]);
  const env = await sandbox.run("node", ["-p", "JSON.stringify(process.env)"]);
  expect(JSON.parse(env.stdout)).toEqual(sandbox.env);
});

test.each([
  ["claude", ["-p", "--permission-mode", "acceptEdits", "--allowedTools", "Bash"], "Bash", "command"],
  ["codex", ["exec", "--sandbox", "workspace-write", "--skip-git-repo-check", "-"], "exec_command", "cmd"],
])("%s carries out a scripted write when it is allowed to", async (program, args, name, key) => {
  const project = makeProject();
  sandbox.model.play([{ calls: [{ name, input: { [key]: "echo hello > made.txt" } }] }, "Written."]);
  const result = await sandbox.run(program, args, { cwd: project.root, input: "Write the file." });
  expect(result).toMatchObject({ code: 0, stdout: "Written.\n" });
  expect(project.read("made.txt")).toBe("hello\n");
  expect(sandbox.model.requests).toHaveLength(2);
});
