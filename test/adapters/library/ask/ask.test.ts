import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { ask, listRuns, previewAsk, readEvents, verify } from "../../../../adapters/index.js";
import { LEAK_ENV, makeMemory, TOKEN } from "../../../support/memory.js";
import { startModelServer } from "../../../support/model-server.js";
import { AGENTDIFF } from "../../../support/project.js";

const QUESTION = "Why was the last run denied?";
const INVENTED = "20200101T000000Z-000000000000";

let memory, model, run;
beforeAll(async () => {
  vi.stubEnv("DUMMY_KEY", "dummy-key-value");
  memory = makeMemory();
  run = await memory.remember(...LEAK_ENV);
  model = await startModelServer();
});
afterAll(() => model.close());

const optionsFor = (provider, more = {}) => ({
  provider,
  model: "scripted",
  endpoint: provider === "openai-api" ? `${model.url}/v1` : model.url,
  apiKeyEnv: provider === "ollama-api" ? undefined : "DUMMY_KEY",
  ...more,
});
const latest = () => listRuns(memory.project)[0];
const settled = () =>
  readEvents(memory.project, latest().run_id).find(({ type }) => type === "answer.settled");

function start(...args) {
  const provider = ["--provider", "ollama-api", "--model", "scripted", "--endpoint", model.url];
  const place = { cwd: memory.root, env: { ...process.env, ...memory.env } };
  return spawn(process.execPath, [AGENTDIFF, ...args, ...provider], place);
}

async function cli(...args) {
  const child = start(...args);
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { code, stdout, stderr };
}

test.each(["anthropic-api", "openai-api", "ollama-api"])(
  "%s is sent exactly what the dry run shows, and the answer is journalled as reported",
  async (provider) => {
    const reply = `It wrote a protected file, zanzibar [${run}]. ${TOKEN}`;
    model.play([reply]);
    const [question, options] = [`${QUESTION} ${TOKEN}`, optionsFor(provider, { now: new Date() })];
    const before = listRuns(memory.project);
    const preview = await previewAsk(memory.project, question, options);
    expect(listRuns(memory.project)).toEqual(before);

    const answer = await ask(memory.project, question, options);
    expect(model.requests.map(({ body }) => body)).toEqual([preview.request.body]);
    expect(preview.prompt).toContain('created ".env": deny by rule "filesystem.deny[0]"');
    const citations = [{ ref: run, valid: true }];
    expect(answer).toMatchObject({
      provider,
      answer: reply,
      grounded: true,
      citations,
      usage: { input: 12 },
    });

    const events = readEvents(memory.project, answer.run_id);
    expect(events).toMatchObject([
      { type: "run.started", data: { kind: "ask" } },
      {
        source: "observed",
        data: { evidence: answer.evidence, prompt: { text: expect.stringContaining(QUESTION) } },
      },
      { source: "reported", data: { citations, answer: { text: expect.stringContaining("zanzibar") } } },
      { type: "run.finished", data: { execution: "ok" } },
    ]);
    expect(JSON.stringify([events, model.requests[0].body])).not.toMatch(
      new RegExp(`${TOKEN}|plainvalue|dummy-key`),
    );
    expect(memory.withStore(({ journal }) => journal.at(answer.run_id, 2).data.answer)).toHaveProperty(
      "blob",
    );
    expect(verify(memory.project).ok).toBe(true);

    expect(await memory.found(`zanzibar ${answer.run_id}`)).toEqual([]);
    await expect(memory.search("x", { runs: [answer.run_id] })).rejects.toThrow(/holds no card/);
  },
);

test("the answer is escaped, each source opens, and an invented one fails --require-grounded", async () => {
  const { evidence } = await previewAsk(memory.project, QUESTION, optionsFor("ollama-api"));
  const event = evidence.findLast((ref) => ref.includes("#"));
  model.play([`\u001b[2JDenied [${event}], as before [${INVENTED}].`]);
  const { code, stdout } = await cli("ask", QUESTION, "--require-grounded");
  expect(code).toBe(5);
  expect(stdout).toContain("\\x1b[2JDenied");
  expect(stdout).toContain(`[${INVENTED}]  INVALID`);
  expect(stdout).toContain("Grounded: no (1 invalid citation)");
  const opened = memory.cli(.../agentdiff (events .*)/.exec(stdout)[1].split(" "));
  expect(JSON.parse(opened.stdout)).toMatchObject({ stream: run, index: Number(event.split("#")[1]) });
});

