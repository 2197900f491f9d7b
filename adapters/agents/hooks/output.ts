/** What a hook has to tell the agent, in the common form. */
export interface HookOutput {
  /** Shown to the user. */
  systemMessage?: string | undefined;
  hookSpecificOutput?: {
    hookEventName: string;
    permissionDecision?: "deny" | "ask";
    permissionDecisionReason?: string;
    additionalContext?: string | undefined;
  };
}

/** One answer that says all that these do, each thing once. A refusal comes before a question. */
export function mergeOutputs(outputs: readonly (HookOutput | undefined)[]): HookOutput | undefined {
  const joined = (texts: readonly (string | undefined)[]): string | undefined =>
    [...new Set(texts.filter(Boolean))].join("\n") || undefined;
  const specific = outputs.flatMap((output) => output?.hookSpecificOutput ?? []);
  const decisive =
    specific.find(({ permissionDecision }) => permissionDecision === "deny") ??
    specific.find(({ permissionDecision }) => permissionDecision) ??
    specific[0];
  const systemMessage = joined(outputs.map((output) => output?.systemMessage));
  if (!decisive) return systemMessage === undefined ? undefined : { systemMessage };
  const additionalContext = joined(specific.map((output) => output.additionalContext));
  return { systemMessage, hookSpecificOutput: { ...decisive, additionalContext } };
}
