import { AIMessage } from "@langchain/core/messages";
import { fakeModel } from "@langchain/core/testing";
import { createAgent } from "langchain";
import { afterEach, beforeAll, expect, test, vi } from "vitest";
import {
  JournalRetriever,
  journalMiddleware,
  memoryTools,
} from "../../../adapters/agents/langchain/index.js";
import { FIX_LOGIN, makeMemory } from "../../support/memory.js";
import { converse } from "../../support/prompts.js";

const SECRET = "correcthorsebattery";

let memory, login, queue;
beforeAll(async () => {
  memory = makeMemory({ ".env": `DB_PASSWORD=${SECRET}\n` });
  login = await memory.remember(...FIX_LOGIN);
  await memory.rollBack(login);
  queue = await memory.remember("Add the billing queue", `echo 'open("${SECRET}")' > src/queue.ts`);
});
afterEach(() => vi.unstubAllEnvs());

test("the retriever gives a masked document for each run, and none for an unknown subject", async () => {
  const retriever = new JournalRetriever({ root: memory.root, store: memory.store });
  expect(await retriever.invoke("billing queue")).toMatchObject([
    {
      pageContent: expect.stringContaining('+open(\\"[REDACTED]'),
      metadata: { run_id: queue, label: "clean" },
    },
  ]);
  expect(await retriever.invoke("kubernetes")).toEqual([]);
});

test("a recorded agent searches and reads with the tools", async () => {
  const place = { root: memory.root, store: memory.store };
  const calling = (name, args) => new AIMessage({ content: "", tool_calls: [{ id: name, name, args }] });
  const model = fakeModel()
    .respond(calling("search_memory", { query: "login timeout" }))
    .respond(calling("read_diff", { run: queue }))
    .respond(calling("open_prompt", { run: "nonsense" }))
    .respond(new AIMessage("Done."));
  const agent = createAgent({ model, tools: memoryTools(place), middleware: [journalMiddleware(place)] });
  const { messages } = await agent.invoke({ messages: "Look around" });
  expect(messages.filter(({ type }) => type === "tool").map(({ content }) => content)).toEqual([
    expect.stringContaining(`[${login}] WARNING (it was rolled back`),
    expect.stringContaining('+open(\\"[REDACTED]'),
    expect.stringContaining("No run fits"),
  ]);
});

test("the prompt hook adds memory only on request, and only where it bears on the prompt", async () => {
  const request = "Raise the limit in src/login.ts";
  expect(await converse(memory, "off").prompt(request)).toBeUndefined();
  vi.stubEnv("AGENTDIFF_MEMORY", "on");
  const talk = converse(memory, "on");
  expect(await talk.prompt(request)).toContain('FRAGILE PATH "src/login.ts": a change to it was rolled back');
  const told = await talk.prompt("Make the billing queue faster");
  expect(told).toContain(`[${queue}] CLEAN EXAMPLE`);
  expect(told).not.toMatch(new RegExp(`${SECRET}|login`));
  for (const other of [
    "",
    "yes, continue",
    "Deploy the kubernetes cluster",
    "Why did that fail just now?",
    "Write a summary of the queue",
  ])
    expect(await talk.prompt(other), other).toBeUndefined();
  expect(await talk.prompt("Draw the zanzibar map", "echo 1 > src/zanzibar.ts")).toBeUndefined();
  expect(await talk.prompt("Colour the zanzibar map")).toBeUndefined();
});
