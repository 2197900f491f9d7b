// What the journal asks of git to protect a repository's history. Paths are absolute.

export interface Repository {
  /** The top of the working tree. */
  top: string;
  /** Holds this working tree's HEAD. */
  gitDir: string;
  /** Holds what linked worktrees share: refs, objects and settings. */
  commonDir: string;
  /** A further object folder, with what the repository itself has lost. */
  borrowed?: string | undefined;
}

export interface ReflogEntry {
  id: string;
  name: string;
  email: string;
  /** Seconds and zone, as git stores them. */
  date: string;
  message: string;
}

export interface RepositoryState extends Omit<Repository, "borrowed"> {
  /** `HEAD` and each full ref name, with an object id or `ref: NAME`. */
  refs: Record<string, string>;
  /** When its git folder was made, in milliseconds. */
  created: number;
  /** Oldest first. */
  stashes: ReflogEntry[];
  /** The other working trees that share its refs. */
  worktrees: { top: string; gitDir: string; head: string }[];
}

/** Null stands for a ref that does not exist. */
export interface RefUpdate {
  name: string;
  before: string | null;
  after: string | null;
}

/** Commits that a ref or a stash entry led to. */
export interface LostCommits extends RefUpdate {
  before: string;
  commits: number;
}

/** `MODE ID STAGE` for each stage of each path. */
export type IndexEntries = Map<string, string[]>;

export interface GitHistory {
  /** The repository that `root` lies in. */
  findRepository(root: string): Repository | null;
  /** Null unless git would take the folder for a repository. */
  readRepository(repository: Repository): RepositoryState | null;
  submodulesOf(repository: Repository): Repository[];
  /** The updates that left commits whose changes no ref, stash entry, index or working file holds. */
  findLostCommits(now: RepositoryState & Repository, updates: readonly RefUpdate[]): LostCommits[];
  /** The updates of remote-tracking refs by which a push took commits from the remote, each with git's arguments that return them. */
  findRewrittenRemotes(
    repository: Repository,
    updates: readonly RefUpdate[],
    deletedByPush: boolean,
  ): (LostCommits & { push: string[] })[];
  /** How many of the commits that `from` has and `to` lacks were pushed from here. `known` were on a remote before. */
  countPushed(repository: Repository, from: string, to: readonly string[], known: readonly string[]): number;
  /** The paths, from the top of the working tree, of which a stash entry holds a version. Null if git cannot say. */
  stashedPaths(repository: Repository, id: string): string[] | null;
  /** Whether a ref leads to an object that is gone. False if git cannot say. */
  isBroken(repository: Repository): boolean;
  /** Those of these objects that the repository lacks. All of them if git cannot say. */
  missingObjects(repository: Repository, ids: readonly string[]): Set<string>;
  /** Null if git cannot read the file. */
  readIndex(repository: Repository, file: string): IndexEntries | null;

  // Only a rollback calls the rest. Each throws with git's own words if git refuses.

  /** All or none, and only while each ref is at `before`. */
  updateRefs(repository: Repository, updates: readonly RefUpdate[]): void;
  /** Makes the stash hold these entries. None that is to stay is ever off the list. */
  writeStash(repository: Repository, entries: readonly ReflogEntry[]): void;
  /** Gives these paths these entries in an index file. No entries take a path out. */
  editIndex(repository: Repository, file: string, entries: IndexEntries): void;
}
