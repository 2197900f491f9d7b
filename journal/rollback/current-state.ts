import type { RollbackStep } from "../events/rollback.js";
import type { FileState, PathState } from "../events/workspace.js";
import type { DatabaseFiles } from "./database-files.js";
import type { Merge } from "./rewind.js";

/** What the planner may ask about the tree and the store as they are now. */
export interface CurrentState {
  /** A path below a link or a file is absent. A string says why the path cannot be observed. */
  stateAt(path: string): PathState | string;
  namesIn(folder: string): string[];
  /** Why a stored file cannot be written back, if it cannot. */
  faultOf(file: FileState): string | undefined;
  /** Undefined where no merge is allowed. */
  mergeAt(path: string): Merge | undefined;
  databases: DatabaseFiles;
  /** The steps of earlier rollbacks that were killed before they reported. */
  unsettled: ReadonlyMap<string, RollbackStep>;
}
