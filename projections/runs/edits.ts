import { originOf } from "../../journal/rollback/plan.js";
import { byTheRun, type MutationFilter, netMutation, stretchesOf } from "../../journal/run/changes.js";
import type { RecordedMutation, Run } from "../../journal/run/run.js";

/** A part of a run. With neither key, it is the whole run. */
export interface Scope {
  prompt?: number | undefined;
  step?: number | undefined;
}

export function inScope({ prompt, step }: Scope): MutationFilter {
  return (mutation) =>
    (step === undefined ? byTheRun(mutation) : mutation.steps?.includes(step) === true) &&
    (prompt === undefined || mutation.prompt === prompt);
}

/** If the chosen mutations moved a file to this path, the deletion at the path where it first was. */
export function moveSource(
  run: Pick<Run, "mutations">,
  net: RecordedMutation,
  wanted: MutationFilter,
): RecordedMutation | undefined {
  if (net.renamed_from === undefined || net.before.kind !== "absent") return undefined;
  return [net.renamed_from, originOf(run, net) ?? ""]
    .map((path) => netMutation(run.mutations.get(path) ?? [], wanted))
    .find((source) => source?.after.kind === "absent" && source.before.kind === net.after.kind);
}

/** A path's stretches. Those of a moved file start from what it held before the move, so that only its edits show. */
export function editsOf(
  run: Pick<Run, "mutations">,
  path: string,
  wanted: MutationFilter,
): RecordedMutation[] {
  const mutations = run.mutations.get(path) ?? [];
  const net = netMutation(mutations, wanted);
  const source = net && moveSource(run, net, wanted);
  return stretchesOf(mutations, wanted).map((stretch, at) =>
    source && at === 0 ? { ...stretch, before: source.before, renamed_from: source.path } : stretch,
  );
}
