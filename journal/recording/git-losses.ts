import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { groupBy } from "../base/groups.js";
import { isWithin } from "../base/paths.js";
import { shellQuote } from "../base/shell-quote.js";
import { counted } from "../base/units.js";
import { fileOf, type GitBackup, goneObjects, isWhole, keptPath } from "../capture/git-backup.js";
import { type GitChange, gitSubject, isProjectRepository } from "../events/git.js";
import type { LossFound } from "../events/loss.js";
import { diffRefs } from "../run/ref-moves.js";
import type { RepositoryState } from "../storage/git-port.js";
import type { Store } from "../storage/store.js";

/** Tools keep refs of their own elsewhere, and remove them as they please. */
const HOLDS_WORK = /^(?:HEAD$|refs\/(?:heads|tags|notes)\/)/;

export type GitLoss = Omit<LossFound, "step">;

export interface GitStep {
  before: GitBackup;
  after: GitBackup;
  changes: readonly GitChange[];
  /** Another repository has taken the place of the project's. */
  replaced: boolean;
  /** The command lines that were at work. */
  commands: () => string;
}

/** The history that a step took from the repositories and their remotes. */
export function findGitLosses(store: Store, step: GitStep): GitLoss[] {
  const byRepository = groupBy(step.changes, ({ repository }) => repository);
  const removed: string[] = [];
  return [...step.before.repositories].flatMap(([repository, old]): GitLoss[] => {
    const changes = byRepository.get(repository) ?? [];
    const commonDir = relative(store.project.root, old.commonDir);
    const isUndoable = (): boolean => isWhole(store, step.before, commonDir);
    const now = step.after.repositories.get(repository);
    if (step.replaced && repository === ".git") {
      // The new repository may hold the same files, and still none of the history.
      const [what, undoable] = ["its history, which went with the old repository", isUndoable()];
      return changes
        .filter(
          ({ kind, name, before }) => before !== null && (kind === "stash" || name.startsWith("refs/heads/")),
        )
        .map((change) => ({ kind: "git_history", subject: gitSubject(change), what, undoable }));
    }
    if (now) {
      const found = withOldObjects(store, step, commonDir, (borrowed) => [
        ...lostLocally(store, repository, { ...now, borrowed }, old, changes).map((loss) => ({
          ...loss,
          undoable: isUndoable(),
        })),
        ...lostRemotely(store, step, repository, { ...now, borrowed }, old),
      ]);
      return isDamaged(store, step, now, changes)
        ? [
            {
              kind: "git_history",
              subject: `${repository}/objects`,
              what: "objects that its refs need",
              undoable: isUndoable(),
            },
            ...found,
          ]
        : found;
    }
    const refs = Object.keys(old.refs).length - 1;
    const isGone =
      changes.some(({ kind }) => kind === "repository") &&
      !store.ports.git.readRepository({ ...old, gitDir: old.commonDir });
    if (!isGone || refs === 0 || removed.some((outer) => isWithin(repository, outer))) return [];
    removed.push(repository);
    return [
      {
        kind: "git_history",
        subject: repository,
        what: `the repository, with ${counted(refs, "ref")}`,
        undoable: isUndoable(),
      },
    ];
  });
}

function lostLocally(
  { ports }: Store,
  repository: string,
  now: RepositoryState & { borrowed: string | undefined },
  old: RepositoryState,
  changes: readonly GitChange[],
): Omit<GitLoss, "undoable">[] {
  const updates = changes.flatMap(({ kind, name, before, after }) => {
    if (kind === "stash") return { name: "refs/stash", before, after };
    return kind === "ref" && HOLDS_WORK.test(name) ? { name, before, after } : [];
  });
  return ports.git.findLostCommits(now, updates).map(({ name, before, commits }) => {
    const position = old.stashes.length - 1 - old.stashes.findLastIndex(({ id }) => id === before);
    return name === "refs/stash"
      ? {
          kind: "git_history",
          subject: gitSubject({ repository, kind: "stash", name: before }),
          what: `the stash entry that was stash@{${position}}, whose changes nothing else holds`,
        }
      : {
          kind: "git_history",
          subject: gitSubject({ repository, kind: "ref", name }),
          what: `${counted(commits, "commit")} whose changes nothing else holds`,
        };
  });
}

function lostRemotely(
  { ports }: Store,
  { commands }: GitStep,
  repository: string,
  now: RepositoryState & { borrowed: string | undefined },
  old: RepositoryState,
): GitLoss[] {
  const updates = diffRefs(old.refs, now.refs)
    .filter(({ ref }) => ref.startsWith("refs/remotes/"))
    .map(({ ref, before, after }) => ({ name: ref, before, after }));
  if (updates.length === 0) return [];
  // A ref's log goes with it, so only the command tells a push that deletes from a fetch that prunes.
  const deletes = updates.some(({ after }) => after === null) && DELETING_PUSH.test(commands());
  const where = isProjectRepository(repository) ? [] : [`--git-dir=${repository}`];
  return ports.git.findRewrittenRemotes(now, updates, deletes).map(({ name, commits, push }) => ({
    kind: "remote_history",
    subject: gitSubject({ repository, kind: "ref", name }),
    what: `${counted(commits, "commit")} that a push took off the remote`,
    undoable: false,
    how: shellQuote(["git", ...where, ...push]),
  }));
}

const DELETING_PUSH =
  /\bpush\b[^;&|]*\s['"\\]*(?:--delete\b|--mirror\b|--prune\b|-[a-z]*d[a-z]*\b|\+?:\S)|--delete-branch\b/;

/** A repack replaces object files too, and is not worth a walk through all history. */
function isDamaged(
  { ports }: Store,
  { before, after }: GitStep,
  now: RepositoryState,
  changes: readonly GitChange[],
): boolean {
  const repacked = (): boolean =>
    [...after.entries.keys()].some((path) => path.endsWith(".pack") && !before.entries.has(path));
  return changes.some(({ kind }) => kind === "objects") && !repacked() && ports.git.isBroken(now);
}

/** Gives git temporary copies of the object files that the step removed, since `git gc --prune=now` may have followed the loss. */
function withOldObjects<Result>(
  store: Store,
  { before, after }: GitStep,
  commonDir: string,
  work: (borrowed: string | undefined) => Result,
): Result {
  const gone = goneObjects(store, before, after, commonDir);
  if (gone.size === 0) return work(undefined);
  const folder = join(store.directory, "git-objects.tmp");
  rmSync(folder, { recursive: true, force: true });
  try {
    for (const [path, descriptor] of gone) {
      const [file, link] = [fileOf(descriptor), join(folder, path.slice(commonDir.length))];
      mkdirSync(dirname(link), { recursive: true, mode: 0o700 });
      if (file) symlinkSync(keptPath(store, file), link);
    }
    return work(join(folder, "objects"));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
