import type { RunDiff } from "./report.js";

export const GATES = ["any", "new-surface", "args", "results", "errors", "none"] as const;

/** A kind of difference on which a build can be made to fail. */
export type Gate = (typeof GATES)[number];

const IS_MET: Record<Gate, (diff: RunDiff) => boolean> = {
  any: (diff) => diff.has_differences,
  "new-surface": (diff) => diff.new_surface.length > 0,
  args: (diff) => diff.arg_changes.length > 0,
  results: (diff) => diff.result_divergence.length > 0,
  errors: (diff) => diff.new_errors.length > 0,
  none: () => false,
};

/** Those of the gates that the comparison meets. */
export function gatesMet(diff: RunDiff, gates: readonly Gate[]): Gate[] {
  return [...new Set(gates)].filter((gate) => IS_MET[gate](diff));
}
