import { isUtf8 } from "node:buffer";
import { structuredPatch } from "diff";
import { nameFromBytes, nameToBytes } from "../../journal/base/paths.js";
import { formatBytes } from "../../journal/base/units.js";
import {
  ABSENT,
  type FileState,
  type Mutation,
  type PathState,
  sameContent,
} from "../../journal/events/workspace.js";
import { type KnownSecrets, maskKnown } from "../../journal/secrets/known-secrets.js";
import { redactText } from "../../journal/secrets/redact.js";
import { isSensitivePath } from "../../journal/secrets/sensitive-paths.js";

export const LARGEST_BYTES = 8 * 1024 * 1024;
/** Past this many changed lines, finding the shortest patch takes too long, and the file is shown as rewritten. */
const MOST_EDITS = 3000;
/** Text that is not UTF-8 is read byte by byte. */
const LARGEST_OTHER_TEXT = 1024 * 1024;
const COUNTED_BYTES = 32 * 1024 * 1024;

export interface Contents {
  /** Undefined if the content is not in the store. */
  read(file: FileState): Buffer | undefined;
  /** Whether the same bytes are also stored under a sensitive name. */
  isCopyOfSecret(file: FileState): boolean;
}

export interface Hunk {
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
  /** Each starts with a space, `+`, `-` or a backslash. */
  lines: string[];
}

/** How one path's content changed. */
export interface FilePatch extends Mutation {
  hunks: Hunk[];
  /** Why the content is not shown. */
  omitted?: string;
}

/** Unless `reveal` is set, a sensitive file's content is left out, and secrets in other files are masked. */
export function patchOf(
  mutation: Mutation & { renamed_from?: string | undefined },
  contents: Contents,
  reveal = false,
): FilePatch {
  const { path, before, after } = mutation;
  const patch = { path, before, after, hunks: [] };
  if (sameContent(before, after)) return patch;
  const texts = textsOf(mutation, contents, reveal);
  if ("omitted" in texts) return { ...patch, ...texts };
  const { old, current } = texts;
  // A patch is printed as UTF-8, and would no longer apply.
  if (!old.isWellFormed() || !current.isWellFormed()) return { ...patch, omitted: "text that is not UTF-8" };
  const hunks = reveal ? hunksOf(old, current) : hunksOf(redactText(old), redactText(current));
  return hunks.length === 0 && (old !== current || (before.kind === "file" && after.kind === "file"))
    ? { ...patch, omitted: "only masked secrets differ" }
    : { ...patch, hunks };
}

/** Both sides of a change as text, or why they are not shown. Bytes that are not UTF-8 are held as in a path. */
export function textsOf(
  { path, before, after, renamed_from = path }: Mutation & { renamed_from?: string | undefined },
  contents: Contents,
  reveal = false,
): { old: string; current: string } | { omitted: string } {
  const files = [before, after].filter((state) => state.kind === "file");
  const isSecret =
    [path, renamed_from].some(isSensitivePath) || files.some((file) => contents.isCopyOfSecret(file));
  if (files.length > 0 && isSecret && !reveal) return { omitted: "sensitive content is masked" };
  const [old, current] = [textOf(before, contents), textOf(after, contents)];
  if (typeof old !== "string") return old;
  return typeof current === "string" ? { old, current } : current;
}

/** Git shows a file that became a link, or the reverse, as a deletion and a creation. */
export function splitKindChange<Item extends Mutation>(mutation: Item): Item[] {
  const kinds = [mutation.before.kind, mutation.after.kind];
  const isSwap = kinds.includes("file") && kinds.includes("symlink");
  return isSwap
    ? [
        { ...mutation, after: ABSENT },
        { ...mutation, before: ABSENT },
      ]
    : [mutation];
}

/** A patch in git's format, which `git apply` takes. */
export function formatPatch({ path, before, after, hunks, omitted }: FilePatch): string {
  const [a, b] = [quoted(`a/${path}`), quoted(`b/${path}`)];
  const [oldMode, newMode] = [gitMode(before), gitMode(after)];
  if (!oldMode && !newMode)
    return `# folder ${quoted(path)}: ${folderMode(before)} -> ${folderMode(after)}\n`;
  const lines = [`diff --git ${a} ${b}`];
  if (!oldMode) lines.push(`new file mode ${newMode}`);
  else if (!newMode) lines.push(`deleted file mode ${oldMode}`);
  else if (oldMode !== newMode) lines.push(`old mode ${oldMode}`, `new mode ${newMode}`);
  if (omitted) lines.push(`# ${omitted}`);
  if (hunks.length > 0) lines.push(`--- ${oldMode ? a : "/dev/null"}`, `+++ ${newMode ? b : "/dev/null"}`);
  const body = hunks.flatMap((hunk) => [hunkHeader(hunk), ...hunk.lines]);
  return `${[...lines, ...body].join("\n")}\n`;
}

