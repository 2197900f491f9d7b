// What an application and its recorder process send each other.
import type { ErrorCode } from "../../../journal/base/errors.js";
import type { Project } from "../../../journal/base/location.js";
import type { Draft } from "../../../journal/events/catalog.js";
import type { Decision } from "../../../journal/events/policy.js";
import type { Rules } from "../../../journal/events/run.js";
import type { CallRequest, CallResult } from "../../../journal/recording/calls.js";
import type { Ending } from "../../../journal/recording/recorder.js";
import type { SessionOpening } from "../../../journal/recording/session.js";
import type { RunResult } from "../../../journal/run/result.js";
import type { Call } from "../../../journal/run/transcript.js";
import type { ModelRequest } from "./model-api.js";
import type { RecordedReply } from "./recorded-replies.js";

export interface Enforcing {
  enforce: boolean;
  refuseReview?: boolean | undefined;
}

/** What can be done to an open session. */
interface Signatures {
  record: (drafts: Draft[]) => void;
  beginPrompt: () => void;
  announce: (call: CallRequest) => void;
  request: (input: { call: CallRequest; options: Enforcing; canAsk: boolean }) => Decision | undefined;
  answer: (outcome: CallResult) => void;
  nextTurn: () => number;
  digest: (request: ModelRequest) => Record<string, string>;
  recordedReplies: (run: string) => RecordedReply[];
  calls: () => Call[];
  suspend: () => void;
  resume: () => void;
  close: (ending: Ending | "paused") => RunResult;
}

export type Operation = keyof Signatures;
export type Input<Name extends Operation> = Parameters<Signatures[Name]>[0];
export type Output<Name extends Operation> = ReturnType<Signatures[Name]>;

export type Order<Names extends Operation = Operation> = {
  [Name in Names]: { kind: "do"; session: number; operation: Name; input: Input<Name> };
}[Names];

export interface OpenOrder {
  kind: "open";
  session: number;
  project: Project;
  opening: SessionOpening;
  env: NodeJS.ProcessEnv;
}

export interface Opened {
  runId: string;
  rules: Rules;
}

export type ToRecorder<Names extends Operation = Operation> =
  | { kind: "order"; ticket: number; order: OpenOrder | Order<Names> }
  | { kind: "consent"; ticket: number; agreed: boolean }
  | { kind: "exit" };

export type FromRecorder =
  | { kind: "done"; ticket: number; output: unknown }
  | { kind: "failed"; ticket: number; message: string; code?: ErrorCode; hint?: string }
  | { kind: "ask"; ticket: number; asked: Decision[] };
