import type { Project } from "../../journal/location.js";
import { Store } from "../../journal/store.js";
import { isLive } from "./lease.js";
import { joinRun, type Recorder } from "./recorder.js";

/**
 * The recorder of the `agentdiff run` that this process is inside, if that run is still open and observes
 * the same project. Whoever joins it records calls and messages, and leaves finishing it to the wrapper.
 */
export function wrappingRun(project: Project): Recorder | undefined {
  const { AGENTDIFF_RUN: id, AGENTDIFF_RUN_ROOT: root } = process.env;
  if (!id || root !== project.root) return undefined;
  using store = new Store(project);
  const isOpen = store.entry("run.opened", id) && !store.entry("run.sealed", id) && isLive(store, id);
  return isOpen ? joinRun(store, id) : undefined;
}
