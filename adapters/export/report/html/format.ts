import { shorten } from "../../../../journal/base/text.js";
import { formatCost } from "../../../../journal/base/units.js";

const NUMBERS = new Intl.NumberFormat("en-US");

export function formatCount(count: number): string {
  return NUMBERS.format(count);
}

/** Such as `1,200 files`. */
export function many(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

export function duration(seconds: number): string {
  if (seconds < 60) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 120 ? `${minutes} min` : `${(minutes / 60).toFixed(1)} h`;
}

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function oneLine(text: string, most: number): string {
  return shorten(text.replace(/\s+/g, " ").trim(), most);
}

/** Empty if no count is known. */
export function tokens(usage: Partial<Record<"input" | "cached_input" | "output", number | null>>): string {
  const { input, cached_input: cached, output } = usage;
  return [
    typeof input === "number" &&
      `${formatCount(input)} in${cached ? ` (${formatCount(cached)} cached)` : ""}`,
    typeof output === "number" && `${formatCount(output)} out`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** Empty if it is unknown. */
export function cost(usd: number | null): string {
  return usd === null ? "" : formatCost(usd);
}

export function classes(...names: (string | false | undefined)[]): string | undefined {
  return names.filter(Boolean).join(" ") || undefined;
}
