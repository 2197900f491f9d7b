import * as z from "zod";
import { JournalError } from "../../../journal/base/errors.js";
import { jsonText } from "../../../journal/base/exact-json.js";
import type { Decision } from "../../../journal/events/policy.js";
import type { Rules, Verdict } from "../../../journal/events/run.js";
import { type GlobList, globList } from "../../../journal/policy/globs.js";
import { createJudge, strictest } from "../../../journal/policy/judge.js";
import { surfaceOf } from "../../../journal/policy/tool-effects/surface.js";
import { judgeTool } from "../../../journal/policy/tools.js";
import { refusalText } from "../../../journal/policy/wording.js";
import type { CallRequest } from "../../../journal/recording/calls.js";
import type { RequestOptions } from "../../../journal/recording/enforce.js";
import { preflightCall } from "../../../journal/recording/preflight.js";
import type { PolicyContext } from "../../../journal/recording/preflight-paths.js";
import { SYSTEM_PORTS } from "../../system/open-project.js";

export interface HookSettings {
  /** Lets `review` pass. By default it does under policy version 2, as in every adapter, and is refused under version 1. */
  allowReview?: boolean | undefined;
  /** Globs of tool names that are not `review` for being unknown. What they declare is still judged. */
  allowTools?: readonly string[] | undefined;
  /** The folder that relative paths start from. By default, the root. */
  cwd?: string | undefined;
}

/** The strictest of the decisions on a call. */
export interface CallDecision extends Decision {
  tool: string;
  /** One for each write and program that the call declares, and one for the tool. */
  decisions: Decision[];
}

/** The policy does not let a tool call through. `decision` names the rule. */
export class CallRefused extends JournalError {
  readonly decision: CallDecision;

  constructor(decision: CallDecision) {
    const toReview = decision.asked
      ? "Ask the user, and make the call if they agree."
      : "Allow it, or set allowReview.";
    const hint = decision.action === "deny" ? "Change the call or the policy." : toReview;
    super("denied", refusalText(decision), { hint });
    this.decision = decision;
  }
}

const toolSchema = z.object({
  name: z.string(),
  annotations: z.object({ readOnlyHint: z.boolean().optional() }).optional().catch(undefined),
});

/** Judges MCP tool calls before they run, whatever carries them. It records nothing. */
export class McpHook {
  readonly allowsReview: boolean;
  readonly #context: PolicyContext;
  readonly #settings: HookSettings;
  readonly #trusted: GlobList;
  readonly #hints = new Map<string, boolean | undefined>();

  constructor(root: string, rules: Rules, settings: HookSettings) {
    this.#context = { root, rules, judge: createJudge(rules), git: SYSTEM_PORTS.git };
    this.#settings = settings;
    this.allowsReview = settings.allowReview ?? rules.policy.version === 2;
    this.#trusted = globList(settings.allowTools ?? []);
  }

  /** Takes in the `readOnlyHint` of each of the `tools` of a `tools/list` result. */
  learn(tools: readonly unknown[]): void {
    for (const listed of tools) {
      const { data } = toolSchema.safeParse(listed);
      if (data) this.#hints.set(data.name, data.annotations?.readOnlyHint);
    }
  }

  /** Drops all hints, as when the server says that its tools have changed. */
  forget(): void {
    this.#hints.clear();
  }

  /** Never throws: a call that cannot be understood is `review`. */
  evaluate(tool: string, args?: unknown): CallDecision {
    const name = nameOf(tool);
    const call = { tool: name, args: argumentsText(args) ?? "", ...this.contextOf(name) };
    const { decision: own } = this.#verdictOnTool(name, args);
    const decisions = [...preflightCall(this.#context, call).verdicts.map(({ decision }) => decision), own];
    const [first = own, ...others] = decisions;
    return { ...strictest(first, others), tool, decisions };
  }

  /** Returns the decision if the call may run, and throws `CallRefused` if not. */
  authorize(tool: string, args?: unknown): CallDecision {
    const decision = this.evaluate(tool, args);
    if (this.#refuses(decision)) throw new CallRefused(decision);
    return decision;
  }

  /** How the recorder is to take a call. A server's hint can force a capture, but never skip one. */
  contextOf(tool: string): Pick<CallRequest, "cwd" | "readOnly" | "judgesTool"> {
    const readOnly = this.#hints.get(tool) === false ? false : undefined;
    return { cwd: this.#settings.cwd, readOnly, judgesTool: true };
  }

  /**
   * Options that make the recorder refuse the same calls as `authorize`. The recorder judges declared writes and
   * programs itself.
   */
  enforcementOf(tool: string, args: unknown): RequestOptions {
    const own = this.#verdictOnTool(tool, args);
    return { enforce: true, refuseReview: !this.allowsReview, verdicts: [own] };
  }

  #refuses({ action, asked }: Decision): boolean {
    return action === "deny" || asked === true || (action === "review" && !this.allowsReview);
  }

  #verdictOnTool(tool: string, given: unknown): Verdict {
    const text = argumentsText(given);
    const call = {
      tool,
      args: text === undefined ? undefined : (given ?? {}),
      surface: surfaceOf(tool, text ?? ""),
    };
    const known = { readOnlyHint: this.#hints.get(tool), trusted: this.#trusted(tool) >= 0 };
    const decision = judgeTool(this.#context.judge, { ...call, ...known });
    return { on: "tool", decision, enforced: false };
  }
}

/** A gateway passes on whatever its client sent. */
function nameOf(tool: unknown): string {
  return typeof tool === "string" ? tool : "";
}

/** Undefined for a value that JSON cannot hold, such as one with a cycle. */
export function argumentsText(args: unknown): string | undefined {
  try {
    return jsonText(args ?? {});
  } catch {
    return undefined;
  }
}
