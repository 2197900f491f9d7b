// Gemini CLI's and Copilot CLI's payloads are shaped as those programs send them. Cursor's follow its documentation.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { expect, test } from "vitest";
import { handleHook } from "../../../../adapters/agents/hooks/handle.js";
import { parseInput } from "../../../../adapters/agents/hooks/input.js";
import { answerLine } from "../../../../adapters/agents/hooks/profiles/index.js";
import { listSteps } from "../../../../adapters/index.js";
import { messagesOf, playAgent } from "../../../support/agent.js";
import { AGENTDIFF, makeProject, runProgram, writeFiles } from "../../../support/project.js";

const POLICY =
  'version: 2\nfilesystem: { deny: ["vault/**"], deny_read: [".env"] }\ncommands: { ask: ["deploy"] }\n';

/** `hooks` are the agents in whose settings the hooks stand. Each gets every event, and the first one's answer counts. */
function play(agent, hooks = [agent]) {
  const project = makeProject({ "agentdiff.yaml": POLICY, "a.txt": "a\n", "vault/key": "key\n" });
  const { root, base, store } = project;
  const log = join(base, "session-state/s/events.jsonl");
  let clock = Date.parse("2026-01-01");
  const now = () => new Date(++clock).toISOString();
  const common = {
    gemini: () => ({ session_id: "s", cwd: root, timestamp: now(), transcript_path: log }),
    copilot: () => ({ session_id: "s", cwd: root, timestamp: now() }),
    cursor: () => ({
      conversation_id: "s",
      generation_id: "g",
      cursor_version: "3",
      cwd: "",
      workspace_roots: [root],
      transcript_path: null,
    }),
  }[agent];
  const event = (hook_event_name, more = {}) => ({ ...common(), hook_event_name, ...more });
  async function deliver(payload, hook = hooks[0], delivery = randomUUID()) {
    const caller = { env: { COPILOT_HOME: base }, cwd: base, parent: process.pid, delivery };
    const input = parseInput(JSON.stringify(payload), hook, caller.env);
    const line = answerLine(input.agent, await handleHook(input.agent, input, { store }, caller));
    return line && JSON.parse(line);
  }
  async function fire(name, more?) {
    const payload = event(name, more);
    const answers = [];
    for (const hook of hooks) answers.push(await deliver(payload, hook));
    return answers[0];
  }
  const steps = () => listSteps({ root, home: store }, "latest");
  return {
    ...project,
    now,
    event,
    deliver,
    fire,
    steps,
    log: (...records) =>
      writeFiles("/", { [log]: records.map((record) => `${JSON.stringify(record)}\n`).join("") }),
    messages: () => messagesOf({ root, home: store }),
    outline: () =>
      steps().map(({ status, changes }) =>
        [status, ...changes.map(({ path, uncertain }) => path + (uncertain ? "?" : ""))].join(" "),
      ),
  };
}

const call = (tool_name, tool_input, tool_use_id?) => ({ tool_name, tool_input, tool_use_id });
const geminiShell = (command) => call("run_shell_command", { command });
const copilotResult = (text_result_for_llm) => ({
  tool_result: { result_type: "success", text_result_for_llm },
});

test.for([["cursor"], ["claude"], ["cursor", "claude"], ["cursor", "cursor"]].map((hooks) => ({ hooks })))(
  "Cursor is recorded once through the hooks of $hooks",
  async ({ hooks }) => {
    const { fire, sh, root, outline, messages, json } = play("cursor", hooks);
    const write = call("Write", { file_path: join(root, "vault/key"), content: "" }, "1");
    const shell = call("Shell", { command: "make", cwd: "" }, "2");
    // Its CLI may give every turn the same generation.
    for (const id of ["2", "3"]) {
      await fire("beforeSubmitPrompt", { prompt: "Go on." });
      if (id === "2")
        expect(await fire("preToolUse", write)).toMatchObject({
          permission: "deny",
          agent_message: expect.stringContaining("vault/key"),
        });
      expect(await fire("preToolUse", { ...shell, tool_use_id: id })).toBe("");
      sh(`echo ${id} > vault/key`);
      const told = await fire("postToolUse", {
        ...shell,
        tool_use_id: id,
        tool_output: `{"exitCode":${id - 2},"stdout":""}`,
      });
      expect(told).toEqual({ additional_context: expect.stringContaining("vault/key") });
      await fire("afterAgentResponse", { text: "Done." });
      await fire("stop", { status: "completed", input_tokens: 10, output_tokens: 2 });
    }
    await fire("sessionEnd", { reason: "user_close" });
    expect(outline()).toEqual(["denied", "ok vault/key", "error vault/key"]);
    expect(messages()).toEqual(["user: Go on.", "assistant: Done.", "user: Go on.", "assistant: Done."]);
    expect(json("inspect")).toMatchObject({
      metadata: { integration: "cursor" },
      result: { usage: { input: 20, output: 4 } },
    });
  },
);

