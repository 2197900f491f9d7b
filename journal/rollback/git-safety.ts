// What a git rollback must not do, because of how the working files stand.

import { relative } from "node:path";
import { memoize } from "../base/memoize.js";
import { ancestorsOf, baseName, childPath, isWithin } from "../base/paths.js";
import { lstatInside } from "../capture/restore.js";
import { scopeRules } from "../capture/scope.js";
import { stateIn } from "../capture/tree-diff.js";
import { type GitChange, gitSubject } from "../events/git.js";
import type { Run } from "../run/run.js";
import { readTree } from "../storage/content/tree.js";
import type { Store } from "../storage/store.js";
import type { GitPlan } from "./git-planning.js";

/** Invariant 7 for a nested repository: a link in a folder above it leads to someone else's files. */
export function requireNoLinkAbove(root: string, repository: string): void {
  if (repository.startsWith("../")) return;
  const link = ancestorsOf(repository).find(
    (folder) => baseName(folder) !== ".git" && lstatInside(root, folder)?.isSymbolicLink(),
  );
  if (link !== undefined) throw new Error(`${link} is a link now; roll back again once it is a folder`);
}

export const STASH_KEPT = "the entry stays, since it may hold files that this rollback does not bring back";

export function dropsStash({ kind, after }: GitChange): boolean {
  return kind === "stash" && after === null;
}

/** A stash entry can be the only copy of the user's work, so it goes only if all of its files come back. */
export function keepNeededStashes(store: Store, run: Run, plan: GitPlan, restoresAll: boolean): GitPlan {
  const { root } = store.project;
  const isNeeded = (change: GitChange): boolean => {
    const repository = plan.sources.get(change.repository)?.now;
    if (!restoresAll || !repository) return !restoresAll;
    if (!isWithin(repository.top, root)) return true;
    const paths = store.ports.git.stashedPaths(repository, change.name);
    return !paths
      ?.map((path) => childPath(relative(root, repository.top), path))
      .every(observedBy(store, run));
  };
  const needed = plan.changes.filter((change) => dropsStash(change) && isNeeded(change));
  return {
    ...plan,
    changes: plan.changes.filter((change) => !needed.includes(change)),
    notes: [...plan.notes, ...needed.map((change) => `${gitSubject(change)}: ${STASH_KEPT}`)],
  };
}

/** No rollback brings back a file that the run's captures left out, such as one under `node_modules`. */
function observedBy(
  { content }: Store,
  { baseline, lastCapture, rules, mutations }: Run,
): (path: string) => boolean {
  const read = memoize((hash) => (content.has(hash) ? readTree(content, hash) : undefined));
  const scope = rules && scopeRules(rules);
  return (path) =>
    mutations.has(path) ||
    (!scope?.excludes(path, false) &&
      !ancestorsOf(path).some((folder) => scope?.excludes(folder, true)) &&
      [baseline, lastCapture].every((capture) => capture && stateIn(read, capture.data.tree, path)));
}
