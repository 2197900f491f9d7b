import { statSync } from "node:fs";
import { defer, map, type Observable, of, repeat, timer } from "rxjs";
import { POLL_MS } from "../../../journal/storage/follow.js";
import { isLive, leasedRuns } from "../../../journal/storage/lease.js";
import { changesOnly } from "../../../projections/live.js";
import { openProject } from "../../system/open-project.js";
import type { KnownProject } from "./known.js";
import { type Overview, type OverviewOptions, overviewOf, readOrWarn } from "./overview.js";
import type { ProjectRuns } from "./project-runs.js";

/** A run that has grown is read whole, so the wait is this many times the last reading. */
const REST = 4;
/** Some filesystems keep whole seconds, so a second commit may leave a file's time as it is. */
const COARSE_MS = 2000;

/** The overview now, and after each change in any project, new ones included. It never completes. */
export function followOverview(options: OverviewOptions = {}): Observable<Overview> {
  return defer(() => {
    const known = new Map<string, { stamp: string; runs: ProjectRuns }>();
    const readChanged: typeof readOrWarn = (project, filter) => {
      // An age such as `2h` moves on, and once a minute is often enough for that.
      const stamp = `${stampOf(project)} ${Math.floor(filter.since / 60_000)}`;
      const last = known.get(project.id);
      const runs = last?.stamp === stamp ? last.runs : readOrWarn(project, filter);
      known.set(project.id, { stamp, runs });
      return runs;
    };
    let took = 0;
    return of(undefined).pipe(
      map(() => {
        const start = performance.now();
        const overview = overviewOf(options, readChanged);
        took = performance.now() - start;
        return overview;
      }),
      repeat({ delay: () => timer(Math.max(POLL_MS, took * REST)) }),
      changesOnly(),
    );
  });
}

/** Changes with each commit, and when a recorder dies. It opens no database. */
function stampOf(project: KnownProject): string {
  using store = openProject(project);
  const { ino, size, mtimeMs = 0 } = statSync(store.database.file, { throwIfNoEntry: false }) ?? {};
  const isSettled = Date.now() - mtimeMs > COARSE_MS;
  return [ino, size, mtimeMs, isSettled, ...leasedRuns(store).filter((run) => isLive(store, run))].join(" ");
}
