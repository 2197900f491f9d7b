import { fstatSync, readSync } from "node:fs";
import { errnoOf } from "../../journal/base/errors.js";
import type { Project } from "../../journal/base/location.js";
import { escapeLine } from "../../journal/base/text.js";
import type { Agent } from "../../journal/recording/agents.js";
import { isRecorderOff } from "../agents/daemon/client.js";
import { thisProgram } from "../agents/daemon/hook-command.js";
import { thisProcess } from "../agents/hooks/caller.js";
import { handleHook } from "../agents/hooks/handle.js";
import { eventOf, malformed, parseInput } from "../agents/hooks/input.js";
import type { HookOutput } from "../agents/hooks/output.js";
import { BLOCKING_EVENTS } from "../agents/hooks/profiles/common.js";
import { answerLine, PROFILES } from "../agents/hooks/profiles/index.js";
import type { ProjectOptions } from "../system/project.js";
import { describeError, EXIT, reportError } from "./exit.js";

/** To every agent, this exit code means "stop what you were about to do". */
const BLOCK = 2;
const FAILED = "agentdiff could not record this";

/** Answers the hook event on standard input. A prompt or call that cannot be recorded is blocked. */
export async function answerHook(installedFor: Agent, options: ProjectOptions): Promise<void> {
  if (fstatSync(0).isCharacterDevice() && process.stdin.isTTY) throw malformed("is a terminal");
  const json = new TextDecoder().decode(await readInput());
  try {
    const input = parseInput(json, installedFor);
    const projects: Project[] = [];
    const onProjects = (found: readonly Project[]): void => void projects.push(...found);
    const output = await handleHook(input.agent, input, options, { ...thisProcess(), onProjects });
    if (input.hook_event_name !== "SessionEnd" && !isRecorderOff()) {
      const { startRecorder } = await import("../agents/daemon/control.js");
      for (const project of projects) await startRecorder(project, thisProgram());
    }
    await print(answerLine(input.agent, output));
  } catch (error) {
    reportError(FAILED, error);
    // An event of unknown type may be one that must block.
    const { agent, event } = eventOf(json, installedFor);
    process.exitCode = event === undefined || BLOCKING_EVENTS.includes(event) ? BLOCK : EXIT.failure;
    if (event === "PreToolUse" && PROFILES[agent].hidesErrors)
      await print(answerLine(agent, refusalFor(error)));
  }
}

function refusalFor(error: unknown): HookOutput {
  const permissionDecisionReason = `${FAILED}: ${escapeLine(describeError(error).line)}`;
  return {
    hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason },
  };
}

async function print(line: string): Promise<void> {
  if (line === "") return;
  (await import("./stdio.js")).tolerateClosedPipe();
  process.stdout.write(`${line}\n`);
}

/**
 * Setting up `process.stdin` takes longer than reading an event, so it is used only after EAGAIN on a non-blocking
 * pipe.
 */
async function readInput(): Promise<Buffer> {
  const chunks: Buffer[] = [];
  const scratch = Buffer.allocUnsafe(65_536);
  try {
    for (let count = readSync(0, scratch); count > 0; count = readSync(0, scratch))
      chunks.push(Buffer.from(scratch.subarray(0, count)));
  } catch (error) {
    if (errnoOf(error) !== "EAGAIN") throw error;
    const { buffer } = await import("node:stream/consumers");
    chunks.push(await buffer(process.stdin));
  }
  return Buffer.concat(chunks);
}
