// One stream tells the page which projects have changed. Each query then asks again.
import { useEffect, useState } from "preact/hooks";
import { changedProjects, failureOf } from "./server.js";

const RETRY_MS = 1000;

export type Connection = "connecting" | "live" | "disconnected" | "unauthorized";

const listeners = new Set<(project: string) => void>();

/** Calls `listener` with a project's id when it changes, or with "" when any may have. */
export function onChange(listener: (project: string) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function announceChange(project: string): void {
  for (const listener of listeners) listener(project);
}

export function useConnection(): Connection {
  const [connection, setConnection] = useState<Connection>("connecting");
  useEffect(() => {
    let current = new AbortController();
    // A browser allows six connections to a server, so a hidden tab gives up its own.
    const restart = (): void => {
      current.abort();
      current = new AbortController();
      if (!document.hidden) void stayConnected(current.signal, setConnection);
    };
    restart();
    document.addEventListener("visibilitychange", restart);
  }, []);
  return connection;
}

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

async function stayConnected(signal: AbortSignal, report: (connection: Connection) => void): Promise<void> {
  while (!signal.aborted) {
    let ending: Connection = "disconnected";
    try {
      for await (const project of changedProjects(signal)) {
        report("live");
        announceChange(project);
      }
    } catch (error) {
      if (failureOf(error).kind === "unauthorized") ending = "unauthorized";
    }
    if (!signal.aborted) report(ending);
    await sleep(RETRY_MS);
  }
}
