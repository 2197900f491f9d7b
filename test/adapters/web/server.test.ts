import { chmodSync, existsSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { Server, Socket } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { servePage } from "../../../adapters/web/serve.js";
import { makeProject, tempDir, writeFiles } from "../../support/project.js";
import { SAMPLE_SECRET, sampleProject } from "../../support/sample-session.js";
import { openSession } from "../../support/session.js";
import { startUi } from "../../support/ui.js";
import { makeWorkbench } from "../../support/workbench.js";

const bench = makeWorkbench({}, sampleProject());
let page;
let place;

/** Unlike `fetch`, this sends any Host and Origin. It always connects to the server under test. */
function send(path, { method = "GET", headers = {}, body = "", url = page.url } = {}) {
  const { port, searchParams } = new URL(url);
  const all = { authorization: `Bearer ${searchParams.get("token")}`, ...headers };
  return new Promise((resolve, reject) => {
    request({ host: "127.0.0.1", port, path, method, headers: all }, (response) => {
      const { statusCode: status, headers: received } = response;
      text(response).then((read) => resolve({ status, headers: received, text: read }), reject);
    })
      .on("error", reject)
      .end(body);
  });
}
const get = (name, input, options = {}) =>
  send(`/api/${name}?input=${encodeURIComponent(JSON.stringify(input))}`, options);
const post = (name, input, options = {}) =>
  send(`/api/${name}`, { method: "POST", body: JSON.stringify(input), ...options });
const position = () => bench.withStore(({ journal }) => journal.position());
const queries = () => ({
  home: { limit: 10 },
  run: { ...place, prompts: 5, steps: 5 },
  changes: { ...place, step: 1, text: "", limit: 10, whole: [] },
  file: { ...place, step: 1, path: "notes.txt" },
  blame: { ...place, path: "notes.txt" },
  compare: { ...place, baseline: place.run, candidate: place.run },
  search: { text: "notes" },
});

beforeAll(async () => {
  const session = await openSession(bench, `Put ${SAMPLE_SECRET} in the notes`);
  using recorder = session.recorder;
  await session.bash(`echo see ${SAMPLE_SECRET} | tee notes.txt; cp .env copy.txt`);
  recorder.finish({ execution: "ok" });
  page = await servePage({ store: bench.store });
  place = { project: JSON.parse((await get("home", { limit: 1 })).text).projects[0].id, run: recorder.id };
});
afterAll(() => page.close());

test("listens on loopback alone, and each start has a token of its own", async () => {
  const listen = vi.spyOn(Server.prototype, "listen");
  onTestFinished(() => listen.mockRestore());
  const second = await servePage({ store: bench.store });
  onTestFinished(() => second.close());
  expect(listen.mock.contexts.map((server: Server) => server.address())).toMatchObject([
    { address: "127.0.0.1" },
  ]);
  const headers = { authorization: `Bearer ${new URL(page.url).searchParams.get("token")}` };
  expect((await get("home", { limit: 1 }, { url: second.url, headers })).status).toBe(401);
});

test("each query answers masked, changes no event or file, and connects to nothing", async () => {
  const connect = vi.spyOn(Socket.prototype, "connect");
  onTestFinished(() => connect.mockRestore());
  const [before, files] = [position(), bench.snapshot()];
  for (const [name, input] of Object.entries(queries())) {
    const { status, text: body } = await get(name, input);
    expect(status, body).toBe(200);
    expect(body, name).toContain("[REDACTED]");
    expect(body, name).not.toContain(SAMPLE_SECRET);
  }
  for (const path of [".env", "copy.txt"])
    expect(JSON.parse((await get("file", { ...place, path })).text)).toMatchObject({
      lines: [],
      omitted: "sensitive content is masked",
    });
  for (const action of ["keep", "preview", "undo"])
    expect((await get(action, { ...place, target: {}, fingerprint: "" })).status).toBe(404);
  expect([position(), bench.snapshot()]).toEqual([before, files]);
  expect((await post("preview", { ...place, target: {} })).text).not.toContain(SAMPLE_SECRET);
  // Only the test's own requests are left. The header makes sure that one of them opens a connection.
  await send("/", { headers: { connection: "close" } });
  await send("/");
  expect(new Set(connect.mock.calls.flat(2).flatMap((to) => to?.port ?? []))).toEqual(
    new Set([new URL(page.url).port]),
  );
});

test.each([
  [401, { authorization: "" }],
  [401, { authorization: "Bearer wrong" }],
  [403, { host: "rebound.example" }],
  [403, { origin: "http://other.example" }],
  [403, { origin: "http://127.0.0.1:1" }],
  [403, { origin: "null" }],
])("answers %i, with no data and no effect, to %j", async (status, headers) => {
  const before = position();
  const replies = await Promise.all([
    ...Object.entries(queries()).map(([name, input]) => get(name, input, { headers })),
    send("/api/live", { headers }),
    ...["keep", "preview", "undo"].map((action) => post(action, { ...place, target: {} }, { headers })),
  ]);
  expect(new Set(replies.map((reply) => reply.status))).toEqual(new Set([status]));
  expect(JSON.stringify(replies)).not.toMatch(/notes|shop/);
  expect(position()).toBe(before);
});

test("the page itself holds no data, and comes with a strict policy", async () => {
  const { status, headers, text: body } = await send("/", { headers: { authorization: "" } });
  expect(status).toBe(200);
  expect(body).not.toMatch(/shop|token/);
  expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; .*frame-ancestors 'none'/);
  expect(headers["content-security-policy"]).not.toMatch(/unsafe|\*|http/);
  expect(headers).toMatchObject({ "referrer-policy": "no-referrer", "cache-control": "no-store" });
  expect((await send("/../agentdiff.cjs")).status).toBe(404);
});

