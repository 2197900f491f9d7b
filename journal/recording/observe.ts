import { groupBy } from "../base/groups.js";
import { baseName, parentPath } from "../base/paths.js";
import { unlessDamaged } from "../base/store-errors.js";
import { type Capture, captureTree } from "../capture/capture.js";
import { captureGit, repositoryIn } from "../capture/git-capture.js";
import { pairRenames } from "../capture/renames.js";
import { diffTrees, rootModeChange, stateIn, type TreeReader } from "../capture/tree-diff.js";
import type { Writer } from "../events/authorship.js";
import type { Draft } from "../events/catalog.js";
import type { Decision } from "../events/policy.js";
import type { Rules } from "../events/run.js";
import { type Mutation, sameContent, type TreeCaptured } from "../events/workspace.js";
import {
  isRepositoryPath,
  removesRepository,
  sameConfigApartFromTracking,
  sameStorage,
} from "../policy/git.js";
import type { Judge } from "../policy/judge.js";
import type { Run } from "../run/run.js";
import { readTree, type Tree } from "../storage/content/tree.js";
import type { Store } from "../storage/store.js";
import {
  type AuthoredMutation,
  attributeChanges,
  authorsBeside,
  type OwnWork,
  type TreeHistory,
} from "./attribute.js";
import { changeJudge } from "./change-verdicts.js";
import { checkedOutIn } from "./checkouts.js";
import { gapsAtStart } from "./git-gaps.js";
import { recordGitStep } from "./git-step.js";
import { judgeRemovals, withoutWorktrees } from "./nested-worktrees.js";
import { contests, intervalsSince, othersAtWork, overlapsIn } from "./overlaps.js";
import { isRepositoryBackedUp, withReplacedRepository } from "./refs.js";
import { attributeUnheard } from "./unheard.js";

export interface CaptureContext extends Pick<TreeCaptured, "phase"> {
  /** Who of this run was at work since its last capture. */
  before: OwnWork;
  /** Who is from now on. */
  writers: Writer[];
  rehash?: boolean | undefined;
}

export interface Observation {
  drafts: Draft[];
  /** Call it within the commit that appends the drafts. */
  remember: () => void;
}

type Observer = Pick<Run, "id" | "started" | "lastCapture">;

/** Captures the tree, and returns the events that say what changed since the run's last capture and judge it. */
export function observe(
  store: Store,
  run: Observer,
  rules: Rules,
  judge: Judge,
  context: CaptureContext,
): Observation {
  const since = run.lastCapture;
  const atWork = [...context.before.writers, ...context.writers];
  const capture = captureTree(store, rules, {
    previous: since?.data.tree,
    rehash: context.rehash,
    declared: context.phase === "step" ? atWork.flatMap(({ declared = [] }) => declared) : undefined,
  });
  const { tree, mode, counts, unobserved } = capture;
  const beside = othersAtWork(store, run);
  const { git, git_backup, ...gitCapture } = captureGit(store, {
    keep: rules.policy.rollback.enabled,
    rehash: context.rehash,
    thorough: context.phase !== "step",
    others: capture.gitFolders.map((folder) => repositoryIn(store.project.root, folder)),
  });
  const remember = (): void => {
    capture.remember();
    gitCapture.remember();
  };
  const { phase, writers, before: own } = context;
  const acting = writers.length > 0;
  const data = {
    tree,
    mode,
    phase,
    counts,
    unobserved,
    acting,
    writers: acting ? writers : undefined,
    git,
    git_backup,
  };
  const drafts: Draft[] = [{ type: "tree.captured", data: beside.length > 0 ? { ...data, beside } : data }];
  if (!since) return { drafts: [...drafts, ...gapsAtStart(store, git_backup)], remember };

  const read = treeReader(store, capture);
  const previous = since.data;
  const seen = diffTrees(read, previous.tree, tree);
  const replaced = withReplacedRepository(store, since, git, seen);
  const diff = withoutWorktrees(store, read, [previous.tree, tree], replaced ?? seen);
  const mutations = diff.mutations.filter((mutation) => !onlyTracksBranches(store, mutation));
  // A run with nothing at work made none of the changes, whoever did.
  const intervals =
    own.writers.length > 0
      ? intervalsSince(store, run, since, data)
      : [{ from: previous, to: data, others: [], rolledBack: [] }];
  const rounds = attributeChanges(mutations, intervals, own, treeHistory(store, run.id, read)).map((round) =>
    round.map((change) => attributeUnheard(store, run.id, change, capture.unheard.get(change.path))),
  );
  const removals = judgeRemovals(store, diff.removedWorktrees, rounds.flat());
  // What no path is named for, such as a move of a ref, is attributed like a change that no call declared.
  const { authorship } = authorsBeside([], [], own)();
  // What the user does between an agent's calls is recorded, but does not count against the run.
  const isOutside = authorship.attribution === "outside";
  const notices = [...diff.notices, ...rootModeChange(previous.mode, mode)].map(
    (notice): Draft => ({ type: "notice.raised", data: isOutside ? { ...notice, level: "note" } : notice }),
  );
  return {
    drafts: [
      ...drafts,
      ...rounds.flatMap((round) => [
        ...judgeMutations(store, rules, judge, round, capture, previous, removals.revise),
        ...contests(round),
      ]),
      ...removals.losses,
      ...overlapsIn(intervals, rounds.flat()),
      ...notices,
      ...recordGitStep(store, run, { since, now: data, intervals, own, replaced: replaced !== undefined }),
    ],
    remember,
  };
}

