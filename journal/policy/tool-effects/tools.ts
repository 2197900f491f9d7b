import { isObject } from "../../base/exact-json.js";
import { memoize } from "../../base/memoize.js";
import { names } from "./argv.js";

const READ_ONLY = names(`read grep glob ls web_fetch web_search notebook_read todo_read todo_write tool_search
  ask_user_question read_file read_many_files read_text_file read_media_file read_multiple_files list_dir
  list_directory list_directory_with_sizes list_allowed_directories directory_tree get_file_info search_files
  search_file_content grep_search grep_files file_search google_web_search write_todos update_plan view_image think`);

/** Editors whose `command` argument is an action such as `view` or `create`, and no shell line. */
const EDITOR = /(^|_)(str_replace_editor|str_replace_based_edit_tool|text_editor|file_editor)$/;
const WRITE_VERB =
  /(^|_)(write|edit|create|append|insert|replace|patch|save|update|overwrite|delete|remove|move|rename|copy|mkdir|touch|change)(_|$)/;
const FILE_NOUN = /(^|_)(files?|dir|directory|folder|notebook|path)(_|$)/;
const BARE_WRITERS = names(
  "write edit multi_edit multiedit replace str_replace create insert delete move copy mkdir apply_patch",
);
const SHELL = /(^|_)(bash|sh|shell|powershell|pwsh|terminal|exec|cmd|command)(_|$)/;

export type ToolKind = "read" | "write" | "copy" | "shell" | "unknown";

/** `mcp__fs__writeFile`, `fs.write_file` and `WriteFile` are all `write_file`. */
export function plainName(tool: string): string {
  return (tool.split(/__|[./:]/).at(-1) ?? "")
    .replace(/([a-z0-9])([A-Z])/g, "$1_$2")
    .replaceAll("-", "_")
    .toLowerCase();
}

/** What a tool does with the paths that it is given, going by its name. */
export function kindOf(tool: string, args: unknown): ToolKind {
  const kind = kindByName(tool);
  const command = isObject(args) && typeof args.command === "string" ? args.command : "";
  if (kind === "editor") return command === "view" ? "read" : "write";
  // Some agents name a call after its program, and `grep x > f` is then no read-only tool.
  return command === tool || command.startsWith(`${tool} `) ? "shell" : kind;
}

const kindByName = memoize((tool): ToolKind | "editor" => {
  const name = plainName(tool);
  if (READ_ONLY.has(name)) return "read";
  if (EDITOR.test(name)) return "editor";
  if (BARE_WRITERS.has(name) || (WRITE_VERB.test(name) && FILE_NOUN.test(name))) {
    return name.includes("copy") ? "copy" : "write";
  }
  return SHELL.test(name) ? "shell" : "unknown";
});

/** False only for tools that are known to be read-only. A shell or an unknown tool may write. */
export function mayWrite(tool: string, argsText: string): boolean {
  return kindOf(tool, parseArguments(argsText)) !== "read";
}

/** Whether a tool's name says that it edits the files that it is given, and runs nothing. */
export function isFileTool(tool: string, argsText: string): boolean {
  const kind = kindOf(tool, parseArguments(argsText));
  return kind === "write" || kind === "copy";
}

/** Arguments that are not JSON are their own raw text. */
export function parseArguments(argsText: string): unknown {
  try {
    return JSON.parse(argsText);
  } catch {
    return argsText;
  }
}
