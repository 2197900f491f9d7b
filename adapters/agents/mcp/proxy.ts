import type { Readable, Writable } from "node:stream";
import { messageOf } from "../../../journal/base/errors.js";
import type { Project } from "../../../journal/base/location.js";
import { judgeLaunch } from "../../../journal/recording/launch.js";
import { LiveSession } from "../../../journal/recording/live-session.js";
import type { Ending } from "../../../journal/recording/recorder.js";
import type { RunResult } from "../../../journal/run/result.js";
import { openProject } from "../../system/open-project.js";
import { findPolicy } from "../../system/policy-file/load.js";
import { ProxyConversation } from "./conversation.js";
import { type HookSettings, McpHook } from "./hook.js";
import { ServerProcess } from "./server-process.js";
import { linesOf } from "./wire.js";

export interface ProxyOptions extends HookSettings {
  task?: string | undefined;
  policy?: string | undefined;
}

/** The client's end of the proxy. */
export interface Client {
  input: Readable;
  output: Writable;
  /** Says something to the person, outside the protocol. */
  report: (message: string) => void;
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** How long a server may go on after its client has left. */
const GRACE_MILLISECONDS = { idle: 5000, busy: 60_000 };

/**
 * Relays between a client and the server that `argv` starts, until one of them ends, as one recorded run.
 * `returncode` is null if the policy kept the server from starting.
 */
export async function proxy(
  project: Project,
  argv: readonly string[],
  client: Client,
  options: ProxyOptions = {},
): Promise<{ result: RunResult; returncode: number | null }> {
  const { task, policy, cwd = project.root } = options;
  // Without a policy every write is `review`, and refusing that would leave nothing to record.
  const hasPolicy = (policy ?? findPolicy(project.root)) !== undefined;
  const allowReview = options.allowReview ?? (hasPolicy ? undefined : true);
  const session = await LiveSession.start(openProject(project), {
    task,
    command: [...argv],
    integration: "mcp",
    policyFile: policy,
  });
  const hook = new McpHook(project.root, session.recorder.rules, { ...options, allowReview });
  let server: ServerProcess | undefined;
  let signalled: NodeJS.Signals | undefined;
  const stop = (signal: NodeJS.Signals): void => {
    signalled = signal;
    server?.stop(signal);
  };
  for (const signal of SIGNALS) process.on(signal, stop);
  try {
    const blocked = judgeProgram(session, argv);
    if (blocked) return { result: session.close(blocked), returncode: null };
    server = await ServerProcess.start(argv, cwd);
    if (signalled) server.stop(signalled);
    client.report(
      `Recording run ${session.recorder.id}. Calls for review ${hook.allowsReview ? "pass" : "are refused"}.`,
    );
    const code = await relay(client, server, new ProxyConversation(session, hook, client.report));
    const returncode = server.wasStopped ? 0 : code;
    const failure = { execution: "failed", error: `The server exited with code ${code}.` } as const;
    return { result: session.close(returncode === 0 ? { execution: "ok" } : failure), returncode };
  } catch (error) {
    if (!server) session.close({ execution: "error", error: messageOf(error) });
    throw error;
  } finally {
    for (const signal of SIGNALS) process.off(signal, stop);
  }
}

function judgeProgram({ recorder }: LiveSession, argv: readonly string[]): Ending | undefined {
  const { decision } = judgeLaunch(recorder, argv);
  const error = `The policy denies the server's program ${decision.subject} (${decision.rule}).`;
  return decision.action === "deny" ? { execution: "blocked", error } : undefined;
}

/** Each direction keeps its order, and a line goes on only once it is recorded. */
async function relay(
  client: Client,
  server: ServerProcess,
  conversation: ProxyConversation,
): Promise<number> {
  const toServer = async (): Promise<void> => {
    try {
      for await (const line of linesOf(client.input)) {
        const { forward, reply } = await conversation.fromClient(line);
        await send(client.output, reply);
        await send(server.input, forward);
      }
    } catch (error) {
      if (!hasEnded) client.report(`The client's messages cannot be read. ${messageOf(error)}`);
    }
    server.input.end();
    setTimeout(
      () => server.stop("SIGTERM"),
      GRACE_MILLISECONDS[conversation.isBusy ? "busy" : "idle"],
    ).unref();
  };
  let hasEnded = false;
  const sending = toServer();
  for await (const line of linesOf(server.output())) {
    await conversation.fromServer(line);
    await send(client.output, line);
  }
  // A server that has closed its output can answer nothing more, even if it lives on.
  setTimeout(() => server.stop("SIGTERM"), GRACE_MILLISECONDS.idle).unref();
  const code = await server.exit;
  hasEnded = true;
  client.input.destroy();
  await sending;
  await conversation.serverGone(`The server exited with code ${code} before it answered.`);
  return code;
}

/** Waits until the bytes are taken, so that a slow reader slows the writer. It also resolves if the reader has gone. */
function send(stream: Writable, bytes: Buffer): Promise<void> {
  return new Promise((resolve) => (bytes.length > 0 ? stream.write(bytes, () => resolve()) : resolve()));
}
