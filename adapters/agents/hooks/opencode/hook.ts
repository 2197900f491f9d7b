import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";

/** Defined at the top of the built file, where the installation fills it in. */
declare const COMMAND: string;

export interface HookAnswer {
  /** Why the command failed. */
  failure?: string | undefined;
  forUser?: string | undefined;
  forModel?: string | undefined;
  refusal?: string | undefined;
}

export async function runHook(payload: object): Promise<HookAnswer> {
  // OpenCode 2 signals its whole process group as it exits, when the hook for the turn's end may still be running.
  const child = spawn("/bin/sh", ["-c", COMMAND], { cwd: "/", detached: true });
  child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  const exit = new Promise((resolve, reject) => child.on("close", resolve).on("error", reject));
  try {
    const [code, stdout, stderr] = await Promise.all([exit, text(child.stdout), text(child.stderr)]);
    if (code !== 0) return { failure: stderr.trim() || "AgentDiff could not record this." };
    const answer: unknown = JSON.parse(stdout.trim() || "{}");
    return {
      forUser: textAt(answer, "systemMessage"),
      forModel: textAt(answer, "hookSpecificOutput", "additionalContext"),
      refusal: textAt(answer, "hookSpecificOutput", "permissionDecisionReason"),
    };
  } catch (error) {
    return { failure: String(error) };
  }
}

function textAt(value: unknown, key?: string, ...rest: string[]): string | undefined {
  if (key === undefined) return typeof value === "string" ? value : undefined;
  return value instanceof Object ? textAt(Reflect.get(value, key), ...rest) : undefined;
}
