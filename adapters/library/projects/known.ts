import { existsSync } from "node:fs";
import { basename } from "node:path";
import { type Project, storeDirectory, storeHome } from "../../../journal/base/location.js";
import { storesIn } from "../../../journal/storage/orphans.js";
import type { ProjectOptions } from "../../system/project.js";

/** A project that has a store. It serves wherever a `Project` does. */
export interface KnownProject extends Project {
  /** The name of its store's folder, which is safe in an address. */
  id: string;
  name: string;
  /** False if its folder has been moved or removed. */
  exists: boolean;
}

/** Every project that has a store, by name. */
export function listProjects({ store }: Pick<ProjectOptions, "store"> = {}): KnownProject[] {
  const home = storeHome(store);
  return storesIn(home)
    .roots.map((root) => ({
      id: basename(storeDirectory({ root, home })),
      name: basename(root) || root,
      root,
      home,
      exists: existsSync(root),
    }))
    .sort((a, b) => a.name.localeCompare(b.name) || a.root.localeCompare(b.root));
}
