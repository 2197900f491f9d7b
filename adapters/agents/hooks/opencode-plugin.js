// AgentDiff's plugin for OpenCode. It hands each prompt, call and answer to the hook command below.
// "agentdiff hooks install opencode" writes this file anew, and "agentdiff hooks uninstall opencode" removes it.
import { spawn } from "node:child_process";

const COMMAND = "";

function runHook(payload) {
  return new Promise((resolve) => {
    const child = spawn("/bin/sh", ["-c", COMMAND], { cwd: "/" });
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

  function endTurn(session, event, error) {
    return inOrder(async () => {
      if ((await rootOf(session)) !== session) return send("SubagentStop", session);
      const { stamp, answer = "", model, tokens } = await turnOf(session);
      turns.delete(session);
      if (stamp === undefined) return undefined;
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
      // Some providers use the same ids in each response.
      const uses = (calls.get(session + id)?.uses ?? 0) + 1;
      const call = { tool_use_id: uses > 1 ? `${id} ${uses}` : id, tool_name, tool_input };
      calls.set(session + id, { uses, call });
      return inOrder(() => send("PreToolUse", session, call));
    },
    async result(session, id, { output, exit, error }) {
      const { uses, call } = calls.get(session + id) ?? {};
      if (!call) return undefined;
      calls.set(session + id, { uses });
      if (error === undefined) {
        const tool_response = { stdout: output, isError: Boolean(exit) };
        return inOrder(() => send("PostToolUse", session, { ...call, tool_response }));
      }
      const isRefused = /^The user (rejected|has specified a rule)/.test(error);
      const cut_short = isRefused
        ? "refused"
        : /^Tool execution (aborted|interrupted)/.test(error)
          ? "interrupted"
          : undefined;
      return inOrder(() => send("PostToolUseFailure", session, { ...call, error, cut_short }));
    },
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
        exit: result?.metadata?.exit ?? result?.isError,
      });
      if (text && Array.isArray(result.content)) result.content.push({ type: "text", text });
      else if (text) result.output += `\n\n${text}`;
    },
    async event({ event: { type, properties } }) {
      const { sessionID, part, info, error } = properties ?? {};
      if (type === "message.part.updated" && part.state?.status === "error")
        await record.result(part.sessionID, part.callID, { error: part.state.error });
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

export default { id: "agentdiff", server };
