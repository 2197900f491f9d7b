import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { ancestorsOf, comparePaths } from "../base/paths.js";
import { databasePathOf } from "../base/sqlite.js";
import { FILESYSTEM_ROOT, type OutsideTarget } from "../capture/outside-list.js";
import { isSidecar } from "../capture/sidecar.js";
import {
  resolvePath,
  type SimpleCommand,
  type ToolEffects,
  UNKNOWN,
} from "../policy/tool-effects/findings.js";
import { MAX_GLOB_MATCHES, resolvePaths } from "./declared.js";

const CHANGING_SQL = /\b(insert|update|delete|replace|create|alter|drop)\s|\.(import|read|restore)\s/i;

/** Every real path that a call says it will write or remove, without the leading slash. It may lie in the root. */
export function writeTargets(cwd: string, effects: ToolEffects): OutsideTarget[] {
  const local = effects.commands.filter(({ remote }) => remote === undefined);
  const deleted = local
    .flatMap(({ deletions }) => deletions)
    .flatMap(({ path, remote }) => (remote ? [] : path));
  const removed = new Set([...effects.removals, ...deleted]);
  const named = new Set([...effects.toSurface().writes, ...removed, ...local.flatMap(changedDatabases)]);
  return [...named].flatMap((given) => {
    const removes = removed.has(given);
    if (given.startsWith(UNKNOWN)) return [];
    // A name that is known only at run time stands for the folder that holds it.
    const declared = given.includes(UNKNOWN) ? dirname(given.slice(0, given.indexOf(UNKNOWN) + 1)) : given;
    // A write may go through a link, or replace it. A removal leaves what the link leads to.
    const paths = (removes ? [false] : [false, true]).flatMap((follow) => expand(cwd, declared, follow));
    return paths.map((path) => ({ path: path.slice(1), removes }));
  });
}

/** Each target once, widened to the folders that the call must make for it, and to the whole of a database. */
export function outermost(targets: readonly OutsideTarget[]): OutsideTarget[] {
  const widened = targets.map(({ path, removes }) => {
    const missing = ancestorsOf(path).find((folder) => !existsSync(`/${folder}`));
    return { path: missing ?? (isSidecar(FILESYSTEM_ROOT, path) ? databasePathOf(path) : path), removes };
  });
  const kept = new Map<string, boolean>();
  for (const { path, removes } of widened.sort((a, b) => comparePaths(a.path, b.path))) {
    const outer = ["", ...ancestorsOf(path)].find((folder) => kept.has(folder)) ?? path;
    kept.set(outer, removes || kept.get(outer) === true);
  }
  return [...kept].map(([path, removes]) => ({ path, removes }));
}

function changedDatabases({ program, args, stdin = "", cwd }: SimpleCommand): string[] {
  if (program !== "sqlite3" || !CHANGING_SQL.test([...args, stdin].join(" "))) return [];
  return args.filter((word) => /^[^-\s]\S*$/.test(word)).map((word) => resolvePath(cwd, word));
}

/** A pattern whose matches are not all known stands for the folder that holds them. */
function expand(cwd: string, declared: string, follow: boolean): string[] {
  const matches = resolvePaths(cwd, [declared], follow).map(({ real }) => real);
  if (matches.length >= MAX_GLOB_MATCHES)
    return resolvePaths(cwd, [dirname(declared)], true).map(({ real }) => real);
  return matches.map((path) => {
    const pattern = /\/[^/]*([*?].*\/|\[.+\])/.exec(path);
    const isLiteral =
      !pattern || existsSync(path.slice(0, pattern.index + pattern[0].length)) || existsSync(path);
    return isLiteral ? path : path.slice(0, path.lastIndexOf("/", path.search(/[*?[]/))) || "/";
  });
}
