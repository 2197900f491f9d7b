import { parseEnv } from "node:util";
import { decodeText } from "../../journal/base/decode.js";
import { isObject } from "../../journal/base/exact-json.js";
import { baseName } from "../../journal/base/paths.js";
import type { Mutation, PathState } from "../../journal/events/workspace.js";
import { parseArguments } from "../../journal/policy/tool-effects/tools.js";
import { maskKnown } from "../../journal/secrets/known-secrets.js";
import { redactText } from "../../journal/secrets/redact.js";
import { isSensitivePath } from "../../journal/secrets/sensitive-paths.js";
import type { Sources } from "../runs/hunks.js";

/** A setting of a sensitive file, without its value. */
export interface KeyChange {
  name: string;
  change: "added" | "removed" | "changed";
}

const LARGEST_BYTES = 256 * 1024;
const MOST_KEYS = 200;
const ASSIGNMENTS = /^\.env|\.env$|^\.dev\.vars$/i;
/** A stray line of a key in base64 ends in `=` too, and must not pass for a name. */
const ENV_NAME = /^(?:[A-Z_][A-Z\d_.]{0,63}|[a-z_][a-z\d_.]{0,63})$/;
const JSON_NAME = /^[A-Za-z_][\w.-]{0,63}$/;

/** Which settings of a sensitive `.env` or JSON file changed. For any other file, none. */
export function changedKeys({ path, before, after }: Mutation, { contents, secrets }: Sources): KeyChange[] {
  const parse = ASSIGNMENTS.test(baseName(path)) ? envSettings : /\.json$/i.test(path) && jsonSettings;
  if (!parse || !isSensitivePath(path)) return [];
  const settingsOf = (state: PathState): Map<string, string> | undefined => {
    if (state.kind === "absent") return new Map();
    const bytes = state.kind === "file" && state.size <= LARGEST_BYTES ? contents.read(state) : undefined;
    return bytes && new Map(parse(decodeText(bytes)));
  };
  const [old, current] = [settingsOf(before), settingsOf(after)];
  if (!old || !current) return [];
  return [...new Set([...old.keys(), ...current.keys()])]
    .filter((name) => old.get(name) !== current.get(name))
    .sort()
    .slice(0, MOST_KEYS)
    .map((name) => ({
      name: redactText(maskKnown(secrets, name)),
      change: old.has(name) ? (current.has(name) ? "changed" : "removed") : "added",
    }));
}

function envSettings(text: string): [string, string][] {
  return Object.entries(parseEnv(text)).flatMap(([name, value]) =>
    ENV_NAME.test(name) ? [[name, String(value)]] : [],
  );
}

function jsonSettings(text: string): [string, string][] {
  const settings = parseArguments(text);
  return Object.entries(isObject(settings) ? settings : {}).flatMap(([name, value]) =>
    JSON_NAME.test(name) ? [[name, JSON.stringify(value)]] : [],
  );
}
