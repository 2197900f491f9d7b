import { formatCost, namesOf } from "../../journal/base/units.js";
import type { RunResult } from "../../journal/run/result.js";

/** Such as `9000 in (7000 cached), 300 out, by gpt-5.5; about $0.02`. Undefined if no tokens were reported. */
export function describeUsage({ usage, models }: Pick<RunResult, "usage" | "models">): string | undefined {
  const { input, cached_input, output, cost_usd } = usage;
  if (input === null && output === null) return undefined;
  const cached = cached_input === null ? "" : ` (${cached_input} cached)`;
  const by = models.length > 0 ? `, by ${namesOf(models)}` : "";
  const cost = cost_usd === null ? "cost unknown" : `about ${formatCost(cost_usd)}`;
  return `${input ?? "unknown"} in${cached}, ${output ?? "unknown"} out${by}; ${cost}`;
}
