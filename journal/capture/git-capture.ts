import { dirname, join, relative } from "node:path";
import * as z from "zod";
import { comparePaths, isWithin } from "../base/paths.js";
import { hashSchema, type TreeCaptured } from "../events/workspace.js";
import { putTree } from "../storage/content/tree.js";
import type { Repository, RepositoryState } from "../storage/git-port.js";
import { readJsonRow, removeRows, writeJsonRow } from "../storage/json-rows.js";
import { raiseFormat } from "../storage/manifest.js";
import type { Store } from "../storage/store.js";
import { putStates, STATES_ENTRY } from "./git-backup.js";
import { GitWalk, type KnownPaths, statOf } from "./git-walk.js";
import { fingerprintOf } from "./stat-fingerprints.js";

const CACHE = "git backup";
const MOST_WALKS = 3;

const lastSchema = z.object({
  folders: z.string(),
  watched: z.array(z.tuple([z.string(), z.string()])),
  git: z.object({ refs: hashSchema, head: z.string().nullable() }).optional(),
  git_backup: hashSchema,
});
const knownSchema = z.array(z.tuple([z.string(), z.tuple([z.string(), z.string()])]));

export interface GitCapture extends Pick<TreeCaptured, "git" | "git_backup"> {
  /** Call it within the commit that records this capture. */
  remember: () => void;
}

export interface GitCaptureOptions {
  /** Whether to back the repositories up, or only note the refs. */
  keep: boolean;
  /** Trust nothing that an earlier capture found. */
  rehash?: boolean | undefined;
  /** Look at every folder of objects, even if git has done nothing. */
  thorough?: boolean;
  /** Repositories besides the one that the root lies in. */
  others?: readonly Repository[];
}

/** Backs up the project's repositories. While git has done nothing, that costs a stat for each of its few files. */
export function captureGit(
  store: Store,
  { keep, rehash, thorough, others = [] }: GitCaptureOptions,
): GitCapture {
  const { root } = store.project;
  const own = store.ports.git.findRepository(root);
  const tops = [...(own ? [own] : []), ...others];
  if (!keep || tops.length === 0)
    return { git: own ? captureRefs(store) : undefined, remember: () => undefined };

  const folders = tops.map(({ gitDir }) => gitDir).join("\0");
  const cached = rehash ? undefined : readJsonRow(store, lastSchema, [CACHE, "last"]);
  const last = cached && store.content.has(cached.git_backup) ? cached : undefined;
  const now = Date.now();
  const isUntouched = ([path, fingerprint]: [string, string]): boolean => {
    const stat = statOf(root, path);
    return stat !== undefined && fingerprintOf(stat, now) === fingerprint;
  };
  if (!thorough && last?.folders === folders && last.watched.every(isUntouched))
    return { git: last.git, git_backup: last.git_backup, remember: () => undefined };

  raiseFormat(store.directory);
  const known: KnownPaths = new Map(last && readJsonRow(store, knownSchema, [CACHE, "known"]));
  const { walk, states } = walkRepositories(store, tops, known);
  const git = captureRefs(store);
  const entries = [...walk.found].map(([name, [, descriptor]]) => ({ name, descriptor }));
  entries.push({ name: STATES_ENTRY, descriptor: putStates(store, states) });
  const git_backup = putTree(
    store.content,
    entries.sort((a, b) => comparePaths(a.name, b.name)),
  );
  const remember = (): void => {
    writeJsonRow(store, [CACHE, "last"], { folders, watched: [...walk.watched], git, git_backup });
    writeJsonRow(store, [CACHE, "known"], [...walk.found]);
  };
  return { git, git_backup, remember };
}

/** The repository of a nested clone. */
export function repositoryIn(root: string, gitFolder: string): Repository {
  const gitDir = join(root, gitFolder);
  return { top: dirname(gitDir), gitDir, commonDir: gitDir };
}

/** The cache refers to stored content, so drop it before any of that is deleted. */
export function dropGitCache(store: Store): void {
  removeRows(store, [CACHE]);
}

function walkRepositories(
  store: Store,
  tops: readonly Repository[],
  known: KnownPaths,
  tries = MOST_WALKS,
): { walk: GitWalk; states: RepositoryState[] } {
  const { git } = store.ports;
  const walk = new GitWalk(store, known);
  const all = new Map(
    tops.flatMap((top) => [top, ...git.submodulesOf(top)]).map((each) => [each.gitDir, each]),
  );
  // Refs are read first, so the objects that are then found cover them.
  const states = [...all.values()].flatMap((repository) => git.readRepository(repository) ?? []);
  const folders = [...new Set(tops.flatMap(({ commonDir, gitDir }) => [commonDir, gitDir]))];
  for (const folder of folders) {
    if (!folders.some((outer) => outer !== folder && isWithin(folder, outer)))
      walk.gitFolder(relative(store.project.root, folder));
  }
  walk.objects.finish();
  return walk.raced && tries > 1 ? walkRepositories(store, tops, walk.found, tries - 1) : { walk, states };
}

/** There can be thousands of refs, so the event holds their address. */
function captureRefs({ content, project, ports }: Store): TreeCaptured["git"] {
  const git = ports.git.readRefs(project.root);
  return git
    ? { refs: content.put(Buffer.from(JSON.stringify(git.refs)), { blockKind: "trees" }), head: git.head }
    : undefined;
}
