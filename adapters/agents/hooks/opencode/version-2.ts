// OpenCode 2. The types name only what is used of its plugin interface.
import { failureOf, type ToolInput } from "./outcome.js";
import { openRelay, type Relay, type Tokens } from "./relay.js";

interface Hookable<Inputs> {
  hook<Name extends keyof Inputs>(name: Name, handle: (input: Inputs[Name]) => unknown): Promise<unknown>;
}

interface Content {
  type: string;
  text?: string;
}

interface ToolCall {
  sessionID: string;
  id: string;
  tool: string;
  input: ToolInput;
  result?: { content?: string | Content[]; metadata?: { exit?: number } };
  error?: { message: string; error?: { _tag: string } };
}

interface HostEvent {
  type: string;
  data?: {
    sessionID?: string;
    id?: string;
    assistantMessageID?: string;
    text?: string;
    model?: { id: string };
    tokens?: Tokens;
    error?: { type: string; message: string };
  };
}

interface Host {
  location: { directory: string };
  session: { get(request: { sessionID: string }): Promise<{ parentID?: string }> } & Hookable<{
    prompt: { sessionID: string; messageID: string; prompt: { text: string } };
    context: { sessionID: string; system: Content[] };
  }>;
  tool: Hookable<{ "execute.before": ToolCall; "execute.after": ToolCall }>;
  event: { subscribe(): AsyncIterable<HostEvent> };
}

/** Resolves to what OpenCode calls as it exits. */
export async function setup({ location, session, tool, event }: Host): Promise<() => Promise<void>> {
  const relay = openRelay(
    location.directory,
    async (sessionID) => (await session.get({ sessionID })).parentID,
    // Its plugins run in a server, which has no way to show the user a text.
    () => {},
  );
  const notices = new Map<string, string | undefined>();
  await session.hook("prompt", async ({ sessionID, messageID, prompt }) => {
    notices.set(sessionID, await relay.prompt(sessionID, messageID, prompt.text));
  });
  await session.hook("context", ({ sessionID, system }) => {
    const text = notices.get(sessionID);
    if (text) system.push({ type: "text", text });
  });
  await tool.hook("execute.before", async (call) => {
    await relay.call(call.sessionID, call.id, call.tool, call.input);
  });
  await tool.hook("execute.after", (call) => relayResult(relay, call));
  followAll(relay, event.subscribe()).catch(() => {});
  return relay.close;
}

async function relayResult(relay: Relay, call: ToolCall): Promise<void> {
  const { sessionID, id, tool, input, result, error } = call;
  const content =
    typeof result?.content === "string" ? [{ type: "text", text: result.content }] : (result?.content ?? []);
  const outcome = error
    ? failureOf(error.message, error.error?._tag)
    : { output: content.map((part) => part.text ?? "[media]").join("\n"), failed: result?.metadata?.exit };
  const text = await relay.result(sessionID, id, { tool, input, ...outcome });
  if (text && result) call.result = { ...result, content: [...content, { type: "text", text }] };
}

async function followAll(relay: Relay, events: AsyncIterable<HostEvent>): Promise<void> {
  const models = new Map<string, string | undefined>();
  const follow = async ({ type, data }: HostEvent): Promise<void> => {
    const { sessionID, id, assistantMessageID, text = "", model, tokens, error } = data ?? {};
    // The server also tells of other projects' sessions.
    if (sessionID === undefined || !relay.knows(sessionID)) return;
    if (type === "session.tool.failed" && id && error)
      await relay.result(sessionID, id, failureOf(error.message, error.type));
    if (type === "session.text.ended") await relay.text(sessionID, text);
    if (type === "session.step.started") models.set(sessionID, model?.id);
    if (type === "session.step.ended" && assistantMessageID && tokens)
      await relay.response(sessionID, assistantMessageID, models.get(sessionID), tokens);
    if (type === "session.execution.succeeded") await relay.endTurn(sessionID, "Stop");
    if (type === "session.execution.failed") await relay.endTurn(sessionID, "StopFailure", error?.message);
    if (type === "session.execution.interrupted") await relay.endTurn(sessionID, "Interrupt");
  };
  // Each goes into the queue at once, and so before the server's end.
  for await (const event of events) follow(event).catch(() => {});
}
