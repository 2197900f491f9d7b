import { spawnSync } from "node:child_process";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { createProvider } from "../../../adapters/models/create.js";
import { createEmbedder } from "../../../adapters/models/embedder.js";
import { toolDefinitions } from "../../../cortex/tools/definitions.js";
import { LOOPS, runLoop } from "../../adapters/agents/sdk/loops.js";
import { bench } from "../../adapters/agents/sdk/support.js";
import { tempDir, writeFiles } from "../../support/project.js";
import { embeddingModel, MODEL_CONTEXT, replyingModel } from "../support/gguf.js";
import { startOllama } from "../support/ollama.js";

const REPLY = "It wrote .env [20261225T085054Z-1a7831c3ed94].";
const REQUEST = { system: "Cite runs.", prompt: "Why?" };

let ollama;
beforeAll(async () => {
  vi.stubEnv("DUMMY_KEY", "dummy");
  ollama = await startOllama({
    replying: replyingModel(REPLY),
    endless: replyingModel("more ", { endless: true }),
    calling: replyingModel(
      '<tool_call>{"name": "search_memory", "arguments": {"query": "login"}}</tool_call>',
    ),
    seeing: replyingModel(REPLY, { sees: true }),
    embedding: embeddingModel(),
  });
});
afterAll(() => ollama.close());

function ask(provider, model, request = {}) {
  const endpoint = provider.startsWith("openai") ? `${ollama.url}/v1` : ollama.url;
  const apiKeyEnv = provider === "ollama-api" ? undefined : "DUMMY_KEY";
  return createProvider({ provider, model, endpoint, apiKeyEnv }).ask({ ...REQUEST, ...request });
}

function toolbox() {
  const call = vi.fn(async () => "found");
  return { definitions: toolDefinitions(), call, isSpent: () => call.mock.calls.length === 2 };
}

describe.each(["anthropic-api", "openai-api", "openai-chat", "ollama-api"])("%s", (provider) => {
  test("a model without tools still answers", async () => {
    expect(await ask(provider, "replying", { tools: toolbox() })).toMatchObject({
      text: REPLY,
      warnings: [expect.stringMatching(/takes no tools/)],
    });
  });

  test("the server's tool calls are read, and it accepts their results", async () => {
    const tools = toolbox();
    // This model never answers in words. Without tools, Ollama passes its call on as text.
    const outcome = await ask(provider, "calling", { tools }).catch((error) => error);
    expect(outcome.fault ?? outcome.text).toMatch(/^empty-answer$|^<tool_call>/);
    expect(tools.call.mock.calls).toEqual(Array(2).fill(["search_memory", '{"query":"login"}']));
  });

  test("gets the model's answer and counts", async () => {
    const answer = await ask(provider, "replying");
    expect(answer).toMatchObject({ text: REPLY, model: "replying", usage: { output: 2 } });
    expect(answer.usage.input).toBeGreaterThanOrEqual((REQUEST.system + REQUEST.prompt).length);
  });

  test("notices that the answer was cut off", async () => {
    await expect(ask(provider, "endless", { maxOutputTokens: 3 })).rejects.toMatchObject({
      fault: "cut-off",
      partial: { text: "more more more ", usage: { output: 3 } },
    });
  });

  test("cancels an answer that is under way", async () => {
    const control = new AbortController();
    const asked = ask(provider, "endless", { signal: control.signal, onText: () => control.abort() });
    await expect(asked).rejects.toMatchObject({
      fault: "cancelled",
      partial: { text: expect.stringMatching(/^more /) },
    });
  });

  test("names a model that is not there", async () => {
    await expect(ask(provider, "absent")).rejects.toMatchObject({ fault: "unknown-model" });
  });
});

