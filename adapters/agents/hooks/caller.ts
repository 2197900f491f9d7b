import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import type { Project } from "../../../journal/base/location.js";
import { parentOf, reader } from "../../system/processes/identity.js";
import { CLIENT_VARIABLE } from "../daemon/client.js";

const LAUNCHERS = /^-?(sh|bash|dash|zsh|ksh|fish|csh|tcsh|nu|busybox|npm|npx|timeout)$/;

/** The process that the agent started for a hook. The resident recorder answers for it, from another process. */
export interface Caller {
  env: NodeJS.ProcessEnv;
  /** Undefined if the agent has removed that folder. */
  cwd: string | undefined;
  /** The pid of the process that started it. */
  parent: number;
  /**
   * The same each time that one hook's input is handled, which is twice if the recorder dies before it answers.
   * It goes into the key of each event that a call's id does not already make unique.
   */
  delivery: string;
  /** Is told the hook's projects before anything is recorded. */
  onProjects?: (projects: readonly Project[]) => Promise<void> | void;
}

export function thisProcess(): Caller {
  const [parent, delivery = randomUUID()] = process.env[CLIENT_VARIABLE]?.split(" ") ?? [];
  return { env: process.env, cwd: currentFolder(), parent: Number(parent) || process.ppid, delivery };
}

/** The agent's process: the nearest ancestor that is not a shell or launcher of this hook. */
export function agentPid({ parent }: Caller): number {
  let pid = parent;
  while (pid > 1 && isLauncher(reader.commandOf(pid))) pid = parentOf(pid) ?? 1;
  return pid;
}

function isLauncher(command: string): boolean {
  const [program = ""] = command.split(" ", 1);
  return LAUNCHERS.test(basename(program)) && /\bhooks handle\b/.test(command);
}

function currentFolder(): string | undefined {
  try {
    return process.cwd();
  } catch {
    return undefined;
  }
}
