import {
  catchError,
  defer,
  distinct,
  distinctUntilChanged,
  interval,
  map,
  merge,
  mergeMap,
  type Observable,
  of,
  repeat,
  share,
  startWith,
} from "rxjs";
import { storeChanges } from "../../journal/storage/follow.js";
import { isLive, leasedRuns } from "../../journal/storage/lease.js";
import type { KnownProject } from "../library/projects/known.js";
import { openProject } from "../system/open-project.js";
import type { Projects } from "./projects.js";

/** How often to look for what no commit announces: a new project, or a recorder that died. */
const LOOK_MS = 1000;

/** The id of each project as it changes. Nothing is watched while no page is connected. */
export function changedProjects(projects: Projects): Observable<string> {
  return interval(LOOK_MS).pipe(
    startWith(0),
    mergeMap(() => projects.all()),
    distinct(({ id }) => id),
    mergeMap((project) =>
      stateOf(project).pipe(
        // The page's own request then tells what is wrong with the store.
        catchError(() => of("unreadable")),
        repeat({ delay: LOOK_MS }),
        distinctUntilChanged(),
        map(() => project.id),
      ),
    ),
    share(),
  );
}

/** Reading a view may write to the database, so only a new event counts as a change. */
function stateOf(project: KnownProject): Observable<string> {
  return defer(() => {
    const store = openProject(project);
    let position = 0;
    const commits = storeChanges(store).pipe(
      map(() => {
        using _ = store;
        position = store.journal.position();
      }),
    );
    return merge(commits, interval(LOOK_MS)).pipe(
      map(() => [position, ...leasedRuns(store).filter((run) => isLive(store, run))].join()),
    );
  });
}
