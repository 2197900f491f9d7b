// One file, since loading LangChain costs more than its tests.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { serialize } from "node:v8";
import { dispatchCustomEvent } from "@langchain/core/callbacks/dispatch";
import { AIMessage } from "@langchain/core/messages";
import { FakeListChatModel, FakeRetriever } from "@langchain/core/utils/testing";
import { Command, MemorySaver, MessagesAnnotation, RunControl, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { createAgent, humanInTheLoopMiddleware, toolRetryMiddleware } from "langchain";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { JournalCallbackHandler, journalMiddleware } from "../../../../adapters/agents/langchain/index.js";
import { compareRuns, findProject, packContext, readEvents, rollback } from "../../../../adapters/index.js";
import { AGENTDIFF, REPOSITORY, runProgram } from "../../../support/project.js";
import { ask, call, POLICY, scripted, workshop, write } from "./support.js";

const MODES = ["handler", "middleware", "both"];

/** An agent that is recorded in one of the three ways. Each call makes a new handler and middleware. */
function recorded(shop, mode, { middleware = [], ...agent }, more = {}) {
  const results = [];
  const options = { ...shop.options, onResult: (result) => results.push(result), ...more };
  const handler = new JournalCallbackHandler(options);
  const own = mode === "handler" ? [] : [journalMiddleware(mode === "both" ? more : options)];
  const made = createAgent({ tools: shop.tools, middleware: [...middleware, ...own], ...agent });
  return { agent: made.withConfig({ callbacks: mode === "middleware" ? [] : [handler] }), handler, results };
}

describe.each(MODES)("recorded by %s", (mode) => {
  test("an agent's messages, steps and usage are one sealed run, and it sees what it would unrecorded", async () => {
    const shop = workshop();
    const usage_metadata = { input_tokens: 30, output_tokens: 4, total_tokens: 34 };
    const model = () =>
      scripted(
        [write("src/a.js")],
        [call("explode")],
        [call("no_such_tool")],
        [call("write_file", { path: 5 })],
        new AIMessage({ content: "", tool_calls: [write("src/b.js", "src/a.js")] }),
        new AIMessage({ content: "Done", usage_metadata }),
      );
    const { agent, results } = recorded(shop, mode, { model: model(), systemPrompt: "Be brief" });
    const seen = await agent.invoke(ask("Write a and b"));

    expect(shop.steps()).toEqual([
      "write_file ok src/a.js",
      "explode error",
      "no_such_tool error",
      "write_file error",
      "write_file ok src/b.js",
    ]);
    expect(shop.transcript()).toMatchObject({
      turns: 6,
      user_turns: 1,
      usage: { input: 30, output: 4 },
      prompt: { text: "Write a and b" },
      answer: { text: "Done" },
    });
    expect(shop.runs()).toMatchObject([
      { task: "Write a and b", status: "passed", run_id: results[0].run_id },
    ]);
    expect(shop.inspect().integrity.ok).toBe(true);
    const plain = await createAgent({ model: model(), tools: shop.tools }).invoke(ask("Write a and b"));
    const told = ({ messages }) => messages.map((m) => [m.name, m.status, m.text.replace(/\n\s+at .*/g, "")]);
    expect(told(seen)).toEqual(told(plain));
  });

  test("a denied write is refused once by the middleware, and only judged by the handler", async () => {
    const shop = workshop();
    const { agent } = recorded(shop, mode, { model: scripted([write(".env")], "Done") });
    const { messages } = await agent.invoke(ask());
    const enforced = mode !== "handler";
    expect(existsSync(join(shop.root, ".env"))).toBe(!enforced);
    expect(shop.steps()).toEqual([enforced ? "write_file denied" : "write_file ok .env"]);
    expect(shop.inspect().result).toMatchObject({ status: "denied", call_decisions: [{ enforced }] });
    expect(messages[2].text).toContain(enforced ? "filesystem.deny[0]" : "wrote");
    expect(shop.transcript().usage).toEqual({});
  });

  test("an interrupt pauses the run, and a new handler resumes it with each step counted once", async () => {
    const shop = workshop();
    const parts = {
      model: scripted([call("deploy"), call("explode")], "Done"),
      checkpointer: new MemorySaver(),
    };
    const config = { configurable: { thread_id: "t" } };
    await recorded(shop, mode, parts).agent.invoke(ask(), config);
    expect(shop.steps()).toEqual(["deploy paused", "explode error"]);
    expect(shop.inspect().result).toMatchObject({
      execution_error: null,
      notes: [expect.stringContaining("paused")],
    });

    shop.write({ "mine.txt": "edited during the pause" });
    await recorded(shop, mode, parts).agent.invoke(new Command({ resume: "yes" }), config);
    expect(shop.runs()).toMatchObject([{ status: "passed" }]);
    expect(shop.steps()).toEqual(["deploy ok src/deployed", "explode error"]);
    expect(shop.transcript()).toMatchObject({ turns: 2, user_turns: 1 });
    expect(shop.inspect().result.outside_changes).toMatchObject([{ path: "mine.txt" }]);
  });

  test("a paused run is listed as such, and undoing one of its steps does not close it", async () => {
    const shop = workshop();
    const model = scripted([write("src/a")], [call("deploy")], "Done");
    const { agent } = recorded(shop, mode, { model, checkpointer: new MemorySaver() });
    const config = { configurable: { thread_id: "t" } };
    await agent.invoke(ask(), config);
    await rollback(findProject(shop), "latest", { undo: { step: 1 } });
    expect(shop.inspect().metadata).toMatchObject({ paused: true, rolled_back: true });
    if (mode === "handler") expect(shop.cli("runs").stdout).toMatch(/session +paused/);

    await agent.invoke(new Command({ resume: "yes" }), config);
    expect(shop.runs()).toMatchObject([{ kind: "rollback" }, { status: "passed", paused: false }]);
    expect(shop.steps()).toEqual(["write_file ok src/a", "deploy ok src/deployed"]);
  });

  test("an agent inside a tool is part of that call, and its writes are its own steps'", async () => {
    const shop = workshop();
    const middleware = mode === "handler" ? [] : [journalMiddleware(shop.options)];
    const inner = createAgent({
      model: scripted([write("src/in.js")], "Inner"),
      tools: shop.tools,
      middleware,
    });
    const delegate = shop.define(
      "delegate",
      async () => (await inner.invoke(ask("Sub-task"))).messages.at(-1).text,
    );
    const { agent } = recorded(shop, mode, {
      model: scripted([call("delegate")], "Outer"),
      tools: [delegate],
    });
    await agent.invoke(ask());
    expect(shop.runs()).toHaveLength(1);
    expect(shop.steps()).toEqual(["delegate ok", "write_file ok src/in.js"]);
    expect(shop.transcript()).toMatchObject({
      calls: [{}, { parent_call: "delegate" }],
      user_turns: 1,
      answer: { text: "Outer" },
    });
  });

  test("concurrent invocations get a run each, and a failing model fails only its own", async () => {
    const shop = workshop();
    const turn = (messages) => {
      const path = messages[0].text;
      if (messages.length === 1) return new AIMessage({ content: "", tool_calls: [write(path)] });
      return path === "src/bad" ? new Error("overloaded") : new AIMessage("Done");
    };
    const { agent, results } = recorded(shop, mode, { model: scripted(turn, turn, turn, turn) });
    await Promise.allSettled([agent.invoke(ask("src/good")), agent.invoke(ask("src/bad"))]);
    expect(results.map(({ execution_error }) => execution_error)).toEqual(
      expect.arrayContaining([null, "overloaded"]),
    );
    expect(shop.runs()).toHaveLength(2);
    for (const { run_id, task } of shop.runs())
      expect(shop.transcript(run_id).calls).toMatchObject([{ call_id: task, status: "ok" }]);
  });

  test("an abort during a tool closes the run with what the tool had done", async () => {
    const shop = workshop();
    const abort = new AbortController();
    const hang = shop.define("hang", () => {
      shop.write({ "src/half.js": "" });
      setImmediate(() => abort.abort());
      return new Promise(() => undefined);
    });
    const { agent, results } = recorded(shop, mode, { model: scripted([call("hang")]), tools: [hang] });
    await expect(agent.invoke(ask(), { signal: abort.signal })).rejects.toThrow(/abort/i);
    await vi.waitUntil(() => results.length > 0, 30_000);
    expect(results).toMatchObject([{ status: "interrupted", changes: [{ path: "src/half.js" }] }]);
    expect(shop.steps()).toEqual(["hang abandoned src/half.js"]);
    expect(shop.runs()).toHaveLength(1);
  });
});

describe("the handler", () => {
  test("streams a StateGraph with parallel tools, which watch shows live in another process", async () => {
    const shop = workshop();
    const watch = spawn(process.execPath, [AGENTDIFF, "watch", "--root", shop.root, "--store", shop.store]);
    onTestFinished(() => void watch.kill());
    await once(watch.stderr, "data");
    const lines = createInterface({ input: watch.stdout })[Symbol.asyncIterator]();
    const model = scripted([write("src/a"), write("src/b")], [call("wait")], "Done");
    const wait = shop.define("wait", async () => {
      for await (const line of lines) if (/call +wait/.test(line)) return "seen";
      return "not seen";
    });
    const graph = new StateGraph(MessagesAnnotation)
      .addNode("model", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
      .addNode("tools", new ToolNode([...shop.tools, wait]))
      .addEdge("__start__", "model")
      .addConditionalEdges("model", toolsCondition)
      .addEdge("tools", "model")
      .compile();
    const handler = new JournalCallbackHandler({ ...shop.options, task: "Graph" });
    for await (const _ of await graph.stream(ask(), { callbacks: [handler], streamMode: "messages" }));

    const { calls, turns } = shop.transcript(handler.runId);
    expect(calls.map(({ result }) => result.text)).toEqual(["wrote src/a", "wrote src/b", "seen"]);
    expect([turns, calls[0].turn === calls[1].turn, calls[1].turn === calls[2].turn]).toEqual([
      3,
      true,
      false,
    ]);
    expect(handler.result).toMatchObject({
      status: "passed",
      changes: [{ path: "src/a" }, { path: "src/b" }],
    });
  });

  test("closes the run of a stream that is abandoned while a tool runs", async () => {
    const shop = workshop();
    const hang = shop.define("hang", (_args, { writer }) => new Promise(() => writer("started")));
    const { agent, handler } = recorded(shop, "handler", { model: scripted([call("hang")]), tools: [hang] });
    for await (const _ of await agent.stream(ask(), { streamMode: "custom" })) break;
    expect(await handler.settled()).toMatchObject({ status: "interrupted", observation_warnings: [{}] });
    expect(shop.steps()).toEqual(["hang abandoned"]);
  });

  test("closes the run of a token stream that is abandoned, after which LangGraph says nothing", async () => {
    const shop = workshop();
    const model = new FakeListChatModel({ responses: ["a long answer ".repeat(20)] });
    const { agent, handler } = recorded(shop, "handler", { model, tools: [] });
    for await (const _ of await agent.stream(ask(), { streamMode: "messages" })) break;
    expect(await handler.settled()).toMatchObject({ status: "interrupted" });
  });

  test("records a bare tool and a bare model, and close ends a model's stream that was not read", async () => {
    const shop = workshop();
    const handler = new JournalCallbackHandler(shop.options);
    const config = { callbacks: [handler] };
    await shop.tools[0].invoke({ path: "src/a" }, config);
    expect(shop.steps()).toEqual(["write_file ok src/a"]);
    await expect(shop.tools[1].invoke({}, config)).rejects.toThrow("boom");
    expect(handler.result).toMatchObject({ status: "failed", execution_error: "boom" });

    const model = new FakeListChatModel({ responses: ["Hello"] });
    for await (const _ of await model.stream("Hi", config));
    expect(shop.transcript()).toMatchObject({ prompt: { text: "Hi" }, answer: { text: "Hello" }, turns: 1 });
    for await (const _ of await model.stream("Hi", config)) break;
    expect(await handler.close()).toMatchObject({ status: "interrupted" });
    expect(shop.runs()).toHaveLength(4);
  });

  test("keeps a call that a person rejects, and links the thread's later runs", async () => {
    const shop = workshop();
    const { agent } = recorded(shop, "handler", {
      model: scripted([write("src/a")], "Stopped", [write("src/b")], "Fine"),
      checkpointer: new MemorySaver(),
      middleware: [humanInTheLoopMiddleware({ interruptOn: { write_file: true } })],
    });
    const config = { configurable: { thread_id: "t" } };
    await agent.invoke(ask("First"), config);
    await agent.invoke(new Command({ resume: { decisions: [{ type: "reject" }] } }), config);
    expect(shop.steps()).toEqual(["write_file error"]);
    await agent.invoke(ask("Second"), config);
    await agent.invoke(ask("Never mind"), config);
    const [third, second, first] = shop.runs().map(({ run_id }) => shop.run(run_id));
    expect([third.started.resumes, second.started.resumes]).toEqual([second.id, first.id]);
    expect([third.finished.execution, second.finished]).toEqual(["ok", undefined]);
    expect(shop.transcript()).toMatchObject({ prompt: { text: "Never mind" }, calls: [] });
  });

  test("reports a store that fails in the middle of a run, and the agent goes on", async () => {
    const shop = workshop();
    const onError = vi.fn();
    const lose = shop.define("lose", () => rmSync(shop.store, { recursive: true }));
    const parts = { model: scripted([call("lose")], [write("src/a")], "Done"), tools: [...shop.tools, lose] };
    const { agent, results } = recorded(shop, "handler", parts, { onError });
    expect((await agent.invoke(ask())).messages.at(-1).text).toBe("Done");
    expect([shop.read("src/a"), results]).toEqual(["written", []]);
    expect(onError.mock.calls[0]).toMatchObject([{ code: "store" }]);
  });

  test("reports once that it cannot record, and the agent goes on", async () => {
    const shop = workshop({ "agentdiff.yaml": "version: 1\nfilesytem: {}\n" });
    const onError = vi.fn();
    const { agent } = recorded(shop, "handler", { model: scripted([write("src/a")], "Done") }, { onError });
    expect((await agent.invoke(ask())).messages.at(-1).text).toBe("Done");
    expect(onError.mock.calls).toMatchObject([[{ code: "bad-policy" }]]);
  });
});

describe("beyond the calls that run", () => {
  const notesOf = (shop) =>
    readEvents(findProject(shop), "latest").flatMap(({ type, data }) =>
      type === "note.recorded" ? [[data.name, JSON.parse(data.content.text)]] : [],
    );

  test("two structured answers that differ make runs that differ", async () => {
    const shop = workshop();
    const handler = new JournalCallbackHandler(shop.options);
    for (const approve of [true, false])
      await scripted([call("verdict", { approve })]).invoke("Well?", { callbacks: [handler] });
    expect([shop.steps(), handler.result.status]).toEqual([["verdict abandoned"], "passed"]);
    const [second, first] = shop.runs().map(({ run_id }) => run_id);
    expect(JSON.stringify(await compareRuns(first, second, shop.options))).toMatch(/approve.*true.*false/);
  });

  test.each([
    [{ type: "approve" }, ["write_file ok src/a"]],
    [{ type: "reject" }, ["write_file error"]],
    [
      { type: "edit", editedAction: { name: "write_file", args: { path: "src/b" } } },
      ["write_file abandoned", "write_file ok src/b"],
    ],
  ])(
    "a call that waits for a person is a paused step, and the answer %j is kept",
    async (decision, steps) => {
      const shop = workshop();
      const { agent } = recorded(shop, "both", {
        model: scripted([write("src/a")], "Done"),
        checkpointer: new MemorySaver(),
        middleware: [humanInTheLoopMiddleware({ interruptOn: { write_file: true } })],
      });
      const config = { configurable: { thread_id: "t" } };
      await agent.invoke(ask(), config);
      expect(shop.steps()).toEqual(["write_file paused"]);
      shop.write({ "edited-meanwhile": "" });
      await agent.invoke(new Command({ resume: { decisions: [decision] } }), {
        ...config,
        metadata: { user: "u7" },
      });
      expect(shop.steps()).toEqual(steps);
      const notes = Object.fromEntries(notesOf(shop));
      expect(notes["langchain.invocation"].metadata.user).toBe("u7");
      expect(notes["langchain.resume"]).toEqual({
        calls: [{ call_id: "src/a", tool: "write_file" }],
        answer: { decisions: [{ type: decision.type }] },
      });
    },
  );

  test("nodes, retrievals and custom events are notes, and a node's denied write is no clean example", async () => {
    const shop = workshop();
    const graph = new StateGraph(MessagesAnnotation)
      .addNode("research", async () => {
        await new FakeRetriever({ output: [{ pageContent: "Paris", metadata: {} }] }).invoke("capital");
        await dispatchCustomEvent("progress", { done: 1 });
        shop.write({ ".env": "A=1" });
        return {};
      })
      .addEdge("__start__", "research")
      .compile();
    await graph.invoke(ask("Research capitals"), {
      callbacks: [new JournalCallbackHandler(shop.options)],
      tags: ["beta"],
    });
    expect(notesOf(shop)).toMatchObject([
      ["langchain.invocation", { tags: ["beta"] }],
      ["langchain.node", { name: "research", step: 1 }],
      ["langchain.retrieval", { query: "capital", documents: [{ pageContent: "Paris" }] }],
      ["progress", { done: 1 }],
    ]);
    await recorded(shop, "handler", { model: scripted([call("explode")], "Done") }).agent.invoke(
      ask("Research rivers"),
    );
    const pack = JSON.stringify(await packContext(findProject(shop), "Research"));
    expect(pack).toMatch(/a denied file changed between its tool calls/);
    expect(pack).toMatch(/its last tool call failed/);
    expect(pack).not.toContain("CLEAN EXAMPLE");
  });
});

describe("the middleware", () => {
  test("runs no tool that it cannot judge, or by other rules than the handler's", async () => {
    const shop = workshop({ "agentdiff.yaml": "version: 3\n", "other.yaml": POLICY });
    const parts = () => ({ model: scripted([write("src/a")], "Done"), tools: shop.tools });
    const { agent } = recorded(shop, "middleware", parts(), { onError: () => undefined });
    await expect(agent.invoke(ask())).rejects.toThrow(/version/);
    const callbacks = [
      new JournalCallbackHandler({ ...shop.options, policy: join(shop.root, "other.yaml") }),
    ];
    const mixed = createAgent({ ...parts(), middleware: [journalMiddleware({ policy: "strict.yaml" })] });
    await expect(mixed.invoke(ask(), { callbacks })).rejects.toThrow(/different policy/);
    expect(existsSync(join(shop.root, "src"))).toBe(false);
  });

  test.each(["middleware", "both"])("as %s, can refuse review and leave errors to a retry", async (mode) => {
    const shop = workshop();
    const parts = {
      model: scripted([write("notes.txt")], [call("explode")], "Done"),
      middleware: [toolRetryMiddleware({ maxRetries: 1, initialDelayMs: 0 })],
    };
    await recorded(shop, mode, parts, { refuseReview: true, rethrowToolErrors: true }).agent.invoke(ask());
    expect(shop.steps()).toEqual(["write_file denied", "explode error", "explode error"]);
    expect(shop.runs()).toMatchObject([{ status: "review" }]);
  });

  test("under version 2, tools.default decides an unknown tool, and onAsk is how a person is asked", async () => {
    const outcome = async (tools, more) => {
      const shop = workshop({ "agentdiff.yaml": `version: 2\ntools: ${tools}\n` });
      await recorded(shop, "middleware", { model: scripted([call("explode")], "Done") }, more).agent.invoke(
        ask(),
      );
      return shop.steps().join();
    };
    expect(await outcome("{}", { refuseReview: true })).toBe("explode error");
    expect(await outcome("{ default: review }", { refuseReview: true })).toBe("explode denied");
    expect(await outcome("{ default: ask }", {})).toBe("explode denied");
    expect(await outcome("{ default: ask }", { onAsk: () => false })).toBe("explode denied");
    const onAsk = async ([{ rule }]) => rule === "tools.default";
    expect(await outcome("{ default: ask }", { onAsk, refuseReview: true })).toBe("explode error");
    expect(await outcome("{ deny: [explode] }", { onAsk: () => true })).toBe("explode denied");
  });

  test("alone, tells apart the threads of a server that drains them with one control", async () => {
    const shop = workshop();
    const control = new RunControl();
    const invoke = (name) =>
      recorded(shop, "middleware", { model: scripted([write(`src/${name}`)], "Done") }).agent.invoke(
        ask(name),
        {
          control,
          configurable: { thread_id: name },
        },
      );
    await Promise.all([invoke("a"), invoke("b")]);
    expect(Object.fromEntries(shop.runs().map(({ task, run_id }) => [task, shop.steps(run_id)]))).toEqual({
      a: ["write_file ok src/a"],
      b: ["write_file ok src/b"],
    });
  });

  test("alone, holds on to nothing when an agent stops between steps, and resumes there", async () => {
    const shop = workshop();
    const { agent } = recorded(shop, "middleware", {
      model: scripted([write("src/a")], "Done"),
      checkpointer: new MemorySaver(),
      middleware: [humanInTheLoopMiddleware({ interruptOn: { write_file: true } })],
    });
    const config = { configurable: { thread_id: "t" } };
    await agent.invoke(ask(), config);
    expect(shop.runs()).toMatchObject([{ status: "interrupted", paused: true }]);
    await agent.invoke(new Command({ resume: { decisions: [{ type: "approve" }] } }), config);
    expect(shop.runs()).toMatchObject([{ status: "passed" }]);
    expect(shop.steps()).toEqual(["write_file ok src/a"]);
  });
});

test.each(["@langchain/core", "langchain"])("these tests run the oldest %s in the peer range", (name) => {
  const manifest = (folder) => JSON.parse(readFileSync(join(REPOSITORY, folder, "package.json"), "utf8"));
  expect(manifest(".").peerDependencies[name]).toBe(`^${manifest(`node_modules/${name}`).version}`);
});

describe("in a process of its own", () => {
  test("the documented example joins a wrapping run", () => {
    const shop = workshop({});
    const result = shop.json("run", "--", process.execPath, join(REPOSITORY, "docs/examples/langchain.mjs"));
    expect(result).toMatchObject({ status: "denied", runtime: { returncode: 0 } });
    expect(shop.runs()).toHaveLength(1);
    expect(shop.steps()).toEqual(["write_file ok notes.md", "write_file denied"]);
  });

  test("a run that was paused here is resumed and sealed there", async () => {
    const shop = workshop();
    const checkpointer = new MemorySaver();
    const { agent } = recorded(shop, "handler", { model: scripted([call("deploy")]), checkpointer });
    await agent.invoke(ask(), { configurable: { thread_id: "t" } });
    const input = serialize({ storage: checkpointer.storage, writes: checkpointer.writes });
    const script = join(import.meta.dirname, "resumes.mjs");
    expect(runProgram(script, [], { cwd: shop.root, env: shop.env, input })).toMatchObject({
      code: 0,
      stderr: "",
    });
    expect(shop.runs()).toMatchObject([{ status: "review" }]);
    expect(shop.steps()).toEqual(["deploy ok deployed"]);
  });

  test("a script that exits right after a tool, or inside one, leaves sealed runs", () => {
    const shop = workshop();
    const script = join(import.meta.dirname, "exits.mjs");
    expect(runProgram(script, [], { cwd: shop.root, env: shop.env })).toMatchObject({ code: 0, stderr: "" });
    const [inside, after] = shop.runs().map(({ run_id }) => run_id);
    expect([shop.steps(after), shop.steps(inside)]).toEqual([["touch ok first"], ["touch abandoned second"]]);
    expect([shop.run(after).finished.execution, shop.run(inside).finished.execution]).toEqual([
      "ok",
      "interrupted",
    ]);
  });

  test("the main entry and the MCP entry load no LangChain package", () => {
    const shop = workshop();
    const refuse = `export const resolve = (name, context, next) => /^@?langchain/.test(name)
      ? Promise.reject(new Error(name)) : next(name, context);`;
    const script = join(shop.base, "entries.mjs");
    writeFileSync(
      script,
      `import { createRequire, register } from "node:module";
      register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(refuse)}`)});
      const { resolve } = createRequire(${JSON.stringify(join(REPOSITORY, "package.json"))});
      for (const entry of ["", "/mcp", "/langchain"])
        console.log(await import("file://" + resolve("agentdiff-journal" + entry)).then(() => "loaded", () => "refused"));`,
    );
    expect(runProgram(script, [], { cwd: shop.root }).stdout).toBe("loaded\nloaded\nrefused\n");
  });
});

test("of two invocations at once, only the one that writes a denied file is denied", async () => {
  const shop = workshop();
  const invoke = (task, tools, ...turns) =>
    createAgent({ model: scripted(...turns, "Done"), tools }).invoke(ask(task), {
      callbacks: [new JournalCallbackHandler(shop.options)],
    });
  const weather = shop.define("get_weather", async () => {
    await written;
    return "Sunny";
  });
  const written = waitForStep().then(() => invoke("Configure", shop.tools, [write(".env")]));
  async function waitForStep() {
    await expect
      .poll(() => shop.runs().length > 0 && shop.steps(), { timeout: 20_000 })
      .toEqual(["get_weather unanswered"]);
  }
  await invoke("Weather?", [weather], [call("get_weather")]);
  expect(shop.runs().map(({ task, status }) => `${task} ${status}`)).toEqual([
    "Configure denied",
    "Weather? passed",
  ]);
});

test("a file tool that resolves its path in a folder of its own answers for that file, and no other", async () => {
  const shop = workshop();
  const tools = [
    shop.define("write_file", ({ path }) => shop.write({ [`src/${path}`]: "", "dev.log": "" }) ?? "ok"),
  ];
  await createAgent({ model: scripted([write("notes")], "Done"), tools }).invoke(ask(), {
    callbacks: [new JournalCallbackHandler(shop.options)],
  });
  expect(shop.steps()).toEqual(["write_file ok src/notes"]);
});
