import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";
import { messageOf } from "../../../journal/base/errors.js";
import { isObject } from "../../../journal/base/exact-json.js";
import { notice } from "../../../journal/events/notice.js";
import type { RunResult } from "../../../journal/run/result.js";
import { ABORTED, type Beginning, type End, endOfAbort, endOfThrow, Invocation } from "./invocation.js";
import {
  isPause,
  messagesIn,
  outcomeOf,
  outcomeOfThrow,
  readMessage,
  replyIn,
  type ToolOutcome,
} from "./messages.js";
import type { JournalOptions } from "./options.js";
import { type RunNode, RunTree } from "./run-tree.js";

type Metadata = Record<string, unknown> | undefined;

/** LangGraph's tag for the nodes that it adds itself. */
const HIDDEN = "langsmith:hidden";

const runTrees = new WeakMap<object, RunTree>();

/** Where a handler has got to, for the middleware that works beside it. */
export function runTreeOf(handler: object): RunTree | undefined {
  return runTrees.get(handler);
}

/**
 * Records each top-level LangChain or LangGraph invocation as a run. One handler serves any number of them,
 * also at once. It never throws, and never stops a tool: that is what `journalMiddleware` is for.
 */
export class JournalCallbackHandler extends BaseCallbackHandler {
  readonly name = "agentdiff_journal";
  /** The run that opened last. */
  runId: string | undefined;
  /** The result of the invocation that ended or paused last. */
  result: RunResult | undefined;
  readonly #options: JournalOptions;
  readonly #runTree = new RunTree();
  readonly #ending = new Set<Promise<unknown>>();
  #signal: AbortSignal | undefined;

