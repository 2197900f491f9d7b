import { execFile } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { exportTrace, importTranscript, readEvents } from "../../../../adapters/index.js";
import { readTranscript } from "../../../../adapters/transcripts/read.js";
import { foldTranscript, isTranscriptEvent } from "../../../../journal/run/transcript.js";
import { providerName } from "../../../../projections/trace/provider.js";
import { clockOf } from "../../../../projections/trace/span.js";
import { makeRepository } from "../../../support/git.js";
import { AGENTDIFF, REPOSITORY, tempDir } from "../../../support/project.js";
import { converse } from "../../../support/prompts.js";
import { placeOf, recordSample, SAMPLE_SECRET, sampleProject } from "../../../support/sample-session.js";
import { openSession } from "../../../support/session.js";
import { makeWorkbench } from "../../../support/workbench.js";

const bench = makeWorkbench({}, sampleProject());
let run;
beforeAll(async () => {
  run = (await recordSample(bench)).run_id;
});
afterEach(() => vi.unstubAllEnvs());

/** A collector on loopback. `answer` gives the status, body and type of each reply. */
async function receiver(answer = () => [200, "{}"]) {
  const requests = [];
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      requests.push({ path: request.url, headers: request.headers, body });
      const [status, reply, type = "application/json"] = answer(requests.length);
      if (status) response.writeHead(status, { "content-type": type }).end(reply);
      else request.socket.destroy();
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    url,
    requests,
    send: (id = run, options = {}) => exportTrace(id, url, { ...placeOf(bench), ...options }),
    spans: () => requests.flatMap(({ body }) => JSON.parse(body).resourceSpans[0].scopeSpans[0].spans),
    async readBack() {
      const file = join(tempDir(), "trace.jsonl");
      writeFileSync(file, requests.map(({ body }) => body).join("\n"));
      return readTranscript(file);
    },
  };
}

const attributesOf = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));
const callsOf = (events) =>
  foldTranscript(events.filter(isTranscriptEvent)).calls.map(
    ({ tool, call_id, args, status, result, parent_call }) => ({
      tool,
      call_id,
      args,
      status,
      result,
      parent_call,
    }),
  );

test("a loss is an event of its step, and is counted on the run", async () => {
  const repository = makeRepository("echo mine >> a");
  const { prompt, fire } = converse(repository);
  await prompt("tidy", "true", "git checkout -q a");
  await fire("SessionEnd", { reason: "other" });
  const collector = await receiver();
  await collector.send("latest", placeOf(repository));
  const lost = collector.spans().filter(({ events }) => events.some(({ name }) => name === "agentdiff.loss"));
  expect(lost.map((span) => attributesOf(span)["agentdiff.step"])).toEqual([2]);
  expect(attributesOf(lost[0].events.find(({ name }) => name === "agentdiff.loss"))).toEqual({
    "agentdiff.loss.kind": "uncommitted_work",
    "agentdiff.subject": "a",
    "agentdiff.undoable": true,
  });
  expect(attributesOf(collector.spans().at(-1))["agentdiff.losses"]).toBe(1);
});

test("a run is one trace with its verdicts, changes and times, and without content", async () => {
  const collector = await receiver();
  const sent = await collector.send();
  const spans = collector.spans();
  const root = spans.at(-1);
  expect(sent).toMatchObject({
    run_id: run,
    trace_id: root.traceId,
    spans: 8,
    endpoint: `${collector.url}/v1/traces`,
    warnings: [],
  });
  expect(spans.map(({ name }) => name.replace("execute_tool ", ""))).toEqual([
    "Read",
    "Write",
    "Edit",
    "Bash",
    "Bash",
    "Write",
    "chat scripted",
    "invoke_agent",
  ]);
  expect(new Set(spans.slice(0, -1).map(({ parentSpanId }) => parentSpanId))).toEqual(new Set([root.spanId]));
  expect(attributesOf(root)).toMatchObject({
    "agentdiff.run.status": "denied",
    "gen_ai.provider.name": "unknown",
    "agentdiff.blast_radius.score": 77,
    "gen_ai.usage.input_tokens": 18_420,
  });
  expect(spans[3].events.map(attributesOf)).toMatchObject([
    { "agentdiff.path": ".env", "agentdiff.verdict": "deny", "agentdiff.rule": "filesystem.deny[0]" },
    { "agentdiff.path": "package.json", "agentdiff.verdict": "review" },
  ]);
  expect(spans[4].status.code).toBe(2);
  expect(spans[4].events.map(attributesOf)).toMatchObject([
    { "agentdiff.subject": "curl", "agentdiff.enforced": true },
  ]);
  const events = readEvents(bench.project, run);
  const milliseconds = (nanoseconds) => Number(BigInt(nanoseconds) / 1_000_000n);
  expect([root.startTimeUnixNano, root.endTimeUnixNano].map(milliseconds)).toEqual(
    [events[0], events.at(-1)].map(({ at }) => Date.parse(at)),
  );
  expect(collector.requests[0].body).not.toMatch(/card payments|gateway|setup\.sh|attempts/i);
  await collector.send();
  expect(collector.requests[1].body).toBe(collector.requests[0].body);
});

test("the reader finds the same calls in the trace of a session, and of an imported transcript", async () => {
  const imported = await importTranscript(
    bench.project,
    join(REPOSITORY, "docs/examples/rundiff-candidate.jsonl"),
  );
  for (const id of [run, imported.run_id]) {
    const collector = await receiver();
    const { warnings } = await collector.send(id, { withContents: true });
    const [recorded, { events, format }] = [readEvents(bench.project, id), await collector.readBack()];
    expect(format).toMatch(/^otlp/);
    expect(callsOf(events)).toEqual(callsOf(recorded));
    const { prompt, answer, usage } = foldTranscript(recorded.filter(isTranscriptEvent));
    expect(foldTranscript(events)).toMatchObject({ prompt, answer, usage });
    expect(warnings.join().includes("times are those of the import")).toBe(id !== run);
  }
});

