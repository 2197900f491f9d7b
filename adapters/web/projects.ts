import { JournalError } from "../../journal/base/errors.js";
import { resolveRun } from "../../journal/run/load-run.js";
import { type KnownProject, listProjects } from "../library/projects/known.js";
import { openRunReader, type RunReader } from "../library/review/reader.js";
import { openProject } from "../system/open-project.js";

/** Each holds a folded run in memory. */
const MOST_READERS = 6;

export interface RunAddress {
  project: string;
  run: string;
}

/** The only way from a request to a project: by the id of one that has a store. No request names a folder. */
export interface Projects {
  store: string | undefined;
  all(): KnownProject[];
  find(id: string): KnownProject;
  /** A run's whole id. Throws for anything else, such as the name of a file. */
  runId(address: RunAddress): string;
  read<Value>(address: RunAddress, ask: (reader: RunReader) => Value): Value;
}

export function knownProjects(store: string | undefined): Projects {
  const readers = new Map<string, RunReader>();
  const all = (): KnownProject[] => listProjects({ store });
  const find = (id: string): KnownProject => {
    const project = all().find((known) => known.id === id);
    if (project) return project;
    throw new JournalError("usage", "No project with this id is recorded here.", {
      hint: "Choose one from the list of runs.",
    });
  };
  const runId = ({ project, run }: RunAddress): string => {
    using opened = openProject(find(project));
    return resolveRun(opened, run);
  };
  const read: Projects["read"] = (address, ask) => {
    const run = runId(address);
    const key = `${address.project} ${run}`;
    const open = readers.get(key) ?? openRunReader(find(address.project), run);
    readers.delete(key);
    readers.set(key, open);
    for (const unused of [...readers.keys()].slice(0, -MOST_READERS)) readers.delete(unused);
    return open.atOnce(() => ask(open));
  };
  return { store, all, find, runId, read };
}
