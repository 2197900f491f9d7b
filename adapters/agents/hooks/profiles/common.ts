// What several agents' profiles are made of.
import { homedir } from "node:os";
import { dirname } from "node:path";
import { isWithin } from "../../../../journal/base/paths.js";
import { realPathOf } from "../../../../journal/capture/root.js";
import { inMainCheckout } from "../../../../journal/capture/worktrees.js";
import { findRepository } from "../../../system/git/repository.js";
import type { HookEvent } from "../common-form.js";
import type { SettingsFile, ToolRole } from "../profile.js";

/** The first capture of a large tree takes long. */
export const TIMEOUT_SECONDS = 600;

/**
 * If one of these hooks fails, the agent is stopped so that it cannot work unrecorded. Blocking `Stop` would
 * keep it going.
 */
export const BLOCKING_EVENTS: readonly string[] = ["UserPromptSubmit", "PreToolUse", "PreShellExecution"];

/** Events that the agent names as the common form does. */
export function commonEvents(...more: HookEvent[]): Record<string, HookEvent> {
  const events: HookEvent[] = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "Stop",
    "SessionEnd",
  ];
  return Object.fromEntries([...events, ...more].map((event) => [event, event]));
}

/** Each list holds tools' names, apart by spaces. */
export function toolRoles(lists: Partial<Record<ToolRole, string>>): (tool: string) => ToolRole | undefined {
  const roles: ToolRole[] = ["subagent", "skill", "task-stopper", "bookkeeping"];
  return (tool) => roles.find((role) => lists[role]?.split(/\s+/).includes(tool));
}

export function disablesAllHooks(files: readonly SettingsFile[]): string | undefined {
  const off = files.find(({ settings }) => settings.disableAllHooks === true);
  return off && `${off.path} sets disableAllHooks`;
}

/** The top of the working tree that holds a folder, or else the folder. */
export function checkoutTop(folder: string): string {
  const top = findRepository(folder)?.top;
  // A repository in the home folder holds dotfiles, and the settings there are those for all projects.
  return top === undefined || isWithin(realPathOf(homedir()), top) ? folder : top;
}

/** The same of the main checkout, also for a folder in a linked worktree. */
export function mainCheckoutTop(folder: string): string {
  return checkoutTop(inMainCheckout(folder) ?? folder);
}

/** A folder and those above it, to the top of its working tree. */
export function upToCheckoutTop(folder: string): string[] {
  const top = checkoutTop(folder);
  return folder === top || !isWithin(folder, top) ? [folder] : [folder, ...upToCheckoutTop(dirname(folder))];
}