test("Cursor asks just before a shell command, and refuses where it could not", async () => {
  const { fire, deliver, event, outline, write, cli } = play("cursor");
  const deploy = (id) => call("Shell", { command: "deploy" }, id);
  expect(await deliver(event("preToolUse", deploy("1")), "claude")).toMatchObject({ permission: "deny" });
  expect(await fire("beforeShellExecution", { command: "rm vault/key" })).toMatchObject({
    permission: "deny",
  });
  cli("hooks", "install", "cursor");
  for (const hook of ["claude", "cursor"])
    expect(await deliver(event("preToolUse", deploy("2")), hook)).toBe("");
  expect(await fire("beforeShellExecution", { command: "deploy" })).toMatchObject({
    permission: "ask",
    user_message: expect.stringContaining("commands.ask[0]"),
  });
  expect(await fire("beforeShellExecution", { command: "ls" })).toBe("");
  write({ "mine.txt": "" });
  await fire("postToolUseFailure", { ...deploy("2"), failure_type: "permission_denied" });
  await fire("preToolUse", call("Shell", { command: "make" }, "3"));
  write({ "maybe.txt": "" });
  await fire("postToolUseFailure", { ...call("Shell", { command: "make" }, "3"), is_interrupt: true });
  expect(outline()).toEqual(["denied", "abandoned", "abandoned maybe.txt?"]);
});

test("the program reads Cursor's input with a byte-order mark, and blocks only what it must when it fails", () => {
  const { event, root, base, env } = play("cursor");
  const send = (payload, AGENTDIFF_HOME = env.AGENTDIFF_HOME) =>
    runProgram(AGENTDIFF, ["hooks", "handle", "claude"], {
      cwd: base,
      env: { AGENTDIFF_HOME },
      input: `\ufeff${JSON.stringify(payload)}\r\n`,
    });
  const removal = event("preToolUse", call("Delete", { file_path: join(root, "vault/key") }, "1"));
  expect(JSON.parse(send(removal).stdout).permission).toBe("deny");
  const unusable = join(root, "a.txt");
  expect(
    [removal, event("stop"), event("sessionStart")].map((payload) => send(payload, unusable).code),
  ).toEqual([2, 1, 1]);
});

test.for(
  [["copilot"], ["claude"], ["copilot", "claude"], ["copilot", "copilot", "claude"]].map((hooks) => ({
    hooks,
  })),
)("Copilot's twins, alike in every byte, are two steps through the hooks of $hooks", async ({ hooks }) => {
  const { fire, deliver, event, outline, messages, write } = play("copilot", hooks);
  await fire("UserPromptSubmit", { prompt: "Go." });
  const twin = call("Bash", { command: "make" });
  const request = event("PreToolUse", twin);
  for (const hook of hooks) for (const _ of [1, 2]) await deliver(request, hook);
  await fire("PostToolUse", { ...twin, ...copilotResult("<shellId: 0 completed with exit code 2>") });
  expect(outline().map((step) => /^(ok|error)/.test(step))).toEqual([false, true]);
  await fire("PostToolUse", { ...twin, ...copilotResult("<shellId: 1 completed with exit code 0>") });
  await fire("PreToolUse", twin);
  write({ "b.txt": "" });
  await fire("PostToolUse", { ...twin, ...copilotResult("") });
  await fire("Stop", { stop_reason: "end_turn" });
  expect(outline()).toEqual(["ok", "error", "ok b.txt"]);
  expect(messages()).toEqual(["user: Go.", "assistant: "]);
});

test("Copilot's camelCase payload is the same event as its PascalCase one", async () => {
  const { deliver, event, root, outline, write } = play("copilot");
  const both = async (name, tool, more, moreInCamelCase) => {
    const payload = event(name, { ...tool, ...more });
    const toolArgs = JSON.stringify(tool.tool_input);
    const camel = {
      sessionId: "s",
      cwd: root,
      timestamp: Date.parse(payload.timestamp),
      toolName: "create",
      toolArgs,
    };
    const answer = await deliver({ ...camel, ...moreInCamelCase });
    expect(await deliver(payload, "claude")).toEqual(answer);
    return answer;
  };
  expect(await both("PreToolUse", call("Write", { path: "vault/new" }), {}, {})).toMatchObject({
    permissionDecision: "deny",
    permissionDecisionReason: expect.stringContaining("vault/new"),
  });
  await both("PreToolUse", call("Write", { path: "b.txt" }), {}, {});
  write({ "b.txt": "" });
  await both("PostToolUse", call("Write", { path: "b.txt" }), copilotResult("Made"), {
    toolResult: { resultType: "success" },
  });
  expect(outline()).toEqual(["denied", "ok b.txt"]);
});

