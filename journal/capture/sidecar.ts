import { databasePathOf } from "../base/sqlite.js";
import { unlessUnreadable } from "./files.js";
import { lstatInside } from "./restore.js";

/** Whether a path may be SQLite's log for the file beside it. A folder `work-journal` beside a folder `work` is not. */
export function isSidecar(root: string, path: string): boolean {
  const database = databasePathOf(path);
  if (database === path) return false;
  const [beside, own] = [database, path].map((each) => unlessUnreadable(() => lstatInside(root, each)));
  return beside?.isFile() === true && (own?.isFile() ?? true);
}
