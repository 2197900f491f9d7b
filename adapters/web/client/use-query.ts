import { useEffect, useState } from "preact/hooks";
import type { InputOf, OutputOf, Queries } from "../api.js";
import { onChange } from "./connection.js";
import { type Failure, failureOf, query } from "./server.js";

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
    const ask = async (): Promise<void> => {
      isOutdated = true;
      if (isAsking) return;
      isAsking = true;
      while (isOutdated) {
        isOutdated = false;
        const start = performance.now();
        const next = await query(name, input).then(
          (data) => ({ data, failure: undefined }),
          (error: unknown) => ({ failure: failureOf(error) }),
        );
        if (!isWanted) return;
        // What is on the screen stays while the server is away.
        const keepsData = next.failure?.kind === "unreachable";
        setAnswer((last) => (keepsData && last.key === key ? last : { key, ...next }));
        const rest = restMs && Math.max(restMs, (performance.now() - start) * 2);
        await new Promise((resolve) => setTimeout(resolve, rest));
        if (!isWanted) return;
      }
      isAsking = false;
    };
    void ask();
    const stop = onChange((changed) => {
      if (changed === "" || !("project" in input) || changed === input.project) void ask();
    });
    return () => {
      isWanted = false;
      stop();
    };
  }, [key]);
  const isStale = answer.key !== key;
  return { data: answer.data, failure: isStale ? undefined : answer.failure, isStale };
}
