import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { type Project, storeDirectory, storeHome } from "../../../journal/base/location.js";
import { isWithin } from "../../../journal/base/paths.js";
import { nearestProject, realPathOf } from "../../../journal/capture/root.js";
import { openProject } from "../../system/open-project.js";
import { findProject, type ProjectOptions } from "../../system/project.js";
import { type Conversation, hasRuns } from "./conversation.js";
import { PROFILES } from "./profiles/index.js";

/**
 * The project that a conversation belongs to: where it began, wherever the agent has gone since. A hook's
 * `cwd` follows the agent, but each agent names the first folder in a variable or runs its hooks in it.
 */
export function locate(
  conversation: Conversation,
  cwd: string | undefined,
  options: ProjectOptions,
): Project {
  if (options.root !== undefined) return findProject(options);
  const home = storeHome(options.store);
  const { env, cwd: callerFolder } = conversation.caller;
  const { projectVariable } = PROFILES[conversation.agent];
  const began = projectVariable && env[projectVariable];
  const folders = [began, cwd, callerFolder].flatMap((folder) => folder || []);
  const [first = "/", ...others] = folders.map(realPathOf);

  const wrapped = env.AGENTDIFF_RUN_ROOT;
  if (wrapped && [first, ...others].some((folder) => isWithin(folder, wrapped)))
    return { root: wrapped, home };
  const known = [...new Set([first, ...others].flatMap(withAncestors))]
    .map((root) => ({ root, home }))
    .find((project) => existsSync(storeDirectory(project)) && hasConversation(project, conversation));
  return known ?? { root: nearestProject(first), home };
}

function hasConversation(project: Project, conversation: Conversation): boolean {
  using store = openProject(project);
  return hasRuns(store, conversation);
}

function withAncestors(folder: string): string[] {
  return folder === dirname(folder) ? [] : [folder, ...withAncestors(dirname(folder))];
}
