import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createMcpHook } from "../../../adapters/agents/mcp/index.js";
import { explainCommand, listSteps } from "../../../adapters/index.js";
import { everydayProject } from "../../support/everyday.js";

const POLICY = `version: 2
filesystem:
  deny_read: ["vault/**", "!vault/README", "~/.ssh/**", "**/.env"]
  ask: ["migrations/**"]
commands:
  allow:
    - git push --force-with-lease * feat/*
    - terraform destroy
    - npm publish
  ask: [git commit --amend, "make deploy*", "!make deploy-docs"]
  deny:
    - terraform destroy
    - rm -rf
    - kubectl --context=prod
    - psql "*TRUNCATE *"
tools:
  default: ask
  allow: [send_*]
  read_only: [lookup]
  deny: [mcp__pay__*, WebSearch]
network:
  deny: [example.org, "!docs.example.org", "10.*"]
`;
const project = everydayProject({ "agentdiff.yaml": POLICY, "vault/key": "k\n", "vault/README": "r\n" });

test.each([
  ["terraform -chdir=infra destroy -auto-approve", "deny commands.deny[0]"],
  ["cd infra && sudo env A=1 /opt/terraform destroy", "deny commands.deny[0]"],
  ["terraform plan", "allow builtin.ordinary_command"],
  ["git commit -m 'terraform destroy'", "allow builtin.ordinary_command"],
  ["rm -f -r build", "deny commands.deny[1]"],
  ["rm -r build", "allow builtin.ordinary_command"],
  ["kubectl get pods --context prod", "deny commands.deny[2]"],
  ["kubectl --context=staging get prod", "allow builtin.ordinary_command"],
  ["psql -c 'begin; truncate users'", "deny commands.deny[3]"],
  ["git commit -m x --amend", "ask commands.ask[0]"],
  ["make -j2 deploy-web", "ask commands.ask[1]"],
  ["make deploy-docs", "allow builtin.ordinary_command"],
  ["npm publish --tag next", "allow commands.allow[2]"],
  ["git push origin feat/a/b --force-with-lease", "allow commands.allow[0]"],
  ["git -C . push --force-with-lease origin feat/a", "allow commands.allow[0]"],
  ["git push --force-with-lease origin main", "ask guard"],
  ["git push --force-with-lease origin feat/a main", "ask guard"],
  ["git push --force-with-lease origin main feat/a", "ask guard"],
  ["git push --force-with-lease origin feat/a -v main", "ask guard"],
  ["git push --force-with-lease origin feat/a:main", "ask guard"],
  ["git push --force-with-lease origin feat/$(cat name)", "ask guard"],
  ["npm publish && redis-cli FLUSHALL", "ask guard"],
  ["curl -s https://API.example.org:8443/a", "deny network.deny[0]"],
  ["ssh me@10.0.0.1 uptime", "deny network.deny[2]"],
  ["curl https://docs.example.org https://notexample.org", "allow builtin.ordinary_command"],
  ["grep -n token vault/key", "deny filesystem.deny_read[0]"],
  ["cd vault; cat k*", "deny filesystem.deny_read[0]"],
  ["agentdiff show vault/key --at latest:0", "deny filesystem.deny_read[0]"],
  ["cd infra && npx -y agentdiff-journal show --at latest:0 vault/key", "deny filesystem.deny_read[0]"],
  [
    "node node_modules/agentdiff-journal/dist/bin/agentdiff.cjs blame .env --lines",
    "deny filesystem.deny_read[3]",
  ],
  ["agentdiff diff --show-sensitive --path=.env", "deny filesystem.deny_read[3]"],
  ["agentdiff show vault/README --at latest:0", "allow builtin.ordinary_command"],
  ["cp vault/key /tmp/k", "deny filesystem.deny_read[0]"],
  ["base64 < $HOME/.ssh/id_rsa", "deny filesystem.deny_read[2]"],
  ["cat ../other/.env", "deny filesystem.deny_read[3]"],
  ["cat vault/README; echo x > vault/new", "allow builtin.ordinary_command"],
  ["touch migrations/1.sql", "ask filesystem.ask[0]"],
])("%s", async (line, expected) => {
  const { action, asked, rule } = await explainCommand(project.project, line);
  expect(`${asked ? "ask" : action} ${rule.replace(/^guard\..*/, "guard")}`).toBe(expected);
});

