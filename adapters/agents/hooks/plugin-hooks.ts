// Our hooks as a plugin: a whole file of ours, with the hook command on one of its lines.
import { readFileSync } from "node:fs";
import type { HookFile, HookLayout } from "./json-hooks.js";
import { parseRecord } from "./log.js";
import type { OwnHook } from "./profile.js";
import { PROFILES } from "./profiles/index.js";
import { unusable } from "./settings.js";

const COMMAND_LINE = /^const COMMAND =\s+(".*");/m;

export const inPlugin: HookLayout = { ownHooks, withHooks, withoutHooks };

function ownHooks({ agent }: HookFile, text: string): OwnHook[] {
  const { command } = parseRecord(`{"command":${COMMAND_LINE.exec(text)?.[1]}}`);
  if (typeof command !== "string" || !command.includes(` hooks handle ${agent}`)) return [];
  return Object.keys(PROFILES[agent].events).map((event) => ({ event, place: [], command }));
}

function withHooks(file: HookFile, text: string | undefined, command: string): string {
  if (text !== undefined && ownHooks(file, text).length === 0)
    throw unusable(file.path, "is not AgentDiff's plugin");
  const plugin = readFileSync(new URL(`${file.agent}-plugin.js`, import.meta.url), "utf8");
  return plugin.replace(COMMAND_LINE, () => `const COMMAND = ${JSON.stringify(command)};`);
}

function withoutHooks(file: HookFile, text: string): string | undefined {
  return ownHooks(file, text).length === 0 ? text : undefined;
}
