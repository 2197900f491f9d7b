import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { sha256 } from "./hash.js";

/** A project, and where its history is kept. */
export interface Project {
  /** The real path of the project's folder. */
  readonly root: string;
  /** The folder that holds one store for each project. */
  readonly home: string;
}

/** Outside the project by default, where `git clean` and `rm -rf` do not reach. */
export function storeHome(explicit?: string): string {
  const chosen = explicit || process.env.AGENTDIFF_HOME;
  if (chosen) return resolve(chosen);
  const state = process.env.XDG_STATE_HOME;
  if (state && isAbsolute(state)) return join(state, "agentdiff");
  const folder = process.platform === "darwin" ? "Library/Application Support" : ".local/state";
  return join(homedir(), folder, "agentdiff");
}

export function storeDirectory({ root, home }: Project): string {
  const label = basename(root)
    .replaceAll(/[^\w-]/g, "_")
    .slice(0, 40);
  return join(home, `${label}-${sha256(root).slice(0, 16)}`);
}

/** Where the user's keys are kept: apart from the stores, so that a copy of a store cannot sign. */
export function configHome(): string {
  return join(userConfigFolder(), "agentdiff");
}

export function userConfigFolder(): string {
  const config = process.env.XDG_CONFIG_HOME;
  return config && isAbsolute(config) ? config : join(homedir(), ".config");
}

/** A store's folder is made by its first run. Until then, the nearest folder above it stands for its disk. */
export function nearestExisting(directory: string): string {
  return existsSync(directory) ? directory : nearestExisting(dirname(directory));
}
