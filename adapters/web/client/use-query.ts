import { useEffect, useState } from "preact/hooks";
import type { InputOf, OutputOf, Queries } from "../api.js";
import { onChange, sleep } from "./connection.js";
import { type Failure, failureOf, query } from "./server.js";

/** After a change, the queries that rest let the others go first. */
const YIELD_MS = 250;

export interface Answer<Data> {
  data?: Data | undefined;
  failure?: Failure | undefined;
  /** `data` answers an earlier input. */
  isStale: boolean;
}

/**
 * Asks the server, and again whenever the input's project changes. One request is under way at a time, so a busy agent
 * cannot queue them up. With `restMs`, the server also gets that long between two, and longer after a slow one.
 */
export function useQuery<Name extends keyof Queries>(
  name: Name,
  input: InputOf<Queries[Name]>,
  restMs = 0,
): Answer<OutputOf<Queries[Name]>> {
  const key = JSON.stringify([name, input]);
  const [answer, setAnswer] = useState<{ key?: string; data?: OutputOf<Queries[Name]>; failure?: Failure }>(
    {},
  );
  useEffect(() => {
    let [isWanted, isAsking, isOutdated] = [true, false, false];
    const askOnce = async (): Promise<void> => {
      const next = await query(name, input).then(
        (data) => ({ data, failure: undefined }),
        (error: unknown) => ({ failure: failureOf(error) }),
      );
      // What is on the screen stays while the server is away, and is not drawn again if it is the same.
      const isKept = (last: object): boolean =>
        next.failure
          ? next.failure.kind === "unreachable"
          : JSON.stringify(last) === JSON.stringify({ key, ...next });
      if (isWanted) setAnswer((last) => (last.key === key && isKept(last) ? last : { key, ...next }));
    };
    const ask = async (waitMs: number): Promise<void> => {
      isOutdated = true;
      if (isAsking) return;
      isAsking = true;
      if (waitMs > 0) await sleep(waitMs);
      while (isOutdated && isWanted) {
        isOutdated = false;
        const start = performance.now();
        await askOnce();
        if (restMs > 0) await sleep(Math.max(restMs, (performance.now() - start) * 2));
      }
      isAsking = false;
    };
    void ask(0);
    const stop = onChange((changed) => {
      if (changed === "" || !("project" in input) || changed === input.project) void ask(restMs && YIELD_MS);
    });
    return () => {
      isWanted = false;
      stop();
    };
  }, [key]);
  const isStale = answer.key !== key;
  return { data: answer.data, failure: isStale ? undefined : answer.failure, isStale };
}