test("what Copilot's background command writes is uncertain until it is reported over", async () => {
  const { fire, outline, write, messages } = play("copilot");
  const server = call("Bash", { command: "serve", mode: "async" });
  await fire("PreToolUse", server);
  await fire("PostToolUse", {
    ...server,
    ...copilotResult("<command started in background with shellId: 2>"),
  });
  write({ "late.txt": "" });
  await fire("UserPromptSubmit", {
    prompt: '<system_notification>\nShell command "d" (shellId: 2) has completed successfully.',
  });
  write({ "mine.txt": "" });
  await fire("SessionEnd", { reason: "complete" });
  expect(outline()).toEqual(["ok late.txt?"]);
  expect(messages()).toEqual([expect.stringMatching(/^system: /)]);
});

test("a result without an id finds its call by arguments, also if it is handled twice or they were edited", async () => {
  const { fire, deliver, event, steps, write } = play("gemini");
  const [first, second] = ["b.txt", "c.txt"].map((file_path) =>
    call("write_file", { file_path, content: "" }),
  );
  const request = event("BeforeTool", first);
  for (const _ of [1, 2]) await deliver(request, "gemini", "one delivery");
  await fire("BeforeTool", second);
  write({ "b.txt": "", "c.txt": "" });
  await fire("AfterTool", {
    ...first,
    tool_input: { content: "", file_path: "b.txt" },
    tool_response: { llmContent: "", error: {} },
  });
  await fire("AfterTool", {
    ...second,
    tool_input: { file_path: "c.txt", content: "edited" },
    tool_response: { llmContent: "" },
  });
  expect(steps()).toMatchObject([
    { status: "error", changes: [{ path: "b.txt" }] },
    { status: "ok", changes: [{ path: "c.txt" }] },
  ]);
});

test.for([
  ["[Operation Cancelled] Reason: User denied execution.", "abandoned"],
  ["[Operation Cancelled] User cancelled tool execution.", "abandoned mine.txt?"],
])("Gemini asks, and its log tells what became of the call: %s", async ([error, step]) => {
  const { fire, log, now, write, outline } = play("gemini");
  await fire("BeforeAgent", { prompt: "Go." });
  expect(await fire("BeforeTool", geminiShell("deploy"))).toMatchObject({
    decision: "ask",
    systemMessage: expect.stringContaining("commands.ask[0]"),
  });
  log({
    toolCalls: [
      { id: "1", args: { command: "deploy" }, status: "cancelled", timestamp: now(), result: [{ error }] },
    ],
  });
  write({ "mine.txt": "" });
  await fire("BeforeAgent", { prompt: "No." });
  // The same call again is not taken for the one in the log.
  await fire("BeforeTool", geminiShell("deploy"));
  await fire("BeforeTool", call("read_file", { file_path: "a.txt" }));
  write({ "b.txt": "" });
  await fire("AfterTool", {
    ...geminiShell("deploy"),
    tool_response: { llmContent: "Output: \nExit Code: 0" },
  });
  expect(outline().slice(0, 2)).toEqual([step, "ok b.txt"]);
});

test("the user is told of a denied change by a command that Codex left running, such as through write_stdin", async () => {
  const bench = makeProject({ "agentdiff.yaml": POLICY, "vault/key": "key\n" });
  const codex = playAgent(bench, "s", { agent: "codex" });
  const { id } = await codex.shell("sh");
  codex.log({ payload: { call_id: id, output: "Process running with session ID 7" } });
  bench.sh("rm vault/key");
  codex.log({ payload: { type: "item_completed", item: { id, exit_code: 0 } } });
  expect((await codex.fire("Stop")).systemMessage).toContain('deleted "vault/key"');
});

test("Gemini's MCP tool is judged by its own name", async () => {
  const { fire } = play("gemini");
  const mcp_context = { server_name: "my_files", tool_name: "edit" };
  expect(
    await fire("BeforeTool", { ...call("mcp_my_files_edit", { path: "vault/key" }), mcp_context }),
  ).toMatchObject({ decision: "deny" });
});

test.for([
  ["read_many_files", { include: ["a.txt", ".env"] }, "deny"],
  ["grep_search", { pattern: "x", include: ".env" }, undefined],
  ["multiedit", { filePath: "vault/key", edits: [] }, "deny"],
])("the files that %s names are judged as it uses them", async ([tool, args, decision]) => {
  expect((await play("gemini").fire("BeforeTool", call(tool, args))).decision).toBe(decision);
});

test.for([
  ".gemini/settings.json",
  ".cursor/hooks.json",
  ".github/hooks/agentdiff.json",
  ".github/copilot/settings.json",
  "~/.copilot/settings.json",
  "~/.copilot/hooks/agentdiff.json",
  "~/.config/opencode/plugins/agentdiff.js",
])("an agent may not change the hooks in %s", async (path) => {
  const { reason } = await play("gemini").fire("BeforeTool", geminiShell(`echo > ${path}`));
  expect(reason).toContain("builtin.hook_settings");
});
