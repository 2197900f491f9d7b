// The hooks' part of "agentdiff init": which agents there are, and where their hooks load from anywhere in a project.
import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { AGENT_NAMES, AGENTS, type Agent } from "../../../journal/recording/agents.js";
import { excludeFromGit, isTracked } from "../../system/git/exclude.js";
import { findProgram } from "../../system/processes/programs.js";
import { hookCommand } from "../daemon/hook-command.js";
import { type HookInstallation, type HookSite, hasHooks, installHooks, uninstallHooks } from "./install.js";
import { PROFILES } from "./profiles/index.js";
import { scopesOf, settingsPath } from "./settings.js";

/** The agents that are on the PATH, or have a settings folder in the project or the home folder. */
export function findAgents(root: string | undefined): Agent[] {
  return AGENTS.filter((agent) => {
    const { programs, settings } = PROFILES[agent];
    const folders = [settings.userFolder(), ...(root ? [join(root, settings.marker)] : [])];
    return programs.some((program) => findProgram(program) !== null) || folders.some(existsSync);
  });
}

/** The file for one person's settings, where the agent has one. */
export function siteOfInit(agent: Agent, root: string): HookSite {
  const folder = PROFILES[agent].settings.initFolder?.(root) ?? root;
  return { agent, root: folder, scope: scopesOf(agent).includes("local") ? "local" : "project" };
}

/** Installs an agent's hooks for one project, or without a `root` for all. A text says why it did not. */
export function setUpHooks(
  agent: Agent,
  root: string | undefined,
  store: string | undefined,
): HookInstallation | string {
  const install = (site: HookSite): HookInstallation => installHooks(site, hookCommand(agent, store));
  const everywhere: HookSite = { agent, root: root ?? process.cwd(), scope: "user" };
  // A second set would run each hook twice.
  if (root === undefined || hasHooks(everywhere)) return install(everywhere);

  const site = siteOfInit(agent, root);
  const path = settingsPath(agent, site.root, site.scope);
  if (isTracked(path)) {
    const why = `git tracks ${relative(site.root, path)}, and the hooks would put this machine's paths in it`;
    return `${AGENT_NAMES[agent]} has no hooks: ${why}. Run "agentdiff init --user" instead.`;
  }
  excludeFromGit(path);
  // Claude Code reads its shared file only when it starts in that very folder. The old hooks go only if the
  // new ones can be installed.
  const shared: HookSite = { agent, root, scope: "project" };
  const moves = site.scope === "local" && hasHooks(shared);
  if (moves) install(site);
  const moved = moves ? [`They were moved out of ${uninstallHooks(shared).path}.`] : [];
  const { changed, notes } = install(site);
  const more = PROFILES[agent].settings.afterInit?.(site.root);
  return { agent, path, changed: changed || moves, notes: [...moved, ...notes, ...(more ? [more] : [])] };
}
