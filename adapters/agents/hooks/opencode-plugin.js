// AgentDiff's plugin for OpenCode. It hands each prompt, call and answer to the hook command below.
// "agentdiff hooks install opencode" writes this file anew, and "agentdiff hooks uninstall opencode" removes it.
import { spawn } from "node:child_process";

const COMMAND = "";

function runHook(payload) {
  return new Promise((resolve) => {
    // OpenCode 2 signals its whole process group as it exits, when the hook for the turn's end may still be running.
    const child = spawn("/bin/sh", ["-c", COMMAND], { cwd: "/", detached: true });
    const [stdout, stderr] = [[], []];
    child.stdout.on("data", (chunk) => stdout.push(chunk));
    child.stderr.on("data", (chunk) => stderr.push(chunk));
    child.on("error", (error) => resolve({ failure: error.message }));
    child.on("close", (code) => {
      const [answer, failure] = [stdout, stderr].map((chunks) => Buffer.concat(chunks).toString().trim());
      resolve(code === 0 ? { answer } : { failure: failure || "AgentDiff could not record this." });
    });
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  });
}

/** `parentOf` finds the session that started a sub-agent's, and `tell` shows the user a text. */
function recorder(cwd, parentOf, tell) {
  const roots = new Map();
  const turns = new Map();
  const calls = new Map();
  let queue = Promise.resolve();

  async function rootOf(session) {
    if (!roots.has(session)) {
      const parent = await parentOf(session);
      roots.set(session, parent ? await rootOf(parent) : session);
    }
    return roots.get(session);
  }

  /** OpenCode does not wait for a plugin to handle an event, so a queue keeps their order. */
  function inOrder(work) {
    const done = queue.then(work);
    queue = done.catch(() => {});
    return done;
  }

  /** Resolves to what the model is to be told, and rejects if a call must not run. */
  async function send(hook_event_name, session, more) {
    const session_id = await rootOf(session);
    const agent_id = session_id === session ? undefined : session;
    const { answer, failure } = await runHook({ hook_event_name, session_id, agent_id, cwd, ...more });
    const { systemMessage = failure, hookSpecificOutput = {} } = JSON.parse(answer || "{}");
    if (systemMessage) tell(systemMessage);
    // A prompt that cannot be recorded goes on, since OpenCode would not show why it was stopped.
    const refusal =
      hookSpecificOutput.permissionDecisionReason ?? (hook_event_name === "PreToolUse" && failure);
    if (refusal) throw new Error(refusal);
    return hookSpecificOutput.additionalContext;
  }

  /** A sub-agent's tokens count for the turn that started it. */
  async function turnOf(session) {
    const root = await rootOf(session);
    if (!turns.has(root)) turns.set(root, { tokens: new Map() });
    return turns.get(root);
  }

  function takeCall(session, id, tool, input) {
    const { open = [] } = calls.get(session + id) ?? {};
    const ofTool = open.filter(({ tool_name }) => tool === undefined || tool_name === tool);
    const call =
      ofTool.find(({ tool_input }) => JSON.stringify(tool_input) === JSON.stringify(input)) ?? ofTool[0];
    return call && open.splice(open.indexOf(call), 1)[0];
  }

  function endTurn(session, event, error) {
    return inOrder(async () => {
      if ((await rootOf(session)) !== session) return send("SubagentStop", session);
      const { stamp, answer = "", model, tokens } = await turnOf(session);
      if (stamp === undefined) return undefined;
      turns.delete(session);
      const sum = (count) => [...tokens.values()].reduce((total, each) => total + count(each), 0);
      const usage = {
        input: sum(({ input, cache }) => input + cache.read + cache.write),
        cached_input: sum(({ cache }) => cache.read),
        cache_write: sum(({ cache }) => cache.write),
        output: sum(({ output, reasoning }) => output + reasoning),
      };
      return send(event, session, {
        stamp,
        last_assistant_message: answer,
        model,
        error,
        usage: tokens.size > 0 ? usage : undefined,
      });
    });
  }

  return {
    prompt: (session, stamp, prompt) =>
      inOrder(async () => {
        if ((await rootOf(session)) === session) Object.assign(await turnOf(session), { stamp, answer: "" });
        return send("UserPromptSubmit", session, { stamp, prompt });
      }),
    call(session, id, tool_name, tool_input) {
      // Some providers use the same ids in each response, and so do the calls that a script makes.
      const earlier = calls.get(session + id) ?? { count: 0, open: [] };
      const count = earlier.count + 1;
      const call = { tool_use_id: count > 1 ? `${id} ${count}` : id, tool_name, tool_input };
      calls.set(session + id, { count, open: [...earlier.open, call] });
      return inOrder(async () => {
        // A background task can begin a turn, with no prompt.
        if ((await rootOf(session)) === session) (await turnOf(session)).stamp ??= id;
        return send("PreToolUse", session, call).catch((refusal) => {
          takeCall(session, id, tool_name, tool_input);
          throw refusal;
        });
      });
    },
    async result(session, id, { tool, input, output, failed, error, cut_short }) {
      const call = takeCall(session, id, tool, input);
      if (!call) return undefined;
      if (error !== undefined)
        return inOrder(() => send("PostToolUseFailure", session, { ...call, error, cut_short }));
      const backgroundTaskId = call.tool_name === "shell" && input?.background ? id : undefined;
      const tool_response = { stdout: output, isError: Boolean(failed), backgroundTaskId };
      return inOrder(() => send("PostToolUse", session, { ...call, tool_response }));
    },
    knows: (session) => roots.has(session),
    text: (session, answer) =>
      inOrder(
        async () => (await rootOf(session)) === session && Object.assign(await turnOf(session), { answer }),
      ),
    response: (session, id, model, tokens) =>
      inOrder(async () => {
        const turn = await turnOf(session);
        turn.tokens.set(id, tokens);
        turn.model ??= model;
      }),
    endTurn,
    close: () =>
      inOrder(async () => {
        for (const session of new Set(roots.values())) await send("SessionEnd", session);
      }),
  };
}

