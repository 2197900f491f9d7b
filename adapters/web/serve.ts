import { loadBundled } from "../../journal/base/bundled.js";
import { errnoOf, JournalError, messageOf } from "../../journal/base/errors.js";
import { ACTIONS, QUERIES, reply } from "./api.js";
import { changedProjects } from "./changes.js";
import type { Listener, listen, Site } from "./http.js";
import { knownProjects } from "./projects.js";

export interface ServeOptions {
  /** Where the projects' stores are kept. */
  store?: string | undefined;
  port?: number | undefined;
}

/** Serves the review page for all of the user's projects, until it is closed. */
export async function servePage({ store, port = 0 }: ServeOptions): Promise<Listener> {
  const projects = knownProjects(store);
  const changes = changedProjects(projects);
  const site: Site = {
    query: (name, input) => reply(QUERIES, projects, name, input),
    act: (name, input) => reply(ACTIONS, projects, name, input),
    subscribe(send) {
      const subscription = changes.subscribe(send);
      return () => subscription.unsubscribe();
    },
  };
  // Its packages are not installed with the product, so it is a bundle of its own.
  const http = loadBundled<{ listen: typeof listen }>("#http");
  try {
    return await http.listen(site, port);
  } catch (cause) {
    const reason = errnoOf(cause) === "EADDRINUSE" ? "it is in use" : messageOf(cause);
    throw new JournalError("usage", `Cannot listen on port ${port}: ${reason}.`, {
      hint: "Give another with --port, or leave that out to take a free one.",
      cause,
    });
  }
}
