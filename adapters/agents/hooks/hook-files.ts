// Reads and rewrites the files that hold an agent's hooks, whatever their layout.
import { chmodSync, chownSync, existsSync, mkdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { encodingOf } from "../../../journal/base/decode.js";
import { writeAtomically } from "../../../journal/base/durable.js";
import { JournalError, messageOf } from "../../../journal/base/errors.js";
import { realPathOf } from "../../../journal/capture/root.js";
import { AGENT_NAMES, type Agent } from "../../../journal/recording/agents.js";
import { type HookLayout, inJson } from "./json-hooks.js";
import { inPlugin } from "./plugin-hooks.js";
import type { SettingsFile } from "./profile.js";
import { PROFILES } from "./profiles/index.js";
import { loadedPaths, parseSettings, readSettingsText, switchPaths } from "./settings.js";

export function readHookFile(agent: Agent, path: string): SettingsFile {
  const text = readSettingsText(path);
  if (text === undefined) return { path, settings: {}, hooks: [] };
  const layout = layoutOf(agent);
  const settings = layout === inJson ? parseSettings(agent, text, path) : {};
  return { path, settings, hooks: layout.ownHooks({ agent, path }, text) };
}

/** All that decides on an agent's hooks when it starts in a folder. */
export function filesLoaded(agent: Agent, folder: string): SettingsFile[] {
  const switches = switchPaths(agent, folder).map((path) => {
    const text = readSettingsText(path);
    return { path, settings: text === undefined ? {} : parseSettings(agent, text, path), hooks: [] };
  });
  return [...loadedPaths(agent, folder).map((path) => readHookFile(agent, path)), ...switches];
}

/** Makes the file's hooks run `command`, or without one takes them out. Returns whether that changed it. */
export function writeHooks(agent: Agent, path: string, command: string | undefined): boolean {
  const { withHooks, withoutHooks } = layoutOf(agent);
  const before = readSettingsText(path);
  const after =
    command === undefined
      ? before && withoutHooks({ agent, path }, before)
      : withHooks({ agent, path }, before, command);
  if (after !== before) save(path, after);
  return after !== before;
}

function layoutOf(agent: Agent): HookLayout {
  return PROFILES[agent].settings.layout === "plugin" ? inPlugin : inJson;
}

/** Replaces the file behind any link atomically, with the same encoding, mode and owner. Without a text, removes it. */
function save(path: string, text: string | undefined): void {
  try {
    const target = realPathOf(path);
    const old = statSync(target, { throwIfNoEntry: false });
    // A rename would succeed all the same, against the wish of whoever protected the file.
    if (old && (old.mode & 0o200) === 0) throw new Error("it is read-only");
    if (text === undefined) {
      rmSync(path);
      return;
    }
    mkdirSync(dirname(target), { recursive: true });
    writeAtomically(target, [encode(text, encodingAt(target))]);
    if (old && process.getuid?.() === 0) chownSync(target, old.uid, old.gid);
    chmodSync(target, old ? old.mode & 0o7777 : 0o644);
  } catch (cause) {
    throw new JournalError("usage", `The settings file ${path} cannot be written (${messageOf(cause)}).`, {
      hint: "Make it writable, or choose another with --local or --user.",
      cause,
    });
  }
}

/** Why the agent cannot read hooks from a file, although this program can. */
export function encodingFault(agent: Agent, path: string): string | undefined {
  if (!PROFILES[agent].settings.needsPlainUtf8) return undefined;
  const isUtf16 = encodingAt(path) !== "utf-8";
  if (!isUtf16 && !readSettingsText(path)?.startsWith("\ufeff")) return undefined;
  const fault = isUtf16 ? "is UTF-16" : "begins with a byte-order mark";
  return `${path} ${fault}, which ${AGENT_NAMES[agent]} cannot read. Save it as plain UTF-8`;
}

export function encodingAt(path: string): ReturnType<typeof encodingOf> {
  return existsSync(path) ? encodingOf(readFileSync(path)) : "utf-8";
}

function encode(text: string, encoding: ReturnType<typeof encodingOf>): Buffer {
  const bytes = Buffer.from(text, encoding === "utf-8" ? "utf8" : "utf16le");
  return encoding === "utf-16be" ? bytes.swap16() : bytes;
}
