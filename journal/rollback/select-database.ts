import { databasePathOf } from "../base/sqlite.js";
import type { Run } from "../run/run.js";
import { memberPaths } from "./database-files.js";
import type { Plan } from "./plan.js";
import type { Selection } from "./select.js";

/** Adds the files that a plan takes back only as part of a selected database, so that none is reported as kept. */
export function withWholeDatabases(run: Run, selection: Selection, { steps, conflicts }: Plan): Selection {
  const databases = new Set(steps.flatMap(({ path, database }) => (database ? databasePathOf(path) : [])));
  for (const { path } of conflicts) databases.delete(databasePathOf(path));
  if (databases.size === 0) return selection;
  const added = [...databases].flatMap((database) => {
    const members = memberPaths(database);
    const chosen = selection.undoes.filter(({ path }) => members.includes(path));
    const captures = new Set(chosen.map(({ capture }) => capture));
    return members
      .filter((path) => !selection.paths.has(path))
      .flatMap((path) => run.mutations.get(path) ?? [])
      .filter((mutation) => selection.wanted(mutation) || captures.has(mutation.capture));
  });
  const paths = new Set(added.map(({ path }) => path));
  return {
    ...selection,
    undoes: [...selection.undoes, ...added],
    skipped: selection.skipped.filter((path) => !paths.has(path)),
    unnamed: selection.unnamed.filter(({ path }) => !paths.has(path)),
  };
}
