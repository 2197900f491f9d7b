import { names } from "./argv.js";
import { deletionsOf } from "./deletions.js";
import { filesOf, pathLikeArguments } from "./file-commands.js";
import { type Access, type Deletion, resolvePath, type SimpleCommand, UNKNOWN } from "./findings.js";
import { hostsInText, hostsOfClient } from "./hosts.js";
import { codeOf } from "./inline-code.js";
import { effectsOfCode } from "./inline-effects.js";
import { textOf } from "./output.js";
import { patchedFiles } from "./patch.js";
import { locateDeletion, startedRemotely } from "./remotes.js";
import { startedByRunner } from "./runners.js";
import { declares, type Shell } from "./shell-state.js";
import type { WrappedCommand } from "./wrapped-command.js";
import { inlineScript, unwrap } from "./wrappers.js";

const BUILTINS =
  names(`. : [ alias break builtin cd command continue declare disown eval exec exit export false local
  popd pushd read readonly return set shift shopt source test trap true type typeset ulimit umask unset wait`);
const FOLDER_BUILTINS = names("cd popd pushd");
/** A URL among the arguments of these is only text. */
const OFFLINE = names("awk cat echo egrep grep jq printf rg sed tee");
const PATCHERS = names("apply_patch applypatch git patch");

/** Notes what one command touches, and returns the commands that it starts. `path` is its first word. */
export function noteCommand(path: string, command: SimpleCommand, shell: Shell): WrappedCommand[] {
  const { program, args, stdin } = command;
  const script = inlineScript(program, args, stdin);
  if (shell.direct) {
    // If a shell's script can be read, the script's programs are recorded instead of the shell.
    if (!BUILTINS.has(path) && (!script || script.script.includes(UNKNOWN))) shell.found.program(program);
    if (path.includes("/") && !/^\/(usr\/(local\/)?)?s?bin\//.test(path))
      shell.found.path(shell.cwd, path, "read");
  }
  const wrapped = script ? [script] : (unwrap(program, args, stdin) ?? []);
  if (FOLDER_BUILTINS.has(program) || (wrapped.length > 0 && program !== "find")) return wrapped;
  if (declares(shell)) noteHosts(command, shell);
  noteFiles(command, shell);
  for (const deletion of deletionsOf(program, args, stdin)) noteDeletion(command, deletion, shell);
  return [
    ...wrapped,
    ...startedByRunner(path, args, stdin, (file) => textOf(shell, file)),
    ...startedRemotely(command),
    ...noteCode(command, { ...shell, direct: false }),
  ];
}

export function noteWrite(command: SimpleCommand, path: string, access: Access, shell: Shell): void {
  command.writes.push(resolvePath(shell.cwd, path));
  if (declares(shell)) shell.found.path(shell.cwd, path, access);
}

function noteDeletion(command: SimpleCommand, deletion: Deletion, { cwd, remote }: Shell): void {
  if (deletion.path === "") return;
  const resolved = { ...deletion, path: resolvePath(deletion.remote ? "" : cwd, deletion.path) };
  const located = remote && !deletion.remote ? locateDeletion(resolved, remote) : resolved;
  if (located) command.deletions.push(located);
}

function noteHosts({ program, args, stdin = "" }: SimpleCommand, { found }: Shell): void {
  for (const host of hostsOfClient(program, args)) found.host(host);
  if (OFFLINE.has(program) || (program === "git" && args[0] === "commit") || program.endsWith("patch"))
    return;
  // The text of a pull request or an issue.
  const texts = program === "gh" ? args.filter((arg) => !arg.includes("\n")) : [...args, stdin];
  for (const text of texts) for (const host of hostsInText(text)) found.host(host);
}

function noteFiles(command: SimpleCommand, shell: Shell): void {
  const { program, args, stdin = "" } = command;
  const { found, cwd, site, remote } = shell;
  const isFolder = (path: string): boolean => !remote && (site?.isFolder?.(resolvePath(cwd, path)) ?? false);
  // Of an indirect command, the runner's own arguments have been taken for paths already.
  const use = filesOf(program, args, isFolder) ?? { reads: shell.direct ? pathLikeArguments(args) : [] };
  const hosts = hostsOfClient(program, args);
  for (const path of declares(shell) ? (use.reads ?? []) : [])
    if (!hosts.includes(path)) found.path(cwd, path, "read");
  for (const path of declares(shell) ? (use.readsFromStart ?? []) : []) found.path("", path, "read");
  for (const path of use.removes ?? []) noteWrite(command, path, "remove", shell);
  for (const path of use.writes ?? []) noteWrite(command, path, "write", shell);
  if (!declares(shell)) return;
  if (program === "tee") for (const path of use.writes ?? []) found.texts.set(resolvePath(cwd, path), stdin);
  if (PATCHERS.has(program) && (program !== "git" || args.includes("apply"))) {
    const access = args.includes("--check") || args.includes("--dry-run") ? "read" : "write";
    for (const path of [...args, stdin].flatMap(patchedFiles)) found.path(cwd, path, access);
  }
}

function noteCode(command: SimpleCommand, shell: Shell): WrappedCommand[] {
  const code = codeOf(command, (file) => textOf(shell, file));
  if (!code) return [];
  command.code = code;
  const { writes, deletions, started } = effectsOfCode(code, shell.variables);
  for (const path of writes) noteWrite(command, path, "write", shell);
  for (const deletion of deletions) {
    noteWrite(command, deletion.path, deletion.recursive ? "remove" : "write", shell);
    noteDeletion(command, deletion, shell);
  }
  return started;
}
