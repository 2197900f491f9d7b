// OpenCode 1. The types name only what is used of its plugin interface.
import { failureOf, type ToolInput } from "./outcome.js";
import { openRelay, type Relay, type Tokens } from "./relay.js";

interface Host {
  directory: string;
  client: {
    session: { get(request: { path: { id: string } }): Promise<{ data?: { parentID?: string } }> };
    tui: { showToast(request: { body: object }): Promise<unknown> };
  };
}

interface Part {
  id: string;
  sessionID: string;
  messageID: string;
  type: string;
  text?: string;
  synthetic?: boolean;
  time?: { end?: number };
  callID?: string;
  state?: { status: string; error: string };
}

interface CallName {
  sessionID: string;
  callID: string;
  tool: string;
}

/** An MCP tool's result has `content` and `isError` instead of the other two. */
interface ToolResult {
  output?: string;
  metadata?: { exit?: number };
  content?: object[];
  isError?: boolean;
}

interface Message {
  id: string;
  sessionID: string;
  role: string;
  modelID: string;
  tokens: Tokens;
  time: { completed?: number };
}

interface HostEvent {
  type: string;
  properties?: {
    sessionID?: string;
    part?: Part;
    info?: Message;
    error?: { name: string; data?: { message?: string } };
  };
}

interface Hooks {
  "chat.message"(at: { sessionID: string }, chat: { message: { id: string }; parts: Part[] }): Promise<void>;
  "tool.execute.before"(call: CallName, input: { args: ToolInput }): Promise<unknown>;
  "tool.execute.after"(call: CallName, result: ToolResult | undefined): Promise<void>;
  event(input: { event: HostEvent }): Promise<void>;
  dispose(): Promise<void>;
}

export async function server({ client, directory }: Host): Promise<Hooks> {
  const relay = openRelay(
    directory,
    async (id) => (await client.session.get({ path: { id } })).data?.parentID,
    (message) => {
      client.tui.showToast({ body: { message, variant: "warning", duration: 20_000 } }).catch(() => {});
    },
  );
  return {
    async "chat.message"({ sessionID }, { message, parts }) {
      const texts = parts.filter(({ type, synthetic }) => type === "text" && !synthetic);
      const text = await relay.prompt(sessionID, message.id, texts.map((part) => part.text).join("\n"));
      const id = `${parts.at(-1)?.id ?? "prt_"}-agentdiff`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },
    "tool.execute.before": ({ sessionID, callID, tool }, { args }) =>
      relay.call(sessionID, callID, tool, args),
    async "tool.execute.after"({ sessionID, callID }, result = {}) {
      const text = await relay.result(sessionID, callID, {
        output: result.output ?? JSON.stringify(result.content ?? ""),
        failed: result.metadata?.exit ?? result.isError,
      });
      if (text && Array.isArray(result.content)) result.content.push({ type: "text", text });
      else if (text) result.output = `${result.output ?? ""}\n\n${text}`;
    },
    event: ({ event }) => follow(relay, event),
    dispose: relay.close,
  };
}

async function follow(relay: Relay, { type, properties }: HostEvent): Promise<void> {
  const { sessionID, part, info, error } = properties ?? {};
  if (type === "message.part.updated" && part?.callID && part.state?.status === "error")
    await relay.result(part.sessionID, part.callID, failureOf(part.state.error));
  if (type === "message.part.updated" && part?.type === "text" && part.time?.end)
    await relay.text(part.sessionID, part.text ?? "");
  if (type === "message.updated" && info?.role === "assistant" && info.time.completed)
    await relay.response(info.sessionID, info.id, info.modelID, info.tokens);
  if (!sessionID) return;
  if (type === "session.idle") await relay.endTurn(sessionID, "Stop");
  // OpenCode goes on after it has compacted the conversation.
  if (type !== "session.error" || error?.name === "ContextOverflowError") return;
  if (error?.name === "MessageAbortedError") await relay.endTurn(sessionID, "Interrupt");
  else await relay.endTurn(sessionID, "StopFailure", error?.data?.message ?? error?.name);
}
