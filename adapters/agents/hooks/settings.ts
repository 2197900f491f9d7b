// Where the agents keep their hook settings, and how those are read.
import { lstatSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { stripComments } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { decodeText } from "../../../journal/base/decode.js";
import { JournalError, messageOf } from "../../../journal/base/errors.js";
import { isObject, type JsonObject } from "../../../journal/base/exact-json.js";
import { describeFault } from "../../../journal/base/json-syntax.js";
import { AGENT_NAMES, type Agent } from "../../../journal/recording/agents.js";
import type { SettingsScope } from "./profile.js";
import { mainCheckoutTop } from "./profiles/common.js";
import { PROFILES } from "./profiles/index.js";

/** The nearest first, as they overrule each other. */
const SCOPES = ["local", "project", "user"] as const;

export function scopesOf(agent: Agent): SettingsScope[] {
  return SCOPES.filter((scope) => scope in PROFILES[agent].settings.files);
}

export function settingsPath(agent: Agent, root: string, scope: SettingsScope): string {
  const { files, userFolder } = PROFILES[agent].settings;
  const file = files[scope];
  if (file !== undefined) return join(scope === "user" ? userFolder() : root, file);
  throw new JournalError("usage", `${AGENT_NAMES[agent]} has no ${scope} settings file.`, {
    hint: "Leave the flag out, or use --user.",
  });
}

/** The files from which an agent loads hooks when it starts in a folder. */
export function loadedPaths(agent: Agent, folder: string): string[] {
  const { foldersLoaded } = PROFILES[agent].settings;
  const paths = scopesOf(agent).flatMap((scope) =>
    (scope === "user" ? [folder] : foldersLoaded(folder, scope)).map((at) => settingsPath(agent, at, scope)),
  );
  return [...new Set(paths)];
}

/** The same with those that hold only in other folders of the project, or in its main checkout. */
export function settingsPaths(agent: Agent, root: string): string[] {
  const others = [root, mainCheckoutTop(root)].flatMap((at) =>
    scopesOf(agent).map((scope) => settingsPath(agent, at, scope)),
  );
  return [...new Set([...loadedPaths(agent, root), ...others])];
}

/** The other files that can switch an agent's hooks off in a folder. */
export function switchPaths(agent: Agent, folder: string): string[] {
  const { switches, foldersLoaded, userFolder } = PROFILES[agent].settings;
  if (!switches) return [];
  const inProject = foldersLoaded(folder, "project").flatMap((at) =>
    switches.project.map((file) => join(at, file)),
  );
  return [...inProject, ...switches.user.map((file) => join(userFolder(), file))];
}

/** A settings file's text, with any byte-order mark. Undefined if it is missing or blank. */
export function readSettingsText(path: string): string | undefined {
  try {
    if (!lstatSync(path, { throwIfNoEntry: false })) return undefined;
    if (!statSync(path).isFile()) throw new Error("it is not a regular file");
    // Decoding is strict, because a replaced byte would be written back.
    const text = decodeText(readFileSync(path), { fatal: true, ignoreBOM: true });
    if (text.includes("\0")) throw new Error("it is not UTF-8 or UTF-16 text");
    return text.trim() === "" ? undefined : text;
  } catch (error) {
    throw unusable(path, `cannot be read (${messageOf(error)})`);
  }
}

export function parseSettings(agent: Agent, text: string, path: string): JsonObject {
  const plain = text.replace(/^\ufeff/, "");
  if (path.endsWith(".toml")) return parseConfig(plain, path);
  const json = PROFILES[agent].settings.commentedFiles?.test(path) ? stripComments(plain, " ") : plain;
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch {
    const { cause, lines } = describeFault(json);
    throw unusable(path, `is not valid JSON at line ${lines + 1} (${cause})`);
  }
  if (!isObject(value)) throw unusable(path, "is not a JSON object");
  return value;
}

function parseConfig(text: string, path: string): JsonObject {
  try {
    return parseToml(text);
  } catch (error) {
    // The rest of the message quotes the file, which may hold a key.
    throw unusable(path, `cannot be read (${messageOf(error).split("\n", 1)[0]})`);
  }
}

export function unusable(path: string, fault: string): JournalError {
  return new JournalError("bad-input", `The settings file ${path} ${fault}.`, {
    hint: "Mend it and try again; it was not changed.",
  });
}
