import { JournalError } from "../../../journal/base/errors.js";
import { isObject, type JsonObject, jsonText, parseJson, TooDeep } from "../../../journal/base/exact-json.js";
import type { Agent } from "../../../journal/recording/agents.js";
import { type HookInput, inputSchema } from "./common-form.js";
import { PROFILES, senderOf } from "./profiles/index.js";

export function parseInput(json: string, installedFor: Agent = "claude", env = process.env): HookInput {
  const { agent, payload } = inCommonForm(json, installedFor, env);
  const { data, error } = inputSchema.safeParse(payload);
  if (data) return { ...data, agent, installed_for: installedFor };
  throw malformed(`has no valid "${error.issues[0]?.path.join(".")}"`);
}

/** The sender and the event of an input that may be unusable otherwise. */
export function eventOf(json: string, installedFor: Agent): { agent: Agent; event: string | undefined } {
  try {
    const { agent, payload } = inCommonForm(json, installedFor, process.env);
    return { agent, event: jsonText(payload.hook_event_name) || undefined };
  } catch {
    return { agent: installedFor, event: undefined };
  }
}

function inCommonForm(
  json: string,
  installedFor: Agent,
  env: NodeJS.ProcessEnv,
): { agent: Agent; payload: JsonObject } {
  const own = parsePayload(json);
  const agent = senderOf(own, installedFor);
  const { events, translate } = PROFILES[agent];
  const hook_event_name =
    Object.entries(events).find(([name]) => name === own.hook_event_name)?.[1] ?? own.hook_event_name;
  return { agent, payload: { ...own, hook_event_name, ...translate?.(own, env) } };
}

function parsePayload(json: string): JsonObject {
  let value: unknown;
  try {
    value = parseJson(json.replace(/^\ufeff/, ""));
  } catch (error) {
    // The parser's message quotes the input, which may hold a secret.
    throw malformed(
      error instanceof TooDeep ? "is nested too deeply" : json.trim() ? "is not JSON" : "is empty",
    );
  }
  if (!isObject(value)) throw malformed("is not a JSON object");
  return value;
}

export function malformed(fault: string): JournalError {
  return new JournalError("bad-input", `The hook's input ${fault}.`, {
    hint: 'The agent runs this command itself, once "agentdiff hooks install" has set it up.',
  });
}
