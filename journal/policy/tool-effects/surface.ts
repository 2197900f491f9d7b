import { isObject } from "../../base/exact-json.js";
import { memoize } from "../../base/memoize.js";
import type { Surface } from "../../events/transcript.js";
import { names } from "./argv.js";
import { type Access, type CallSite, resolvePath, ToolEffects } from "./findings.js";
import { hostOfAddress, hostsInText } from "./hosts.js";
import { deletedByPatch, patchedFiles } from "./patch.js";
import { fromPowerShell } from "./powershell.js";
import { scanCommand } from "./shell.js";
import { newShell } from "./shell-state.js";
import { kindOf, parseArguments, plainName, type ToolKind } from "./tools.js";

export { mayWrite } from "./tools.js";

/** `filePath` and `file_path` are one key. */
const plainKey = memoize((key) => key.toLowerCase().replace(/[-_]/g, ""));

const COMMAND_KEYS = names("command commands cmd cmdline commandline argv shellcommand clicommand");
const SHELL_INPUT_KEYS = names("input script code keystrokes");
const FOLDER_KEYS = ["workdir", "cwd", "working_directory", "dir_path", "directory"];
const PATH_KEY = /(paths?|files?|filenames?|dir|directory|folder)$|^(cwd|source|src|destination|dest|dst)$/;
const SOURCE_KEY = /^(source|src|from)/;
const HOST_KEY = /(url|uri|host|hostname|domain|endpoint)s?$/;
/** What is written into a file or searched for is not itself touched. */
const CONTENT_KEY =
  /^((old|new)(string|str|text|source|content)|contents?|filetext|pattern|regex|thought|description)$/;
const DATABASE_TOOL =
  /sql|postgres|maria|database|(^|[^a-z])(db|pg|d1)([^a-z]|$)|supabase|neon|snowflake|bigquery|clickhouse|migration|query/i;
const CODE_TOOL = /python|jupyter|repl|(execute|run|eval)_?(code|js|javascript)/i;
const MAX_DEPTH = 16;

interface ArgumentScan {
  found: ToolEffects;
  kind: ToolKind;
  cwd: string;
  site: CallSite | undefined;
}

/**
 * The hosts, paths and programs that a tool call names, and which of the paths it says it will write.
 * Relative paths stay relative to the folder in which the call starts, `~` and globs stay as written, and
 * a word that depends on the environment is left out. Never throws, and never runs anything.
 */
export function surfaceOf(tool: string, argsText: string): Surface {
  return effectsOf(tool, argsText).toSurface();
}

/** The same, with each command and what it removes. With `site`, `$PWD` and the like are resolved too. */
export function effectsOf(tool: string, argsText: string, site?: CallSite): ToolEffects {
  const args = parseArguments(argsText);
  const scan = { found: new ToolEffects(tool), kind: kindOf(tool, args), cwd: "", site };
  try {
    if (typeof args === "string") scanRawText(args, scan);
    else scanValue(scan.kind === "shell" && Array.isArray(args) ? "command" : "", args, scan, 0);
  } catch {
    // A line that overflows the parser's stack must not stop a hook. It yields what was found up to there.
    scan.found.unreadable = "it is nested too deeply";
  }
  return scan.found;
}

