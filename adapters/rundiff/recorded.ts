import { hydrate } from "../../journal/payloads.js";
import { Store } from "../../journal/store.js";
import { sideOfRun } from "../../projections/rundiff/recorded.js";
import type { RunSide } from "../../projections/rundiff/rundiff.js";
import { loadRun, resolveRun } from "../history/runs.js";
import { findProject, type ProjectOptions } from "../project.js";
import { isLive } from "../transaction/lease.js";

/** A run from the project's store, with those of its texts that have not expired. */
export function readRecordedSide(reference: string, options: ProjectOptions): RunSide {
  using store = new Store(findProject(options));
  const id = resolveRun(store, reference);
  const live = isLive(store, id);
  const run = loadRun(store, id);
  const transcript = run.transcript.map((event) => hydrate(store.content, event));
  return sideOfRun({ ...run, transcript }, live);
}
