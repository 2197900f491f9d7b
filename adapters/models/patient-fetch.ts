import * as z from "zod";

/** Where Node and every version of undici keep the dispatcher of `fetch`, which may be the user's proxy. */
const GLOBAL_DISPATCHER = Symbol.for("undici.globalDispatcher.1");

const dispatcherSchema = z.custom<{ dispatch(options: object, handler: unknown): boolean }>(
  (value) => value instanceof Object && "dispatch" in value,
);

const dispatcher = {
  dispatch: (options: object, handler: unknown): boolean =>
    dispatcherSchema
      .parse(Reflect.get(globalThis, GLOBAL_DISPATCHER))
      .dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
};

/**
 * A `fetch` that only its signal ends, and that follows no redirect. Node's gives up after 300 seconds of silence,
 * and a local model that reads a long prompt sends not even headers until its first token.
 */
export const patientFetch: typeof fetch = (url, init) => {
  const options: object = { ...init, redirect: "manual", dispatcher };
  return fetch(url, options);
};