test("a long run with a sub-agent, reused ids and odd endings goes in batches, and reads back the same", async () => {
  const { recorder } = await openSession(bench);
  const ask = (call_id, more = {}) => ({
    type: "tool.requested",
    data: { call_id, tool: "look", args: { text: '{"id": 9007199254740993}' }, ...more },
  });
  const answer = (call_id, status, result) => ({
    type: "tool.returned",
    data: { call_id, status, result: { text: result } },
  });
  recorder.record([
    ask("task"),
    ask("inner", { parent_call: "task" }),
    answer("inner", "ok", "Error: only looks like one"),
    answer("task", "abandoned", ""),
    ...Array.from({ length: 600 }, (_, index) => [
      ask("same"),
      answer("same", "ok", String(index % 3)),
    ]).flat(),
    ask("never"),
  ]);
  const collector = await receiver();
  await expect(collector.send(recorder.id)).rejects.toThrow("has not finished");
  recorder.finish({ execution: "ok" });
  recorder[Symbol.dispose]();
  await collector.send(recorder.id, { withContents: true });
  expect(collector.requests).toHaveLength(2);
  expect(callsOf((await collector.readBack()).events)).toEqual(
    callsOf(readEvents(bench.project, recorder.id)),
  );
  const halfway = await receiver((count) => [count === 1 ? 200 : 500, "{}"]);
  await expect(halfway.send(recorder.id)).rejects.toThrow("It had accepted 512 spans before");
});

test("content is masked and bounded", async () => {
  const session = await openSession(bench, `Use ${SAMPLE_SECRET}`);
  await (await session.begin("Read", { file_path: "log" })).end(`${SAMPLE_SECRET} ${"word ".repeat(40_000)}`);
  session.recorder.finish({ execution: "ok" });
  session.recorder[Symbol.dispose]();
  const collector = await receiver();
  const { warnings } = await collector.send(session.recorder.id, { withContents: true });
  expect(warnings).toEqual(["1 text cut to 131072 characters"]);
  expect(attributesOf(collector.spans()[0])["gen_ai.tool.call.result"]).toMatch(
    /^\[REDACTED\] word.*characters left out\]$/s,
  );
  expect(collector.requests[0].body).not.toContain(SAMPLE_SECRET);
});

test("the program sends the usual OTEL settings to the address that it was given", async () => {
  const collector = await receiver();
  const env = {
    ...process.env,
    ...bench.env,
    OTEL_EXPORTER_OTLP_HEADERS: "x-team=blue%20sky",
    OTEL_SERVICE_NAME: "shop-ci",
  };
  const args = [AGENTDIFF, "export", run, "--otlp", `${collector.url}/custom?key=k`];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: bench.root, env });
  expect(stdout).toBe(`Sent 8 spans to ${collector.url}/custom\nTrace: ${collector.spans()[0].traceId}\n`);
  expect(collector.requests).toMatchObject([{ path: "/custom?key=k", headers: { "x-team": "blue sky" } }]);
  expect(attributesOf(JSON.parse(collector.requests[0].body).resourceSpans[0].resource)).toMatchObject({
    "service.name": "shop-ci",
  });
});

test.each([
  [[401, '{"message":"no key"}'], "refused the trace with HTTP 401 (no key)", "OTEL_EXPORTER_OTLP_HEADERS"],
  [[404, "not found", "text/plain"], "HTTP 404 (not found)", "/v1/traces"],
  [[503, ""], "HTTP 503", "export again"],
  [[200, "<html>", "text/html"], "answered with a web page", "/v1/traces"],
  [
    [200, '{"partialSuccess":{"rejectedSpans":"3","errorMessage":"too old"}}'],
    "rejected 3 spans (too old)",
    "log",
  ],
  [[0], "did not answer", "Check that it runs"],
])("the reply %j is an error", async (reply, message, hint) => {
  vi.stubEnv("OTEL_EXPORTER_OTLP_TIMEOUT", "790");
  const collector = await receiver(() => reply);
  await expect(collector.send()).rejects.toMatchObject({
    code: "network",
    message: expect.stringContaining(message),
    hint: expect.stringContaining(hint),
  });
});

test("an address without http is refused before anything is sent", async () => {
  const collector = await receiver();
  await expect(exportTrace(run, collector.url.replace("http://", ""), placeOf(bench))).rejects.toMatchObject({
    code: "usage",
  });
  expect(collector.requests).toEqual([]);
});

test("time in a trace never stands still or runs backwards", () => {
  const timeOf = clockOf(
    ["2026-01-01T00:00:02.5Z", "2026-01-01T00:00:01Z", "nonsense", "2026-01-01T00:00:03Z"].map((at) => ({
      at,
    })),
  );
  expect([0, 1, 2, 3].map((index) => timeOf(index)).map(([seconds, rest]) => [seconds % 60, rest])).toEqual([
    [2, 500_000_000],
    [2, 500_001_000],
    [2, 500_002_000],
    [3, 0],
  ]);
});

test.each([
  ["claude-opus-5-6", "sdk", "anthropic"],
  ["us.anthropic.claude-opus-5-6-v1:0", "claude", "aws.bedrock"],
  ["gpt-5.5", "cursor", "openai"],
  ["gpt-oss:20b", "ollama-api", "ollama"],
  ["qwen3", "codex", "unknown"],
  [undefined, "gemini", "gcp.gemini"],
])("the provider of %s under %s is %s", (model, integration, provider) => {
  expect(providerName(model, integration)).toBe(provider);
});
