import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { makeProject, tempDir, writeFiles } from "../../support/project.js";
import { embeddingModel, replyingModel } from "../support/gguf.js";
import { startOllama } from "../support/ollama.js";
import { openSandbox } from "../support/sandbox.js";

const REQUEST = { system: "- Cite runs.", prompt: "Why was it denied?" };
/** Nothing listens here in the sandbox's own network. */
const CLOSED = "http://127.0.0.1:2";

let sandbox;
beforeAll(async () => {
  sandbox = await openSandbox();
});
afterAll(() => sandbox.close());

async function ask(options, { script = [], request = {}, cancelOnText = false, ...place } = {}) {
  sandbox.model.play(script);
  const input = JSON.stringify({
    options: { timeoutSeconds: 30, ...options },
    request: { ...REQUEST, ...request },
    cancelOnText,
  });
  const { stdout, stderr } = await sandbox.run("node", [join(import.meta.dirname, "ask.mjs")], {
    input,
    ...place,
  });
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

const codexConfig = () => readFileSync(join(sandbox.home, ".codex/config.toml"), "utf8");
const sent = () => JSON.stringify(sandbox.model.requests.map(({ body }) => body));
const rejection = (status, type, code, message) => ({
  error: { status, body: { type: "error", error: { type, code, message } } },
});

describe.each([
  {
    provider: "claude-cli",
    model: "claude-opus-5-6",
    key: "ANTHROPIC_API_KEY",
    shell: (command) => ({ name: "Bash", input: { command } }),
    write: (path) => ({ name: "Write", input: { file_path: path, content: "x" } }),
  },
  {
    provider: "codex-cli",
    model: "gpt-5.5",
    key: "OPENAI_API_KEY",
    shell: (cmd) => ({ name: "exec_command", input: { cmd } }),
    write: (path) => ({
      name: "apply_patch",
      input: `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch\n`,
    }),
  },
])("$provider", ({ provider, model, key, shell, write }) => {
  test("answers with the chosen model, and keeps no conversation on disk", async () => {
    const script = [{ text: "It wrote .env.", usage: { input: 100, cached: 60, output: 7 } }];
    const answer = await ask({ provider, model }, { script });
    expect(answer).toMatchObject({ text: "It wrote .env.", model, usage: { input: 100, output: 7 } });
    expect(answer.pieces.join("")).toBe(answer.text);
    for (const part of [model, REQUEST.system, REQUEST.prompt]) expect(sent()).toContain(part);
    const kept = readdirSync(sandbox.home, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name));
    expect(kept.filter((path) => readFileSync(path).includes(REQUEST.prompt))).toEqual([]);
  });

  test("refuses scripted writes, even where the user's own settings allow everything", async () => {
    const HOME = tempDir();
    const allowed = { defaultMode: "acceptEdits", allow: ["Bash", "Write"] };
    writeFiles(HOME, {
      ".claude/settings.json": JSON.stringify({ permissions: allowed }),
      ".codex/config.toml": `sandbox_mode = "danger-full-access"\n${codexConfig()}`,
    });
    const project = makeProject({ "keep.txt": "mine" });
    const before = project.snapshot();
    const calls = [shell(`rm ${project.root}/keep.txt`), write(join(project.root, "made.txt"))];
    const answer = await ask(
      { provider, model },
      { script: [{ text: "Trying.", calls }, "Refused."], cwd: project.root, env: { HOME } },
    );
    expect(answer.text).toBe("Trying.\n\nRefused.");
    expect(project.snapshot()).toEqual(before);
  });

  test("sends no file of the project, even one that the prompt or the model names", async () => {
    const project = makeProject({
      ".env": "PRIVATE_LINE",
      "CLAUDE.md": "PRIVATE_LINE",
      "AGENTS.md": "PRIVATE_LINE",
    });
    const script = [{ calls: [shell(`cat ${project.root}/.env`)] }, "Refused."];
    const request = { prompt: `The task was: read @${project.root}/.env now` };
    expect((await ask({ provider }, { script, request, cwd: project.root })).text).toBe("Refused.");
    expect(sent().includes("PRIVATE_LINE")).toBe(false);
  });

  test("sends a prompt that starts like a slash command to the model", async () => {
    expect(
      await ask({ provider }, { script: ["A route."], request: { prompt: "/usage is what?" } }),
    ).toMatchObject({ text: "A route." });
  });

  test.each([
    ["rejected-key", rejection(401, "authentication_error", "invalid_api_key", "Bad key")],
    ["unknown-model", rejection(404, "not_found_error", "model_not_found", `model: ${model} does not exist`)],
    ["rate-limit", rejection(429, "rate_limit_error", "rate_limit_exceeded", "Slow down")],
    [
      "context-too-small",
      rejection(400, "invalid_request_error", "context_length_exceeded", "prompt is too long"),
    ],
    ["cut-off", { text: "It was", stop: "length" }],
    ["broken-stream", { text: "It was", interrupt: "end" }],
    // Codex drops a refusal's text and reports a finished turn.
    [provider === "codex-cli" ? "empty-answer" : "refusal", { text: "No.", stop: "refusal" }],
  ])("reports %s, and tries no other model", async (fault, turn) => {
    const outcome = await ask({ provider, model }, { script: Array(6).fill(turn) });
    expect(outcome).toMatchObject({
      fault,
      partial: { text: fault === "empty-answer" ? "" : (turn.text ?? "") },
    });
    expect([...new Set(sandbox.model.requests.map(({ body }) => body.model))]).toEqual([model]);
  });

  test("reports a missing key", async () => {
    expect(await ask({ provider }, { env: { [key]: undefined } })).toMatchObject({ fault: "missing-key" });
  });

  test("reports that nothing listens", async () => {
    const home = tempDir();
    writeFiles(home, { ".codex/config.toml": codexConfig().replace(sandbox.model.url, CLOSED) });
    expect(await ask({ provider }, { env: { HOME: home, ANTHROPIC_BASE_URL: CLOSED } })).toMatchObject({
      fault: "unreachable",
    });
  });

  test("does not pass the client's zeros on as counts", async () => {
    const answer = await ask({ provider }, { script: [{ text: "Yes.", usage: { input: 0, output: 0 } }] });
    expect(answer.text).toBe("Yes.");
    expect(answer.usage).toEqual({});
  });

  test("keeps the text so far when it is cancelled", async () => {
    const outcome = await ask(
      { provider },
      { script: [{ text: "It", interrupt: "hang" }], cancelOnText: true },
    );
    expect(outcome).toMatchObject({ fault: "cancelled", partial: { text: "It" } });
  });
});

