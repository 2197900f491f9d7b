// Search by meaning through the built program, with the real runtime and a real model from the hub.
import { cpSync, mkdirSync, rmSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { collectGarbage, forgetRun } from "../../adapters/index.js";
import { makeMemory } from "../support/memory.js";
import { tempDir } from "../support/project.js";
import { converse } from "../support/prompts.js";
import { install } from "./support/install.js";

const MODEL = "Xenova/all-MiniLM-L6-v2";
const BILLED_TWICE = "customers billed twice";
const ONLY_IN_DIFF = "smaller pictures for previews";

let memory, cache, talk;
const runs = {};
const search = (...args) => memory.json("cortex", "memory", "search", ...args);
const ids = (hits) => hits.map(({ card }) => card.run_id);
const rowsOf = (run) =>
  memory.withStore(({ database }) =>
    [...database.scan("views")]
      .flat()
      .filter(({ key }) => key.includes("memory-embeddings") && key.includes(run)),
  );

beforeAll(async () => {
  memory = makeMemory({ "../comment": "// Shrink each uploaded photo to a thumbnail for the gallery.\n" });
  cache = join(tempDir(), "agentdiff");
  mkdirSync(cache);
  symlinkSync(join(install("transformers"), "../../.."), join(cache, "runtime"));
  Object.assign(memory.env, {
    XDG_CACHE_HOME: join(cache, ".."),
    NODE_EXTRA_CA_CERTS: process.env.AGENTDIFF_TEST_CA,
  });
  runs.charge = await memory.remember("Prevent duplicate charges to a buyer's card", "echo 1 > src/pay.ts");
  runs.photo = await memory.remember("Ticket 12", "cp ../comment src/media.ts");
});

test("after one index, a search finds paraphrases, and nothing for another subject", () => {
  expect(search(BILLED_TWICE)).toEqual([]);
  expect(memory.json("cortex", "memory", "index")).toMatchObject({
    model: MODEL,
    embedded: 2,
    kept: 0,
    warnings: [],
  });
  expect(ids(search(BILLED_TWICE))).toEqual([runs.charge]);
  expect(ids(search(ONLY_IN_DIFF))).toEqual([runs.photo]);
  expect(search(BILLED_TWICE, "--words-only")).toEqual([]);
  expect(search("kubernetes ingress")).toEqual([]);
});

test("a search embeds the new prompts of an open conversation by itself", async () => {
  talk = converse(memory);
  await talk.prompt("Rename a variable", "echo 2 > src/a.ts");
  await talk.prompt("Add a dark colour theme to the interface", "echo 3 > src/b.css");
  expect(search("night mode for the UI")).toMatchObject([{ prompt: 2 }]);
  await talk.fire("SessionEnd");
});

test("expired content and forgotten runs leave the embeddings", () => {
  expect(rowsOf(runs.photo)).toHaveLength(2);
  collectGarbage(memory.project, { keepDays: 0 });
  expect(rowsOf(runs.photo)).toHaveLength(1);
  expect(search(ONLY_IN_DIFF)).toEqual([]);
  forgetRun(memory.project, runs.photo);
  expect(rowsOf(runs.photo)).toEqual([]);
  expect(ids(search(BILLED_TWICE))).toEqual([runs.charge]);
});

test("a model is read from a folder, and without it words still serve", () => {
  const folder = join(tempDir(), "my model");
  cpSync(join(cache, "models", MODEL), folder, { recursive: true });
  truncateSync(join(cache, "models", MODEL, "onnx/model_quantized.onnx"), 1000);
  expect(memory.cli("cortex", "memory", "index").stderr).toContain(`Delete ${join(cache, "models", MODEL)},`);
  rmSync(join(cache, "models"), { recursive: true });
  const { code, stdout, stderr } = memory.cli("cortex", "memory", "search", "duplicate charges");
  expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining(runs.charge) });
  expect(stderr).toContain("Only words were searched");
  expect(memory.json("cortex", "memory", "index", "--local-model", folder)).toMatchObject({ embedded: 2 });
  expect(ids(search(BILLED_TWICE))).toEqual([runs.charge]);
  expect(memory.json("cortex", "memory", "index", "--remove")).toMatchObject({ removed: 2 });
  expect(search(BILLED_TWICE)).toEqual([]);
});
