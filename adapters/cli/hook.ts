import { text } from "node:stream/consumers";
import { type Agent, GATES } from "../hooks/agents.js";
import { handleHook } from "../hooks/handle.js";
import { malformed, parseInput } from "../hooks/input.js";
import { recordIn } from "../hooks/log.js";
import type { ProjectOptions } from "../project.js";
import { EXIT, reportError } from "./exit.js";

/** To both agents, this exit code means "stop what you were about to do". */
const BLOCK = 2;

/** Answers the hook event on standard input. What cannot be recorded is not let through. */
export async function answerHook(agent: Agent, options: ProjectOptions): Promise<void> {
  if (process.stdin.isTTY) throw malformed("is a terminal");
  const json = await text(process.stdin);
  try {
    const output = await handleHook(agent, parseInput(json), options);
    if (output) process.stdout.write(`${JSON.stringify(output)}\n`);
  } catch (error) {
    reportError("agentdiff could not record this", error);
    // An event that cannot be told may be a gate.
    const { hook_event_name: event } = recordIn(json);
    process.exitCode = typeof event !== "string" || GATES.includes(event) ? BLOCK : EXIT.failure;
  }
}
