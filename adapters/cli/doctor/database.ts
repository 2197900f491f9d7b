import { type Project, storeDirectory } from "../../../journal/base/location.js";
import { loadDatabaseLibrary } from "../../../journal/storage/lmdb/connection.js";
import { networkFilesystemWarning } from "../../../journal/storage/network-filesystem.js";
import { attempt, type Check } from "./check.js";

/** Whether the native packages load, and the store's disk suits them. */
export async function checkDatabase(project: Project): Promise<Check> {
  const check = await attempt("installed", "database", () => {
    loadDatabaseLibrary();
    return "LMDB loads";
  });
  const warning = check.state === "yes" && networkFilesystemWarning(storeDirectory(project));
  return warning ? { ...check, state: "partly", detail: warning } : check;
}
