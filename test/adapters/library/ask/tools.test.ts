import { Anthropic } from "@anthropic-ai/sdk";
import { Ollama } from "ollama";
import { OpenAI } from "openai";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ask, previewAsk, readAnswer, readEvents, verify } from "../../../../adapters/index.js";
import { estimateTokens } from "../../../../cortex/pack/pack.js";
import { FIX_LOGIN, makeMemory, TOKEN } from "../../../support/memory.js";
import { startModelServer } from "../../../support/model-server.js";
import { converse } from "../../../support/prompts.js";

const SECRET = "zq81mfkQ0pLx72vb";
const QUESTION = "What about kubernetes?";

let memory, model, login, table, session;
beforeAll(async () => {
  memory = makeMemory({ ".env": `DB_PASSWORD=${SECRET}\n` });
  login = await memory.remember(...FIX_LOGIN);
  const script = `{ echo 'use("${SECRET}", "${TOKEN}")'; seq -f 'row(%g);' 600; } > src/table.ts`;
  table = await memory.remember("Fill the table", script);
  const talk = converse(memory, "talk");
  await talk.prompt("Add a cache", "echo 'ttl = 45' > src/cache.ts");
  await talk.prompt("Now a queue", "echo 'depth = 77' > src/queue.ts");
  await talk.fire("SessionEnd");
  [session] = await memory.found("cache");
  model = await startModelServer();
});
afterAll(() => model.close());

const optionsFor = (provider, more = {}) => ({
  provider,
  model: "scripted",
  endpoint: provider.startsWith("openai") ? `${model.url}/v1` : model.url,
  apiKey: provider === "ollama-api" ? undefined : "dummy-key-value",
  ...more,
});
const call = (name, input) => ({ calls: [{ name, input }] });
/** The results of the tools, as the last request holds them. */
function results() {
  const { messages, input } = model.requests.at(-1).body;
  return (messages ?? input).flatMap(({ role, content, output }) => {
    if (role === "tool" || output) return output ?? content;
    return role === "user" && Array.isArray(content) ? content.map((block) => block.content) : [];
  });
}
async function resultOf(name, input, more = {}) {
  model.play([call(name, input), "Done."]);
  const answer = await ask(memory.project, QUESTION, optionsFor("ollama-api", more));
  return { ...answer, text: results()[0] };
}

