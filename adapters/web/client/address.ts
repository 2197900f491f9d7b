// All that the page shows follows from its address, such as `#/run?project=…&run=…&prompt=2`.
import { useEffect, useState } from "preact/hooks";

export type Screen = "" | "run" | "file" | "blame" | "compare" | "search";

export type Params = Record<string, string | number | null | undefined>;

export interface Address {
  screen: string;
  params: Partial<Record<string, string>>;
}

export function addressOf(screen: Screen, params: Params = {}): string {
  const given = Object.entries(params).flatMap(([key, value]) =>
    value === undefined || value === null || value === "" ? [] : [[key, String(value)]],
  );
  return `#/${screen}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`;
}

export function go(screen: Screen, params: Params): void {
  location.assign(addressOf(screen, params));
}

/** Like `go`, for a change that is too small for the back button, such as a typed letter. */
export function amend(screen: Screen, params: Params): void {
  location.replace(addressOf(screen, params));
}

export function useAddress(): Address {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const read = (): void => setHash(location.hash);
    addEventListener("hashchange", read);
    read();
  }, []);
  const [, screen = "", search] = /^#\/([^?]*)\??(.*)$/.exec(hash) ?? [];
  return { screen, params: Object.fromEntries(new URLSearchParams(search)) };
}

export function numberIn(param: string | undefined): number | undefined {
  return param !== undefined && /^\d+$/.test(param) ? Number(param) : undefined;
}