function scanRawText(text: string, scan: ArgumentScan): void {
  if (/\btools\.\w+\(/.test(text)) scanToolScript(text, scan);
  else scanString(scan.kind === "shell" && !text.startsWith('{"') ? "command" : "input", text, scan);
}

/** Codex can nest its calls in JavaScript: `await tools.exec_command({cmd: "ls"})`. */
function scanToolScript(script: string, scan: ArgumentScan): void {
  for (const [, key, literal = ""] of script.matchAll(
    /(\b(?:cmd|command)"?\s*:\s*)?("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`)/g,
  )) {
    const text = literal
      .slice(1, -1)
      .replace(/\\(.)/g, (_all, escaped: string) => (escaped === "n" ? "\n" : escaped));
    scanString(key ? "command" : "", text, { ...scan, kind: "unknown" });
  }
}

function scanValue(key: string, value: unknown, scan: ArgumentScan, depth: number): void {
  if (depth > MAX_DEPTH) return;
  if (typeof value === "string") scanString(key, value, scan);
  else if (Array.isArray(value)) {
    if (isCommand(key, scan) && key !== "commands" && value.length > 1 && isStrings(value))
      scanLine(value, scan);
    else for (const item of value) scanValue(key, item, scan, depth + 1);
  } else if (isObject(value)) scanRecord(value, scan, depth);
}

function scanRecord(record: Record<string, unknown>, outer: ArgumentScan, depth: number): void {
  const { command, args } = record;
  const runs = isCommand("command", outer) && (command !== undefined || record.cmd !== undefined);
  const folder = runs
    ? FOLDER_KEYS.map((key) => record[key]).find((value) => typeof value === "string")
    : undefined;
  const kind = record.dryRun === true && outer.kind === "write" ? "read" : outer.kind;
  const scan: ArgumentScan = {
    ...outer,
    kind,
    cwd: folder ? resolvePath(outer.cwd, folder) : outer.cwd,
  };
  if (runs && typeof command === "string" && !/\s/.test(command) && isStrings(args)) {
    scanLine([command, ...args], scan);
  }
  for (const key of Object.keys(record)) {
    const value = record[key];
    scanValue(plainKey(key), value, value === folder && FOLDER_KEYS.includes(key) ? outer : scan, depth + 1);
  }
}

function scanString(key: string, text: string, scan: ArgumentScan): void {
  const { found, kind, cwd } = scan;
  if (CONTENT_KEY.test(key)) return;
  if (kind !== "read" && isQuery(key, found.tool)) found.queries.push(text);
  if (key === "code" && kind === "unknown" && CODE_TOOL.test(found.tool)) {
    const interpreter = /js|javascript|node/i.test(found.tool) ? ["node", "-e"] : ["python", "-c"];
    scanCommand([...interpreter, text], { ...newShell(found, cwd, scan.site), direct: false });
  }
  const isPatch = text.trimStart().startsWith("*** Begin Patch") || key === "patch" || key === "diff";
  const deletes =
    kind === "write" && /delete|remove/.test(plainName(found.tool)) && namesPath(key, text, kind);
  for (const path of isPatch ? deletedByPatch(text) : deletes ? [text] : []) {
    found.deletions.push({ path: resolvePath(cwd, path), recursive: false });
  }
  if (isPatch)
    for (const path of patchedFiles(text)) found.path(cwd, path, kind === "read" ? "read" : "write");
  else if (isCommand(key, scan)) scanLine(text, scan);
  else if (text.startsWith("file:///")) found.path(cwd, text.slice("file://".length), accessOf(key, kind));
  else if (namesPath(key, text, kind)) found.path(cwd, text, accessOf(key, kind));
  // For a search tool, `include` is only a filter.
  else if (key === "include" && plainName(found.tool) === "read_many_files") found.path(cwd, text, "read");
  else if (HOST_KEY.test(key) && !text.includes("://")) found.host(hostOfAddress(text));
  else if (kind !== "write" || HOST_KEY.test(key)) for (const host of hostsInText(text)) found.host(host);
}

function scanLine(line: string | readonly string[], { found, cwd, site }: ArgumentScan): void {
  const isPowerShell =
    typeof line === "string" &&
    (/power_?shell|pwsh/i.test(found.tool) || /^(\$\w+ = |[A-Z][a-z]+-[A-Z]\w+ )/.test(line));
  scanCommand(isPowerShell ? fromPowerShell(line) : line, newShell(found, cwd, site));
}

function isQuery(key: string, tool: string): boolean {
  if (key.startsWith("sql")) return true;
  return (
    /^(query|queries|statements?|command)$/.test(key) &&
    DATABASE_TOOL.test(tool) &&
    !/search|docs/i.test(tool)
  );
}

function isCommand(key: string, { kind }: ArgumentScan): boolean {
  if (kind === "shell") return COMMAND_KEYS.has(key) || SHELL_INPUT_KEYS.has(key);
  return kind === "unknown" && COMMAND_KEYS.has(key);
}

function namesPath(key: string, text: string, kind: ToolKind): boolean {
  if (text.includes("://") || text.length > 4096) return false;
  const isFileTool = kind === "write" || kind === "copy";
  // Keys such as `destination` and `profile` need not be paths. Outside file tools, the value must look like
  // one.
  if (
    PATH_KEY.test(key) &&
    (isFileTool || /path|dir$|^(file|dir|folder|cwd)/.test(key) || /^\S*[./]\S*$/.test(text))
  ) {
    return isFileTool || !text.includes("\n");
  }
  return !isFileTool && !HOST_KEY.test(key) && /^(\.{0,2}|~)\/[\w.]\S*$/.test(text);
}

function accessOf(key: string, kind: ToolKind): Access {
  if (key === "cwd" || key === "workdir") return "read";
  if (SOURCE_KEY.test(key)) return kind === "write" ? "remove" : "read";
  return kind === "write" || kind === "copy" ? "write" : "read";
}

function isStrings(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === "string");
}
