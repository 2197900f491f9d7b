// On a large tree, a second thread checks folders from last to first while the scan goes from first to last.
// The scan never waits for it, and checks any folder that the thread has not found untouched.
import { availableParallelism } from "node:os";
import type { Worker } from "node:worker_threads";
import { startOptionalWorker } from "../base/worker.js";
import { fingerprintsAndNames } from "./folder-record.js";

/** About 15,000 entries. Below that, the scan ends before the thread has saved its start-up time. */
const WORTH_A_THREAD_BYTES = 2_000_000;

export const FOLDER = { unseen: 0, claimed: 1, untouched: 2 } as const;

/** The message that the thread receives. */
export interface StatJob {
  root: string;
  folders: string[];
  /** The stat fingerprints and names from each folder's cache record, concatenated, and the offset where each ends. */
  records: SharedArrayBuffer;
  ends: number[];
  /** One of `FOLDER` for each folder. */
  states: SharedArrayBuffer;
}

/** Says whether the thread found that a folder and its files still match their stat fingerprints. */
export type IsUntouched = (folder: string) => boolean;

/** One thread serves all of a process's captures. */
let thread: Worker | undefined;

export function startStatWorker(root: string, cached: ReadonlyMap<string, Buffer>): IsUntouched {
  const size = [...cached.values()].reduce((sum, { length }) => sum + length, 0);
  if (size < WORTH_A_THREAD_BYTES || availableParallelism() < 2) return () => false;
  // The thread starts up while its job is prepared.
  thread ??= startOptionalWorker(new URL("./stat-worker-thread.js", import.meta.url));
  const folders = [...cached.keys()];
  const prefixes = [...cached.values()].map(fingerprintsAndNames);
  const records = new SharedArrayBuffer(prefixes.reduce((sum, { length }) => sum + length, 0));
  const bytes = new Uint8Array(records);
  const ends: number[] = [];
  for (const prefix of prefixes) {
    bytes.set(prefix, ends.at(-1));
    ends.push((ends.at(-1) ?? 0) + prefix.length);
  }
  const job: StatJob = { root, folders, records, ends, states: new SharedArrayBuffer(folders.length) };
  thread?.postMessage(job);

  const states = new Uint8Array(job.states);
  const indexes = new Map(folders.map((folder, index) => [folder, index]));
  return (folder) => {
    const index = indexes.get(folder);
    return index !== undefined && Atomics.exchange(states, index, FOLDER.claimed) === FOLDER.untouched;
  };
}

export function stopStatWorker(): void {
  void thread?.terminate();
  thread = undefined;
}