test("reaches only known projects, their runs, and the files inside them", async () => {
  const other = makeProject({ "private.txt": "private words\n", "log.json": "[]" });
  bench.sh(`ln -s ${other.root} link`);
  const replies = await Promise.all([
    get("blame", { project: other.root, path: "private.txt" }),
    get("blame", { ...place, path: join(other.root, "private.txt") }),
    get("blame", { ...place, path: "link/private.txt" }),
    get("file", { ...place, path: "../stores" }),
    get("compare", { ...place, baseline: join(other.root, "log.json"), candidate: place.run }),
    post("keep", { ...place, target: { path: "notes.txt" } }),
    post("undo", { ...place, target: {}, fingerprint: "of no preview" }),
    send("/api/run?input={"),
  ]);
  for (const { status, text: body } of replies) {
    expect(status, body).toBe(400);
    expect(JSON.parse(body).hint).not.toBe("");
    expect(body).not.toContain("private words");
  }
  expect(bench.read("notes.txt")).toContain("see");
  expect((await post("keep", { padding: "x".repeat(70_000) })).status).toBe(413);
});

test("the command prints its address, gives a browser a ticket that works once, and ends on Ctrl-C", async () => {
  const bin = tempDir();
  const opened = join(bin, "opened");
  writeFiles(bin, { "xdg-open": `#!/bin/sh\necho "$@" > ${opened}.part; mv ${opened}.part ${opened}\n` });
  writeFiles(bin, { open: readFileSync(join(bin, "xdg-open")) });
  for (const name of ["xdg-open", "open"]) chmodSync(join(bin, name), 0o755);
  const { url, stop } = await startUi(bench.store, [], { PATH: `${bin}:${process.env.PATH}` });
  onTestFinished(stop);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[\w-]{32}$/);
  await vi.waitUntil(() => existsSync(opened), { timeout: 60_000 });
  const [ticket, token] = [readFileSync(opened, "utf8").trim(), url].map((address) => address.split("=")[1]);
  expect(ticket).not.toBe(token);
  const redeem = () => send("/ticket", { method: "POST", body: ticket, url });
  expect([(await redeem()).text, (await redeem()).status]).toEqual([token, 401]);

  const { code, stderr } = bench.cli("ui", "--no-open", "--port", new URL(url).port);
  expect([code, stderr]).toEqual([2, expect.stringContaining("it is in use")]);
  expect(await stop()).toBe(0);
  await expect(send("/", { url })).rejects.toThrow(/ECONNREFUSED|ECONNRESET|hang up/);
});
