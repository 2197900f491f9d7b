import { nameFromBytes } from "../../../journal/base/paths.js";
import { askGit, type Repository } from "./repository.js";

/** How far back commits are read. The whole history of a large project takes minutes to walk. */
const MOST_COMMITS = 2000;

const SUBMODULE = "160000";

/** Paths are as git spells them, in Latin-1. An id of zeros stands for no file. */
export interface FileVersion {
  path: string;
  /** One for each parent. */
  before: string[];
  after: string;
}

export interface LoggedCommit {
  id: string;
  parents: string[];
  seconds: number;
  /** The author, the author's date and the subject, which a rebase and a cherry-pick keep. */
  identity: string;
  /** Of a merge, only the files that differ from every parent. */
  files: FileVersion[];
}

export interface Walk {
  /** Ids, with `^` before one whose history is left out. */
  tips: readonly string[];
  /** Further arguments of `git log`. */
  options: readonly string[];
  /** Only what the commits did to these paths. */
  paths?: readonly string[];
}

/** The newest commits of a walk, with the files that each changed. Null if git cannot say. */
export function readCommits(
  repository: Repository,
  { tips, options, paths = [] }: Walk,
): LoggedCommit[] | null {
  // A name that does not fit on a line is asked for by the folder above it.
  const pathspecs = paths.map((path) => `:(top,literal)${path.replace(/[^/]*[\r\n].*/s, "")}`);
  const walk = ["--ignore-missing", "--full-history", "--sparse", `-${MOST_COMMITS}`];
  const format = "--format=%H %ct %P%x01%ae %at %s";
  const show = [format, "--raw", "-z", "-c", "--no-abbrev", "--no-renames", "--no-color"];
  const settings = ["-c", "log.follow=false", "-c", "log.showRoot=true"];
  const log = askGit(
    repository,
    [...settings, "log", ...walk, ...show, "--stdin", ...options],
    `${[...tips, "--", ...pathspecs].join("\n")}\n`,
  );
  if (log === null) return null;

  const commits: LoggedCommit[] = [];
  const records = log.split("\0").values();
  for (const record of records) {
    const [head = "", identity = ""] = record.trim().split("\x01");
    const words = head.trim().split(" ");
    const [id = "", seconds, ...parents] = words;
    if (id.startsWith(":")) {
      const path: unknown = records.next().value;
      const before = words.filter((word) => word.length >= 40);
      const after = before.pop() ?? "";
      if (!words.some((word) => word.replaceAll(":", "") === SUBMODULE))
        commits.at(-1)?.files.push({ path: String(path), before, after });
    } else if (id !== "") commits.push({ id, parents, seconds: Number(seconds), identity, files: [] });
  }
  return commits;
}

/** An entry is a commit of the working files. Its second parent holds the index, and its third the untracked files. */
export function stashedPaths(repository: Repository, id: string): string[] | null {
  const options = ["--no-walk", "--diff-merges=first-parent"];
  const parts = readCommits(repository, { tips: [id, `${id}^2`, `${id}^3`], options });
  return (
    parts?.flatMap(({ files }) => files.map(({ path }) => nameFromBytes(Buffer.from(path, "latin1")))) ?? null
  );
}
