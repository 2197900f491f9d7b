import { constants } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import type { ProcessEnd, ProcessId } from "../../../journal/events/process.js";
import { identify, reader } from "./identity.js";
import { relayOutput } from "./output-relay.js";
import { ProcessTree } from "./process-tree.js";
import { relaySignals, suspendJob } from "./signals.js";
import { type Exit, type StartedProcess, start, whyNotStarted } from "./start.js";
import { GRACE_SECONDS, stopAll } from "./stop.js";

/** A timer that is set for longer fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

export interface LaunchOptions {
  argv: readonly string[];
  cwd: string;
  /** Added to the inherited environment. Descendants are recognised by its `AGENTDIFF_RUN`. */
  env: Record<string, string>;
  stdout: "inherit" | "stderr";
  timeoutSeconds: number | undefined;
  observePorts: boolean;
  onStart: (process: ProcessId | null) => void;
  /** Gets the end of each stream that is not a terminal, and the cause if some of it could not be written. */
  onOutput?: (tails: string[], fault: string | undefined) => void;
}

/** Runs a command on this process's terminal, and reports how it ended and what it left running. */
export async function launch(options: LaunchOptions): Promise<ProcessEnd> {
  const relay = relayOutput([options.stdout === "stderr" ? 2 : 1, 2]);
  const stopping = new AbortController();
  try {
    return await supervise(options, relay.fds, stopping);
  } finally {
    const { tails, flushed } = relay.close();
    // A reader that has stalled must not hold up a run that was told to end.
    const patience = stopping.signal.aborted ? [delay(GRACE_SECONDS * 1000, undefined, { ref: false })] : [];
    await Promise.race([flushed, ...patience]);
    options.onOutput?.(tails, relay.fault());
  }
}

async function supervise(
  options: LaunchOptions,
  output: readonly [number, number],
  stopping: AbortController,
): Promise<ProcessEnd> {
  const run = options.env.AGENTDIFF_RUN;
  const processTree = ProcessTree.fromNow(run === undefined ? undefined : `AGENTDIFF_RUN=${run}`);
  let agent: StartedProcess | undefined;
  let ending: Promise<unknown> | undefined;
  const end = (signal: NodeJS.Signals): void => {
    stopping.abort();
    ending ??= stopAll(() => processTree.sample(), signal, GRACE_SECONDS).then(() => agent?.kill("SIGKILL"));
  };
  let timedOut = false;
  const expire = (): void => {
    timedOut = ending === undefined;
    end("SIGTERM");
  };

  const stopRelaying = relaySignals({ send: (signal) => agent?.kill(signal), end });
  const sampler = setInterval(() => {
    const isStopped = processTree
      .sample()
      .some(({ pid, state }) => pid === agent?.pid && state === "stopped");
    if (isStopped && !ending) suspendJob();
  }, reader.sampleMilliseconds);
  const limit = options.timeoutSeconds;
  const timer = limit === undefined ? undefined : setTimeout(expire, Math.min(limit * 1000, LONGEST_TIMER));
  try {
    agent = start({ ...options, output });
    if (agent.pid === undefined) return notStarted(await agent.exit, options);
    const id = identify(agent.pid);
    if (id) processTree.adopt(id);
    try {
      options.onStart(id);
    } catch (error) {
      // An agent whose start cannot be recorded must not go on unwatched.
      end("SIGTERM");
      await ending;
      throw error;
    }
    const exit = await agent.exit;
    clearTimeout(timer);
    await ending;
    return {
      ...outcomeOf(exit),
      timed_out: timedOut,
      ...(await leftBehind(processTree, options.observePorts)),
    };
  } finally {
    clearInterval(sampler);
    clearTimeout(timer);
    stopRelaying();
  }
}

function outcomeOf(exit: Exit): Pick<ProcessEnd, "returncode" | "signal" | "duration_seconds" | "error"> {
  return {
    returncode: exit.signal ? 128 + constants.signals[exit.signal] : (exit.exitCode ?? null),
    signal: exit.signal ?? null,
    duration_seconds: Math.round(exit.durationMs) / 1000,
    error: null,
  };
}

async function leftBehind(
  processTree: ProcessTree,
  observePorts: boolean,
): Promise<Pick<ProcessEnd, "spawned" | "survivors" | "ports">> {
  const living = await processTree.survivors();
  return {
    spawned: processTree.spawned,
    survivors: living.map(({ pid, start }) => ({ pid, start, command: reader.commandOf(pid) })),
    ports: observePorts ? reader.portsOf(living.map(({ pid }) => pid)) : [],
  };
}

function notStarted(exit: Exit, { argv: [program = ""], cwd }: LaunchOptions): ProcessEnd {
  const error = `Could not start "${program}": ${whyNotStarted(exit.cause, program, cwd)}.`;
  return {
    ...outcomeOf(exit),
    returncode: null,
    timed_out: false,
    error,
    spawned: 0,
    survivors: [],
    ports: [],
  };
}
