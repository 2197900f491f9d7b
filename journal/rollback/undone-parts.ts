import { groupBy } from "../base/groups.js";
import { ancestorsOf, comparePaths } from "../base/paths.js";
import { namesOf } from "../base/units.js";
import type { GitChange } from "../events/git.js";
import { byTheRun } from "../run/changes.js";
import { loadRun } from "../run/load-run.js";
import type { RecordedMutation, Run } from "../run/run.js";
import type { Store } from "../storage/store.js";
import { isRolledBack, type RollbacksOf, standingRollbacks } from "./standing.js";
import { howUndone, stillStanding, type Undone, undoneMutations } from "./undone.js";

/** Which parts of a run its standing rollbacks have undone. */
export interface UndoneParts {
  /** Some of its changes still stand. */
  partly: boolean;
  /** Those that are wholly undone. */
  prompts: number[];
  steps: number[];
  /** The paths and git refs that were put back, wholly or not. */
  paths: string[];
}

/** Null unless the run is rolled back, and only then is it read. */
export function undoneParts(
  store: Store,
  run: string | Run,
  rollbacksOf: RollbacksOf,
  undone?: ReadonlySet<number>,
): UndoneParts | null {
  if (!isRolledBack(rollbacksOf, typeof run === "string" ? run : run.id)) return null;
  const loaded = typeof run === "string" ? loadRun(store, run) : run;
  const restored = [...new Set(standingRollbacks(rollbacksOf, loaded.id).flatMap((row) => row.paths))];
  const folders = new Set(restored.flatMap(ancestorsOf));
  const paths = restored.filter((path) => !folders.has(path)).sort(comparePaths);
  return { ...partsOf(loaded, undone ?? undoneMutations(store, loaded, rollbacksOf)), paths };
}

type Authored = Pick<RecordedMutation, "index" | "prompt" | "steps">;

/** What a run, a prompt or a step did, by where it did it. */
export interface Work {
  files: RecordedMutation[];
  outside: Authored[];
  git: Authored[];
}

export function workOf({ mutations, prompts, git }: Run): Work {
  const isLocal = ({ kind, name }: GitChange): boolean =>
    kind === "stash" || kind === "repository" || (kind === "ref" && !name.startsWith("refs/remotes/"));
  return {
    files: [...mutations.values()].flat().filter(byTheRun),
    outside: prompts.list.flatMap(({ number: prompt, outside }) =>
      outside.map(({ index, step }) => ({ index, prompt, steps: step === null ? [] : [step] })),
    ),
    git: git.filter(({ prompt, changes }) => prompt !== undefined && changes.some(isLocal)),
  };
}

/** The work of each prompt or step. */
export function workBy(part: "prompt" | "steps", { files, outside, git }: Work): Map<number, Work> {
  const parts = new Map<number, Work>();
  const numbersOf = ({ [part]: own }: Authored): readonly number[] =>
    typeof own === "number" ? [own] : (own ?? []);
  const partsOf = (change: Authored): Work[] =>
    numbersOf(change).map((number) => {
      const work = parts.get(number) ?? { files: [], outside: [], git: [] };
      parts.set(number, work);
      return work;
    });
  for (const change of files) for (const work of partsOf(change)) work.files.push(change);
  for (const change of outside) for (const work of partsOf(change)) work.outside.push(change);
  for (const change of git) for (const work of partsOf(change)) work.git.push(change);
  return parts;
}

/** Git decides only where nothing else was changed, since a commit that was pushed stays when its files go back. */
export function howMuchUndone(work: Work | undefined, undone: ReadonlySet<number>): Undone {
  if (!work) return "none";
  const { files, outside, git } = work;
  const others = files.length + outside.length > 0 ? outside : git;
  const [only = "none", other] = new Set([
    ...(files.length > 0 ? [howUndone({ mutations: groupBy(files, ({ path }) => path) }, undone)] : []),
    ...others.map(({ index }): Undone => (undone.has(index) ? "all" : "none")),
  ]);
  return other ? "partly" : only;
}

function partsOf(run: Run, undone: ReadonlySet<number>): Omit<UndoneParts, "paths"> {
  const work = workOf(run);
  const byPrompt = workBy("prompt", work);
  const wholly = (parts: ReadonlyMap<number, Work>): number[] =>
    [...parts]
      .flatMap(([number, part]) => (howMuchUndone(part, undone) === "all" ? number : []))
      .sort((a, b) => a - b);
  const commitsOnly = [...byPrompt.values()].flatMap(({ files, git }) => (files.length === 0 ? git : []));
  return {
    partly:
      stillStanding(run, undone).length > 0 ||
      [...work.outside, ...commitsOnly].some(({ index }) => !undone.has(index)),
    prompts: wholly(byPrompt),
    steps: wholly(workBy("steps", work)),
  };
}

/** Such as `prompt 2`, `step 1, 3` or `src/a.ts`: the largest parts that account for what is undone. */
export function describeParts({ prompts, steps, paths }: UndoneParts): string {
  const numbered = (noun: string, numbers: readonly number[]): string[] =>
    numbers.length > 0 ? [`${noun}${numbers.length > 1 ? "s" : ""} ${namesOf(numbers.map(String), 8)}`] : [];
  const parts = [...numbered("prompt", prompts), ...numbered("step", steps)];
  return parts.length > 0 ? parts.join("; ") : namesOf(paths);
}
