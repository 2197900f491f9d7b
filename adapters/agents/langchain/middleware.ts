import { resolve } from "node:path";
import { ToolMessage } from "@langchain/core/messages";
import { ensureConfig } from "@langchain/core/runnables";
import type { AgentMiddleware, ToolCallRequest } from "langchain";
import { JournalError } from "../../../journal/base/errors.js";
import { isObject, jsonText } from "../../../journal/base/exact-json.js";
import type { Decision } from "../../../journal/events/policy.js";
import { refusalWithAdvice } from "../../../journal/policy/wording.js";
import { findProject } from "../../system/project.js";
import { runTreeOf } from "./handler.js";
import { endOfAbort, endOfThrow } from "./invocation.js";
import { isPause, outcomeOf, outcomeOfThrow, readMessage, replyOf } from "./messages.js";
import type { JournalOptions } from "./options.js";
import type { RunNode } from "./run-tree.js";
import { agentFinished, type InvocationScope, runInside, runStep } from "./standalone-middleware.js";

/** How strictly the middleware enforces the policy. */
export interface MiddlewareOptions extends JournalOptions {
  /** Refuses the calls that are for `review` too. By default they are recorded, and pass. */
  refuseReview?: boolean | undefined;
  /** Asks the person about a call that the policy wants asked, and says whether they agree. By default it is refused. */
  onAsk?: ((asked: Decision[]) => boolean | Promise<boolean>) | undefined;
  /** Throws a tool's error on, for other middleware to handle. By default the model is told of it. */
  rethrowToolErrors?: boolean | undefined;
}

type WrapToolCall = NonNullable<AgentMiddleware["wrapToolCall"]>;
type WrapModelCall = NonNullable<AgentMiddleware["wrapModelCall"]>;
type ToolOutput = Awaited<ReturnType<WrapToolCall>>;

/**
 * Middleware for `createAgent` that refuses a tool call which the policy denies, before the tool runs. Beside a
 * `JournalCallbackHandler` it uses that one's run, and otherwise it records runs of its own.
 */
export function journalMiddleware(options: MiddlewareOptions = {}): AgentMiddleware {
  return {
    name: "AgentDiffJournal",
    wrapToolCall: (request, handler) => wrapTool(request, async () => await handler(request), options),
    wrapModelCall: (request, handler) => wrapModel(request, async () => await handler(request), options),
    afterAgent: (_state, { configurable }) => agentFinished(ensureConfig(), configurable?.thread_id),
  };
}

function wrapTool(
  request: ToolCallRequest,
  run: () => Promise<ToolOutput>,
  options: MiddlewareOptions,
): Promise<ToolOutput> {
  const { signal, configurable } = request.runtime;
  const node = handlerNode();
  if (node) {
    const claim = (call: string): Promise<ToolOutput> => {
      node.claims.set(request.toolCall.id, call);
      return run();
    };
    return guard(node, request, claim, options);
  }
  return runStep({
    config: ensureConfig(),
    options,
    input: [],
    thread: configurable?.thread_id,
    // Only an invocation that is being resumed begins with a tool, and not with the model.
    isResume: true,
    work: (within) => guard(within, request, (call) => runInside({ ...within, call }, run), options),
    endOf: (error) => (signal?.aborted ? endOfAbort(signal) : isPause(error) ? "paused" : undefined),
  });
}

function wrapModel<Answer>(
  { systemMessage, messages, runtime: { signal, configurable } }: Parameters<WrapModelCall>[0],
  run: () => Promise<Answer>,
  options: MiddlewareOptions,
): Promise<Answer> {
  if (handlerNode()) return run();
  const input = [systemMessage, ...messages].map(readMessage);
  return runStep({
    config: ensureConfig(),
    options,
    input,
    thread: configurable?.thread_id,
    isResume: false,
    async work({ invocation, call }) {
      await invocation.observe((recorder) => recorder.prompt(input, call));
      const answer = await run();
      await invocation.observe((recorder) => recorder.reply(replyOf(readMessage(answer)), call));
      return answer;
    },
    endOf: (error) => (signal?.aborted ? endOfAbort(signal) : endOfThrow(error)),
  });
}

/** The run tree's entry for the current graph node, if a handler is recording it. */
function handlerNode(): RunNode | undefined {
  const { callbacks } = ensureConfig();
  if (!callbacks || Array.isArray(callbacks)) return undefined;
  return callbacks.handlers
    .map((handler) => runTreeOf(handler)?.get(callbacks.getParentRunId()))
    .find(Boolean);
}

/** A call that cannot be judged and recorded does not run: the error ends the invocation. */
async function guard(
  { invocation, call: parent }: InvocationScope,
  { toolCall, runtime }: ToolCallRequest,
  run: (call: string) => Promise<ToolOutput>,
  options: MiddlewareOptions,
): Promise<ToolOutput> {
  const { refuseReview, onAsk, rethrowToolErrors } = options;
  requireSamePolicy(options, invocation.options);
  runtime.signal?.throwIfAborted();
  const { id, name } = toolCall;
  const failure = (content: string): ToolMessage =>
    new ToolMessage({ content, name, tool_call_id: id ?? "", status: "error" });
  const start = { id, tool: name, args: jsonText(toolCall.args), parent };
  const { call_id, refusal } = await invocation.demand((recorder) =>
    recorder.request(start, { enforce: true, refuseReview, ask: onAsk }),
  );
  if (refusal) return failure(refusalWithAdvice(refusal));
  try {
    const output = await run(call_id);
    await invocation.observe(({ session }) => session.answer({ call_id, ...outcomeOf(output) }));
    return output;
  } catch (error) {
    await invocation.observe(({ session }) =>
      session.answer({ call_id, ...outcomeOfThrow(error, runtime.signal?.aborted) }),
    );
    const isBadInput = isObject(error) && error["~brand"] === "ToolInvocationError";
    if (rethrowToolErrors || isPause(error) || runtime.signal?.aborted) throw error;
    // LangChain tells the model of a tool's error in these words, but only where there is no middleware.
    return failure(isBadInput ? String(error.message) : `${String(error)}\n Please fix your mistakes.`);
  }
}

/** A run has one policy, and the middleware must not seem to enforce another. */
function requireSamePolicy(own: JournalOptions, opener: JournalOptions): void {
  const isOtherRoot = own.root !== undefined && findProject(own).root !== findProject(opener).root;
  const isOtherPolicy = own.policy !== undefined && resolve(own.policy) !== resolve(opener.policy ?? "");
  if (own === opener || !(isOtherRoot || isOtherPolicy)) return;
  const what = isOtherRoot ? "root" : "policy";
  throw new JournalError("usage", `The middleware names a different ${what} than the run that it is in.`, {
    hint: "Give it to the handler, or to the outermost middleware.",
  });
}
