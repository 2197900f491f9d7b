import { type Command, forEachChild, parse, type Redirection, type SyntaxNode } from "unbash";
import { names } from "./argv.js";
import { filesOf } from "./file-commands.js";
import { type Findings, resolvePath, UNKNOWN } from "./findings.js";
import { hostsInText, hostsOfClient } from "./hosts.js";
import { patchedFiles } from "./patch.js";
import { expandWord, type Variables } from "./words.js";
import { inlineScript, unwrap } from "./wrappers.js";

/** What a shell knows at one point of a script. A subshell works on a copy. */
interface Shell {
  readonly found: Findings;
  readonly variables: Variables;
  readonly functions: Set<string>;
  /** Shared by all copies, so that no script can make the walk endless. */
  readonly budget: { commands: number };
  readonly depth: number;
  cwd: string;
}

const DEEPEST = 64;
const MOST_COMMANDS = 50_000;
const BUILTINS =
  names(`. : [ alias break builtin cd command continue declare eval exec exit export false local
  popd pushd read readonly return set shift shopt source test trap true type typeset ulimit umask unset wait`);
/** A URL among the arguments of these is only text. */
const OFFLINE = names("awk cat echo egrep grep jq printf rg sed tee");
const PATCHERS = names("apply_patch applypatch git patch");

/** Notes what a shell line, or an argv list, would touch. Nothing is run. */
export function scanCommand(command: string | readonly string[], cwd: string, found: Findings): void {
  const variables: Variables = new Map([["HOME", ["~"]]]);
  const shell = {
    found,
    cwd,
    variables,
    functions: new Set<string>(),
    depth: 0,
    budget: { commands: MOST_COMMANDS },
  };
  if (typeof command === "string") visit(parse(command), shell);
  else start(command, shell);
}

function subshell(shell: Shell): Shell {
  const { variables, functions, depth } = shell;
  return { ...shell, variables: new Map(variables), functions: new Set(functions), depth: depth + 1 };
}

function visit(node: SyntaxNode, shell: Shell): void {
  switch (node.type) {
    case "Command":
      runCommand(node, shell);
      return;
    case "Pipeline": {
      let piped: string | undefined;
      for (const stage of node.commands) {
        const own = node.commands.length > 1 ? subshell(shell) : shell;
        if (stage.type === "Command") piped = runCommand(stage, own, piped);
        else visit(stage, own);
      }
      return;
    }
    case "Redirected":
      for (const redirection of node.redirects) redirect(redirection, shell);
      visit(node.command, shell);
      return;
    case "Function":
      shell.functions.add(node.name.value);
      break;
    case "For":
      shell.variables.set(
        node.name.value,
        node.wordlist?.flatMap((word) => expandWord(word, shell.variables)) ?? [UNKNOWN],
      );
      break;
  }
  const isolated = ["Subshell", "CommandExpansion", "ProcessSubstitution", "Function"].includes(node.type);
  const own = isolated ? subshell(shell) : shell;
  forEachChild(node, (child) => visit(child, own));
}

