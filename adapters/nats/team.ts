import { JournalError } from "../../journal/errors.js";
import type { Project } from "../../journal/location.js";
import type { Remote } from "./remote.js";
import { resolveSettings, type ServerOptions } from "./settings.js";
import { teamName } from "./team-name.js";

export interface TeamOptions extends ServerOptions {
  /** What the team calls this project. By default `$AGENTDIFF_TEAM_PROJECT`, or its git origin. */
  project?: string | undefined;
  /** Goes through everything again, instead of resuming. */
  fromStart?: boolean | undefined;
}

export async function joinTeam({ root }: Project, options: TeamOptions): Promise<Remote> {
  const [settings, name] = [resolveSettings(options), teamName(root, options.project)];
  return (await import("./remote.js")).connectRemote(settings, name);
}

/** Why one run cannot travel. A failure of the network or the disk would hit the next run too, and is thrown on. */
export function faultOfRun(error: unknown): string {
  if (!(error instanceof JournalError) || error.code === "network" || error.code === "store") throw error;
  return `${error.message} ${error.hint}`;
}
