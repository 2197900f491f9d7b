// Turns what either version of OpenCode tells a plugin into hook events of the common form.
import { runHook } from "./hook.js";
import type { Outcome, ToolInput } from "./outcome.js";

export interface Tokens {
  input: number;
  output: number;
  reasoning: number;
  cache: { read: number; write: number };
}

interface Turn {
  stamp?: string;
  answer?: string;
  model?: string | undefined;
  /** By the id of each response. */
  tokens: Map<string, Tokens>;
}

interface Call {
  tool_use_id: string;
  tool_name: string;
  tool_input: ToolInput;
}

/** What the model is to be told. */
type Notice = Promise<string | undefined>;

export interface Relay {
  prompt(session: string, stamp: string, prompt: string): Notice;
  /** Rejects if the call must not run. */
  call(session: string, id: string, tool: string, input: ToolInput): Notice;
  result(session: string, id: string, outcome: Outcome): Notice;
  knows(session: string): boolean;
  text(session: string, answer: string): Promise<void>;
  response(session: string, id: string, model: string | undefined, tokens: Tokens): Promise<void>;
  endTurn(session: string, event: "Stop" | "StopFailure" | "Interrupt", error?: string): Notice;
  close: () => Promise<void>;
}

/** `parentOf` finds the session that started a sub-agent's, and `tell` shows the user a text. */
export function openRelay(
  cwd: string,
  parentOf: (session: string) => Promise<string | undefined>,
  tell: (message: string) => void,
): Relay {
  const roots = new Map<string, string>();
  const turns = new Map<string, Turn>();
  const calls = new Map<string, { count: number; open: Call[] }>();
  let queue: Promise<unknown> = Promise.resolve();

  async function rootOf(session: string): Promise<string> {
    const known = roots.get(session);
    if (known !== undefined) return known;
    const parent = await parentOf(session);
    const root = parent ? await rootOf(parent) : session;
    roots.set(session, root);
    return root;
  }

  const isRoot = async (session: string): Promise<boolean> => (await rootOf(session)) === session;

  /** OpenCode does not wait for a plugin to handle an event, so a queue keeps their order. */
  function inOrder<Result>(work: () => Promise<Result>): Promise<Result> {
    const done = queue.then(work);
    queue = done.catch(() => {});
    return done;
  }

  async function send(hook_event_name: string, session: string, more?: object): Notice {
    const session_id = await rootOf(session);
    const agent_id = session_id === session ? undefined : session;
    const answer = await runHook({ hook_event_name, session_id, agent_id, cwd, ...more });
    const message = answer.forUser ?? answer.failure;
    if (message) tell(message);
    // A prompt that cannot be recorded goes on, since OpenCode would not show why it was stopped.
    const refusal = answer.refusal ?? (hook_event_name === "PreToolUse" && answer.failure);
    if (refusal) throw new Error(refusal);
    return answer.forModel;
  }

  /** A sub-agent's tokens count for the turn that started it. */
  async function turnOf(session: string): Promise<Turn> {
    const root = await rootOf(session);
    const turn = turns.get(root) ?? { tokens: new Map<string, Tokens>() };
    turns.set(root, turn);
    return turn;
  }

  function takeCall(session: string, id: string, { tool, input }: Outcome): Call | undefined {
    const open = calls.get(session + id)?.open ?? [];
    const ofTool = open.filter(({ tool_name }) => tool === undefined || tool_name === tool);
    const call =
      ofTool.find(({ tool_input }) => JSON.stringify(tool_input) === JSON.stringify(input)) ?? ofTool[0];
    return call && open.splice(open.indexOf(call), 1)[0];
  }

  return {
    prompt: (session, stamp, prompt) =>
      inOrder(async () => {
        if (await isRoot(session)) Object.assign(await turnOf(session), { stamp, answer: "" });
        return send("UserPromptSubmit", session, { stamp, prompt });
      }),
    call(session, id, tool, input) {
      // Some providers use the same ids in each response, and so do the calls that a script makes.
      const earlier = calls.get(session + id) ?? { count: 0, open: [] };
      const count = earlier.count + 1;
      const call = { tool_use_id: count > 1 ? `${id} ${count}` : id, tool_name: tool, tool_input: input };
      calls.set(session + id, { count, open: [...earlier.open, call] });
      return inOrder(async () => {
        // A background task can begin a turn, with no prompt.
        if (await isRoot(session)) (await turnOf(session)).stamp ??= id;
        return send("PreToolUse", session, call).catch((refusal: unknown) => {
          takeCall(session, id, { tool, input });
          throw refusal;
        });
      });
    },
    async result(session, id, outcome) {
      const call = takeCall(session, id, outcome);
      if (!call) return undefined;
      const { input, output, failed, error, cut_short } = outcome;
      if (error !== undefined)
        return inOrder(() => send("PostToolUseFailure", session, { ...call, error, cut_short }));
      const backgroundTaskId = call.tool_name === "shell" && input?.background ? id : undefined;
      const tool_response = { stdout: output, isError: Boolean(failed), backgroundTaskId };
      return inOrder(() => send("PostToolUse", session, { ...call, tool_response }));
    },
    knows: (session) => roots.has(session),
    text: (session, answer) =>
      inOrder(async () => {
        if (await isRoot(session)) (await turnOf(session)).answer = answer;
      }),
    response: (session, id, model, tokens) =>
      inOrder(async () => {
        const turn = await turnOf(session);
        turn.tokens.set(id, tokens);
        turn.model ??= model;
      }),
    endTurn: (session, event, error) =>
      inOrder(async () => {
        if (!(await isRoot(session))) return send("SubagentStop", session);
        const { stamp, answer = "", model, tokens } = await turnOf(session);
        if (stamp === undefined) return undefined;
        turns.delete(session);
        const usage = tokens.size > 0 ? usageOf([...tokens.values()]) : undefined;
        return send(event, session, { stamp, last_assistant_message: answer, model, error, usage });
      }),
    close: () =>
      inOrder(async () => {
        for (const session of new Set(roots.values())) await send("SessionEnd", session);
      }),
  };
}

function usageOf(responses: readonly Tokens[]): Record<string, number> {
  const sum = (count: (tokens: Tokens) => number): number =>
    responses.reduce((total, tokens) => total + count(tokens), 0);
  return {
    input: sum(({ input, cache }) => input + cache.read + cache.write),
    cached_input: sum(({ cache }) => cache.read),
    cache_write: sum(({ cache }) => cache.write),
    output: sum(({ output, reasoning }) => output + reasoning),
  };
}
