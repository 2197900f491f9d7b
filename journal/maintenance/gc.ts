import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { errnoOf, JournalError } from "../base/errors.js";
import { guardStore } from "../base/store-errors.js";
import { dropGitCache } from "../capture/git-capture.js";
import { dropCachedFolders } from "../capture/stat-cache.js";
import { STORE_STREAM } from "../events/store.js";
import { dropCheckpoints } from "../storage/checkpoints.js";
import { dropEarlierTermIndexes, dropExpiringTerms } from "../storage/indexed-terms.js";
import { isLive } from "../storage/lease.js";
import { RESERVE, writeReserve } from "../storage/manifest.js";
import type { Store } from "../storage/store.js";
import { dropPassageVectors } from "../storage/vectors.js";
import type { View } from "../storage/views.js";
import { type GitFileUsage, measureGitFiles } from "./git-sweep.js";
import { bytesAt, dropStaleViews, findLeftovers } from "./leftovers.js";
import { ReachableContent } from "./marks.js";
import { ageOf, countThatFit, decideRetention, type Retention, type RunAge } from "./retention.js";
import { bytesKept, measurePacks, type PackUsage, sweepPacks } from "./sweep.js";

export const DEFAULT_KEEP_DAYS = 30;

/** Which content to let expire. */
export interface GcOptions {
  /** The content of runs that ended longer ago than this expires. */
  keepDays?: number | undefined;
  /** The content of further runs expires, oldest first, until the rest fits in this many bytes. */
  maxSize?: number | undefined;
  dryRun?: boolean | undefined;
}

/** What a collection did, or in a dry run would do. */
export interface GcResult {
  dry_run: boolean;
  /** The runs whose content expired. Their events stay. */
  pruned: string[];
  /** The runs that no limit can prune yet. */
  held: Retention["held"];
  /** How many files and folders killed processes had left. */
  leftovers: number;
  /** In a dry run, these two are estimates. */
  reclaimed_bytes: number;
  content_bytes: number;
  /** False if the held runs alone need more than `maxSize`. */
  fits: boolean;
}

interface GcSettings {
  keepDays: number;
  maxSize: number;
  dryRun: boolean;
  decide: typeof decideRetention;
}

interface GcPlan extends Pick<GcResult, "pruned" | "held" | "fits"> {
  reachable: ReachableContent;
  uses: PackUsage[];
  gitFiles: GitFileUsage[];
  /** The runs that keep their content are those below this rank. */
  keptRuns: number;
}

/** The rows that earlier versions of `views` left are removed too. `decide` chooses the runs that expire. */
export function runGc(
  store: Store,
  options: GcOptions,
  views: readonly View<unknown>[],
  decide = decideRetention,
): GcResult {
  const { keepDays = DEFAULT_KEEP_DAYS, maxSize = Number.POSITIVE_INFINITY, dryRun = false } = options;
  if (!(keepDays >= 0 && maxSize >= 0))
    throw new JournalError("usage", "The days and the size to keep must be numbers from 0 up.", {
      hint: "Nothing was removed.",
    });
  if (!existsSync(store.directory))
    return {
      dry_run: dryRun,
      pruned: [],
      held: [],
      leftovers: 0,
      reclaimed_bytes: 0,
      content_bytes: 0,
      fits: true,
    };
  return guardStore(store.directory, () =>
    store.exclusive(() => collect(store, { keepDays, maxSize, dryRun, decide }, views)),
  );
}

function collect(store: Store, options: GcSettings, views: readonly View<unknown>[]): GcResult {
  store.database.audit();
  const plan = planGc(store, options);
  const { pruned, held, fits, uses, gitFiles, keptRuns } = plan;
  const leftovers = findLeftovers(store);
  const before = sum([...[...uses, ...gitFiles].map(({ size }) => size), ...leftovers.map(bytesAt)]);
  if (!options.dryRun) {
    for (const path of leftovers) rmSync(path, { recursive: true, force: true });
    withReserveFreed(store, () => {
      applyGcPlan(store, plan);
      dropStaleViews(store, views);
    });
  }
  const gitBytes = sum(gitFiles.map(({ size, rank }) => (rank < keptRuns ? size : 0)));
  const packBytes = options.dryRun
    ? Math.round(sum(uses.map((use) => bytesKept(use, keptRuns))))
    : bytesAt(store.content.folder);
  const after = packBytes + gitBytes;
  return {
    dry_run: options.dryRun,
    pruned,
    held,
    leftovers: leftovers.length,
    reclaimed_bytes: Math.max(0, before - after),
    content_bytes: after,
    fits,
  };
}

function planGc(store: Store, { keepDays, maxSize, decide }: GcSettings): GcPlan {
  const { held, recent, expired } = decide(agesOf(store), Date.now(), keepDays);
  const ranked = [...held.map(({ run_id }) => run_id), ...recent];
  const reachable = new ReachableContent(store);
  for (const run of ranked) reachable.add(run);
  const uses = measurePacks(store, reachable);
  const gitFiles = measureGitFiles(store, reachable);
  const added = ranked.map(() => 0);
  for (const [rank, bytes] of uses.flatMap(({ byRank }) => [...byRank]))
    if (rank < added.length) added[rank] = (added[rank] ?? 0) + bytes;
  for (const { rank, size } of gitFiles) if (rank < added.length) added[rank] = (added[rank] ?? 0) + size;
  const keptRuns = countThatFit(added, held.length, maxSize);
  const fits = sum(added.slice(0, keptRuns)) <= maxSize;
  return { pruned: [...ranked.slice(keptRuns), ...expired], held, fits, reachable, uses, gitFiles, keptRuns };
}

function agesOf(store: Store): RunAge[] {
  return store.journal.read(STORE_STREAM).flatMap((event) => {
    if (event.type !== "run.opened" || store.entry("run.pruned", event.data.run)) return [];
    const { run } = event.data;
    return ageOf(store.journal.read(run), event, run, isLive(store, run));
  });
}

/** Commits the pruning before deleting content, so a crash leaves no dangling reference. */
function applyGcPlan(store: Store, { pruned, reachable, uses, gitFiles, keptRuns }: GcPlan): void {
  dropEarlierTermIndexes(store);
  store.commit(() => {
    dropGitCache(store);
    for (const run of pruned) {
      store.enter({ type: "run.pruned", data: { run } });
      // A user's projection may have copied text that is about to expire.
      dropCheckpoints(store, run);
      dropExpiringTerms(store, run);
      dropPassageVectors(store, run);
    }
  });
  dropCachedFolders(store.database, (tree) => reachable.rankOfTree(tree) >= keptRuns);
  for (const { path, rank } of gitFiles) if (rank >= keptRuns) rmSync(path);
  sweepPacks(store, uses, reachable, keptRuns);
}

function withReserveFreed({ directory }: Store, work: () => void): void {
  rmSync(join(directory, RESERVE), { force: true });
  work();
  try {
    writeReserve(directory);
  } catch (error) {
    // On a disk that is still full, the reserve is as large as it can be.
    if (!errnoOf(error)) throw error;
  }
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
