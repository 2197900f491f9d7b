import type { Observable } from "rxjs";
import type { Decision } from "../../../journal/events/policy.js";
import type { Labels } from "../../../journal/run/labels.js";
import type { RunResult } from "../../../journal/run/result.js";

/** What a session is for, and how its calls are judged. */
export interface SessionOptions {
  /** What the agent was asked to do. */
  task?: string | undefined;
  /** Your own names for the run, by which sets of runs are chosen. */
  labels?: Labels | undefined;
  /** False for an agent that changes no files. Nothing is captured then, and nothing can be rolled back. */
  workspace?: boolean | undefined;
  /** The names of tools that change no files. The tree is not captured around them. */
  readOnly?: readonly string[] | undefined;
  /** A policy file to use instead of the project's own. */
  policy?: string | undefined;
  /** `tool` refuses the calls that are for `review` too. By default they are recorded, and pass. */
  refuseReview?: boolean | undefined;
  /** Asks the person about a call that the policy wants asked, and says whether they agree. By default it is refused. */
  onAsk?: ((asked: Decision[]) => boolean | Promise<boolean>) | undefined;
  /** Called when something could not be recorded and the agent went on. By default, a process warning. */
  onError?: ((error: unknown) => unknown) | undefined;
}

/** A prompt, or one reply of a model. */
export interface SessionMessage {
  role: "system" | "user" | "assistant";
  content: string;
  model?: string | undefined;
  /** Token counts. `cached_input` is the part of `input` that was read from a cache, and `cache_write` the part written to one. */
  usage?: { input?: number; cached_input?: number; cache_write?: number; output?: number } | undefined;
}

/** A tool call that is about to run. */
export interface SessionCall {
  /** The model's id for the call. */
  id?: string | undefined;
  name: string;
  /** A value, or the JSON text that the model wrote. */
  args?: unknown;
  /** Overrides the session's `readOnly`, and what the tool's name suggests. */
  readOnly?: boolean | undefined;
}

/** An open run that your own code records into. */
export interface Session {
  readonly runId: string;
  /** Aborts when `stopWhen` stops the session. */
  readonly signal: AbortSignal;
  /** Stops the session at the first value or error, which is recorded as the reason. */
  stopWhen(reasons: Observable<unknown>): void;
  /** Records a prompt or a reply. */
  message(message: SessionMessage): Promise<void>;
  /** Judges a call, runs `work`, and records what it returned and changed. Throws `denied` if it is refused. */
  tool<Result>(call: SessionCall, work: (signal: AbortSignal) => Result | Promise<Result>): Promise<Result>;
  /** Records an event of your own, with any JSON data. */
  note(name: string, data?: unknown): Promise<void>;
  /** Seals the run, as failed if there is an `error`. A second call gives the same result. */
  finish(ending?: { error?: unknown }): Promise<RunResult>;
}

/** How a wrapped client gets its replies. */
export interface WrapOptions {
  /** A run of the session's project, whose replies answer in the model's place. Nothing is sent anywhere. */
  replay?: string | undefined;
}