/** Returns what the command prints, where the text alone tells, since the next in a pipe may run it. */
function runCommand(command: Command, shell: Shell, piped?: string): string | undefined {
  const argv: string[] = [];
  let stdin = piped;
  for (const item of [...command.prefix, ...(command.name ? [command.name] : []), ...command.suffix]) {
    if (item.type !== "Word" && item.type !== "Assignment") {
      stdin = redirect(item, shell) ?? stdin;
      continue;
    }
    if (/[$`(]/.test(item.text)) visit(item, shell);
    if (item.type === "Word") argv.push(...expandWord(item, shell.variables));
    else
      shell.variables.set(
        item.name,
        item.value.type === "Word" && !item.append ? expandWord(item.value, shell.variables) : [UNKNOWN],
      );
  }
  // An unquoted variable may hold a whole command line.
  if (command.name?.text.startsWith("$")) argv.splice(0, 1, ...(argv[0] ?? "").split(/\s+/));
  const [name = "", ...args] = argv;
  if (!shell.functions.has(name)) start(argv, shell, stdin);
  if (name === "echo" || name === "printf")
    return args
      .filter((arg) => !/^-[neE]+$/.test(arg))
      .join(" ")
      .replaceAll("\\n", "\n");
  return name === "cat" && args.length === 0 ? stdin : undefined;
}

/** Notes a redirection's file, and returns the text that it feeds to the command, if any. */
function redirect(redirection: Redirection, shell: Shell): string | undefined {
  forEachChild(redirection, (child) => visit(child, shell));
  if (redirection.type === "HereDoc") return redirection.body.text;
  const targets = redirection.target ? expandWord(redirection.target, shell.variables) : [];
  if (redirection.type === "HereString") return targets.join(" ");
  for (const target of targets) {
    const socket = /^\/dev\/(?:tcp|udp)\/([^/]+)\//.exec(target);
    if (socket) shell.found.host(socket[1]);
    else if (!(redirection.operator.endsWith("&") && /^\d*-?$/.test(target))) {
      shell.found.path(shell.cwd, target, redirection.operator.includes(">") ? "write" : "read");
    }
  }
  return redirection.operator === "<" ? UNKNOWN : undefined;
}

function start(argv: readonly string[], shell: Shell, stdin?: string): void {
  const [path, ...args] = argv;
  if (path === undefined || shell.depth > DEEPEST || shell.budget.commands-- < 0) return;
  const program = path.slice(path.lastIndexOf("/") + 1);
  const script = inlineScript(program, args, stdin);
  // A shell whose script can be read is only the means by which the script's programs start.
  if (!BUILTINS.has(path) && (script === undefined || script.includes(UNKNOWN))) shell.found.program(program);
  if (path.includes("/") && !/^\/(usr\/(local\/)?)?s?bin\//.test(path))
    shell.found.path(shell.cwd, path, "read");

  const inner = script === undefined ? unwrap(program, args, stdin) : [{ script }];
  if (program === "cd" || program === "pushd" || program === "popd") changeFolder(program, args, shell);
  else if (inner === undefined || inner.length === 0 || program === "find")
    noteArguments(program, args, shell, stdin);
  for (const next of inner ?? []) {
    const own = subshell(shell);
    own.functions.clear();
    if ("script" in next) visit(parse(next.script), own);
    else start(next.argv, { ...own, cwd: next.cwd ? resolvePath(own.cwd, next.cwd) : own.cwd }, stdin);
  }
}

function changeFolder(builtin: string, args: readonly string[], shell: Shell): void {
  const target = args.find((arg) => !/^-[-LPe]/.test(arg)) ?? "~";
  const memory = builtin === "cd" ? "OLDPWD" : "DIRSTACK";
  const earlier = shell.variables.get(memory) ?? [];
  if (builtin === "popd") {
    shell.cwd = earlier[0] ?? UNKNOWN;
    shell.variables.set(memory, earlier.slice(1));
    return;
  }
  shell.variables.set(
    memory,
    builtin === "cd" ? [shell.cwd || "."] : [shell.cwd, ...earlier.slice(0, DEEPEST)],
  );
  shell.found.path(shell.cwd, target, "read");
  shell.cwd = target === "-" ? (earlier[0] ?? UNKNOWN) : resolvePath(shell.cwd, target);
}

function noteArguments(program: string, args: readonly string[], { found, cwd }: Shell, stdin = ""): void {
  const bare = hostsOfClient(program, args);
  for (const host of bare) found.host(host);
  if (!OFFLINE.has(program) && !(program === "git" && args[0] === "commit") && !program.endsWith("patch")) {
    for (const text of [...args, stdin]) for (const host of hostsInText(text)) found.host(host);
  }
  const { reads = [], writes = [] } = filesOf(program, args);
  for (const path of reads) if (!bare.includes(path)) found.path(cwd, path, "read");
  for (const path of writes) found.path(cwd, path, "write");
  if (PATCHERS.has(program) && (program !== "git" || args.includes("apply"))) {
    const access = args.includes("--check") || args.includes("--dry-run") ? "read" : "write";
    for (const path of [...args, stdin].flatMap(patchedFiles)) found.path(cwd, path, access);
  }
}
