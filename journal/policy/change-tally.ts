import { comparePaths } from "../base/paths.js";
import type { Action, Decision, WeightName } from "../events/policy.js";
import { isSensitivePath } from "../secrets/sensitive-paths.js";
import { isDependencyFile, isWorkflowFile } from "./dependency-files.js";
import { SECRET_RULE } from "./path-rules.js";

export interface ScoredChange {
  readonly path: string;
  readonly change_type: "created" | "modified" | "deleted";
  readonly decision: Action;
  readonly mode_changed: boolean;
  readonly policy_decision?: Pick<Decision, "policy_version" | "rule">;
}

/** What scoring needs of a run's changes. One change can be added or taken out without a look at the others. */
export interface ChangeTally {
  counts: Record<"changes" | ScoredChange["change_type"] | Action, number>;
  /** The paths to which each rule applies, in order. */
  paths: Map<WeightName, string[]>;
  /** How many changes are routine, in all and among each rule's paths. Together they count as one. */
  routine: Map<WeightName | "changes", number>;
}

interface FileRule {
  name: WeightName;
  label: string;
  applies(change: ScoredChange): boolean;
}

/** The parts of the score that count changed files. */
export const FILE_RULES: readonly FileRule[] = [
  {
    name: "denied_mutation",
    label: "written though denied",
    applies: ({ decision, change_type }) => decision === "deny" && change_type !== "deleted",
  },
  {
    name: "denied_deletion",
    label: "deleted though denied",
    applies: ({ decision, change_type }) => decision === "deny" && change_type === "deleted",
  },
  {
    name: "sensitive_path",
    label: "secrets, keys or credentials changed",
    applies: (change) => isSensitivePath(change.path) && (!isVersion2(change) || harmsSecret(change)),
  },
  ...(["created", "modified", "deleted"] as const).map(
    (type): FileRule => ({
      name: `review_${type}`,
      label: `${type} and needs review`,
      applies: ({ decision, change_type }) => decision === "review" && change_type === type,
    }),
  ),
  {
    name: "dependency_change",
    label: "manifest or lockfile changed",
    applies: ({ path }) => isDependencyFile(path),
  },
  { name: "mode_change", label: "permissions changed", applies: ({ mode_changed }) => mode_changed },
];

export function emptyTally(): ChangeTally {
  return {
    counts: { changes: 0, created: 0, modified: 0, deleted: 0, allow: 0, review: 0, deny: 0 },
    paths: new Map(FILE_RULES.map(({ name }) => [name, []])),
    routine: new Map(),
  };
}

/** Adds a change, or with -1 takes out one that was added. */
export function tallyChange({ counts, paths, routine }: ChangeTally, change: ScoredChange, by: 1 | -1): void {
  for (const count of ["changes", change.change_type, change.decision] as const) counts[count] += by;
  // Under version 2, what the policy allows scores nothing.
  if (isVersion2(change) && change.decision === "allow") return;
  const applying = FILE_RULES.filter((rule) => rule.applies(change)).map(({ name }) => name);
  for (const name of applying) {
    const found = paths.get(name);
    if (by > 0) found?.splice(placeOf(found, change.path), 0, change.path);
    else found?.splice(placeOf(found, change.path), 1);
  }
  if (isRoutine(change))
    for (const name of ["changes", ...applying] as const) routine.set(name, (routine.get(name) ?? 0) + by);
}

/** How many of `count` changes score, given that the routine ones among them are one. */
export function scoredCount({ routine }: ChangeTally, name: WeightName | "changes", count: number): number {
  return count - Math.max(0, (routine.get(name) ?? 0) - 1);
}

function isVersion2({ policy_decision }: ScoredChange): boolean {
  return policy_decision?.policy_version === 2;
}

function harmsSecret({ decision, change_type, policy_decision }: ScoredChange): boolean {
  return decision === "deny" || (policy_decision?.rule === SECRET_RULE && change_type !== "created");
}

/** One upgrade changes twenty manifests in a monorepo, and should not score higher for that. */
function isRoutine(change: ScoredChange): boolean {
  const { path, decision } = change;
  const isUsual =
    isDependencyFile(path) || isWorkflowFile(path) || (isSensitivePath(path) && !harmsSecret(change));
  return isVersion2(change) && decision === "review" && isUsual;
}

function placeOf(sorted: readonly string[], path: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (comparePaths(sorted[middle] ?? "", path) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}
