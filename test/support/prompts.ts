import { handleHook } from "../../adapters/agents/hooks/handle.js";
import { parseInput } from "../../adapters/agents/hooks/input.js";

/** A Claude Code conversation in a workbench, whose hooks the test fires in this process. */
export function converse(bench, session_id = "s") {
  let calls = 0;
  const fire = (hook_event_name, more = {}) =>
    handleHook(
      "claude",
      parseInput(JSON.stringify({ session_id, cwd: bench.root, hook_event_name, ...more })),
      {
        store: bench.store,
      },
    );
  /** Runs a shell line as a call that never reports back. */
  async function begin(command) {
    const call = { tool_use_id: `call-${++calls}`, tool_name: "Bash", tool_input: { command } };
    await fire("PreToolUse", call);
    return { ...call, tool_response: { stdout: bench.sh(command) } };
  }
  return {
    fire,
    begin,
    /** One prompt, with a step for each shell line. Returns what the agent was told with the prompt. */
    prompt: async (prompt, ...commands) => {
      const reply = await fire("UserPromptSubmit", { prompt });
      for (const command of commands) await fire("PostToolUse", await begin(command));
      await fire("Stop");
      return reply?.hookSpecificOutput?.additionalContext;
    },
  };
}
