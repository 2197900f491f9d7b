import { existsSync } from "node:fs";
import { JournalError } from "../../../journal/base/errors.js";
import type { Project } from "../../../journal/base/location.js";
import { isWithin } from "../../../journal/base/paths.js";
import { AGENT_NAMES, AGENTS, type Agent } from "../../../journal/recording/agents.js";
import { pathsNeededBy } from "../../agents/daemon/hook-command.js";
import { encodingFault, filesLoaded, readHookFile } from "../../agents/hooks/hook-files.js";
import { hasHooks } from "../../agents/hooks/install.js";
import type { OwnHook, SettingsFile } from "../../agents/hooks/profile.js";
import { PROFILES } from "../../agents/hooks/profiles/index.js";
import { settingsPaths } from "../../agents/hooks/settings.js";
import type { Check } from "./check.js";

type CheckResult = Pick<Check, "state" | "detail">;

/** Whether each agent, started in the current folder, would run hooks that are complete, runnable and switched on. */
export function checkHooks({ root }: Project, cwd = process.cwd()): Check[] {
  const folder = isWithin(cwd, root) ? cwd : root;
  return AGENTS.map((agent) => {
    const about = { area: "installed", name: `${agent} hooks` } as const;
    try {
      return { ...about, ...examine(agent, root, folder) };
    } catch (error) {
      if (!(error instanceof JournalError)) throw error;
      return { ...about, state: "broken", detail: error.message };
    }
  });
}

function examine(agent: Agent, root: string, folder: string): CheckResult {
  const install = `"agentdiff hooks install ${agent}"`;
  const anywhere = [...new Set([root, folder].flatMap((at) => settingsPaths(agent, at)))].map((path) =>
    readHookFile(agent, path),
  );
  if (!anywhere.some(hasOwnHooks)) {
    return borrowsHooks(agent, folder)
      ? { state: "partly", detail: `it can run Claude Code's; ${install} adds its own` }
      : { state: "no", detail: `${install} adds them` };
  }
  const files = filesLoaded(agent, folder);
  if (!files.some(hasOwnHooks)) {
    const unloaded = `${AGENT_NAMES[agent]} does not load them when it starts in ${folder}`;
    const remedy = initCovers(agent, root, folder)
      ? 'run "agentdiff init", or with "--user" for every folder'
      : `start it in ${root}, or run "agentdiff init --user" for every folder`;
    return { state: "partly", detail: `${placesOf(anywhere)}, but ${unloaded}; ${remedy}` };
  }
  const [unreadable] = files.filter(hasOwnHooks).flatMap(({ path }) => encodingFault(agent, path) ?? []);
  if (unreadable) return { state: "broken", detail: unreadable };
  const where = placesOf(files);
  const fault = faultOf(
    agent,
    files.flatMap(({ hooks }) => hooks),
  );
  if (fault) return { state: "broken", detail: `${where}: ${fault}; ${install} fixes it` };
  const { switchedOff, untrusted } = PROFILES[agent].settings;
  const off = switchedOff?.(files);
  if (off) return { state: "broken", detail: `${where}, but ${off}` };
  const skipped = untrusted?.(files, folder);
  return skipped ? { state: "partly", detail: `${where}, but ${skipped}` } : { state: "yes", detail: where };
}

function initCovers(agent: Agent, root: string, folder: string): boolean {
  const { initFolder, foldersLoaded } = PROFILES[agent].settings;
  return initFolder !== undefined || foldersLoaded(folder, "project").includes(root);
}

function borrowsHooks(agent: Agent, folder: string): boolean {
  const { borrows = [], foldersLoaded } = PROFILES[agent].settings;
  return borrows.some((scope) =>
    foldersLoaded(folder, scope).some((root) => hasHooks({ agent: "claude", root, scope })),
  );
}

function faultOf(agent: Agent, hooks: readonly OwnHook[]): string | undefined {
  const { events, settings } = PROFILES[agent];
  const missing = Object.keys(events).filter(
    (name) =>
      !settings.optionalEvents?.includes(name) &&
      !hooks.some(({ event, narrowedBy }) => event === name && !narrowedBy),
  );
  const keys = new Set(
    hooks.flatMap(({ event, narrowedBy }) =>
      missing.includes(event) && narrowedBy ? `"${narrowedBy}"` : [],
    ),
  );
  const cause = keys.size > 0 ? ` by ${[...keys].join(" and ")}` : "";
  if (missing.length > 0) return `the hook for ${missing.join(", ")} is missing or narrowed${cause}`;
  const gone = hooks.flatMap(({ command }) => pathsNeededBy(command)).find((path) => !existsSync(path));
  return gone && `${gone} is not there any more`;
}

function hasOwnHooks({ hooks }: SettingsFile): boolean {
  return hooks.length > 0;
}

function placesOf(files: readonly SettingsFile[]): string {
  return files
    .filter(hasOwnHooks)
    .map(({ path }) => path)
    .join(" and ");
}