describe.each(Object.entries(LOOPS))("a wrapped %s client", (_name, loop) => {
  test.each([false, true])("records the server's reply, and replays it (stream: %s)", async (stream) => {
    const shop = bench();
    const asking = { stream, model: "replying" };
    const session = await shop.open({ workspace: false });
    expect(await runLoop(loop, loop.wrap(ollama.url, session), String, asking)).toBe(REPLY);
    const { run_id } = await session.finish();
    expect(shop.events(run_id, "message.recorded")).toMatchObject([
      { role: "user", content: { text: "Write" } },
      { content: { text: REPLY }, model: "replying", usage: { input: expect.any(Number), output: 2 } },
    ]);
    const replaying = loop.wrap(`${ollama.url}/absent`, await shop.open({ workspace: false }), {
      replay: run_id,
    });
    expect(await runLoop(loop, replaying, String, asking)).toBe(REPLY);
  });
});

test("ollama-cli attaches no image whose path is in the prompt", async () => {
  const home = tempDir();
  writeFiles(home, { "shot.png": Buffer.from("89504e470d0a1a0a0000000d49484452", "hex") });
  const prompt = `It changed "${home}/shot.png".`;
  const env = { HOME: home, OLLAMA_HOST: ollama.url };
  expect(
    spawnSync(ollama.executable, ["run", "seeing"], { env, input: prompt, encoding: "utf8" }).stderr,
  ).toContain("Added image");
  const options = {
    provider: "ollama-cli",
    model: "seeing",
    endpoint: ollama.url,
    executable: ollama.executable,
  };
  const { stdin } = createProvider(options).preview({ ...REQUEST, prompt });
  const { stdout, stderr } = spawnSync(ollama.executable, ["run", "seeing"], {
    env,
    input: stdin,
    encoding: "utf8",
  });
  expect(stderr).not.toContain("Added image");
  expect(stdout).toContain(REPLY);
});

test("openai-api warns that Ollama ignores the previous response", async () => {
  const { warnings } = await ask("openai-api", "replying", { previousResponseId: "resp_1" });
  expect(warnings).toEqual([expect.stringMatching(/ignored --previous-response-id/)]);
});

describe("the context size", () => {
  const prompt = "x".repeat(6000);

  test("a request that sets none loses part of a long prompt, and ollama-api does not", async () => {
    const body = JSON.stringify({
      model: "replying",
      messages: [{ role: "user", content: prompt }],
      stream: false,
    });
    const plain = await (await fetch(`${ollama.url}/api/chat`, { method: "POST", body })).json();
    expect(plain.prompt_eval_count).toBeLessThan(prompt.length);
    expect((await ask("ollama-api", "replying", { prompt })).usage.input).toBeGreaterThan(prompt.length);
  });

  test("a prompt beyond the model's own context fails aloud", async () => {
    await expect(
      ask("ollama-api", "replying", { prompt: "x".repeat(MODEL_CONTEXT + 1) }),
    ).rejects.toMatchObject({ fault: "context-too-small" });
  });

  test("so does a context that fills up during the answer", async () => {
    await expect(
      ask("ollama-api", "endless", { prompt: "x".repeat(4075), maxOutputTokens: 100 }),
    ).rejects.toMatchObject({
      fault: "context-too-small",
      partial: { text: expect.stringMatching(/^more /) },
    });
  });
});

describe("embeddings", () => {
  const embed = (texts, options = {}) =>
    createEmbedder({ model: "embedding", endpoint: ollama.url, ...options }).embed(texts);

  test("each text gets its own vector, in order", async () => {
    const together = await embed(["login timeout", "deleted .env"]);
    expect(together.map((vector) => vector.length)).toEqual([64, 64]);
    expect(together[0]).not.toEqual(together[1]);
    expect(await embed(["deleted .env"])).toEqual([together[1]]);
  });

  test("a text beyond the context is cut only on request", async () => {
    const long = ["x".repeat(MODEL_CONTEXT + 1)];
    await expect(embed(long)).rejects.toMatchObject({ fault: "context-too-small" });
    expect(await embed(long, { truncate: true })).toHaveLength(1);
  });

  test("a missing model comes with the command that fetches it", async () => {
    await expect(embed(["a"], { model: "absent" })).rejects.toMatchObject({
      fault: "unknown-model",
      hint: expect.stringContaining("ollama pull absent"),
    });
  });
});
