import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { makeProject } from "../support/project.js";
import { embeddingModel, replyingModel } from "./support/gguf.js";
import { startOllama } from "./support/ollama.js";
import { openSandbox } from "./support/sandbox.js";

const QUESTION = "Why was the last run denied?";

let project, run, ollama;
beforeAll(async () => {
  project = makeProject();
  run = project.agent("echo DB=plainvalue > .env", "--task", "Update the parser").run_id;
  ollama = await startOllama({
    replying: replyingModel(`It wrote .env [${run}].`),
    embedding: embeddingModel(),
  });
});
afterAll(() => ollama.close());

const viaOllama = () => ["--provider", "ollama-api", "--model", "replying", "--endpoint", ollama.url];

test("ask gets a grounded answer from Ollama", () => {
  const { code, stdout } = project.cli("ask", QUESTION, ...viaOllama(), "--require-grounded");
  expect(code).toBe(0);
  expect(stdout).toContain(
    `It wrote .env [${run}].\n\nSources:\n  [${run}]  agentdiff inspect ${run}\n    WARNING`,
  );
  expect(stdout).toContain("\nGrounded: yes");
});

test("memory index embeds each run once, and a search is fused with Ollama's vectors", () => {
  const index = () =>
    project.json("cortex", "memory", "index", "--model", "embedding", "--endpoint", ollama.url);
  expect(index()).toMatchObject({ embedded: 1, kept: 0 });
  expect(index()).toMatchObject({ embedded: 0, kept: 1 });
  // The vectors carry no meaning, so only the very text that was embedded is sure to be near.
  const text = "Update the parser\n.env\nsh [arguments withheld: they name a sensitive file]";
  const flags = ["--embedding-model", "embedding", "--endpoint", ollama.url];
  expect(project.json("cortex", "memory", "search", text, ...flags)).toMatchObject([
    { card: { run_id: run }, score: 1, reasons: expect.arrayContaining(["meaning: similarity 1.00"]) },
  ]);
  expect(
    project.json("ask", QUESTION, ...viaOllama(), "--no-tools", "--embedding-model", "embedding").warnings,
  ).toEqual([]);
});

test("a pack that is larger than Ollama's default context arrives whole", () => {
  project.agent("for n in $(seq 40); do echo $n > a-file-with-a-long-name-$n.txt; done");
  const flags = ["Explain", "--run", "latest", "--budget", "6000", ...viaOllama()];
  const { system, prompt } = project.json("ask", ...flags, "--dry-run");
  // To this model each byte is a token.
  expect(prompt.length).toBeGreaterThan(4096);
  expect(project.json("ask", ...flags).usage.input).toBeGreaterThanOrEqual(system.length + prompt.length);
});

test("ask gets a grounded answer through Claude Code", async () => {
  const sandbox = await openSandbox([`It wrote .env [${run}].`]);
  onTestFinished(() => sandbox.close());
  const args = ["ask", "Why was it denied?", "--run", run, "--provider", "claude-cli", "--json"];
  const { stdout, stderr } = await sandbox.run("agentdiff", args, { cwd: project.root, env: project.env });
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toMatchObject({ provider: "claude-cli", grounded: true });
  const sent = JSON.stringify(sandbox.model.requests.map(({ body }) => body));
  expect(sent).toContain(`[${run}] WARNING (the policy denied it)`);
  expect(sent).not.toContain("plainvalue");
});