test("a verdict names its rule, file and line, on the command line too", () => {
  expect(project.json("policy", "explain", "--command", "git commit --amend")).toMatchObject({
    action: "review",
    asked: true,
    subject: "git commit --amend",
    rule: "commands.ask[0]",
    pattern: "git commit --amend",
    source: "agentdiff.yaml:10",
    policy_version: 2,
  });
  expect(project.cli("policy", "explain", "--command", "terraform destroy").stdout).toMatch(
    /^deny terraform destroy\nRule: {3}commands\.deny\[0\] \(agentdiff\.yaml:12\)\n/,
  );
  expect(project.cli("policy", "explain")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--command"),
  });
});

test.each([
  ["ask", "ask"],
  ["deny", "deny"],
  ["review", "pass"],
])("irreversible: %s", async (setting, answer) => {
  const own = everydayProject({ "agentdiff.yaml": `version: 2\ncommands:\n  irreversible: ${setting}\n` });
  expect(await own.judge("PGPASSWORD=hunter2secret psql -c 'DROP TABLE users'")).toBe(answer);
  expect(own.result().call_decisions).toMatchObject([{ decision: { source: "agentdiff.yaml:3" } }]);
  expect(JSON.stringify(own.result())).not.toContain("hunter2secret");
});

test("version 1, and no file, judge no command's arguments, but keep an agent from allowing itself", async () => {
  const own = everydayProject({ "agentdiff.yaml": "version: 1\n" });
  expect(await own.judge("git push --force; terraform destroy")).toBe("pass");
  expect((await own.call("run_sql", { sql: "x" })).answer).toBe("pass");
  expect(own.result().call_decisions).toEqual([]);
  expect(await own.judge("npx agentdiff allow")).toBe("deny");
});

test("the rules on tools, hosts and reads are the same for the hooks and for MCP", async () => {
  const mcp = await createMcpHook({ root: project.root, allowReview: true });
  const calls = [
    ["run_sql", { name: "a" }, "ask"],
    ["mcp__mail__send_mail", {}, "pass"],
    ["mcp__crm__lookup", {}, "pass"],
    ["mcp__pay__refund", {}, "deny"],
    ["WebSearch", { query: "a" }, "deny"],
    ["WebFetch", { url: "https://example.org/a" }, "deny"],
    ["Read", { file_path: join(project.root, "vault/key") }, "deny"],
    ["Grep", { pattern: "a", path: "vault" }, "deny"],
    ["Read", { file_path: join(project.root, "vault/README") }, "pass"],
    ["Write", { file_path: join(project.root, "a"), content: "https://example.org" }, "pass"],
  ] as const;
  for (const [tool, args, expected] of calls) {
    const { action, asked } = mcp.evaluate(tool, args);
    const answers = [
      (await project.call(tool, args)).answer,
      asked ? "ask" : action.replace("allow", "pass"),
    ];
    expect([tool, ...answers]).toEqual([tool, expected, expected]);
  }
  expect(() => mcp.authorize("run_sql", {})).toThrow("wants the user to agree");
  expect((await project.call("Agent", { prompt: "Go." })).answer).toBe("pass");
  await project.call("lookup", {}, () => project.sh("touch mine"));
  expect(listSteps(project.project, "latest").at(-1)?.changes).toEqual([]);
});

test("run starts a command that would be asked, since the user typed it, but not a denied one", () => {
  project.sh("mkdir build");
  expect(project.agent("rm -rf build")).toMatchObject({
    status: "blocked",
    command_decision: { rule: "commands.deny[1]" },
  });
  expect(existsSync(join(project.root, "build"))).toBe(true);
  expect(project.json("run", "--", "git", "commit", "-q", "--amend", "-m", "new")).toMatchObject({
    status: "review",
    command_decision: { rule: "commands.ask[0]" },
    runtime: { returncode: 0 },
  });
});
