// Passes a command's output on, and keeps its end. A terminal is never relayed: the command would lose it.
import { execFileSync, spawn } from "node:child_process";
import { closeSync, constants, fstatSync, mkdtempSync, openSync, readSync, rmSync, write } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { isatty } from "node:tty";
import { promisify } from "node:util";
import { errnoOf, messageOf } from "../../../journal/base/errors.js";

/** Far more than is stored, so that a secret of many lines is still whole when it is looked for. */
const KEPT_BYTES = 32 * 1024;
/** The most that a pipe holds. */
const PIPE_BYTES = 1024 * 1024;
const NOT_BLOCKING = constants.O_RDONLY | constants.O_NONBLOCK;
const READER_GONE = ["EPIPE", "ECONNRESET"];

export interface OutputRelay {
  /** The command's standard output and standard error. */
  fds: [number, number];
  /** Call it once the command has ended. It gives the end of each relayed stream. */
  close(): { tails: string[]; flushed: Promise<unknown> };
  /** Why some output could not be passed on, as on a full disk. The command itself never saw that error. */
  fault(): string | undefined;
}

/** `targets` are this process's descriptors for the two streams. */
export function relayOutput(targets: readonly [number, number]): OutputRelay {
  const [out, err] = targets;
  const [outFile, errFile] = [fstatSync(out), fstatSync(err)];
  // After 2>&1 both share one pipe, which keeps their order.
  const isShared = outFile.dev === errFile.dev && outFile.ino === errFile.ino;
  const relays = openRelays((isShared ? [err] : targets).filter((fd) => !isatty(fd)));
  const fdFor = (target: number): number => relays.get(isShared ? err : target)?.fd ?? target;
  return {
    fds: [fdFor(out), fdFor(err)],
    close() {
      const closed = [...relays.values()].map((relay) => relay.close());
      return {
        tails: closed.map(({ tail }) => tail),
        flushed: Promise.all(closed.map(({ flushed }) => flushed)),
      };
    },
    fault: () => [...relays.values()].map((relay) => relay.fault()).find(Boolean),
  };
}

interface Relay {
  fd: number;
  fault(): string | undefined;
  close(): { tail: string; flushed: Promise<void> };
}

/** Node's own pipes are sockets, which a script cannot open as /dev/stderr. */
function openRelays(targets: readonly number[]): Map<number, Relay> {
  let folder: string | undefined;
  try {
    if (targets.length === 0) return new Map();
    folder = mkdtempSync(join(tmpdir(), "agentdiff-output-"));
    const pathOf = (target: number): string => `${folder}/${target}`;
    execFileSync("mkfifo", targets.map(pathOf), { stdio: "ignore" });
    return new Map(targets.map((target) => [target, openRelay(pathOf(target), target)]));
  } catch {
    // The command matters more than the end of its output.
    return new Map();
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}

function openRelay(fifo: string, target: number): Relay {
  // The socket closes its own descriptor, so a second one is kept for what is left at the end.
  const [streamed, spare] = [openSync(fifo, NOT_BLOCKING), openSync(fifo, NOT_BLOCKING)];
  const fd = openSync(fifo, constants.O_WRONLY);
  const reader = new Socket({ fd: streamed, readable: true, writable: false });
  let tail = Buffer.alloc(0);
  let writing = Promise.resolve();
  let isOpen = true;
  let fault: string | undefined;
  const stopReading = (): void => {
    if (isOpen) closeSync(spare);
    isOpen = false;
    reader.destroy();
  };
  const fail = async (error: unknown): Promise<void> => {
    // If a reader such as `head` has gone, the command meets a closed pipe too.
    stopReading();
    if (fault !== undefined || READER_GONE.includes(errnoOf(error) ?? "")) return;
    fault = `agentdiff: The command's output could not be written (${messageOf(error)}).`;
    await writeAll(2, Buffer.from(`${fault}\n`)).catch(() => undefined);
  };
  const pass = (chunk: Buffer): Promise<void> => {
    tail = Buffer.concat([tail, chunk]).subarray(-KEPT_BYTES);
    writing = writing.then(() => writeAll(target, chunk)).catch(fail);
    return writing;
  };
  reader.on("error", stopReading).on("data", (chunk: Buffer) => {
    reader.pause();
    void pass(chunk).then(() => reader.resume());
  });
  return {
    fd,
    fault: () => fault,
    close() {
      closeSync(fd);
      // This emits what the socket has buffered.
      while (reader.read() !== null);
      reader.destroy();
      const rest = isOpen ? drain(spare) : { bytes: Buffer.alloc(0), isHeld: false };
      const flushed = pass(rest.bytes).then(() => {
        // A process that the command left running would die of a closed pipe, so `cat` takes over until it ends.
        if (isOpen && rest.isHeld)
          spawn("cat", {
            cwd: "/",
            env: { PATH: process.env.PATH },
            stdio: [spare, target, "ignore"],
            detached: true,
          })
            .on("error", () => undefined)
            .unref();
        stopReading();
      });
      // The first line may begin in the middle of a secret, where nothing would recognise it.
      return {
        tail: tail.length < KEPT_BYTES ? tail.toString() : tail.toString().replace(/^.*/, ""),
        flushed,
      };
    },
  };
}

/** What is in the pipe now, and whether any process can still write to it. */
function drain(fd: number): { bytes: Buffer; isHeld: boolean } {
  const buffer = Buffer.allocUnsafe(PIPE_BYTES);
  let length = 0;
  try {
    while (length < PIPE_BYTES) {
      const count = readSync(fd, buffer, length, PIPE_BYTES - length, null);
      if (count === 0) return { bytes: buffer.subarray(0, length), isHeld: false };
      length += count;
    }
  } catch (error) {
    if (errnoOf(error) !== "EAGAIN") throw error;
  }
  return { bytes: buffer.subarray(0, length), isHeld: true };
}

/** Not through `process.stdout`, whose errors end the program before the run is closed. */
async function writeAll(fd: number, bytes: Buffer): Promise<void> {
  for (let done = 0; done < bytes.length; ) {
    try {
      done += (await promisify(write)(fd, bytes, done)).bytesWritten;
    } catch (error) {
      if (errnoOf(error) !== "EAGAIN") throw error;
      await setTimeout(1);
    }
  }
}
