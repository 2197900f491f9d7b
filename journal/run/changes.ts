import { ancestorsOf, comparePaths } from "../base/paths.js";
import type { Action, Decision } from "../events/policy.js";
import { type Mutation, type PathState, sameContent, sameState } from "../events/workspace.js";
import { GRANT_RULE } from "../policy/grants.js";
import { isStashed } from "../policy/judge.js";
import type { RecordedMutation, Run } from "./run.js";

export type ChangeType = "created" | "modified" | "deleted";

/** A change in a run's result. Once a rollback of the run stands, `inspect` says how much of each is undone. */
export interface ResultChange extends Change {
  undone?: "none" | "partly" | "all";
}

/** What happened to one path, what the policy makes of it, and whether it can be undone. */
export interface Change {
  path: string;
  change_type: ChangeType;
  /** What the path is now, or was if it was deleted. */
  kind: Exclude<PathState["kind"], "absent">;
  content_changed: boolean;
  mode_changed: boolean;
  renamed_from?: string;
  /** A call with no seen end made it, or else the user did meanwhile. */
  uncertain?: true;
  /** Git ignores the path. Only a version 2 policy looks. */
  ignored?: boolean;
  decision: Action;
  policy_decision: Decision;
  reversible: boolean;
  recovery_reason: string;
}

type Stretch = [RecordedMutation, ...RecordedMutation[]];

export type MutationFilter = (mutation: RecordedMutation) => boolean;

export const byTheRun: MutationFilter = ({ attribution }) => attribution !== "outside";

/** A change between the agent's calls that nothing else accounts for. */
export const isOwnEdit: MutationFilter = ({ attribution, origin }) => attribution === "outside" && !origin;

/** Such a mutation is judged as the run's, but may be the user's own work. */
export const isUncertain: MutationFilter = ({ attribution }) => attribution === "uncertain";

/**
 * Joins the mutations of one path that pass a filter and follow on from each other. A stretch ends where
 * someone else's change came between. One that ends as it began is dropped.
 */
export function stretchesOf(
  mutations: readonly RecordedMutation[],
  wanted: MutationFilter,
): RecordedMutation[] {
  const stretches: Stretch[] = [];
  let open: Stretch | undefined;
  for (const mutation of mutations) {
    const last = open?.at(-1);
    if (!wanted(mutation)) open = undefined;
    else if (last && sameState(last.after, mutation.before)) open?.push(mutation);
    else {
      open = [mutation];
      stretches.push(open);
    }
  }
  return stretches.map(joinAll).filter(({ before, after }) => !sameState(before, after));
}

/** One net mutation for each path that the chosen mutations left changed, in path order. */
export function netMutations(
  run: Pick<Run, "mutations">,
  wanted: MutationFilter = byTheRun,
): RecordedMutation[] {
  return [...run.mutations.values()]
    .flatMap((mutations) => netMutation(mutations, wanted) ?? [])
    .sort((a, b) => comparePaths(a.path, b.path));
}

/** The same for one path. Undefined if the chosen mutations left it as it was. */
export function netMutation(
  mutations: readonly RecordedMutation[],
  wanted: MutationFilter = byTheRun,
): RecordedMutation | undefined {
  const [first, ...later] = stretchesOf(mutations, wanted);
  const whole = first && joinAll([first, ...later]);
  return whole && sameState(whole.before, whole.after) ? later.at(-1) : whole;
}

/** Leaves out each folder that was created or deleted along with something in it. */
export function withoutImplied<Item extends Mutation>(mutations: readonly Item[]): Item[] {
  const parents = new Set(mutations.flatMap(({ path }) => ancestorsOf(path)));
  return mutations.filter(
    (mutation) => !(parents.has(mutation.path) && changeTypeOf(mutation) !== "modified"),
  );
}

/** An allowed change in a path that git ignores, such as build output. Summaries only count these. */
export function isRoutine({ ignored, decision }: Pick<Change, "ignored" | "decision">): boolean {
  return ignored === true && decision === "allow";
}

export function changeTypeOf({ before, after }: Mutation): ChangeType {
  if (before.kind === "absent") return "created";
  return after.kind === "absent" ? "deleted" : "modified";
}

/** A run's changes as users see them. */
export function changesOf(run: Pick<Run, "mutations">, wanted: MutationFilter = byTheRun): Change[] {
  return withoutImplied(netMutations(run, wanted)).map(toChange);
}

export function toChange(mutation: RecordedMutation): Change {
  const { path, before, after, decision, renamed_from, irreversible } = mutation;
  const { kind } = after.kind === "absent" ? before : after;
  return {
    path,
    change_type: changeTypeOf(mutation),
    kind: kind === "absent" ? "file" : kind,
    content_changed: !sameContent(before, after),
    mode_changed:
      before.kind === after.kind && "mode" in before && "mode" in after && before.mode !== after.mode,
    ...(renamed_from === undefined ? {} : { renamed_from }),
    ...(isUncertain(mutation) && { uncertain: true }),
    ...(mutation.ignored && { ignored: true }),
    decision: decision.action,
    policy_decision: decision,
    reversible: irreversible === undefined,
    recovery_reason:
      irreversible ?? (before.kind === "absent" ? "it can be removed" : "its earlier state is stored"),
  };
}

function joinAll(stretch: Stretch): RecordedMutation {
  if (stretch.length === 1) return stretch[0];
  return {
    ...stretch.reduce(join),
    steps: [...new Set(stretch.flatMap(({ steps = [] }) => steps))],
    unended: [...new Set(stretch.flatMap(({ unended = [] }) => unended))],
    contested: [...new Set(stretch.flatMap(({ contested }) => contested))],
  };
}

function join(earlier: RecordedMutation, later: RecordedMutation): RecordedMutation {
  const stillDiscarded =
    earlier.decision.rule === "builtin.discarded_work" &&
    !isStashed(earlier.decision) &&
    later.decision.action === "allow";
  const stillDenied = earlier.decision.action === "deny" && later.decision.rule === GRANT_RULE;
  return {
    ...later,
    before: earlier.before,
    attribution: isUncertain(earlier) ? earlier.attribution : later.attribution,
    decision: stillDiscarded || stillDenied ? earlier.decision : later.decision,
    // Where only the mode changed first, the earlier content goes with the later change.
    irreversible: sameContent(earlier.before, earlier.after) ? later.irreversible : earlier.irreversible,
    renamed_from: later.after.kind === "absent" ? undefined : (later.renamed_from ?? earlier.renamed_from),
    late: earlier.late || later.late,
  };
}