describe.each(["anthropic-api", "openai-api", "openai-chat", "ollama-api"])("%s", (provider) => {
  test("the model searches and reads, and what it fetched is journalled, citable and checked", async () => {
    const cite = (text) => /\[(\S+)\] Diff of/.exec(text)[1];
    model.play([
      { text: "Looking.", ...call("search_memory", { query: "login timeout" }) },
      {
        calls: [
          { name: "read_diff", input: { run: `[${session}#3]`, path: "./src/cache.ts", from: null } },
          { name: "open_prompt", input: { run: session, prompt: "2" } },
        ],
      },
      () => ({ text: `It is 120 [${cite(results()[0])}]. The ttl is 45 [${cite(results()[1])}].` }),
    ]);
    const options = optionsFor(provider, { now: new Date() });
    const answer = await ask(memory.project, QUESTION, options);
    expect(model.requests[0].body).toEqual(
      (await previewAsk(memory.project, QUESTION, options)).request.body,
    );
    expect(results()[2]).toMatch(/Prompt 2 asked "Now a queue".*Prompt 1 asked "Add a cache"/s);
    expect(answer).toMatchObject({
      answer: expect.stringMatching(/^Looking\.\n\nIt is 120/),
      grounded: true,
      citations: [{ supported: true }, { supported: true }],
      usage: { input: 36, output: 15 },
      lookups: [{ tool: "search_memory" }, { tool: "read_diff" }, { tool: "open_prompt" }],
    });
    expect(answer.evidence).toContain(login);
    const fetched = readEvents(memory.project, answer.run_id).filter(
      ({ type }) => type === "evidence.fetched",
    );
    expect(fetched.map(({ source, data }) => [source, data.result.text.replace(/^\{.*\n/, "")])).toEqual(
      results().map((text) => ["observed", text]),
    );
    expect(readAnswer(memory.project, answer.run_id)).toEqual({ ...answer, warnings: [], fault: null });
  });

  test.each([
    [400, "registry.ollama.ai/library/m does not support tools"],
    [500, "tools param requires --jinja flag"],
    [422, "Extra inputs are not permitted"],
  ])("a server that refuses tools with %i still answers", async (status, message) => {
    const body = { error: provider === "ollama-api" ? message : { message } };
    model.play([{ error: { status, body } }, `Raised [${login}].`]);
    const answer = await ask(memory.project, "login timeout", optionsFor(provider));
    expect(model.requests.map(({ body }) => "tools" in body)).toEqual([true, false]);
    expect(answer).toMatchObject({ grounded: true, warnings: [expect.stringMatching(/takes no tools/)] });
  });

  test("a model that keeps calling stays within the budget, and is then made to answer", async () => {
    const turn = (body) =>
      body.tools && !body.tool_choice
        ? call("read_diff", { run: table, from: model.requests.length * 100 - 99 })
        : { text: "Rows." };
    model.play(Array(12).fill(turn));
    const { answer } = await ask(memory.project, QUESTION, optionsFor(provider, { budget: 1500 }));
    expect(answer).toBe("Rows.");
    expect(results()[1]).toMatch(/\(changed lines 101 to \d+ of 601\): "\+row\(100\);"/);
    expect(estimateTokens(results().join("\n"))).toBeLessThanOrEqual(1500);
  });

  test("the caller's own client is used, with its address and key", async () => {
    const own = { apiKey: "own-key-value", baseURL: optionsFor(provider).endpoint };
    const client = {
      anthropic: () => new Anthropic(own),
      openai: () => new OpenAI(own),
      ollama: () => new Ollama({ host: model.url, headers: { authorization: "Bearer own-key-value" } }),
    }[provider.split("-")[0]]();
    const options = { provider, model: "scripted", client };
    model.play([
      call("open_prompt", { run: login }),
      `Raised [${login}].`,
      { text: "Hm", interrupt: "hang" },
    ]);
    expect(await ask(memory.project, QUESTION, options)).toMatchObject({ grounded: true });
    expect(model.requests[1].headers.authorization).toBe("Bearer own-key-value");
    expect((await previewAsk(memory.project, QUESTION, options)).request.url).toBe(
      model.url + model.requests[0].path,
    );
    await expect(ask(memory.project, QUESTION, { ...options, timeoutSeconds: 0.2 })).rejects.toMatchObject({
      fault: "timeout",
    });
    for (const wrong of [{ client: {} }, { endpoint: model.url }])
      await expect(ask(memory.project, QUESTION, { ...options, ...wrong })).rejects.toMatchObject({
        code: "usage",
      });
  });
});

test.each([{ memory: false }, { tools: false }])("%j offers no tools", async (more) => {
  const { request, system } = await previewAsk(memory.project, "login", optionsFor("anthropic-api", more));
  expect(request.body).not.toHaveProperty("tools");
  expect(system).not.toContain("tools");
});

test("what is fetched is masked", async () => {
  const { text } = await resultOf("read_diff", { run: table });
  expect(text).toContain('use(\\"[REDACTED]');
  expect(text).not.toMatch(new RegExp(`${SECRET}|${TOKEN}`));
});

test.each([
  ["delete_file", () => ({}), /no such tool/],
  ["search_memory", () => ({ q: "login" }), /arguments are wrong.*query/],
  ["open_prompt", () => ({ run: "nonsense" }), /No run fits/],
  ["open_prompt", () => ({ run: session, prompt: 9 }), /Its last is 2/],
  ["read_diff", () => ({ run: login, path: "../.env" }), /changed nothing there/],
])("a wrong call of %s is explained to the model (%#)", async (name, input, reason) => {
  const { text, evidence } = await resultOf(name, input());
  expect(text).toMatch(reason);
  expect(text).not.toContain(memory.root);
  expect(evidence).toEqual([]);
});

test("an earlier answer cannot be fetched, and nothing is sent twice", async () => {
  const { run_id } = await resultOf("open_prompt", { run: login });
  expect((await resultOf("open_prompt", { run: run_id })).text).toMatch(/holds no card/);
  expect((await resultOf("open_prompt", { run: login }, { runs: [login] })).text).toMatch(/already/);
});

test("the built program shows a stored answer again, with its verdict", async () => {
  model.play([call("read_diff", { run: login }), `\u001b[2JIt is now 300 seconds [${login}].`]);
  const { run_id } = await ask(memory.project, QUESTION, optionsFor("ollama-api"));
  const { stdout } = memory.cli("inspect", run_id);
  expect(stdout).toContain("\\x1b[2JIt is now 300 seconds");
  expect(stdout).toMatch(/Fix the login timeout.*\n +UNSUPPORTED: 300 is not in/);
  expect(stdout).toContain("Looked up: read_diff");
  expect(() => readAnswer(memory.project, login)).toThrow(/not a question/);
  expect(verify(memory.project).ok).toBe(true);
});

test("a stored answer opens although masking has cut into an escape of its evidence", async () => {
  const form = await memory.remember(
    "Add the form",
    "printf 'Enter your password\\n<PasswordInput2 />\\n' > src/form.jsx",
  );
  model.play([call("read_diff", { run: form }), `It added src/form.jsx [${form}].`]);
  const { run_id } = await ask(memory.project, QUESTION, optionsFor("ollama-api"));
  expect(JSON.stringify(readEvents(memory.project, run_id))).toContain("+\\\\[REDACTED]");
  expect(readAnswer(memory.project, run_id)).toMatchObject({ grounded: true, sources: [{ ref: form }] });
});

test("a run that fails verification is not fetched, and the user is warned", async () => {
  memory.tamper(login);
  const { text, evidence, warnings } = await resultOf("read_diff", { run: login });
  expect(text).toMatch(/^Error: .*fails verification/);
  expect(evidence).toEqual([]);
  expect(warnings).toContainEqual(expect.stringMatching(/fails verification/));
});