/** OpenCode 1. */
async function server({ client, directory }) {
  const record = recorder(
    directory,
    async (id) => (await client.session.get({ path: { id } })).data?.parentID,
    (message) =>
      client.tui.showToast({ body: { message, variant: "warning", duration: 20_000 } }).catch(() => {}),
  );
  return {
    async "chat.message"({ sessionID }, { message, parts }) {
      const texts = parts.filter(({ type, synthetic }) => type === "text" && !synthetic);
      const text = await record.prompt(sessionID, message.id, texts.map((part) => part.text).join("\n"));
      const id = `${parts.at(-1)?.id ?? "prt_"}-agentdiff`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },
    "tool.execute.before": ({ sessionID, callID, tool }, { args }) =>
      record.call(sessionID, callID, tool, args),
    async "tool.execute.after"({ sessionID, callID }, result) {
      // An MCP tool's result has `content` instead.
      const output = result?.output ?? JSON.stringify(result?.content ?? "");
      const text = await record.result(sessionID, callID, {
        output,
        failed: result?.metadata?.exit ?? result?.isError,
      });
      if (text && Array.isArray(result.content)) result.content.push({ type: "text", text });
      else if (text) result.output += `\n\n${String(text)}`;
    },
    async event({ event: { type, properties } }) {
      const { sessionID, part, info, error } = properties ?? {};
      if (type === "message.part.updated" && part.state?.status === "error")
        await record.result(part.sessionID, part.callID, failureOf(part.state.error));
      if (type === "message.part.updated" && part.type === "text" && part.time?.end)
        await record.text(part.sessionID, part.text);
      if (type === "message.updated" && info.role === "assistant" && info.time.completed)
        await record.response(info.sessionID, info.id, info.modelID, info.tokens);
      if (type === "session.idle") await record.endTurn(sessionID, "Stop");
      // OpenCode goes on after it has compacted the conversation.
      if (type !== "session.error" || !sessionID || error?.name === "ContextOverflowError") return;
      if (error?.name === "MessageAbortedError") await record.endTurn(sessionID, "Interrupt");
      else await record.endTurn(sessionID, "StopFailure", error?.data?.message ?? error?.name);
    },
    dispose: record.close,
  };
}

/** OpenCode 2. Its plugins run in a server, which has no way to show the user a text. */
async function setup({ location, session, tool, event }) {
  const record = recorder(
    location.directory,
    async (sessionID) => (await session.get({ sessionID })).parentID,
    () => {},
  );
  const notices = new Map();
  const models = new Map();
  await session.hook("prompt", async ({ sessionID, messageID, prompt }) => {
    notices.set(sessionID, await record.prompt(sessionID, messageID, prompt.text));
  });
  await session.hook("context", ({ sessionID, system }) => {
    if (notices.get(sessionID)) system.push({ type: "text", text: notices.get(sessionID) });
  });
  await tool.hook("execute.before", async (call) => {
    await record.call(call.sessionID, call.id, call.tool, call.input);
  });
  await tool.hook("execute.after", async (call) => {
    const { sessionID, id, tool, input, result, error } = call;
    const content =
      typeof result?.content === "string"
        ? [{ type: "text", text: result.content }]
        : (result?.content ?? []);
    const outcome = error
      ? failureOf(error.message, error.error?._tag)
      : { output: content.map((part) => part.text ?? "[media]").join("\n"), failed: result.metadata?.exit };
    const text = await record.result(sessionID, id, { tool, input, ...outcome });
    if (text && result) call.result = { ...result, content: [...content, { type: "text", text }] };
  });

  const follow = async ({ type, data }) => {
    const { sessionID, assistantMessageID, error } = data ?? {};
    // The server also tells of other projects' sessions.
    if (!record.knows(sessionID)) return;
    if (type === "session.tool.failed")
      await record.result(sessionID, data.id, failureOf(error.message, error.type));
    if (type === "session.text.ended") await record.text(sessionID, data.text);
    if (type === "session.step.started") models.set(sessionID, data.model.id);
    if (type === "session.step.ended")
      await record.response(sessionID, assistantMessageID, models.get(sessionID), data.tokens);
    if (type === "session.execution.succeeded") await record.endTurn(sessionID, "Stop");
    if (type === "session.execution.failed") await record.endTurn(sessionID, "StopFailure", error?.message);
    if (type === "session.execution.interrupted") await record.endTurn(sessionID, "Interrupt");
  };
  void (async () => {
    // Each goes into the queue at once, and so before the server's end.
    for await (const each of event.subscribe()) follow(each).catch(() => {});
  })().catch(() => {});
  return record.close;
}

function failureOf(error, kind = "") {
  if (/^permission\./i.test(kind) || /^The user (rejected|has specified a rule)/.test(error))
    return { error, cut_short: "refused" };
  const wasRunning = kind === "aborted" || /^Tool execution (aborted|interrupted)/.test(error);
  return { error, cut_short: wasRunning ? "interrupted" : undefined };
}

export default { id: "agentdiff", server, setup };
