// What the SDKs and Node's `fetch` do by themselves, and what compatible servers do differently.
import { setTimeout } from "node:timers/promises";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { createProvider } from "../../../adapters/models/create.js";
import { startModelServer } from "../../support/model-server.js";

const REQUEST = { system: "Cite runs.", prompt: "Why?" };
const GATEWAY_TOKEN = "gateway-0123456789";

let server;
beforeAll(async () => {
  server = await startModelServer();
});
afterAll(() => server.close());
afterEach(() => vi.unstubAllEnvs());

const addressFor = (provider) => (provider.startsWith("openai") ? `${server.url}/v1` : server.url);
const connect = (provider, more = {}) =>
  createProvider({
    provider,
    model: "m1",
    endpoint: addressFor(provider),
    apiKey: provider === "ollama-api" ? undefined : "own-key-value",
    ...more,
  });

describe.each([
  ["anthropic-api", "ANTHROPIC"],
  ["openai-api", "OPENAI"],
  ["openai-chat", "OPENAI"],
])("the headers that %s finds in the environment", (provider, vendor) => {
  const variable = `${vendor}_CUSTOM_HEADERS`;
  async function headersSent(more = {}) {
    vi.stubEnv(variable, `X-Gateway: ${GATEWAY_TOKEN}\r\nAuthorization: Bearer ${GATEWAY_TOKEN}`);
    vi.stubEnv("OPENAI_ORG_ID", "org-planted");
    vi.stubEnv("OPENAI_PROJECT_ID", "proj-planted");
    server.play(["Yes."]);
    const connected = connect(provider, more);
    await connected.ask(REQUEST);
    return { preview: connected.preview(REQUEST), headers: server.requests[0].headers };
  }

  test("do not go to another --endpoint", async () => {
    const { preview, headers } = await headersSent();
    expect(JSON.stringify(headers)).not.toMatch(/gateway|planted/);
    expect(headers.authorization).toBe("Bearer own-key-value");
    expect(preview.headers).toContainEqual({ name: "X-Gateway", variable, sent: false });
    expect(process.env[variable]).toContain(GATEWAY_TOKEN);
  });

  test("go to the address that it names, and are listed without their values", async () => {
    vi.stubEnv(`${vendor}_BASE_URL`, addressFor(provider));
    const { preview, headers } = await headersSent({ endpoint: undefined });
    expect(preview.headers).toHaveLength(vendor === "OPENAI" ? 4 : 2);
    for (const { name, sent } of preview.headers)
      expect([sent, headers[name.toLowerCase()]]).toEqual([true, expect.stringMatching(/gateway|planted/)]);
    expect(JSON.stringify(preview)).not.toMatch(/0123456789|planted/);

    server.play([
      { error: { status: 500, body: { error: { message: `bad ${GATEWAY_TOKEN} own-key-value` } } } },
    ]);
    await expect(connect(provider).ask(REQUEST)).rejects.toThrow(/bad \[REDACTED\] \[REDACTED\]/);
  });
});

test("a server may be silent for longer than Node's fetch would wait", async () => {
  const providers = ["anthropic-api", "openai-api", "openai-chat", "ollama-api"];
  const post = () => fetch(`${server.url}/api/chat`, { method: "POST", body: "{}" });
  server.play([""]);
  await (await post()).text();
  // Node's own dispatcher, with its 300 seconds shortened.
  const key = Symbol.for("undici.globalDispatcher.1");
  const usual = globalThis[key];
  globalThis[key] = new usual.constructor({ headersTimeout: 50, bodyTimeout: 50 });
  onTestFinished(() => {
    globalThis[key] = usual;
  });
  const waiting = [];
  server.play(Array(5).fill(() => new Promise((resolve) => waiting.push(resolve))));
  const answers = Promise.all(providers.map((provider) => connect(provider).ask(REQUEST)));
  while (server.requests.length < providers.length) await setTimeout(20);
  await expect(post()).rejects.toMatchObject({ cause: { code: "UND_ERR_HEADERS_TIMEOUT" } });
  for (const reply of waiting) reply({ text: "Late." });
  expect((await answers).map(({ text }) => text)).toEqual(providers.map(() => "Late."));
});

