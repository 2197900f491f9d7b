// How the page reaches its server.
import type { Actions, InputOf, OutputOf, Queries } from "../api.js";

const TOKEN_KEY = "agentdiff-token";

/** A request that failed, with what to do about it. */
export class Failure extends Error {
  readonly kind: "unreachable" | "unauthorized" | "refused";
  readonly hint: string;

  constructor(kind: Failure["kind"], message: string, hint = "") {
    super(message);
    this.kind = kind;
    this.hint = hint;
  }
}

export function failureOf(error: unknown): Failure {
  if (error instanceof Failure) return error;
  return new Failure("unreachable", "The server does not answer.", 'Check that "agentdiff ui" still runs.');
}

/** Moves the token out of the address, so that a copied link or a screenshot does not carry it. */
export async function takeToken(): Promise<void> {
  const given = new URLSearchParams(location.search);
  history.replaceState(null, "", `/${location.hash}`);
  const ticket = given.get("ticket");
  const reply = ticket === null ? undefined : await fetch("/ticket", { method: "POST", body: ticket });
  const token = reply?.ok ? await reply.text() : given.get("token");
  if (token) localStorage.setItem(TOKEN_KEY, token);
}

export async function query<Name extends keyof Queries>(
  name: Name,
  input: InputOf<Queries[Name]>,
): Promise<OutputOf<Queries[Name]>> {
  return bodyOf(await request(`${name}?${new URLSearchParams({ input: JSON.stringify(input) })}`));
}

export async function act<Name extends keyof Actions>(
  name: Name,
  input: InputOf<Actions[Name]>,
): Promise<OutputOf<Actions[Name]>> {
  return bodyOf(await request(name, { method: "POST", body: JSON.stringify(input) }));
}

/** The server's lines as they come: an empty one at once, then the id of each project that changes. */
export async function* changedProjects(signal: AbortSignal): AsyncGenerator<string> {
  const { body } = await request("live", { signal });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    yield* lines;
  }
}

async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const token = encodeURIComponent(localStorage.getItem(TOKEN_KEY) ?? "none");
  const response = await fetch(`/api/${path}`, { ...init, headers: { Authorization: `Bearer ${token}` } });
  if (response.ok) return response;
  if (response.status === 401) throw new Failure("unauthorized", "This page has no valid token.");
  const { message, hint } = await bodyOf<{ message: string; hint?: string }>(response).catch(() => ({
    message: `The server answered ${response.status}.`,
    hint: "",
  }));
  throw new Failure("refused", message, hint);
}

function bodyOf<Body>(response: Response): Promise<Body> {
  // oxlint-disable-next-line typescript/no-unsafe-return -- the page and its server are built from the same types
  return response.json();
}
