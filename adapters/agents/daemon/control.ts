// Starting, stopping and describing a project's recorder, from another process.
import { spawn } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errnoOf } from "../../../journal/base/errors.js";
import { type Project, storeDirectory } from "../../../journal/base/location.js";
import type { ProcessId } from "../../../journal/events/process.js";
import { isAlive } from "../../system/processes/identity.js";
import { isRecorderOff } from "./client.js";
import {
  installedAt,
  isRunning,
  type RecorderStatus,
  readStatus,
  recorderFolder,
  startFailure,
} from "./folder.js";

/** A start that has not led to a recorder is not tried again for this long. */
const RETRY_AFTER_MS = 60_000;
const STARTING_MS = 5000;
const GRACE_MS = 2000;
/** By default V8 keeps 48 MB for young objects, and lets garbage pile up to four times the live heap. */
const NODE_FLAGS = ["--max-semi-space-size=4", "--heap-growing-percent=30"];
/** By default glibc keeps the large buffers that a walk has freed, apart for each thread. */
const MALLOC_SETTINGS = { MALLOC_MMAP_THRESHOLD_: "131072", MALLOC_ARENA_MAX: "2" };

/** Whether a project's resident recorder runs. The details are there only if it does. */
export interface DaemonStatus extends Partial<Omit<RecorderStatus, "process" | "installed">> {
  running: boolean;
  pid: number | null;
  root: string;
  /** False under `AGENTDIFF_DAEMON=off`. */
  enabled: boolean;
  /** Why the last start failed. */
  error: string | null;
}

/** Starts the project's recorder unless it runs, and does not wait for it. Hooks work without, so this never throws. */
export async function startRecorder(project: Project, program: string): Promise<void> {
  // Inside `agentdiff run` it would be one of the command's processes, and outlive it.
  if (process.env.AGENTDIFF_RUN || !existsSync(storeDirectory(project))) return;
  const folder = recorderFolder(project);
  try {
    // Of two installations the later one wins, so that they do not replace each other in turns.
    const running = readStatus(folder);
    if (running && running.installed < (installedAt(program) ?? 0)) await end(running.process);
    if (isRunning(folder) || !claimStart(folder)) return;
    // It takes on each hook's environment. Until the first, it needs only what finds `mkfifo` and the user's policy.
    const { PATH, HOME, XDG_CONFIG_HOME, AGENTDIFF_DAEMON_IDLE_SECONDS } = process.env;
    spawn(process.execPath, [...NODE_FLAGS, program, "daemon", "serve", project.root, project.home], {
      cwd: "/",
      env: {
        PATH: `${PATH ?? ""}:/usr/bin:/bin`,
        HOME,
        XDG_CONFIG_HOME,
        AGENTDIFF_DAEMON_IDLE_SECONDS,
        ...MALLOC_SETTINGS,
      },
      detached: true,
      stdio: "ignore",
    })
      .on("error", () => undefined)
      .unref();
  } catch (error) {
    if (!errnoOf(error)) throw error;
  }
}

export async function daemonStatus(project: Project): Promise<DaemonStatus> {
  const folder = recorderFolder(project);
  const status = await statusOnceStarted(folder);
  const always = { root: project.root, enabled: !isRecorderOff(), error: startFailure(folder) || null };
  if (!status) return { running: false, pid: null, ...always };
  const { process: id, installed: _, ...details } = status;
  return { running: true, pid: id.pid, ...always, ...details };
}

/** Ends the project's recorder, and returns the pid that it had. The next hook starts another. */
export async function stopRecorder(project: Project): Promise<number | null> {
  const folder = recorderFolder(project);
  const status = await statusOnceStarted(folder);
  if (status) await end(status.process);
  if (!isRunning(folder)) rmSync(folder, { recursive: true, force: true });
  return status?.process.pid ?? null;
}

/** Only one of several hooks that arrive together gets to start it. */
function claimStart(folder: string): boolean {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (![folder, dirname(folder)].every(isPrivate)) return false;
  const marker = join(folder, "starting");
  if (millisecondsSinceStart(folder) > RETRY_AFTER_MS) rmSync(marker, { force: true });
  writeFileSync(marker, "", { flag: "wx", mode: 0o600 });
  return true;
}

function isPrivate(folder: string): boolean {
  const stat = lstatSync(folder);
  return stat.isDirectory() && stat.uid === process.getuid?.() && (stat.mode & 0o077) === 0;
}

function millisecondsSinceStart(folder: string): number {
  return Math.abs(Date.now() - (statSync(join(folder, "starting"), { throwIfNoEntry: false })?.mtimeMs ?? 0));
}

async function statusOnceStarted(folder: string): Promise<RecorderStatus | undefined> {
  while (millisecondsSinceStart(folder) < STARTING_MS && !startFailure(folder)) await sleep(20);
  return readStatus(folder);
}

/** It finishes the hook that it is answering, unless it is hung. */
async function end(id: ProcessId): Promise<void> {
  for (const signal of ["SIGTERM", "SIGKILL"]) {
    try {
      if (isAlive(id)) process.kill(id.pid, signal);
    } catch (error) {
      if (errnoOf(error) !== "ESRCH") throw error;
    }
    for (const deadline = Date.now() + GRACE_MS; isAlive(id) && Date.now() < deadline; ) await sleep(10);
  }
}