describe("openai-chat", () => {
  const data = (delta, finish_reason = null) =>
    `data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`;

  test("sends OpenAI's key to no other server, and says so if that wants one", async () => {
    vi.stubEnv("OPENAI_API_KEY", "sk-for-openai-only");
    server.play(["Yes.", { error: { status: 401, body: {} } }]);
    const keyless = connect("openai-chat", { apiKey: undefined });
    expect(await keyless.ask(REQUEST)).toMatchObject({ text: "Yes.", usage: { input: 12, output: 5 } });
    expect(server.requests[0].headers).not.toHaveProperty("authorization");
    await expect(keyless.ask(REQUEST)).rejects.toMatchObject({ fault: "missing-key" });
  });

  test("sends nothing to OpenAI if neither an address nor a key is set", async () => {
    vi.stubEnv("OPENAI_API_KEY", "");
    vi.stubEnv("OPENAI_BASE_URL", "");
    const fetched = vi.spyOn(globalThis, "fetch").mockResolvedValue(Response.json({}, { status: 401 }));
    onTestFinished(() => fetched.mockRestore());
    const unaddressed = connect("openai-chat", { apiKey: undefined, endpoint: undefined });
    await expect(unaddressed.ask(REQUEST)).rejects.toMatchObject({ fault: "missing-key" });
    expect(fetched).not.toHaveBeenCalled();
  });

  test.each([
    [{ stop: "length" }, "cut-off"],
    [{ interrupt: "end" }, "broken-stream"],
    [{ interrupt: "reset" }, "broken-stream"],
    [{ interrupt: "end", raw: data({}, "content_filter") }, "refusal"],
    [{ interrupt: "end", raw: data({ content: 7 }) }, "broken-stream"],
  ])("%j is a fault", async (turn, fault) => {
    server.play([{ text: "Half", ...turn }]);
    await expect(connect("openai-chat").ask(REQUEST)).rejects.toMatchObject({
      fault,
      partial: { text: "Half" },
    });
  });

  test("tells apart calls that share an index, and survives broken arguments", async () => {
    const piece = (id, args) =>
      data({ tool_calls: [{ index: 0, id, function: { name: "look", arguments: args } }] });
    server.play([
      { interrupt: "end", raw: piece("a", '{"x":1}') + piece("b", "{oops") + data({}, "stop") },
      "Yes.",
    ]);
    const tools = { definitions: [], call: async (_, args) => args, isSpent: () => false };
    await connect("openai-chat").ask({ ...REQUEST, tools });
    expect(server.requests[1].body.messages.slice(2)).toMatchObject([
      { tool_calls: [{ function: { arguments: '{"x":1}' } }, { function: { arguments: "{}" } }] },
      { tool_call_id: "a", content: '{"x":1}' },
      { tool_call_id: "b", content: "{oops" },
    ]);
  });
});

test("anthropic-api returns the model's signed thinking with a tool's result", async () => {
  const sse = (type, fields) => `event: ${type}\ndata: ${JSON.stringify({ type, index: 5, ...fields })}\n\n`;
  const raw = [
    sse("content_block_start", { content_block: { type: "thinking", thinking: "", signature: "" } }),
    sse("content_block_delta", { delta: { type: "thinking_delta", thinking: "Hm." } }),
    sse("content_block_delta", { delta: { type: "signature_delta", signature: "c2ln" } }),
  ].join("");
  server.play([{ calls: [{ name: "look", input: { x: 1 }, id: "a" }], raw }, "Yes."]);
  const tools = { definitions: [], call: async () => "seen", isSpent: () => false };
  expect((await connect("anthropic-api").ask({ ...REQUEST, tools })).text).toBe("Yes.");
  expect(server.requests[1].body.messages[1].content).toEqual([
    { type: "tool_use", id: "a", name: "look", input: { x: 1 } },
    { type: "thinking", thinking: "Hm.", signature: "c2ln" },
  ]);
});
