import { estimateTokens } from "../../../cortex/pack/pack.js";
import type { Toolbox } from "../../../cortex/provider.js";
import { argumentsOf, isToolName, toolDefinitions } from "../../../cortex/tools/definitions.js";
import type { Project } from "../../../journal/base/location.js";
import { type Fetched, type LookUpOptions, lookUp } from "./look-up.js";

/** Less than this holds a run's first line and little else. */
const SMALLEST_RESULT = 200;
const MOST_CALLS = 24;
const SPENT = "The budget for evidence is spent. Answer with what you have.";

export interface FetchedByTool extends Fetched {
  tool: string;
  args: string;
}

/** The tokens that the first pack may take, so that some are left for the tools. A small budget is not split. */
export function firstShare(budget: number): number {
  const reserve = Math.floor(budget / 3);
  return reserve < 2 * SMALLEST_RESULT ? budget : budget - reserve;
}

/**
 * The memory tools for one question. `options.budget` is for `options.sent` and all results together. Each result
 * goes to `onFetched` before the model sees it.
 */
export function openToolbox(
  project: Project,
  options: LookUpOptions & { sent: string },
  onFetched: (fetched: FetchedByTool) => void,
): Toolbox {
  let { sent } = options;
  let left = options.budget - estimateTokens(sent);
  let calls = 0;
  const isSpent = (): boolean => left < SMALLEST_RESULT || calls >= MOST_CALLS;
  return {
    definitions: toolDefinitions(),
    isSpent,
    async call(tool, args) {
      if (isSpent()) return SPENT;
      calls++;
      // One result leaves room for another, since a search is usually followed by a closer look.
      const budget = Math.min(left, Math.max(2 * SMALLEST_RESULT, Math.floor(left * 0.6)));
      const fetched = await lookUp(project, tool, argumentsOf(args), { ...options, budget, sent });
      onFetched({ ...fetched, tool: isToolName(tool) ? tool : "unknown", args });
      sent += `\n${fetched.text}`;
      left -= estimateTokens(fetched.text);
      return fetched.text;
    },
  };
}