export function hunkHeader({ oldStart, oldLines, newStart, newLines }: Hunk): string {
  return `@@ -${span(oldStart, oldLines)} +${span(newStart, newLines)} @@`;
}

export function countLines({ lines }: Pick<Hunk, "lines">): { added: number; removed: number } {
  const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  return { added: count("+"), removed: count("-") };
}

function textOf(state: PathState, contents: Contents): string | { omitted: string } {
  if (state.kind !== "file") return state.kind === "symlink" ? state.target : "";
  if (state.size > LARGEST_BYTES)
    return { omitted: `a file of ${formatBytes(state.size)} is too large to show` };
  const bytes = contents.read(state);
  if (!bytes) return { omitted: "the content is not in the store" };
  const text = fileText(bytes);
  if (text !== undefined) return text;
  const isUtf16 = ["fffe", "feff"].includes(bytes.toString("hex", 0, 2));
  return { omitted: `${isUtf16 ? "UTF-16 text" : "binary content"}, ${formatBytes(state.size)}` };
}

/** A file as text from which `nameToBytes` gives the same bytes again. Undefined if it is binary. */
export function fileText(bytes: Buffer): string | undefined {
  if (bytes.includes(0)) return undefined;
  if (isUtf8(bytes)) return bytes.toString();
  if (bytes.length > LARGEST_OTHER_TEXT) return undefined;
  // A raw key may well hold no NUL, but seldom a line end without other control characters.
  const text = bytes.toString("latin1");
  if (!text.includes("\n") || /[^\t\n\f\r -~\x80-\xff]/.test(text)) return undefined;
  return text.replace(/[\x80-\xff]+/g, (run) => nameFromBytes(Buffer.from(run, "latin1")));
}

/** A change's hunks, unmasked and in any encoding. Undefined if a side is not text. */
export function exactHunks(mutation: Mutation, contents: Contents): Hunk[] | undefined {
  const texts = textsOf(mutation, contents, true);
  return "omitted" in texts ? undefined : hunksOf(texts.old, texts.current);
}

export function hunksOf(old: string, current: string): Hunk[] {
  if (old === current) return [];
  const options = { context: 3, maxEditLength: MOST_EDITS };
  const shortest =
    old && current ? structuredPatch("", "", old, current, undefined, undefined, options) : undefined;
  return shortest?.hunks ?? rewrite(old, current);
}

function rewrite(old: string, current: string): Hunk[] {
  const [removed, added] = [old, current].map((text) =>
    text === "" ? [] : text.replace(/\n$/, "").split("\n"),
  );
  const signed = (sign: string, text: string, lines: string[] = []): string[] => [
    ...lines.map((line) => sign + line),
    ...(text === "" || text.endsWith("\n") ? [] : ["\\ No newline at end of file"]),
  ];
  const lines = [...signed("-", old, removed), ...signed("+", current, added)];
  return lines.length === 0
    ? []
    : [{ oldStart: 1, oldLines: removed?.length ?? 0, newStart: 1, newLines: added?.length ?? 0, lines }];
}

function span(start: number, lines: number): string {
  return `${lines === 0 ? start - 1 : start},${lines}`;
}

function gitMode(state: PathState): string | undefined {
  if (state.kind === "symlink") return "120000";
  return state.kind === "file" ? (0o100000 | state.mode).toString(8) : undefined;
}

function folderMode(state: PathState): string {
  return state.kind === "directory" ? `mode ${state.mode.toString(8)}` : "absent";
}

/** Git's quoting, for names that would otherwise break the patch's lines. */
function quoted(name: string): string {
  if (name.isWellFormed() && !/["\\\p{Cc}]/u.test(name)) return name;
  const spell = (byte: number): string =>
    byte < 0x20 || byte > 0x7e || byte === 0x22 || byte === 0x5c
      ? `\\${byte.toString(8).padStart(3, "0")}`
      : String.fromCharCode(byte);
  return `"${[...nameToBytes(name)].map(spell).join("")}"`;
}

export function maskedContents(contents: Contents, secrets: KnownSecrets): Contents {
  if (secrets.values.size + secrets.assignments.size === 0) return contents;
  return {
    isCopyOfSecret: (file) => contents.isCopyOfSecret(file),
    read(file) {
      const bytes = contents.read(file);
      return bytes && isUtf8(bytes) ? Buffer.from(maskKnown(secrets, bytes.toString())) : bytes;
    },
  };
}

/** Counts the lines that changes added and removed. Once it has read its share of bytes, it gives no more counts. */
export function lineCounter(
  contents: Contents,
): (mutation: Mutation) => { added: number; removed: number } | undefined {
  let budget = COUNTED_BYTES;
  return (mutation) => {
    for (const state of [mutation.before, mutation.after])
      if (state.kind === "file" && state.size <= LARGEST_BYTES) budget -= state.size;
    const patch = budget < 0 ? undefined : patchOf(mutation, contents, true);
    if (!patch || patch.omitted) return undefined;
    return countLines({ lines: patch.hunks.flatMap(({ lines }) => lines) });
  };
}
