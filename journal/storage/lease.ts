// A run is live while its lease is held. A lease is a kernel lock, which dies with its process. The short
// processes of a hook cannot hold one, so their lease names the agent's process instead.
import { closeSync, existsSync, openSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tryLock, waitForLockSync } from "fs-native-extensions";
import { storeFailure } from "../base/store-errors.js";
import { type ProcessId, processIdSchema } from "../events/process.js";
import type { Store } from "./store.js";

/** Takes a run's lease for this process or for `owner`, and returns the function that releases it. */
export function takeLease(store: Store, run: string, owner?: ProcessId): () => void {
  try {
    writeFileSync(leasePath(store, run), owner ? JSON.stringify(owner) : "", { mode: 0o600 });
    if (owner) return () => undefined;
    const fd = openSync(leasePath(store, run), "r+");
    waitForLockSync(fd);
    let isHeld = true;
    return () => {
      // A second close could hit a descriptor that has been reused since.
      if (isHeld) closeSync(fd);
      isHeld = false;
    };
  } catch (error) {
    throw storeFailure(store.directory, error);
  }
}

export function dropLease(store: Store, run: string): void {
  rmSync(leasePath(store, run), { force: true });
}

export function isLive(store: Store, run: string): boolean {
  const path = leasePath(store, run);
  try {
    const text = readFileSync(path, "utf8");
    return text === ""
      ? isLocked(path)
      : store.ports.processes.isAlive(processIdSchema.parse(JSON.parse(text)));
  } catch {
    // No lease, or one that its owner died while writing.
    return false;
  }
}

/** The process that a lease names. Undefined for a kernel lock, or if there is no lease. */
export function leaseOwner(store: Store, run: string): ProcessId | undefined {
  try {
    return processIdSchema.parse(JSON.parse(readFileSync(leasePath(store, run), "utf8")));
  } catch {
    return undefined;
  }
}

/** Whether a lease exists, held or not. A recorder that died leaves its lease behind. */
export function hasLease(store: Store, run: string): boolean {
  return existsSync(leasePath(store, run));
}

/** The runs that have been neither closed nor paused, live or not. */
export function leasedRuns(store: Store): string[] {
  const folder = join(store.directory, "leases");
  return existsSync(folder) ? readdirSync(folder) : [];
}

function isLocked(path: string): boolean {
  const fd = openSync(path, "r");
  try {
    return !tryLock(fd, { shared: true });
  } finally {
    closeSync(fd);
  }
}

function leasePath(store: Store, run: string): string {
  return join(store.directory, "leases", run);
}