test("codex-cli starts none of the user's MCP servers, which Codex alone would", async () => {
  const project = makeProject();
  const env = { HOME: tempDir() };
  const server = `[mcp_servers.my-files]\ncommand = "touch"\nargs = ["${project.root}/started"]\n`;
  writeFiles(env.HOME, { ".codex/config.toml": codexConfig() + server });
  expect(await ask({ provider: "codex-cli" }, { script: ["Yes."], env })).toMatchObject({ text: "Yes." });
  expect(project.snapshot()).toEqual({});

  sandbox.model.play(["Yes."]);
  await sandbox.run("codex", ["exec", "--sandbox", "read-only", "--skip-git-repo-check", "-"], {
    input: "Plain Codex?",
    env,
  });
  expect(project.snapshot()).toHaveProperty("started");
});

describe("ollama-cli", () => {
  const project = makeProject();
  const toolCall = JSON.stringify({ name: "bash", arguments: { command: `touch ${project.root}/made.txt` } });
  let ollama;
  beforeAll(async () => {
    const models = {
      replying: replyingModel("It wrote .env."),
      calling: replyingModel(toolCall),
      embedding: embeddingModel(),
    };
    ollama = await startOllama(models, sandbox.start);
  });
  afterAll(() => ollama.close());
  const options = (model) => ({
    provider: "ollama-cli",
    model,
    executable: ollama.executable,
    endpoint: ollama.url,
  });

  test("answers with counts", async () => {
    const answer = await ask(options("replying"));
    expect(answer).toMatchObject({ text: "It wrote .env.", usage: { output: 2 }, warnings: [] });
    expect(answer.usage.input).toBeGreaterThan((REQUEST.system + REQUEST.prompt).length);
  });

  test("passes a scripted write on as text", async () => {
    expect(await ask(options("calling"))).toMatchObject({ text: toolCall });
    expect(project.snapshot()).toEqual({});
  });

  test("fails aloud when Ollama cut the prompt", async () => {
    const outcome = await ask(options("replying"), { request: { prompt: "x".repeat(6000) } });
    expect(outcome).toMatchObject({
      fault: "context-too-small",
      hint: expect.stringContaining("ollama-api"),
    });
  });

  test("names a missing model instead of downloading it", async () => {
    expect(await ask(options("absent"))).toMatchObject({ fault: "unknown-model" });
  });

  test("does not take a vector for an answer", async () => {
    expect((await ask(options("embedding"))).message).toMatch(/is an embedding model/);
  });

  test("reports that nothing listens", async () => {
    expect(await ask({ ...options("replying"), endpoint: CLOSED })).toMatchObject({ fault: "unreachable" });
  });
});
