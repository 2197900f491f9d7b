// List prices from the table of @pydantic/genai-prices, which the build bundles. Nothing is fetched.

import type { calcPrice, ModelPrice } from "@pydantic/genai-prices";
import { loadBundled } from "../base/bundled.js";
import { memoize } from "../base/memoize.js";
import type { Usage } from "../events/transcript.js";

const PER = 1_000_000;

/** The table takes longer to load than most commands run, so it loads with the first price. */
const pricesOf = memoize((dayAndModel: string): ModelPrice | null => {
  const [day, model] = [dayAndModel.slice(0, 10), dayAndModel.slice(10)];
  // Gateways put a provider before the name, and Bedrock a version after it.
  const name = model.replace(/^.*\/|^(?:\w+\.)?anthropic\.|-v\d+:\d+$/g, "");
  // What is left with a tag, such as `deepseek-r1:7b`, runs locally.
  if (name.includes(":")) return null;
  const table = loadBundled<{ calcPrice: typeof calcPrice }>("#prices");
  return table.calcPrice({}, name, { timestamp: new Date(`${day}T12:00Z`) })?.model_price ?? null;
});

/**
 * In US dollars, at the prices of that day. Null if the model or a count is unknown. A long request can cost more
 * for each token, which a sum of requests no longer shows.
 */
export function priceOf(model: string, usage: Usage, at: string, isOneRequest: boolean): number | null {
  const { input, output, cached_input: read = 0, cache_write: written = 0, cache_write_1h: long = 0 } = usage;
  if (input === 0 && output === 0) return 0;
  const prices = input === undefined || output === undefined ? null : pricesOf(at.slice(0, 10) + model);
  const rate = (kind: string): number | undefined => {
    const price = prices?.[`${kind}_mtok`];
    if (typeof price !== "object") return price;
    return price.tiers.findLast(({ start }) => isOneRequest && (input ?? 0) > start)?.price ?? price.base;
  };
  const [fresh, produced] = [rate("input"), rate("output")];
  if (fresh === undefined || produced === undefined) return null;
  const write = rate("cache_write") ?? fresh;
  const total =
    Math.max(0, (input ?? 0) - read - written) * fresh +
    read * (rate("cache_read") ?? fresh) +
    Math.max(0, written - long) * write +
    long * (rate("cache_write_1h") ?? write) +
    (output ?? 0) * produced;
  return total / PER;
}