  constructor(options: JournalOptions = {}) {
    super();
    const onStart = (runId: string, invocation: string): unknown => {
      this.runId = runId;
      return options.onStart?.(runId, invocation);
    };
    const onResult = (result: RunResult, invocation: string): unknown => {
      this.result = result;
      return options.onResult?.(result, invocation);
    };
    this.#options = { ...options, onStart, onResult };
    runTrees.set(this, this.#runTree);
    Object.defineProperties(this, {
      // This is how LangGraph knows whom to tell of an interrupt. Its base class would make it a required peer.
      [Symbol.for("langgraph.graph_callback_handler")]: { value: true },
      // A graph whose stream is abandoned fires no more callbacks, and only its abort signal tells. Callbacks
      // run with the ambient config hidden, so there is no public way to it. LangChain reads this property just
      // before each callback. If it stops doing so, such a run stays open until `close()` or the process's exit.
      awaitHandlers: {
        get: (): boolean => {
          this.#signal = graphSignal();
          return true;
        },
        set() {
          // Callbacks in the background would capture the tree too late.
        },
      },
    });
  }

  /** An aborted `invoke` rejects before its run is closed. This waits for that, and gives the last result. */
  async settled(): Promise<RunResult | undefined> {
    await Promise.all(this.#ending);
    return this.result;
  }

  /** Ends the invocations that are still open, such as a model's stream that was not read to its end. */
  async close(): Promise<RunResult | undefined> {
    for (const root of this.#runTree.roots()) void this.#end(root, { execution: "interrupted" });
    return await this.settled();
  }

  override copy(): this {
    return this;
  }

  // The parent's id comes fourth, whatever LangChain's types say.
  override async handleChainStart(
    _chain: unknown,
    inputs: unknown,
    id: string,
    parentId?: string,
    tags: string[] = [],
    metadata?: Metadata,
    _runType?: string,
    name?: string,
  ): Promise<void> {
    const begin = (): Omit<Beginning, "id"> => ({
      input: messagesIn(inputs),
      thread: metadata?.thread_id,
      isResume:
        isObject(inputs) && (inputs.lg_name === "Command" || ("input" in inputs && inputs.input == null)),
    });
    const node = this.#enter(id, parentId, begin);
    if (this.#runTree.get(parentId)?.isRoot && metadata?.langgraph_node !== undefined)
      node.root.isGraph = true;
    const { invocation } = node;
    if (node.isRoot) {
      await invocation.note("langchain.invocation", { name, tags, metadata });
      const answer = isObject(inputs) && inputs.lg_name === "Command" ? inputs.resume : undefined;
      if (answer !== undefined) await invocation.observe((recorder) => recorder.resumed(answer));
    } else if (name !== undefined && name === metadata?.langgraph_node && !tags.includes(HIDDEN)) {
      void invocation.note("langchain.node", { name, step: metadata.langgraph_step, tags });
    }
  }

  override async handleChainEnd(outputs: unknown, id: string): Promise<void> {
    const node = this.#runTree.get(id);
    if (node?.isRoot)
      await node.invocation.observe((messageRecorder) =>
        messageRecorder.catchUp(messagesIn(outputs), undefined),
      );
    await this.#leave(id, { execution: "ok" });
  }

  override async handleChainError(error: unknown, id: string): Promise<void> {
    const root = this.#runTree.get(id)?.root;
    if (root && isPause(error)) root.sawInterrupt = true;
    await this.#leave(id, endOfThrow(error));
  }

  async handleInterrupt({ runId }: { runId: string | undefined }): Promise<void> {
    const node = this.#runTree.get(runId);
    if (node?.isRoot) await this.#end(node, "paused");
  }

  override async handleChatModelStart(
    _llm: unknown,
    [given = []]: unknown[][],
    id: string,
    parentId?: string,
  ): Promise<void> {
    const input = given.map(readMessage);
    const { invocation, call } = this.#enter(id, parentId, () => ({
      input,
      thread: undefined,
      isResume: false,
    }));
    await invocation.observe((messageRecorder) => messageRecorder.prompt(input, call));
  }

  override handleLLMStart(llm: unknown, prompts: string[], id: string, parentId?: string): Promise<void> {
    return this.handleChatModelStart(llm, [prompts], id, parentId);
  }

  override async handleLLMEnd(output: unknown, id: string): Promise<void> {
    const node = this.#runTree.get(id);
    await node?.invocation.observe((messageRecorder) => messageRecorder.reply(replyIn(output), node.call));
    await this.#leave(id, { execution: "ok" });
  }

  override async handleLLMError(error: unknown, id: string): Promise<void> {
    const { result } = outcomeOfThrow(error);
    await this.#runTree
      .get(id)
      ?.invocation.observe(({ session }) =>
        session.record(notice("note", "model-call-failed", `a model call failed: ${result}`)),
      );
    await this.#leave(id, endOfThrow(error));
  }

  override async handleToolStart(
    tool: { id: string[]; name?: string | undefined },
    args: string,
    id: string,
    parentId?: string,
    _tags?: string[],
    _metadata?: Metadata,
    name?: string,
    callId?: string,
  ): Promise<void> {
    // A tool that starts after its invocation was aborted can still write, so it gets a run of its own.
    const parent = this.#runTree.get(parentId);
    const node = this.#enter(id, parent?.invocation.hasEnded ? undefined : parentId, () => NO_INPUT);
    const claimed = node.isRoot ? undefined : parent?.claims.get(callId);
    if (claimed !== undefined) {
      node.call = claimed;
      return;
    }
    const start = { id: callId, tool: name ?? tool.name ?? tool.id.at(-1) ?? "", args, parent: node.call };
    const requested = await node.invocation.observe((messageRecorder) =>
      messageRecorder.request(start, { enforce: false }),
    );
    node.call = requested?.call_id;
    node.answers = requested?.call_id;
  }

  override handleToolEnd(output: unknown, id: string): Promise<void> {
    return this.#toolReturned(id, outcomeOf(output), { execution: "ok" });
  }

  override handleToolError(error: unknown, id: string): Promise<void> {
    const [node, end] = [this.#runTree.get(id), endOfThrow(error)];
    const isAborted = node?.isRoot ? end === ABORTED : node?.root.ending !== undefined;
    return this.#toolReturned(id, outcomeOfThrow(error, isAborted), end);
  }

  override handleRetrieverStart(_retriever: unknown, query: string, id: string, parentId?: string): void {
    if (this.#runTree.get(parentId)) this.#enter(id, parentId, () => NO_INPUT).query = query;
  }

  override handleRetrieverEnd(documents: unknown, id: string): Promise<void> {
    return this.#retrieved(id, { documents });
  }

  override handleRetrieverError(error: unknown, id: string): Promise<void> {
    return this.#retrieved(id, { error: messageOf(error) });
  }

  override async handleCustomEvent(name: string, data: unknown, id: string): Promise<void> {
    await this.#runTree.get(id)?.invocation.note(name, data);
  }

  async #retrieved(id: string, outcome: object): Promise<void> {
    const node = this.#runTree.get(id);
    this.#runTree.leave(id);
    await node?.invocation.note("langchain.retrieval", { query: node.query, ...outcome });
  }

  async #toolReturned(id: string, outcome: ToolOutcome, end: End): Promise<void> {
    const { invocation, answers: call_id } = this.#runTree.get(id) ?? {};
    if (call_id !== undefined)
      await invocation?.observe(({ session }) => session.answer({ call_id, ...outcome }));
    await this.#leave(id, end);
  }

  /** Whatever starts without a parent that this handler knows is a top-level invocation. */
  #enter(id: string, parentId: string | undefined, begin: () => Omit<Beginning, "id">): RunNode {
    const parent = this.#runTree.get(parentId);
    if (!parent) return this.#runTree.begin(id, new Invocation(this.#options, { id, ...begin() }));
    if (this.#signal && parent.root.isGraph) this.#endOnAbort(parent, this.#signal);
    return this.#runTree.enter(id, parent);
  }

  #endOnAbort(node: RunNode, signal: AbortSignal): void {
    const { root, invocation } = node;
    if (root.unwatch || invocation.hasEnded) return;
    // A consumer often stops reading at the very chunk that announces an interrupt.
    const abort = (): void => void this.#end(node, root.sawInterrupt ? "paused" : endOfAbort(signal), true);
    root.unwatch = () => signal.removeEventListener("abort", abort);
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort);
  }

  async #leave(id: string, end: End): Promise<void> {
    const node = this.#runTree.get(id);
    if (node?.isRoot) await this.#end(node, end);
    this.#runTree.leave(id);
  }

  async #end({ invocation, root }: RunNode, end: End, isAbort = end === ABORTED): Promise<void> {
    root.unwatch?.();
    root.ending ??= isAbort ? invocation.abort(end) : invocation.end(end);
    const { ending } = root;
    this.#ending.add(ending);
    await ending;
    this.#ending.delete(ending);
    this.#runTree.retire(invocation);
  }
}

const NO_INPUT = { input: [], thread: undefined, isResume: false };

/** The signal that aborts the outermost graph around the current node. A node's own also fires when a sibling fails. */
function graphSignal(): AbortSignal | undefined {
  const config: unknown = AsyncLocalStorageProviderSingleton.getRunnableConfig();
  const signals =
    isObject(config) && isObject(config.configurable) && config.configurable.__pregel_abort_signals;
  const signal = isObject(signals) && signals.externalAbortSignal;
  return signal instanceof AbortSignal ? signal : undefined;
}