function judgeMutations(
  store: Store,
  rules: Rules,
  judge: Judge,
  mutations: readonly AuthoredMutation[],
  { links }: Capture,
  previous: TreeCaptured,
  revise: (decision: Decision) => Decision,
): Draft[] {
  const verdictOn = changeJudge(store, judge, mutations, links, previous.git?.head ?? undefined);
  // One writer's new file is no move of a file that another deleted.
  const sides = groupBy(mutations, ({ authorship }) => authorship.attribution === "outside");
  const renames = new Map(
    [...sides.values()].flatMap((side) => [
      ...pairRenames(side, {
        keyed: (hash) => store.content.addressOf(hash, true),
        read: ({ hash }) => store.content.readIfIntact(hash),
      }),
    ]),
  );
  return mutations.flatMap((mutation): Draft[] => {
    const { decision, ignored } = verdictOn(mutation);
    return [
      {
        type: "file.changed",
        data: {
          path: mutation.path,
          before: mutation.before,
          after: mutation.after,
          ...mutation.authorship,
          renamed_from: renames.get(mutation.path),
          ignored,
          irreversible: whyIrreversible(store, rules, mutation, previous),
        },
      },
      { type: "verdict.reached", data: { on: "path", decision: revise(decision), enforced: false } },
    ];
  });
}

/** The earlier content is really read back, so that "recovery available" is true only when it is. */
function whyIrreversible(
  store: Store,
  { policy }: Rules,
  mutation: Mutation,
  previous: TreeCaptured,
): string | undefined {
  const { before, after } = mutation;
  if (!policy.rollback.enabled) return "the policy turns rollback off";
  if (removesRepository(mutation) && !isRepositoryBackedUp(store, previous, mutation.path))
    return "this git repository has no whole backup, and cannot be restored";
  if (before.kind !== "file" || sameContent(before, after)) return undefined;
  if (!before.stored)
    return `it was over rollback.max_backup_file_mb (${policy.rollback.max_backup_file_mb}), so it has no backup`;
  const versions = gitConfigVersions(store, mutation);
  if (versions && !sameStorage(...versions))
    return "the repository's storage format changed, and git could not read it with the earlier config";
  return store.content.faultOf(before.hash) && "its backup is missing or damaged";
}

/** `git push -u` and `git switch` write these lines in passing, and they run no code. */
function onlyTracksBranches(store: Store, mutation: Mutation): boolean {
  const { before, after } = mutation;
  if (before.kind !== "file" || after.kind !== "file" || before.mode !== after.mode) return false;
  const versions = gitConfigVersions(store, mutation);
  return versions !== undefined && sameConfigApartFromTracking(...versions);
}

/** The text before and after, if a mutation is an edit of a repository's config. */
function gitConfigVersions(
  { content }: Store,
  { path, before, after }: Mutation,
): [string, string] | undefined {
  const isConfig = baseName(path) === "config" && isRepositoryPath(parentPath(path));
  if (!isConfig || before.kind !== "file" || after.kind !== "file") return undefined;
  const [old, current] = [before, after].map(({ hash }) => content.readIfIntact(hash)?.toString());
  return old && current ? [old, current] : undefined;
}

function treeHistory(store: Store, run: string, read: TreeReader): TreeHistory {
  return {
    changesIn: ({ from, to }) =>
      diffTrees(read, from.tree, to.tree).mutations.filter(
        (mutation) => !onlyTracksBranches(store, mutation),
      ),
    stateAt: (tree, path) => stateIn(read, tree, path),
    checkedOut: (interval, mutations) => checkedOutIn(store, run, interval, mutations),
  };
}

function treeReader({ content }: Store, { listings }: Capture): TreeReader {
  const trees = new Map<string, Tree | undefined>();
  const load: TreeReader = (hash) => {
    const listing = listings.get(hash);
    if (listing) return new Map(listing.names.map((name, slot) => [name, listing.descriptors[slot] ?? ""]));
    return unlessDamaged(() => readTree(content, hash));
  };
  return (hash) => trees.get(hash) ?? trees.set(hash, load(hash)).get(hash);
}
