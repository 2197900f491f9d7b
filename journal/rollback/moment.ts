// A project's files as they were at one moment of a run.
import { JournalError } from "../base/errors.js";
import { ancestorsOf, childPath, isWithin } from "../base/paths.js";
import { counted } from "../base/units.js";
import type { PathState } from "../events/workspace.js";
import { resolveRun, sealedEvents } from "../run/load-run.js";
import { foldRun, type RecordedMutation, type Run } from "../run/run.js";
import { emptyPairing, pairEvent } from "../run/transcript.js";
import {
  decodeEntry,
  lookUp,
  type ObservedEntry,
  pathStateOf,
  readTree,
  type TreeEntry,
} from "../storage/content/tree.js";
import type { Store } from "../storage/store.js";

const FORM = 'Write RUN:STEP, such as "latest:3". Step 0 is the start, and "end" is the end.';

export interface Moment {
  run: Run;
  /** The capture nearest to it. A rollback has none. */
  tree: string | undefined;
  /** The paths that differed from that capture. */
  overrides: ReadonlyMap<string, PathState>;
  /** The run's mutations that came after it. */
  later: RecordedMutation[];
  /** Among the events of all runs. */
  position: number;
}

/** Reads `RUN:STEP`, the state after that step. */
export function findMoment(store: Store, at: string): Moment {
  const [, reference, digits] = /^(.+):(?:(\d+)|end)$/.exec(at.trim()) ?? [];
  if (reference === undefined) throw new JournalError("usage", `"${at}" names no moment.`, { hint: FORM });
  const events = sealedEvents(store, resolveRun(store, reference));
  const run = foldRun(events);
  const step = digits === undefined ? undefined : Number(digits);
  const index = step === undefined ? events.length : endOfStep(run, step);
  const capture = events.findLast((event) => event.type === "tree.captured" && event.index <= index);
  if (capture?.type !== "tree.captured" || store.entry("run.imported", run.id)) {
    throw new JournalError("usage", `Run ${run.id} holds no capture of this project's files.`, {
      hint: 'Name a command or session that "agentdiff runs" lists.',
    });
  }
  const following = [...run.mutations.values()].flat().filter((mutation) => mutation.index > index);
  // A formatter hook, or a command in the background, goes on after its call has returned.
  const isOfStep = ({ steps = [] }: RecordedMutation): boolean => step !== undefined && steps.includes(step);
  return {
    run,
    tree: capture.data.tree,
    overrides: new Map(following.filter(isOfStep).map(({ path, after }) => [path, after])),
    later: following.filter((mutation) => !isOfStep(mutation)),
    position: capture.position,
  };
}

/** The moment before a change that a capture at this position found, and before all else that its steps did. */
export function momentBefore(run: Run, change: { position: number; steps: readonly number[] }): Moment {
  const positionOf = ({ capture }: RecordedMutation): number => capture?.position ?? run.position;
  const later = [...run.mutations.values()]
    .flat()
    .filter((mutation) =>
      change.steps.length > 0
        ? mutation.steps?.some((step) => change.steps.includes(step))
        : positionOf(mutation) === change.position,
    );
  return {
    run,
    tree: later[0]?.capture?.data.tree,
    overrides: new Map(later.toReversed().map(({ path, before }) => [path, before])),
    later,
    position: later.reduce((first, mutation) => Math.min(first, positionOf(mutation)), change.position),
  };
}

function endOfStep({ id, baseline, transcript }: Run, step: number): number {
  if (step === 0) return baseline?.index ?? 0;
  const pairing = emptyPairing();
  const end = transcript.filter((event) => pairEvent(pairing, event)?.step === step).at(-1);
  if (end) return end.index;
  throw new JournalError(
    "usage",
    `Run ${id} has ${counted(pairing.calls.length, "step")}, so there is no step ${step}.`,
    {
      hint: FORM,
    },
  );
}

/** What was at a path. Throws if it was not observed. */
export function stateAt(store: Store, moment: Moment, path: string): PathState {
  return moment.overrides.get(path) ?? pathStateOf(entryAt(store, moment, path));
}

/** The same for a path and all that was observed below it. The root itself is left out. */
export function statesBelow(store: Store, moment: Moment, path: string): Map<string, PathState> {
  const states = new Map<string, PathState>();
  const add = (name: string, entry: TreeEntry | undefined): void => {
    if (name !== "" && entry?.kind !== "unobserved") states.set(name, pathStateOf(entry));
    if (entry?.kind !== "directory") return;
    for (const [child, descriptor] of readTree(store.content, entry.tree))
      add(childPath(name, child), decodeEntry(descriptor));
  };
  add(path, entryAt(store, moment, path));
  for (const [name, state] of moment.overrides) if (isWithin(name, path)) states.set(name, state);
  return states;
}

function entryAt({ content }: Store, { run, tree }: Moment, path: string): ObservedEntry | undefined {
  if (tree === undefined) return undefined;
  if (!content.has(tree)) throw expired(run.id);
  if (path === "") return { kind: "directory", mode: 0, tree };
  const entries = [...ancestorsOf(path), path].map((name) => lookUp(content, tree, name));
  const hidden = entries.find((entry) => entry?.kind === "unobserved");
  if (hidden?.kind !== "unobserved") return entries.filter((entry) => entry?.kind !== "unobserved").at(-1);
  throw new JournalError("usage", `Run ${run.id} did not capture "${path}" (${hidden.reason}).`, {
    hint: `"agentdiff inspect ${run.id}" lists what it left out.`,
  });
}

export function expired(run: string): JournalError {
  return new JournalError("refused", `The files of run ${run} are no longer in the store.`, {
    hint: 'Its content has expired or is damaged. "agentdiff verify" tells which.',
  });
}
