// Usage: node test/bench/sessions.mjs [--files N]. What recording costs the application that hosts the agents.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import { AIMessage } from "@langchain/core/messages";
import { fakeModel } from "@langchain/core/testing";
import { tool } from "@langchain/core/tools";
import { createAgent } from "langchain";
import OpenAI from "openai";
import * as z from "zod";
import { JournalCallbackHandler, journalMiddleware } from "../../dist/adapters/agents/langchain/index.js";
import { wrapOpenAI } from "../../dist/adapters/agents/sdk/openai.js";
import { findProject, openSession } from "../../dist/adapters/index.js";
import { CLEAN_ENV, check, figure, median, note, scratch } from "./measure.mjs";
import { generateTree } from "./trees.mjs";

const SESSIONS = 20;
const CALLS = 100;
const { values } = parseArgs({ options: { files: { type: "string", default: "7000" } } });

for (const name of Object.keys(process.env)) delete process.env[name];
Object.assign(process.env, CLEAN_ENV);
const root = join(scratch, "tree");
generateTree(root, Number(values.files));
const project = findProject({ root, store: join(scratch, "stores") });

async function longestStall(work) {
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  // The monitor misses a stall before its first sample.
  await setTimeout(10);
  await work();
  delays.disable();
  return delays.max / 1e6;
}

/** The best of several, so that noise cannot count in our favour. */
async function leastStall(work) {
  return Math.min(await longestStall(work), await longestStall(work), await longestStall(work));
}

const write = ({ path }) => writeFile(join(root, path), "text").then(() => "written");
const user = (path) => ({ role: "user", content: `Write ${path}` });

/** Each has an agent write a file, and gives the run's result. */
const ADAPTERS = {
  async openSession(project, path) {
    const session = await openSession(project);
    await session.message(user(path));
    await session.tool({ name: "write_file", args: { path } }, () => write({ path }));
    return session.finish();
  },
  async wrapOpenAI(project, path) {
    const called = { name: "write_file", arguments: JSON.stringify({ path }) };
    const replies = [{ tool_calls: [{ id: "c", type: "function", function: called }] }, { content: "Done" }];
    const fetch = async () =>
      Response.json({ choices: [{ message: { role: "assistant", ...replies.shift() } }] });
    const session = await openSession(project);
    const client = wrapOpenAI(new OpenAI({ apiKey: "none", fetch }), session);
    const messages = [user(path)];
    const { choices } = await client.chat.completions.create({ model: "scripted", messages });
    messages.push(choices[0].message, { role: "tool", tool_call_id: "c", content: await write({ path }) });
    await client.chat.completions.create({ model: "scripted", messages });
    return session.finish();
  },
  async LangChain({ home }, path) {
    const handler = new JournalCallbackHandler({ root, store: home });
    await langChainAgent(path, [journalMiddleware()]).invoke(
      { messages: [user(path)] },
      { callbacks: [handler] },
    );
    return handler.result;
  },
};

function langChainAgent(path, middleware) {
  const tool_calls = [{ id: "c", name: "write_file", args: { path } }];
  const model = fakeModel()
    .respond(new AIMessage({ content: "", tool_calls }))
    .respond(new AIMessage("Done"));
  const tools = [
    tool(write, { name: "write_file", description: "Writes", schema: z.object({ path: z.string() }) }),
  ];
  return createAgent({ model, tools, middleware });
}

const atOnce = (work) => () => Promise.all(Array.from({ length: SESSIONS }, (_, at) => work(at)));
const bareLangChain = atOnce((at) => langChainAgent(`bare-${at}.md`, []).invoke({ messages: [user("it")] }));
await bareLangChain();
const idle = await longestStall(() => setTimeout(3000));
for (const [name, invoke] of Object.entries(ADAPTERS)) {
  const fresh = findProject({ root, store: join(scratch, name) });
  // LangGraph itself runs the first steps of all its invocations in one turn of the event loop.
  const own = name === "LangChain" ? await leastStall(bareLangChain) : 0;
  const stall = await longestStall(
    atOnce(async (at) => {
      const path = `${name}-${at}.md`;
      const { changes } = await invoke(fresh, path);
      if (!changes.some((change) => change.path === path)) throw new Error(`${path} was not recorded.`);
    }),
  );
  check(
    `longest added stall in ms, ${name}, ${SESSIONS} at once on ${values.files} files, first capture included`,
    stall - own,
    { atMost: 50 },
    `${figure(stall)} in all, ${figure(own || idle)} without recording`,
  );
}

/** The milliseconds that a call takes, with this pause between calls for the model's answer. */
async function callTime(pause) {
  const session = await openSession(project, { workspace: false });
  const times = [];
  for (let call = 0; call < CALLS; call++) {
    if (pause > 0) await setTimeout(pause);
    const start = performance.now();
    await session.tool({ name: "get_weather", args: { city: `City ${call}` } }, () => "sunny");
    times.push(performance.now() - start);
  }
  const start = performance.now();
  await session.finish();
  note(`finish after ${CALLS} calls ${pause} ms apart`, `${figure(performance.now() - start)} ms`);
  return { median: median(times), mean: times.reduce((sum, time) => sum + time) / CALLS };
}

for (const pause of [100, 0]) {
  const { median, mean } = await callTime(pause);
  const name = `median ms a tool call without a workspace, ${pause} ms apart`;
  check(name, median, { atMost: 5 }, `mean ${figure(mean)}`);
}