test("a false claim that cites a real run fails --require-grounded, and the cited line is shown", async () => {
  model.play([`The write to .env was allowed [${run}].`]);
  const { code, stdout } = await cli("ask", QUESTION, "--require-grounded");
  expect(code).toBe(5);
  expect(stdout).toMatch(/\n {4}WARNING \(the policy denied it.*\n {4}UNSUPPORTED: .* contradicts "allowed"/);
  expect(readEvents(memory.project, latest().run_id)[2].data).toMatchObject({
    grounded: false,
    citations: [{ valid: true, supported: false }],
  });
});

test("the long form prints JSON alone, and --run needs no shared words", async () => {
  model.play([`See [${run}].`]);
  const flags = ["--task", "Explain", "--run", "latest", "--require-grounded", "--json"];
  const { code, stdout, stderr } = await cli("cortex", "agent", "ask", ...flags);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(JSON.parse(stdout)).toMatchObject({ run_id: latest().run_id, model: "scripted", grounded: true });
});

test("without relevant memory that is said, and even a real run is no valid citation", async () => {
  model.play([`See [${run}].`, "Hello."]);
  expect(await ask(memory.project, "kubernetes?", optionsFor("ollama-api"))).toMatchObject({
    citations: [{ ref: run, valid: false }],
    warnings: [expect.stringMatching(/No relevant memory/)],
  });
  await ask(
    memory.project,
    QUESTION,
    optionsFor("openai-api", { memory: false, previousResponseId: "resp_1" }),
  );
  expect(JSON.stringify(model.requests[0].body)).toContain("No relevant memory.");
  expect(model.requests[1].body).toMatchObject({ input: QUESTION, previous_response_id: "resp_1" });
});

test("a broken answer is journalled as far as it came, and a usage error not at all", async () => {
  model.play([{ text: `Half [${run}]`, interrupt: "end" }]);
  await expect(ask(memory.project, QUESTION, optionsFor("ollama-api"))).rejects.toMatchObject({
    code: "provider",
  });
  const failed = latest();
  expect(failed).toMatchObject({ kind: "ask", status: "error" });
  expect(settled().data).toMatchObject({
    fault: "broken-stream",
    grounded: false,
    answer: { text: `Half [${run}]` },
  });
  for (const wrong of [{ previousResponseId: "resp_1" }, { memory: false, runs: [run] }, { budget: 0 }])
    await expect(ask(memory.project, QUESTION, optionsFor("ollama-api", wrong))).rejects.toMatchObject({
      code: "usage",
    });
  expect(latest()).toEqual(failed);
});

test("the answer streams while the run is listed as running, and Ctrl-C cancels it on record", async () => {
  model.play([{ text: "Thinking", interrupt: "hang" }]);
  const child = start("ask", QUESTION);
  expect(String(await once(child.stdout, "data"))).toBe("Thinking");
  expect(latest().status).toBe("running");
  child.kill("SIGINT");
  expect((await once(child, "close"))[0]).toBe(130);
  expect(latest().status).toBe("interrupted");
  expect(settled().data).toMatchObject({ fault: "cancelled", answer: { text: "Thinking" } });
});

test("a warning that follows the answer begins a line of its own", async () => {
  model.play([{ error: { status: 400, body: { error: "scripted does not support tools" } } }, "No idea."]);
  const flags = ["--provider", "ollama-api", "--model", "scripted", "--endpoint", model.url];
  const line = ["-c", '"$@" 2>&1', "sh", process.execPath, AGENTDIFF, "ask", QUESTION, ...flags];
  const { stdout } = spawn("sh", line, { cwd: memory.root, env: { ...process.env, ...memory.env } });
  expect(await text(stdout)).toMatch(/^No idea\.\nwarning: .*takes no tools/);
});

test("--dry-run prints the address and the prompt, and sends nothing", async () => {
  model.play([]);
  const { stdout } = await cli("ask", QUESTION, "--dry-run");
  expect(stdout).toContain(`POST ${model.url}/api/chat`);
  expect(stdout).toContain(`\n[${run}] WARNING (the policy denied it).`);
  expect(model.requests).toEqual([]);
});
