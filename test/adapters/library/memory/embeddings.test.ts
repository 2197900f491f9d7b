import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { indexMemory, replayStore } from "../../../../adapters/index.js";
import { FIX_LOGIN, LEAK_ENV, makeMemory, TOKEN } from "../../../support/memory.js";

/** Stands in for an embedding model that knows three subjects. */
async function startEmbedder() {
  const state = { texts: [], subjects: [/login|credentials/, /parser|grammar/, /kubernetes/] };
  const server = createServer((request, response) => {
    void json(request).then(({ input }) => {
      state.texts.push(...input);
      const embeddings = input.map((text) => state.subjects.map((subject) => Number(subject.test(text))));
      response.setHeader("content-type", "application/json").end(JSON.stringify({ embeddings }));
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(state, { endpoint: `http://127.0.0.1:${server.address().port}` });
}

test("embeddings are added once, find what words cannot, and are missed aloud", async () => {
  const memory = makeMemory();
  const embedder = await startEmbedder();
  const index = (more = {}) =>
    indexMemory(memory.project, { model: "tiny", endpoint: embedder.endpoint, ...more });
  const options = { embeddingModel: "tiny", embeddingEndpoint: embedder.endpoint };
  const login = await memory.remember(...FIX_LOGIN);
  expect(await index()).toMatchObject({ embedded: 1, kept: 0 });
  const parser = await memory.remember(...LEAK_ENV);
  expect((await memory.search("grammar", options)).warnings).toEqual([
    expect.stringMatching(/missing for 1 of 2/),
  ]);
  expect(await index()).toMatchObject({ embedded: 1, kept: 1 });
  expect(embedder.texts.filter((text) => text.includes("login"))).toHaveLength(1);

  expect(await memory.found("grammar")).toEqual([]);
  expect(await memory.search(`grammar ${TOKEN}`, options)).toMatchObject({
    hits: [{ card: { run_id: parser }, reasons: expect.arrayContaining(["meaning: similarity 1.00"]) }],
    warnings: [],
  });
  expect(await memory.found("login grammar", options)).toEqual([login, parser]);
  expect(await memory.found("kubernetes", options)).toEqual([]);
  expect(embedder.texts.join()).not.toMatch(new RegExp(`plainvalue|${TOKEN}`));

  embedder.subjects.push(/another model/);
  expect((await memory.search("login", options)).warnings).toEqual([expect.stringContaining("--rebuild")]);
  expect(await index({ rebuild: true })).toMatchObject({ embedded: 2 });

  expect(replayStore(memory.project).dropped_embeddings).toEqual([]);
  expect(await index()).toMatchObject({ embedded: 0, kept: 2 });
  expect(await memory.search("login", options)).toMatchObject({
    hits: [{ card: { run_id: login } }],
    warnings: [],
  });

  const unembedded = await memory.remember("Add a lexer", "touch src/lexer.ts");
  expect(await memory.found("lexer")).toEqual([unembedded]);
  memory.tamper(unembedded);
  await index();
  expect((await memory.search("login", options)).warnings).toEqual([
    expect.stringMatching(/fails verification/),
  ]);
});

test("without the local runtime, index gives the command that installs it, and changes nothing", async () => {
  const memory = makeMemory();
  const run = await memory.remember(...FIX_LOGIN);
  const { code, stderr } = memory.cli("cortex", "memory", "index");
  expect(code).not.toBe(0);
  expect(stderr).toMatch(
    /npm install --prefix \S+\/agentdiff\/runtime --ignore-scripts @huggingface\/transformers@4/,
  );
  expect(await memory.search("login")).toMatchObject({ hits: [{ card: { run_id: run } }], warnings: [] });
  for (const options of [
    { localModel: "./missing" },
    { endpoint: "http://127.0.0.1:1" },
    { model: "a", localModel: "a/b" },
  ])
    await expect(indexMemory(memory.project, options)).rejects.toMatchObject({ code: "usage" });
});
