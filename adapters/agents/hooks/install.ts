import { JournalError } from "../../../journal/base/errors.js";
import { shellQuote } from "../../../journal/base/shell-quote.js";
import { refuseHomeOrFilesystemRoot } from "../../../journal/capture/size-limits.js";
import { AGENT_NAMES, type Agent } from "../../../journal/recording/agents.js";
import { isIgnored } from "../../system/git/exclude.js";
import { encodingAt, encodingFault, filesLoaded, readHookFile, writeHooks } from "./hook-files.js";
import type { SettingsScope } from "./profile.js";
import { PROFILES } from "./profiles/index.js";
import { loadedPaths, scopesOf, settingsPath, settingsPaths } from "./settings.js";

export interface HookSite {
  agent: Agent;
  root: string;
  scope: SettingsScope;
}

export interface HookInstallation {
  agent: Agent;
  path: string;
  /** False if the file was as it should be already. */
  changed: boolean;
  notes: string[];
}

/** Adds our hooks to an agent's settings, or brings them up to date. `argv` is the command that they run. */
export function installHooks({ agent, root, scope }: HookSite, argv: readonly string[]): HookInstallation {
  if (scope !== "user") refuseHomeOrFilesystemRoot(root);
  const { advice, switchedOff } = PROFILES[agent].settings;
  const path = settingsPath(agent, root, scope);
  const command = shellQuote(argv);
  const changed = writeHooks(agent, path, command);
  const off = ifReadable(() => switchedOff?.(filesLoaded(agent, root)));
  const duplicate = loadedPaths(agent, root).find((other) => other !== path && holdsHooks(agent, other));
  const unreadable = encodingFault(agent, path);
  const notes = [
    advice ?? (changed && "Restart the conversations that are open, so that they load the hooks."),
    unreadable
      ? `${unreadable}, or the hooks do not run.`
      : encodingAt(path) !== "utf-8" &&
        `${path} is UTF-16, which ${AGENT_NAMES[agent]} may not read. Save it as UTF-8 to be sure that the hooks run.`,
    scope === "project" &&
      !isIgnored(path) &&
      `The hooks name this machine's paths, so keep them out of version control${scopesOf(agent).includes("local") ? ", or use --local" : ""}.`,
    command.includes("/_npx/") &&
      "They run from npx's cache, which may be cleared: install agentdiff-journal, and then the hooks again.",
    off && `They do not run while ${off}.`,
    duplicate && `${duplicate} has the hooks too. Uninstall one set, or each may run twice.`,
  ];
  return { agent, path, changed, notes: notes.filter((note) => typeof note === "string") };
}

export function uninstallHooks({ agent, root, scope }: HookSite): HookInstallation {
  const path = settingsPath(agent, root, scope);
  const changed = writeHooks(agent, path, undefined);
  const others = settingsPaths(agent, root).filter((other) => holdsHooks(agent, other));
  return { agent, path, changed, notes: others.map((other) => `${other} still has the hooks.`) };
}

export function hasHooks({ agent, root, scope }: HookSite): boolean {
  return holdsHooks(agent, settingsPath(agent, root, scope));
}

function holdsHooks(agent: Agent, path: string): boolean {
  return ifReadable(() => readHookFile(agent, path).hooks.length > 0) === true;
}

/** A file that cannot be read is left for `doctor` to report. */
function ifReadable<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof JournalError) return undefined;
    throw error;
  }
}
