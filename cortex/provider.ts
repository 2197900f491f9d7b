import { type ErrorCode, JournalError } from "../journal/base/errors.js";
import type { Usage } from "../journal/events/transcript.js";

export interface ToolDefinition {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: object;
}

/** What a model may call before it answers. */
export interface Toolbox {
  definitions: ToolDefinition[];
  /** `args` is the model's JSON text. A mistake in it is explained in the result, and not thrown. */
  call(name: string, args: string): Promise<string>;
  /** Another call would bring nothing. */
  isSpent(): boolean;
}

export interface ModelRequest {
  system: string;
  prompt: string;
  /** Only for a provider that takes tools. */
  tools?: Toolbox;
  /** Leave it out for the provider's default: not every provider can set a limit. */
  maxOutputTokens?: number;
  previousResponseId?: string;
  signal?: AbortSignal;
  /** Receives the answer's text as it arrives. It is untrusted, and not escaped. */
  onText?: (text: string) => void;
}

export interface ModelAnswer {
  /** All that `onText` received. */
  text: string;
  /** The model that answered. Unknown when a client chose it and did not say which. */
  model: string | undefined;
  /** `input` includes cached tokens, and `output` includes reasoning. */
  usage: Usage;
  responseId?: string;
  /** What the user should know about an answer that did arrive. */
  warnings: string[];
}

/** A header that an SDK takes from the environment. It is sent only to the address that the environment names. */
export interface EnvironmentHeader {
  name: string;
  variable: string;
  sent: boolean;
}

/** What a request would send, and where. It holds no key. */
export type RequestPreview =
  | { transport: "http"; url: string; body: object; headers?: EnvironmentHeader[] }
  | { transport: "process"; argv: string[]; env: Record<string, string>; stdin: string };

export interface Provider {
  readonly name: string;
  /** The model that is asked for. Unknown when the choice is left to a client. */
  readonly model: string | undefined;
  readonly takesTools: boolean;
  /** Needs no key and contacts nothing. Throws the usage errors that `ask` would. */
  preview(request: ModelRequest): RequestPreview;
  /** Resolves with a whole answer only. Anything less is a `ProviderError`. */
  ask(request: ModelRequest): Promise<ModelAnswer>;
}

export interface Embedder {
  readonly model: string;
  /** One vector for each text, in order, all of one length. */
  embed(texts: readonly string[], signal?: AbortSignal): Promise<number[][]>;
}

/** Why a model gave no whole answer. */
export type ProviderFault =
  | "missing-key"
  | "rejected-key"
  | "unknown-model"
  | "rate-limit"
  | "timeout"
  | "refusal"
  | "cut-off"
  | "empty-answer"
  | "broken-stream"
  | "unreachable"
  | "context-too-small"
  | "missing-executable"
  | "cancelled"
  | "failed";

const CODES: Partial<Record<ProviderFault, ErrorCode>> = {
  unreachable: "network",
  "missing-executable": "launch",
};

/** A model gave no whole answer. `fault` says why. */
export class ProviderError extends JournalError {
  readonly fault: ProviderFault;
  /** The text and usage that arrived before the fault, for the journal. */
  readonly partial: ModelAnswer;

  constructor(fault: ProviderFault, message: string, options: { hint: string; partial: ModelAnswer }) {
    super(CODES[fault] ?? "provider", message, options);
    this.fault = fault;
    this.partial = options.partial;
  }
}
