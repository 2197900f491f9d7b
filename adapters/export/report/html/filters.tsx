import type { VNode } from "preact";
import type { Action } from "../../../../journal/events/policy.js";
import { formatCount } from "./format.js";
import { VERDICT_LABELS, VERDICTS } from "./parts.js";

interface VerdictFilterProps {
  counts: Record<Action, number>;
  chosen: Action | undefined;
  onChoose?: (verdict: Action | undefined) => void;
}

export function VerdictFilter({ counts, chosen, onChoose }: VerdictFilterProps): VNode {
  const choice = (verdict: Action | undefined, label: string, count: number): VNode => (
    <label>
      <input
        type="radio"
        name="verdict"
        value={verdict ?? ""}
        checked={verdict === chosen}
        onChange={() => onChoose?.(verdict)}
      />
      {label} <small>{formatCount(count)}</small>
    </label>
  );
  return (
    <div role="radiogroup" aria-label="Verdict">
      {choice(undefined, "All", counts.deny + counts.review + counts.allow)}
      {VERDICTS.map((verdict) => choice(verdict, VERDICT_LABELS[verdict], counts[verdict]))}
    </div>
  );
}
