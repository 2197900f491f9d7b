import { renameSync } from "node:fs";
import { syncPath } from "../base/durable.js";
import { parentPath } from "../base/paths.js";
import { onDisk } from "../capture/files.js";
import { applyStep, discardStaged, lstatInside, remove, stageFile, stagingPath } from "../capture/restore.js";
import type { RollbackStep } from "../events/rollback.js";
import { ABSENT, sameState } from "../events/workspace.js";
import type { ContentStore } from "../storage/content/content-store.js";
import { memberPaths } from "./database-files.js";
import type { CurrentTree } from "./present.js";

/**
 * Replaces the files of one SQLite database, once all are staged and checked. The old logs go before the database
 * does, and the new ones come after it, so that no kill leaves a log beside the wrong version.
 */
export function applyDatabase(
  content: ContentStore,
  database: string,
  steps: readonly RollbackStep[],
  tree: CurrentTree,
): void {
  const { root } = tree;
  const main = steps.find(({ path, before, after }) => path === database && !sameState(before, after));
  const sidecars = steps.filter(({ path }) => path !== database);
  const written = [main ?? [], sidecars].flat().filter(({ after }) => after.kind === "file");
  const folder = onDisk(root, parentPath(database));
  try {
    for (const step of written) {
      if (!stageFile(content, root, step)) throw new Error(`${step.path} cannot be written`);
      syncPath(onDisk(root, stagingPath(step.path)));
    }
    const inUse = tree.databases.whyInUse(database);
    if (inUse) throw new Error(inUse);
    for (const path of memberPaths(database)) {
      const unplanned = { path, before: ABSENT, after: ABSENT };
      tree.confirm(steps.find((step) => step.path === path) ?? unplanned, lstatInside(root, path));
    }
    try {
      for (const { path } of sidecars) remove(onDisk(root, path));
      syncPath(folder);
      if (main) place(root, main);
    } catch (error) {
      // The database stays, as one that is mounted by itself does, and its logs may hold its newest commits.
      for (const { path, before } of sidecars)
        if (!lstatInside(root, path)) applyStep(content, root, { path, before: ABSENT, after: before });
      throw error;
    }
    for (const step of sidecars) {
      syncPath(folder);
      place(root, step);
    }
  } finally {
    for (const { path } of written) discardStaged(root, path);
  }
}

function place(root: string, { path, after }: RollbackStep): void {
  if (after.kind === "absent") remove(onDisk(root, path));
  else renameSync(onDisk(root, stagingPath(path)), onDisk(root, path));
}
