import { posix } from "node:path";
import { type Arguments, hasOption, names, splitArguments, valuesOf } from "./argv.js";
import { cmdletFiles } from "./cmdlets.js";
import type { FileUse } from "./file-use.js";
import { splitFind } from "./find.js";
import { CURL_VALUED, GIT_VALUED, hostOfRemotePath, RSYNC_VALUED, SCP_VALUED, WGET_VALUED } from "./hosts.js";

type IsFolder = (path: string) => boolean;
type FileRule = (args: readonly string[], isFolder: IsFolder) => FileUse;

function rule(
  valued: string | ReadonlySet<string>,
  decide: (parsed: Arguments, isFolder: IsFolder) => FileUse,
): FileRule {
  const options = typeof valued === "string" ? names(valued) : valued;
  return (args, isFolder) => decide(splitArguments(args, options), isFolder);
}

const readsAll = (valued = ""): FileRule => rule(valued, ({ operands }) => ({ reads: operands }));
const writesAll = (valued = ""): FileRule => rule(valued, ({ operands }) => ({ writes: operands }));
const isLocal = (operand: string): boolean => !operand.includes("://") && !hostOfRemotePath(operand);
const inside = (folder: string, path: string): string => `${folder}/${posix.basename(path)}`;

function transfer(parsed: Arguments, isFolder: IsFolder): { reads: string[]; writes: string[] } {
  const [folder] = valuesOf(parsed, "-t", "--target-directory").filter(Boolean);
  const sources = folder ? parsed.operands : parsed.operands.slice(0, -1);
  const destination = folder ?? parsed.operands.at(-1) ?? "";
  const isShownAsFolder =
    folder !== undefined || sources.length > 1 || /(\/|^~|(^|\/)\.\.?)$/.test(destination);
  const goesInside =
    isShownAsFolder || (!hasOption(parsed, "-T", "--no-target-directory") && isFolder(destination));
  const writes = sources.map((source) => (goesInside ? inside(destination, source) : destination));
  return { reads: sources, writes };
}

function move(parsed: Arguments, isFolder: IsFolder): FileUse {
  const { reads, writes } = transfer(parsed, isFolder);
  return { removes: reads, writes };
}

function link(parsed: Arguments, isFolder: IsFolder): FileUse {
  const intoCwd = parsed.operands.length === 1 && !hasOption(parsed, "-t", "--target-directory");
  return transfer(
    intoCwd ? { ...parsed, operands: [...parsed.operands, "."] } : parsed,
    hasOption(parsed, "-n", "-h") ? () => false : isFolder,
  );
}

function remoteCopy(parsed: Arguments, isFolder: IsFolder): FileUse {
  const { reads, writes } = transfer({ ...parsed, operands: parsed.operands.map(withoutHost) }, isFolder);
  const arrives = isLocal(parsed.operands.at(-1) ?? "") && !hasOption(parsed, "-n", "--dry-run");
  return { reads: parsed.operands.slice(0, reads.length).filter(isLocal), writes: arrives ? writes : [] };
}

const withoutHost = (operand: string): string =>
  isLocal(operand) ? operand : operand.replace(/^[^:]*:/, "");

/** The first operand is the mode or owner, unless it came as an option (`chmod -x f`). */
const changeAttributes: FileRule = rule("--reference", (parsed) => ({
  writes: parsed.operands.slice(hasOption(parsed, "--reference", "-r", "-w", "-x") ? 0 : 1),
}));

/** For programs whose first operand is a pattern or script, unless an option gave it. */
function afterScript(parsed: Arguments): string[] {
  const given = hasOption(parsed, "-e", "-f", "--expression", "--file", "--regexp", "--files");
  return parsed.operands.slice(given ? 0 : 1);
}

const search = (valued: string): FileRule => rule(valued, (parsed) => ({ reads: afterScript(parsed) }));

function streamEditor(valued: string): FileRule {
  const edit = rule(valued, (parsed) => ({
    [hasOption(parsed, "-i", "--in-place") ? "writes" : "reads"]: afterScript(parsed),
  }));
  // The backup suffix is no option: `-i.safe`, and BSD's `-i ''`.
  return (args, isFolder) =>
    edit(
      args.filter(Boolean).map((arg) => arg.replace(/^(-[a-zA-Z0-9]*?i)[.~_].*/, "$1")),
      isFolder,
    );
}

