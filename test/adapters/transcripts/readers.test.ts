import { symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { readTranscript } from "../../../adapters/transcripts/read.js";
import {
  asks,
  chatCall,
  chatSpan,
  codexItem,
  lines,
  read,
  returns,
  save,
  says,
  sessionLine,
  span,
  streamLine,
  toolResult,
  toolUse,
  trace,
  user,
} from "./support.js";

const field = (run, name) => run.calls.map((call) => call[name]);

describe("OpenAI chat", () => {
  test("calls with reused ids and unusable arguments each keep their own result", async () => {
    const run = await read([
      asks(chatCall("x", "a", '{"cut": ')),
      asks(chatCall("x", "b", ""), chatCall("x", "c", null)),
      returns("x", "for b"),
      returns("x", "Error: for c"),
      returns("nobody", "lost"),
    ]);
    expect(run.steps).toEqual(['a {"cut":  -> unanswered', "b  -> ok for b", "c null -> error Error: for c"]);
    expect(field(run, "turn")).toEqual([0, 1, 1]);
    expect(run.warnings).toEqual(["line 5: skipped a result that answers no call"]);
  });

  test("function_call, custom tools and whole completions", async () => {
    const run = await read([
      { role: "assistant", function_call: { name: "old", arguments: "{}" } },
      { role: "function", name: "old", content: "1" },
      asks({ id: "c", type: "custom", custom: { name: "sql", input: "select 1" } }, { id: "nameless" }),
      { choices: [{ message: says("Done.") }], usage: { prompt_tokens: 7, completion_tokens: 2 } },
    ]);
    expect(run).toMatchObject({
      steps: ["old {} -> ok 1", "sql select 1 -> unanswered"],
      answer: "Done.",
      usage: { input: 7, output: 2 },
    });
    expect(run.warnings).toEqual(['line 3: skipped a tool call: "name" is not of type string']);
  });
});

test("Responses: turns, built-in tools, and usage over several responses", async () => {
  const response = (...output) => ({
    object: "response",
    output,
    usage: { input_tokens: 10, output_tokens: 3 },
  });
  const call = (call_id) => ({ type: "function_call", id: "same", call_id, name: call_id, arguments: "{}" });
  const run = await read([
    response({ type: "reasoning" }, call("a"), call("b")),
    response({ type: "local_shell_call", call_id: "s", action: { command: ["ls"] } }),
    { type: "function_call_output", call_id: "b", output: [{ type: "input_text", text: "two" }] },
    response(
      { type: "mcp_call", id: "m", name: "find", arguments: "{}", error: "down" },
      says("Looking."),
      says("Done."),
    ),
  ]);
  expect(run.steps).toEqual([
    "a {} -> unanswered",
    "b {} -> ok two",
    'local_shell {"command":["ls"]} -> unanswered',
    "find {} -> error down",
  ]);
  expect(field(run, "turn")).toEqual([0, 0, 1, 2]);
  expect(run).toMatchObject({ answer: "Done.", usage: { input: 30, output: 9 }, warnings: [] });
});

test("Anthropic: results beside text, images, server tools and cached tokens", async () => {
  const image = { type: "image", source: { data: "AAAA" } };
  const run = await read([
    {
      ...says([{ type: "thinking", thinking: "Hm." }, toolUse("a", "look", {}), toolUse("b", "fail", {})]),
      usage: { input_tokens: 1, cache_read_input_tokens: 90 },
    },
    user([
      toolResult("b", "no", { is_error: true }),
      toolResult("a", [image]),
      { type: "text", text: "Go on." },
    ]),
    says([
      { ...toolUse("s", "web_search", {}), type: "server_tool_use" },
      { ...toolResult("s", { type: "web_search_tool_result_error" }), type: "web_search_tool_result" },
    ]),
  ]);
  expect(field(run, "status")).toEqual(["ok", "error", "error"]);
  expect(run.steps[0]).toMatch(/^look {} -> ok \[image [0-9a-f]{16}\]$/);
  expect(run).toMatchObject({
    prompt: "Go on.",
    user_turns: 1,
    answer: undefined,
    usage: { input: 91 },
    warnings: [],
  });
});

test("generic: calls share a turn only if they say so", async () => {
  const call = (tool, turn) => ({ type: "tool_call", tool, id: tool, turn });
  const run = await read([
    call("a", undefined),
    call("b", 1),
    call("c", 1),
    { type: "tool_result", id: "c", error: "no" },
    { type: "usage", output_tokens: 4 },
  ]);
  expect(field(run, "turn")).toEqual([0, 1, 1]);
  expect(field(run, "status")).toEqual(["unanswered", "unanswered", "error"]);
  expect(run.usage).toEqual({ output: 4 });
});

describe("Claude Code", () => {
  const part = (uuid, block, output_tokens) =>
    sessionLine(uuid, { ...says([block]), id: "m1", usage: { output_tokens } });
  const delegate = (uuid, id, agentId) => [
    sessionLine(uuid, says([toolUse(id, "Agent", {})])),
    sessionLine(
      `${uuid}r`,
      user([toolResult(id, `done\nagentId: ${agentId}\n<usage>duration_ms: 87</usage>`)]),
      { toolUseResult: { agentId } },
    ),
  ];

  test("a response on several lines is one turn, and notices are not the user's", async () => {
    const run = await read([
      part("1", toolUse("a", "Read", {}), 1),
      sessionLine("2", user([toolResult("a", "text")])),
      part("3", toolUse("b", "Bash", {}), 40),
      part("3", toolUse("b", "Bash", {}), 40),
      sessionLine(
        "4",
        user([toolResult("b", "The user doesn't want to proceed with this tool use.", { is_error: true })]),
      ),
      sessionLine("5", user([{ type: "text", text: "[Request interrupted by user]" }])),
      sessionLine("6", { ...says("No response requested."), model: "<synthetic>" }),
    ]);
    expect(field(run, "status")).toEqual(["ok", "denied"]);
    expect(field(run, "turn")).toEqual([0, 0]);
    expect(run).toMatchObject({ turns: 1, user_turns: 0, answer: undefined, usage: { output: 40 } });
  });

  test("interleaved sidechains belong to the calls that gave their prompts", async () => {
    const side = (uuid, parentUuid, message) => sessionLine(uuid, message, { parentUuid, isSidechain: true });
    const run = await read([
      sessionLine(
        "1",
        says([
          { type: "text", text: "Main." },
          toolUse("a", "Task", { prompt: "A" }),
          toolUse("b", "Task", { prompt: "B" }),
        ]),
      ),
      side("2", null, user("B")),
      side("3", null, user("A")),
      side("4", "2", says([toolUse("c", "Grep", {})])),
      side("5", "3", says([{ type: "text", text: "Side." }, toolUse("d", "Glob", {})])),
    ]);
    expect(field(run, "parent_call")).toEqual([undefined, undefined, "b", "a"]);
    expect(run).toMatchObject({ answer: "Main.", user_turns: 0, warnings: [] });
  });

  test("sub-agents' files are read in place, and absent ones are a warning", async () => {
    const run = await read([...delegate("1", "a", "one"), ...delegate("2", "b", "gone")], {
      "s1/subagents/agent-one.jsonl": lines(delegate("3", "c", "two")),
      "s1/subagents/agent-two.jsonl": lines([sessionLine("4", says([toolUse("d", "Bash", {})]))]),
    });
    expect(run.steps[0]).toBe("Agent {} -> ok done");
    expect(field(run, "call_id")).toEqual(["a", "c", "d", "b"]);
    expect(field(run, "parent_call")).toEqual([undefined, "a", "c", undefined]);
    expect(run.warnings).toEqual([expect.stringContaining('"agent-gone.jsonl" is absent')]);
  });

  test("an interrupted sub-agent is found by the note beside its log", async () => {
    const [request] = delegate("1", "a", "one");
    const run = await read([request, { type: "some-new-bookkeeping", sessionId: "s1" }], {
      "s1/subagents/agent-one.meta.json": '{"toolUseId":"a"}',
      "s1/subagents/agent-one.jsonl": lines([sessionLine("2", says([toolUse("b", "Bash", {})]))]),
    });
    expect([field(run, "parent_call"), run.warnings]).toEqual([[undefined, "a"], []]);
    expect((await read([request])).warnings).toEqual([expect.stringContaining("not counted: 1")]);
  });

  test("a stream's usage is that of its result, and unknown without one", async () => {
    const steps = [
      streamLine(
        { ...says([toolUse("a", "Bash", {})]), usage: { output_tokens: 1 } },
        { parent_tool_use_id: "p" },
      ),
      streamLine(says("Done.")),
    ];
    const result = {
      type: "result",
      subtype: "success",
      session_id: "s1",
      result: "Done.",
      num_turns: 2,
      usage: { output_tokens: 200 },
    };
    expect(await read([...steps, result])).toMatchObject({
      calls: [{ parent_call: "p" }],
      turns: 2,
      usage: { output: 200 },
    });
    const cut = await read(steps);
    expect([cut.usage, cut.warnings]).toEqual([{}, [expect.stringContaining("no closing result")]]);
    await expect(read([result])).rejects.toThrow("without its tool calls");
  });
});

describe("Codex", () => {
  const exchange = (output) => [
    { type: "custom_tool_call", call_id: "c", name: "exec", input: "raw" },
    { type: "custom_tool_call_output", call_id: "c", output },
  ];
  const tokens = (info) => ({ type: "event_msg", payload: { type: "token_count", info } });

  test.each([
    [
      "Chunk ID: 9f\nWall time: 0.3 seconds\nProcess exited with code 0\nOriginal token count: 1\nOutput:\nhi",
      "ok hi",
    ],
    ["Exit code: 2\nWall time: 1 seconds\nOutput:\nno", "error Exit code 2\nno"],
    ['{"output":"no","metadata":{"exit_code":2,"duration_seconds":0.4}}', "error Exit code 2\nno"],
    [
      [
        { type: "input_text", text: "Script completed\nWall time 0.1 seconds\nOutput:\n" },
        { type: "input_text", text: "hi" },
      ],
      "ok hi",
    ],
    ["exec command rejected by user", "denied exec command rejected by user"],
  ])("the output %j loses its timings and keeps its outcome", async (output, outcome) => {
    expect((await read(exchange(output).map(codexItem))).steps).toEqual([`exec raw -> ${outcome}`]);
  });

  test("echoes and injected instructions do not count, and totals are cumulative", async () => {
    const prompt = (text) => codexItem(user([{ type: "input_text", text }]));
    const total = (output_tokens) => tokens({ total_token_usage: { output_tokens } });
    const run = await read([
      prompt("<environment_context>cwd</environment_context>"),
      prompt("Do it."),
      { type: "event_msg", payload: { type: "user_message", message: "Do it." } },
      total(5),
      total(8),
      tokens(null),
      { type: "event_msg", payload: { type: "task_complete", last_agent_message: "Done." } },
    ]);
    expect(run).toMatchObject({
      prompt: "Do it.",
      user_turns: 1,
      answer: "Done.",
      usage: { output: 8 },
      warnings: [],
    });
  });

  test("the old layout has no wrapper", async () => {
    const run = await read([
      { id: "s", timestamp: "t", instructions: null },
      { record_type: "state" },
      ...exchange("hi"),
    ]);
    expect(run).toMatchObject({ format: "codex-rollout", steps: ["exec raw -> ok hi"], warnings: [] });
  });

  test("exec items count once, and fail by status or exit code", async () => {
    const item = (phase, fields) => ({ type: `item.${phase}`, item: fields });
    const run = await read([
      item("started", { id: "1", type: "web_search", query: "" }),
      item("completed", { id: "1", type: "web_search", query: "time" }),
      item("completed", {
        id: "2",
        type: "mcp_tool_call",
        tool: "find",
        arguments: {},
        error: null,
        status: "failed",
      }),
      item("completed", {
        id: "3",
        type: "command_execution",
        command: "false",
        aggregated_output: "",
        exit_code: 1,
      }),
      item("started", { id: "4", type: "file_change", changes: [] }),
      { type: "turn.failed", error: { message: "quota" } },
    ]);
    expect(run.steps).toEqual([
      'web_search {"query":"time"} -> ok',
      "find {} -> error",
      'command_execution {"command":"false"} -> error Exit code 1',
      'file_change {"changes":[]} -> unanswered',
    ]);
    expect(run.warnings).toEqual(['line 6: Codex reported an error: "quota"']);
  });
});

test("Gemini CLI: rewritten messages, echoes, snapshots and rewinds add no calls", async () => {
  const result = [
    { functionResponse: { response: { output: "Output: no\nExit Code: 1\nProcess Group PGID: 77" } } },
  ];
  const message = { id: "m", type: "gemini", content: "", tokens: { input: 9, output: 2, thoughts: 3 } };
  const toolCalls = [{ id: "c", name: "run_shell_command", args: {}, status: "success", result }];
  const header = { sessionId: "s", projectHash: "p" };
  const run = await read([
    header,
    message,
    { ...message, toolCalls },
    { ...message, toolCalls },
    { id: "echo", type: "user", content: result },
    { $set: { messages: [{ id: "copy", type: "gemini", content: "", toolCalls }] } },
    { $rewindTo: "m" },
  ]);
  const steps = ["run_shell_command {} -> error Output: no\nExit Code: 1"];
  expect(run).toMatchObject({
    steps,
    turns: 1,
    user_turns: 0,
    usage: { input: 9, output: 5 },
    warnings: [expect.stringContaining("rewound")],
  });
  expect(await read([{ ...header, messages: [{ ...message, toolCalls }] }])).toMatchObject({
    steps,
    warnings: [],
  });
});

describe("ATIF", () => {
  const step = (name, ...references) => ({
    source: "agent",
    tool_calls: [{ tool_call_id: name, function_name: name, arguments: {} }],
    observation: { results: [{ content: "fine", subagent_trajectory_ref: references }] },
    metrics: { completion_tokens: 1 },
  });
  const trajectory = (steps, more = {}) => ({ schema_version: "ATIF-v1.7", steps, ...more });

  test("embedded sub-agents, their files and continuations are followed once", async () => {
    const run = await read(
      [
        trajectory([step("a", { trajectory_id: "e" }), step("b", { trajectory_path: "sub.json" })], {
          subagent_trajectories: [trajectory([step("embedded")], { trajectory_id: "e" })],
          continued_trajectory_ref: "next.json",
          final_metrics: { total_completion_tokens: 600 },
        }),
      ],
      {
        "sub.json": lines([trajectory([step("linked", { trajectory_path: "run.jsonl" })])]),
        "next.json": lines([trajectory([{ ...step("b"), is_copied_context: true }, step("later")])]),
      },
    );
    expect(field(run, "tool")).toEqual(["a", "embedded", "b", "linked", "later"]);
    expect(field(run, "parent_call")).toEqual([undefined, "a", undefined, "b", undefined]);
    expect(new Set(field(run, "status"))).toEqual(new Set(["ok"]));
    expect(run).toMatchObject({ usage: { output: 600 }, warnings: [] });
  });

  test("a file outside the transcript's folder is not read", async () => {
    const outside = save([trajectory([step("private")])]);
    const file = save([
      trajectory([step("a", { trajectory_path: outside }, { trajectory_path: "link.json" })]),
    ]);
    symlinkSync(outside, join(dirname(file), "link.json"));
    const { events, warnings } = await readTranscript(file);
    expect(JSON.stringify(events)).not.toContain("private");
    expect(warnings).toHaveLength(2);
  });
});

test("SWE-agent: editor text is no command, and a demonstration is no prompt", async () => {
  const actions = ["open src/a.py 40\n", "edit 1:1\nimport os\nend_of_edit", "python a.py\n", "submit"];
  const run = await read([
    {
      trajectory: actions.map((action) => ({ action, observation: "" })),
      history: [{ ...user("Example."), is_demo: true }, user("Fix it.")],
      info: { submission: "diff", model_stats: { tokens_sent: 0, tokens_received: 0 } },
    },
  ]);
  expect(run.steps).toEqual([
    'open {"path":"src/a.py","line":"40"} -> ok',
    'edit {"text":"1:1\\nimport os\\nend_of_edit"} -> ok',
    'python {"command":"python a.py"} -> ok',
    "submit {} -> ok",
  ]);
  expect([run.prompt, run.answer, run.turns, run.usage]).toEqual(["Fix it.", "diff", 4, {}]);
});

describe("mini-swe-agent", () => {
  const fence = (command) => `\`\`\`bash\n${command}\n\`\`\`\n`;

  test("a bare list is not taken for plain chat", async () => {
    const run = await read([
      user(`Reply like this: ${fence("example")}`),
      says(fence("a") + fence("b")),
      user("Exactly one block, please."),
      says(fence("false")),
      user("<returncode>1</returncode>"),
      says(fence("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")),
      user("diff"),
    ]);
    expect(field(run, "status")).toEqual(["error", "ok"]);
    expect(run).toMatchObject({
      format: "mini-swe-agent",
      answer: "diff",
      warnings: [expect.stringContaining("several command blocks")],
    });
  });

  test("version 2 calls tools, and ends with an exit message", async () => {
    const run = await read([
      {
        ...asks(chatCall("c", "bash", "{}")),
        extra: { actions: [{}], response: { usage: { completion_tokens: 6 } } },
      },
      { ...returns("c", "no"), extra: { returncode: 3 } },
      { role: "exit", content: "diff", extra: { submission: "diff" } },
    ]);
    expect(run).toMatchObject({
      steps: ["bash {} -> error no"],
      answer: "diff",
      usage: { output: 6 },
      warnings: [],
    });
  });
});

test("OpenHands: the model's own arguments, one turn and one usage a response", async () => {
  const model_response = {
    id: "r",
    usage: { completion_tokens: 8 },
    choices: [{ message: asks(chatCall("a", "execute_bash", '{"n":1}'), chatCall("b", "finish", "{}")) }],
  };
  const metadata = (tool_call_id, function_name) => ({
    source: "agent",
    tool_call_metadata: { tool_call_id, function_name, model_response },
  });
  const run = await read([
    { id: 0, source: "user", action: "recall", args: {} },
    { id: 1, action: "run", args: { n: 1, hidden: false }, ...metadata("a", "execute_bash") },
    { id: 2, source: "environment", observation: "agent_state_changed", cause: 1 },
    {
      id: 3,
      observation: "run",
      cause: 1,
      content: "no",
      extras: { metadata: { exit_code: 4 } },
      ...metadata("a", "execute_bash"),
    },
    { id: 4, action: "finish", args: { final_thought: "Done." }, ...metadata("b", "finish") },
  ]);
  expect(run).toMatchObject({
    steps: ['execute_bash {"n":1} -> error Exit code 4\nno', "finish {} -> unanswered"],
    turns: 1,
    answer: "Done.",
    usage: { output: 8 },
    warnings: [],
  });
});

describe("LangChain", () => {
  test("reads what the library serialises, without the provider's copy of a call", async () => {
    const { AIMessage, HumanMessage, mapChatMessagesToStoredMessages, ToolMessage } = await import(
      "@langchain/core/messages"
    );
    const messages = [
      new HumanMessage("Go."),
      new AIMessage({
        content: [toolUse("a", "find", { n: 1 })],
        tool_calls: [{ id: "a", name: "find", args: { n: 1 } }],
        invalid_tool_calls: [{ id: "b", name: "cut", args: "{" }],
        additional_kwargs: { tool_calls: [chatCall("a", "find", '{"n":1}')] },
        usage_metadata: { input_tokens: 5, output_tokens: 2, total_tokens: 7 },
      }),
      new ToolMessage({ tool_call_id: "a", content: "no", status: "error" }),
    ];
    for (const records of [messages, mapChatMessagesToStoredMessages(messages)]) {
      expect(await read(records)).toMatchObject({
        format: "langchain",
        prompt: "Go.",
        steps: ['find {"n":1} -> error no', "cut { -> unanswered"],
        usage: { input: 5, output: 2 },
        warnings: [],
      });
    }
  });
});

describe("OTLP", () => {
  const tool = (spanId, start, name, attributes = {}, more = {}) =>
    span(
      spanId,
      start,
      { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, ...attributes },
      more,
    );

  test("nested spans count a request once, and a tool's span joins the call that asked for it", async () => {
    const run = await read([
      trace(
        chatSpan("sub", 4, [], [{ type: "tool_call", id: "s", name: "inner", arguments: {} }], {
          parentSpanId: "run",
        }),
        tool(
          "run",
          3,
          "find",
          { "gen_ai.tool.call.id": "c" },
          { parentSpanId: "outer", status: { code: 2, message: "down" } },
        ),
        span("outer", 1, { "gen_ai.request.model": "m", "gen_ai.usage.output_tokens": 7 }),
        span(
          "inner",
          2,
          {
            "llm.request.type": "chat",
            "gen_ai.prompt.0.role": "user",
            "gen_ai.prompt.0.content": "Go.",
            "gen_ai.completion.0.tool_calls.0.id": "c",
            "gen_ai.completion.0.tool_calls.0.name": "find",
            "gen_ai.completion.0.tool_calls.0.arguments": '{"n":1}',
          },
          { parentSpanId: "outer" },
        ),
      ),
    ]);
    expect(run).toMatchObject({
      prompt: "Go.",
      steps: ['find {"n":1} -> error down', "inner {} -> unanswered"],
      turns: 2,
      usage: { output: 12 },
      warnings: [],
    });
    expect(field(run, "parent_call")).toEqual([undefined, "c"]);
  });

  test("tool spans alone are ordered to the nanosecond, across exports", async () => {
    const content = { "gen_ai.tool.call.arguments": {}, "gen_ai.tool.call.result": "fine" };
    const run = await read([
      trace(tool("2", 2, "second", content)),
      trace(tool("1", 1, "first"), tool("2", 2, "second", content)),
    ]);
    expect(run.steps).toEqual(["first  -> ok", "second {} -> ok fine"]);
    expect(field(run, "turn")).toEqual([0, 1]);
    expect(run.warnings).toEqual([expect.stringContaining("content capture may be off")]);
  });

  test("a trace without GenAI spans is refused", async () => {
    await expect(read([trace(span("a", 1, { "http.method": "GET" }))])).rejects.toThrow(
      "holds no otlp-genai",
    );
  });
});

test("Gemini CLI: a sub-agent's calls are read from the folder of its session, and an absent file is a warning", async () => {
  const call = (id, name, agentId?) => ({ id, name, args: {}, status: "success", result: "done", agentId });
  const log = (sessionId, ...toolCalls) => [
    { sessionId, projectHash: "p" },
    { id: "m", type: "gemini", content: "", toolCalls },
  ];
  const run = await read(log("s", call("c", "invoke_agent", "a1"), call("d", "invoke_agent", "a2")), {
    "s/a1.jsonl": lines(log("a1", call("e", "glob"))),
  });
  expect(run.calls.map(({ tool, parent_call }) => [tool, parent_call])).toEqual([
    ["invoke_agent", undefined],
    ["invoke_agent", undefined],
    ["glob", "c"],
  ]);
  expect(run.warnings).toEqual([expect.stringContaining('"a2.jsonl" is absent')]);
});

test("calls, arguments and results under unknown keys are not dropped in silence", async () => {
  const generic = await read([
    { type: "tool_call", id: 1, tool: "sh", parameters: { command: "ls" } },
    { type: "tool_result", id: 1, response: "a" },
    { type: "tool_call", id: 2, tool: "date", timestamp: 1 },
  ]);
  expect(generic.warnings).toEqual([
    'line 1: skipped "parameters" in a record without "args"',
    'line 2: skipped "response" in a record without "result"',
  ]);
  const chat = (more) => read([user("Go"), { ...says("Done"), ...more }]);
  await expect(chat({ tool_call: { name: "sh" } })).rejects.toThrow('skipped the field "tool_call"');
  await expect(chat({ blocks: [{ tool_name: "sh" }] })).rejects.toThrow('skipped the field "blocks"');
  expect((await chat({ toolCalls: [] })).warnings).toEqual([]);
  await expect(read(JSON.stringify([[user("Go")]], null, 2))).rejects.toThrow(
    "not a transcript in a known format",
  );
});
