/** How a call ended. `tool` and `input` tell apart open calls that share an id. */
export interface Outcome {
  tool?: string;
  input?: ToolInput;
  output?: string;
  /** An exit code, or a flag. */
  failed?: number | boolean | undefined;
  error?: string;
  cut_short?: "refused" | "interrupted" | undefined;
}

export type ToolInput = Record<string, unknown> | undefined;

export function failureOf(error: string, kind = ""): Outcome {
  if (/^permission\./i.test(kind) || /^The user (rejected|has specified a rule)/.test(error))
    return { error, cut_short: "refused" };
  const wasRunning = kind === "aborted" || /^Tool execution (aborted|interrupted)/.test(error);
  return { error, cut_short: wasRunning ? "interrupted" : undefined };
}
