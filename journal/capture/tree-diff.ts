import { childPath, comparePaths } from "../base/paths.js";
import type { Notice } from "../events/notice.js";
import { ABSENT, type Mutation, type PathState, sameState } from "../events/workspace.js";
import { isRepositoryPath } from "../policy/git.js";
import { decodeEntry, pathStateOf, type Tree, type TreeEntry } from "../storage/content/tree.js";

export interface TreeDiff {
  /** A folder comes before its contents. */
  mutations: Mutation[];
  notices: Notice[];
}

/** Returns undefined for a tree whose stored form is damaged. */
export type TreeReader = (hash: string) => Tree | undefined;

const NO_ENTRIES: Tree = new Map();
const UNOBSERVED = {
  excluded: "excluded path",
  unreadable: "unreadable path",
  special: "socket, pipe or device",
};

/** What differs between two captures. Only the folders that differ are read. */
export function diffTrees(read: TreeReader, before: string, after: string): TreeDiff {
  const diff: TreeDiff = { mutations: [], notices: [] };

  const compareFolders = (folder: string, oldTree: string | undefined, newTree: string | undefined): void => {
    if (oldTree === newTree) return;
    const [old, current] = [oldTree, newTree].map((hash) => (hash === undefined ? NO_ENTRIES : read(hash)));
    if (!old || !current) {
      const reason =
        'its stored listing is damaged, so its changes are unknown; run "agentdiff store repair"';
      diff.notices.push({ path: folder || ".", ...loss("stored-copy-damaged", reason) });
      return;
    }
    for (const name of new Set([...old.keys(), ...current.keys()])) {
      const [was, is] = [old.get(name), current.get(name)];
      if (was !== is)
        compareEntries(
          childPath(folder, name),
          was ? decodeEntry(was) : undefined,
          is ? decodeEntry(is) : undefined,
        );
    }
  };

  const compareEntries = (path: string, old: TreeEntry | undefined, current: TreeEntry | undefined): void => {
    if (old?.kind === "unobserved" || current?.kind === "unobserved") {
      diff.notices.push({ path, ...unobservedChange(old, current) });
      return;
    }
    // The few files that are captured of a repository say nothing of it as a whole, and could not rebuild it.
    const wholeRepository =
      (old?.kind === "directory") !== (current?.kind === "directory") && isRepositoryPath(path);
    if (wholeRepository && current?.kind === "directory") {
      diff.notices.push({
        code: "repository-appeared",
        level: "note",
        path,
        reason: "a git repository appeared; rollback leaves it in place",
      });
      return;
    }
    const mutation = { path, before: pathStateOf(old), after: pathStateOf(current) };
    if (!sameState(mutation.before, mutation.after)) diff.mutations.push(mutation);
    if (!wholeRepository) compareFolders(path, treeOf(old), treeOf(current));
  };

  compareFolders("", before, after);
  diff.mutations.sort((a, b) => comparePaths(a.path, b.path));
  return diff;
}

/** What a capture holds at a path. Undefined if it did not observe that. */
export function stateIn(read: TreeReader, tree: string, path: string): PathState | undefined {
  let entry: TreeEntry | undefined = { kind: "directory", mode: 0, tree };
  for (const name of path.split("/")) {
    if (entry?.kind !== "directory") return ABSENT;
    const entries: Tree | undefined = read(entry.tree);
    const descriptor: string | undefined = entries?.get(name);
    entry = descriptor === undefined ? undefined : decodeEntry(descriptor);
    if (!entries || entry?.kind === "unobserved") return undefined;
  }
  return pathStateOf(entry);
}

/** The root is no entry of any tree, so a change of its mode is no mutation. */
export function rootModeChange(before: number | undefined, after: number | undefined): Notice[] {
  if (before === undefined || after === undefined || before === after) return [];
  const [was, is] = [before.toString(8), after.toString(8)];
  const reason = `the root's mode changed from ${was} to ${is}. To change it back: chmod ${was} .`;
  return [{ path: ".", ...loss("root-mode-changed", reason) }];
}

/** Unobserved is not absent, so none of these is a mutation. */
function unobservedChange(old: TreeEntry | undefined, current: TreeEntry | undefined): Omit<Notice, "path"> {
  const code = "unobserved-change";
  if (old?.kind === "unobserved") {
    const fate = current
      ? "was replaced, and what it held is unknown"
      : "disappeared, and cannot be restored";
    const reason = `this ${UNOBSERVED[old.reason]} ${fate}`;
    return old.reason === "special" && !current ? { code, level: "note", reason } : loss(code, reason);
  }
  const what = current?.kind === "unobserved" ? current.reason : "unreadable";
  if (old) return loss(code, `it is now an unobserved ${UNOBSERVED[what]}, and cannot be restored`);
  return {
    code,
    level: what === "unreadable" ? "warning" : "note",
    reason: `this ${UNOBSERVED[what]} appeared, and is not observed`,
  };
}

function loss(code: string, reason: string): Omit<Notice, "path"> {
  return { code, level: "warning", reason, irreversible: true };
}

function treeOf(entry: TreeEntry | undefined): string | undefined {
  return entry?.kind === "directory" ? entry.tree : undefined;
}
