import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { groupBy } from "../base/groups.js";
import { baseName, parentPath } from "../base/paths.js";
import { fileOf, readKeptFile } from "../capture/git-backup.js";
import { statOf } from "../capture/git-walk.js";
import type { Draft } from "../events/catalog.js";
import { type GitChange, gitSubject } from "../events/git.js";
import type { ReflogEntry } from "../storage/git-port.js";
import type { Store } from "../storage/store.js";
import { type GitPlan, orConflict, type Sources } from "./git-planning.js";
import type { Rebuild } from "./git-rebuild.js";
import { dropsStash, requireNoLinkAbove, STASH_KEPT } from "./git-safety.js";
import { makeFolder, mergedReflog, replaceLocked, writeFiles } from "./git-write.js";

type Attempt = (changes: readonly GitChange[], work: () => void) => boolean;

/** The event that makes a plan durable. */
export function plannedInGit({ backup, changes }: GitPlan): Draft[] {
  return backup && changes.length > 0
    ? [{ type: "git.changed", data: { backup, changes, attribution: "run" } }]
    : [];
}

/**
 * Carries out a durable plan for the rollback `id`, and returns it with what was done. Objects come before the refs
 * that need them, and each write is whole, so a kill leaves what a retry finishes.
 */
export function executeGitPlan(store: Store, id: string, plan: GitPlan, filesFailed: boolean): GitPlan {
  const failures: Pick<GitPlan, "conflicts"> = { conflicts: [] };
  const attempt: Attempt = (changes, work) => {
    const [first, ...rest] = changes.map(gitSubject);
    if (first === undefined || orConflict(failures, first, work)) return true;
    const reason = failures.conflicts.at(-1)?.reason ?? "";
    failures.conflicts.push(...rest.map((path) => ({ path, reason })));
    return false;
  };
  const held = new Set(filesFailed ? plan.changes.filter(dropsStash) : []);
  for (const change of held) failures.conflicts.push({ path: gitSubject(change), reason: STASH_KEPT });
  const due = plan.changes.filter((change) => !held.has(change));
  for (const [repository, changes] of groupBy(due, (change) => change.repository)) {
    if (!attempt(changes, () => requireNoLinkAbove(store.project.root, repository))) continue;
    const rebuild = plan.rebuilds.find((each) => each.repository === repository);
    if (rebuild && !attempt(changes, () => rebuildFolder(store, rebuild))) continue;
    const sources = plan.sources.get(repository);
    if (sources) changeRepository(store, repository, changes, sources, attempt);
  }
  const failed = failures.conflicts.map(({ path }) => path);
  if (failed.length > 0) store.append(id, [{ type: "git.settled", data: { failed } }]);
  return {
    ...plan,
    changes: plan.changes.filter((change) => !failed.includes(gitSubject(change))),
    conflicts: [...plan.conflicts, ...failures.conflicts],
  };
}

function rebuildFolder(store: Store, { folder, files }: Rebuild): void {
  const { root } = store.project;
  // Git needs these even when they are empty, and a backup holds only files.
  const homes = [...files.keys()].filter((path) => baseName(path) === "config").map(parentPath);
  const isLinked = files.has(`${folder}/commondir`) || statOf(root, `${folder}/commondir`);
  for (const home of new Set([
    ...(isLinked ? [] : [folder]),
    ...homes.filter((each) => files.has(`${each}/HEAD`)),
  ])) {
    const names = [
      "objects/info",
      "objects/pack",
      ...(files.has(`${home}/refs/heads`) ? [] : ["refs/heads", "refs/tags"]),
    ];
    for (const name of names) {
      const top = `${home}/${parentPath(name)}`;
      if (!files.has(top) && !statOf(root, top)?.isSymbolicLink() && !statOf(root, `${home}/${name}`))
        makeFolder(root, `${home}/${name}`, folder);
    }
  }
  writeFiles(store, folder, files);
}

function changeRepository(
  store: Store,
  repository: string,
  changes: readonly GitChange[],
  { now, backups, objects }: Sources,
  attempt: Attempt,
): void {
  const { git } = store.ports;
  const { root } = store.project;
  const ofKind = (kind: GitChange["kind"]): GitChange[] => changes.filter((change) => change.kind === kind);
  attempt(ofKind("objects"), () => writeFiles(store, relative(root, now.commonDir), objects));

  const update = (refs: readonly GitChange[]): boolean => {
    // One process does for any number of refs. Only if git refuses one is each tried alone.
    if (refs.length > 1 && orConflict({ conflicts: [] }, "", () => git.updateRefs(now, refs))) return true;
    return refs.map((ref) => attempt([ref], () => git.updateRefs(now, [ref]))).every(Boolean);
  };
  const isSymbolic = ({ name, before, after }: GitChange): boolean =>
    name === "HEAD" || [before, after].some((value) => value?.startsWith("ref:"));
  const plain = ofKind("ref").filter((change) => !isSymbolic(change));
  // `a/b` must go before `a` can return.
  const moved = [
    update(plain.filter(({ after }) => after === null)),
    update(plain.filter(({ after }) => after !== null)),
    ...ofKind("ref")
      .filter(isSymbolic)
      .map((change) => update([change])),
  ].every(Boolean);

  attempt(ofKind("stash"), () => {
    const present = git.readRepository(now)?.stashes ?? [];
    const earlier = backups.flatMap(({ repositories }) => repositories.get(repository)?.stashes ?? []);
    git.writeStash(now, stashAfter(ofKind("stash"), earlier, present));
  });
  for (const change of ofKind("file")) {
    const path = join(repository, change.name);
    attempt([change], () => {
      if (!moved) throw new Error("it stays, since a ref could not be moved");
      replaceLocked(
        store,
        repository,
        path,
        change.after === null ? null : { descriptor: change.after },
        () => holds(store, path, change.before),
      );
    });
  }
  for (const change of ofKind("reflog")) {
    const path = join(repository, change.name);
    attempt([change], () => {
      const bytes = mergedReflog(store, path, backups);
      if (bytes) replaceLocked(store, relative(root, now.commonDir), path, { bytes });
    });
  }
}

/** Entries that return take their old places, below those that were made since. */
function stashAfter(
  changes: readonly GitChange[],
  earlier: readonly ReflogEntry[],
  present: readonly ReflogEntry[],
): ReflogEntry[] {
  const wanted = new Set(present.map(({ id }) => id));
  for (const { name, after } of changes) {
    if (after === null) wanted.delete(name);
    else wanted.add(name);
  }
  return [...earlier, ...present].filter(({ id }) => wanted.delete(id));
}

function holds(store: Store, path: string, descriptor: string | null): boolean {
  const { root } = store.project;
  const file = fileOf(descriptor);
  if (!statOf(root, path)) return file === undefined;
  return file !== undefined && readFileSync(join(root, path)).equals(readKeptFile(store, file));
}