function curl(parsed: Arguments): FileUse {
  const [folder] = valuesOf(parsed, "--output-dir");
  const named = hasOption(parsed, "-O", "--remote-name") ? parsed.operands.map(remoteName) : [];
  const saved = [...valuesOf(parsed, "-o", "--output"), ...named].filter(Boolean);
  const bodies = valuesOf(parsed, "-d", "-F", "--data", "--data-binary", "--form", "--json");
  return {
    reads: [
      ...valuesOf(parsed, "-T", "--upload-file", "-K", "--config"),
      ...bodies.map((body) => /^(?:[\w-]+=)?@([^;]+)/.exec(body)?.[1] ?? ""),
    ],
    writes: [
      ...saved.map((file) => (folder ? `${folder}/${file}` : file)),
      ...valuesOf(parsed, "-D", "--dump-header", "-c", "--cookie-jar"),
    ],
  };
}

function wget(parsed: Arguments): FileUse {
  const [folder = "."] = valuesOf(parsed, "-P", "--directory-prefix");
  const chosen = valuesOf(parsed, "-O", "--output-document");
  const named = parsed.operands.map((url) => inside(folder, remoteName(url) || "index.html"));
  return {
    reads: valuesOf(parsed, "-i", "--input-file", "--post-file", "--body-file"),
    writes: chosen.length > 0 || hasOption(parsed, "--spider") ? chosen : named,
  };
}

