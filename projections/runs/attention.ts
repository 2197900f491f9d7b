import * as z from "zod";
import { counted } from "../../journal/base/units.js";
import { byTheRun, changesOf } from "../../journal/run/changes.js";
import { changeEffect, lossEffect } from "../../journal/run/effects.js";
import type { Run } from "../../journal/run/run.js";
import type { Progress } from "./progress.js";

export const findingCountsSchema = z.object({ losses: z.int(), deny: z.int(), review: z.int() });

/** How many losses a run has, and how many changes that were not allowed. */
export type FindingCounts = z.infer<typeof findingCountsSchema>;

export const NO_FINDINGS: FindingCounts = { losses: 0, deny: 0, review: 0 };

/** Those that are neither undone nor accepted. `undoneLosses` are in the order of the run's prompts. */
export function openFindings(run: Run, progress: Progress, undoneLosses: readonly boolean[]): FindingCounts {
  const changes = changesOf(run, (mutation) => {
    const effect = changeEffect(mutation);
    return (
      byTheRun(mutation) && !progress.undone.has(mutation.index) && !(effect && progress.isAccepted(effect))
    );
  });
  const losses = run.prompts.list.flatMap((prompt) => prompt.losses.map((loss) => lossEffect(prompt, loss)));
  return {
    losses: losses.filter((effect, at) => !undoneLosses[at] && !progress.isAccepted(effect)).length,
    deny: changes.filter(({ decision }) => decision === "deny").length,
    review: changes.filter(({ decision }) => decision === "review").length,
  };
}

export function describeFindings({ losses, deny, review }: FindingCounts): string[] {
  return [
    losses > 0 && counted(losses, "loss", "losses"),
    deny > 0 && counted(deny, "denied change"),
    review > 0 && `${counted(review, "change")} to review`,
  ].filter((reason) => reason !== false);
}

/** 0 if nothing needs attention. */
export function urgencyOf({ losses, deny, review }: FindingCounts): number {
  return [review, deny, losses].findLastIndex((count) => count > 0) + 1;
}
