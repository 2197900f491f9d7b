// Some agents give their calls no ids. One that is made here holds what it takes to find the call again.
import { isObject, jsonText } from "../../../journal/base/exact-json.js";
import { sha256 } from "../../../journal/base/hash.js";
import type { HookInput } from "./common-form.js";
import type { LogStatus } from "./profile.js";

/** A call in an agent's log. */
export interface LoggedCall {
  args: unknown;
  end: { at: string; wasRunning: boolean } | undefined;
}

/** `unique` sets it apart from a twin with the same arguments. */
export function newCallId(input: HookInput, unique: string): string {
  const began = Date.parse(input.stamp ?? "") || Date.now();
  return [toolDigest(input), argumentsDigest(input.tool_input), began, digest(unique)].join("-");
}

/**
 * The call that a result answers. It is the newest of its kind, since one that the user refused still waits. The
 * user or another hook may have changed the arguments meanwhile, so the tool alone can do.
 */
export function callAnsweredBy(result: HookInput, waiting: readonly string[]): string | undefined {
  const ofTool = waiting.filter((id) => id.startsWith(`${toolDigest(result)}-`));
  const args = argumentsDigest(result.tool_input);
  return ofTool.findLast((id) => id.split("-")[1] === args) ?? ofTool.at(-1);
}

/** A call's end is logged after its hooks have run. So if it still waits, and no twin runs, it was cut short. */
export function statusAmong(logged: readonly LoggedCall[], callId: string): LogStatus | undefined {
  const [, args, began] = callId.split("-");
  const ends = logged
    .filter(
      (call) => !(Date.parse(call.end?.at ?? "") < Number(began)) && argumentsDigest(call.args) === args,
    )
    .map(({ end }) => end);
  if (ends.length === 0 || ends.includes(undefined)) return undefined;
  return ends.every((end) => end?.wasRunning) ? "interrupted" : "refused";
}

function toolDigest({ tool_name, agent_id }: HookInput): string {
  return digest(JSON.stringify([tool_name, agent_id]));
}

function argumentsDigest(args: unknown): string {
  return digest(
    jsonText(
      isObject(args)
        ? Object.keys(args)
            .sort()
            .map((key) => [key, args[key]])
        : args,
    ),
  );
}

function digest(text: string): string {
  return sha256(text).slice(0, 6);
}