const remoteName = (url: string): string =>
  /^(?:\w+:\/\/)?[^/]+\/(?:[^?#]*\/)?([^/?#]*)/.exec(url)?.[1] ?? "";

const tarOptions = rule("-f -C --file --directory --exclude", (parsed) => {
  const archive = valuesOf(parsed, "-f", "--file");
  if (hasOption(parsed, "-c", "-r", "-u", "--create")) return { reads: parsed.operands, writes: archive };
  return {
    reads: archive,
    writes: hasOption(parsed, "-x", "--extract") ? valuesOf(parsed, "-C", "--directory") : [],
  };
});

function compress(rename: (path: string) => string): FileRule {
  return rule("-S", (parsed) => {
    if (hasOption(parsed, "-c", "--stdout", "-l", "-t")) return { reads: parsed.operands };
    const made = parsed.operands.map(hasOption(parsed, "-d") ? withoutExtension : rename);
    return { reads: parsed.operands, writes: hasOption(parsed, "-k") ? made : [...parsed.operands, ...made] };
  });
}

const withoutExtension = (path: string): string => path.replace(/\.\w+$/, "");

function git(args: readonly string[], isFolder: IsFolder): FileUse {
  const global = splitArguments(args, GIT_VALUED, true);
  const [subcommand = "", ...rest] = global.operands;
  const folders = valuesOf(global, "-C");
  const place = (path: string): string => (path.startsWith("/") ? path : [...folders, path].join("/"));
  const {
    reads = [],
    writes = [],
    removes = [],
  } = GIT.get(subcommand)?.(rest, (path) => isFolder(place(path))) ?? { reads: afterDashes(rest) };
  return {
    reads: [...folders.slice(0, 1), ...reads.map(place)],
    writes: writes.map(place),
    removes: removes.map(place),
  };
}

const afterDashes = (args: readonly string[]): string[] =>
  args.includes("--") ? args.slice(args.indexOf("--") + 1) : [];
const unless = (harmless: boolean, paths: string[], use: keyof FileUse = "writes"): FileUse => ({
  [harmless ? "reads" : use]: paths,
});

const GIT = new Map<string, FileRule>([
  ["add", readsAll()],
  ["mv", rule("", move)],
  ["rm", rule("", (parsed) => unless(hasOption(parsed, "--cached", "-n", "--dry-run"), parsed.operands))],
  ["clean", rule("-e", (parsed) => unless(hasOption(parsed, "-n", "--dry-run"), parsed.operands))],
  ["checkout", (args) => ({ writes: afterDashes(args) })],
  ["clone", rule("-b -c -o --branch --depth --filter", ({ operands }) => ({ writes: operands.slice(1, 2) }))],
  [
    "restore",
    rule("-s --source", (parsed) =>
      unless(hasOption(parsed, "-S", "--staged") && !hasOption(parsed, "-W", "--worktree"), parsed.operands),
    ),
  ],
]);

/** `find . -name x -delete` removes only what matches, so only a `find` without tests writes its roots. */
function find(args: readonly string[]): FileUse {
  const { roots, expression } = splitFind(args);
  return unless(
    expression[0] !== "-delete",
    roots.filter((root) => args.includes(root)),
    "removes",
  );
}

/** These commands print a file from its backup. They also take a path as their output lists it, from the root. */
function journalReads(parsed: Arguments): FileUse {
  const [command = "", ...operands] = parsed.operands;
  const named = ["show", "blame"].includes(command) ? operands : [];
  const paths = [...named, ...(["diff", "hunks"].includes(command) ? valuesOf(parsed, "--path") : [])];
  const roots = valuesOf(parsed, "--root");
  return {
    reads: [...paths, ...roots.flatMap((root) => paths.map((path) => `${root}/${path}`))],
    readsFromStart: paths,
  };
}

const prefixed = (args: readonly string[], prefix: string): string[] =>
  args.filter((arg) => arg.startsWith(prefix)).map((arg) => arg.slice(prefix.length));

const RULES: Record<string, FileRule> = {
  rm: rule("", (parsed) => ({
    [hasOption(parsed, "-r", "-R", "--recursive") ? "removes" : "writes"]: parsed.operands,
  })),
  "rimraf del-cli": rule("", ({ operands }) => ({ removes: operands })),
  "rmdir unlink tee sponge": writesAll(),
  "mkdir mkfifo": writesAll("-m --mode"),
  touch: writesAll("-d -r -t --date --reference"),
  "truncate shred": writesAll("-n -r -s --reference --size"),
  "chmod chown chgrp": changeAttributes,
  cp: rule("-t -S --target-directory", transfer),
  mv: rule("-t -S --target-directory", move),
  ln: rule("-t -S --target-directory", link),
  install: rule("-g -m -o -t", (parsed, isFolder) =>
    hasOption(parsed, "-d") ? { writes: parsed.operands } : transfer(parsed, isFolder),
  ),
  scp: rule(SCP_VALUED, remoteCopy),
  rsync: rule(RSYNC_VALUED, remoteCopy),
  "sed gsed": streamEditor("-e -f -l --expression --file"),
  "perl ruby": streamEditor("-e -I -M"),
  "awk gawk": rule("-f -F -i -v", (parsed) =>
    unless(
      !valuesOf(parsed, "-i").includes("inplace"),
      afterScript(parsed).filter((operand) => !operand.includes("=")),
    ),
  ),
  dd: (args) => ({ reads: prefixed(args, "if="), writes: prefixed(args, "of=") }),
  sort: rule("-k -o -S -t -T --output", (parsed) => ({
    reads: parsed.operands,
    writes: valuesOf(parsed, "-o", "--output"),
  })),
  patch: rule("-d -i -o -p", (parsed) => unless(hasOption(parsed, "--dry-run"), parsed.operands.slice(0, 1))),
  tar: ([mode = "", ...rest], isFolder) =>
    tarOptions([mode.startsWith("-") ? mode : `-${mode}`, ...rest], isFolder),
  zip: rule("-x", ({ operands }) => ({ reads: operands.slice(1), writes: operands.slice(0, 1) })),
  unzip: rule("-d -x", (parsed) => ({ reads: parsed.operands.slice(0, 1), writes: valuesOf(parsed, "-d") })),
  gzip: compress((path) => `${path}.gz`),
  xz: compress((path) => `${path}.xz`),
  "gunzip unxz": compress(withoutExtension),
  curl: rule(CURL_VALUED, curl),
  wget: rule(WGET_VALUED, wget),
  git,
  find,
  "agentdiff agentdiff-journal agentdiff.cjs": rule(
    "--at --format --path --prompt --root --step --store",
    journalReads,
  ),
  "cat less more nl wc ls du file realpath readlink cmp base64 md5sum sha1sum sha256sum strings xxd":
    readsAll(),
  "head tail stat tree diff": readsAll("-c -I -L -n -U --bytes --lines"),
  cut: readsAll("-b -c -d -f"),
  "grep egrep fgrep": search("-A -B -C -e -f -m --exclude --exclude-dir --include --regexp"),
  rg: search("-A -B -C -e -f -g -m -t -T --glob --max-count --regexp --type"),
  "gofmt prettier shfmt": rule("--config", (parsed) =>
    unless(!hasOption(parsed, "-w", "--write"), parsed.operands),
  ),
  jq: search("-f"),
  "echo printf tr expr": () => ({}),
};

const BY_PROGRAM = new Map(
  Object.entries(RULES).flatMap(([programs, use]) => programs.split(" ").map((name) => [name, use] as const)),
);

const PATH_LIKE = /^(?:--?[\w-]+=)?((?:\.{0,2}|~)\/[^\s:]*|[\w.][\w.@+-]*(?:\/[\w.@+-]+)*\.[a-zA-Z]\w{0,4})$/;

/** The files that a command names, or undefined if there is no rule for its program. */
export function filesOf(program: string, args: readonly string[], isFolder: IsFolder): FileUse | undefined {
  return BY_PROGRAM.get(program)?.(args, isFolder) ?? cmdletFiles(program, args, isFolder);
}

/** Of a program without a rule, these count as read. */
export function pathLikeArguments(args: readonly string[]): string[] {
  return args.flatMap((arg) => PATH_LIKE.exec(arg)?.[1] ?? []);
}
