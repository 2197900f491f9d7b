// A tree object is one folder: its sorted entries as `name NUL descriptor NUL`.
//
//   f MODE SIZE HASH   a stored file        d MODE HASH   a folder
//   h MODE SIZE HASH   a file, only hashed  l TARGET      a symbolic link
//   u REASON           unobserved           p HASH        a part of a large folder, without a name
import { crc32 } from "node:zlib";
import { nameFromBytes, nameToBytes } from "../../base/paths.js";
import {
  ABSENT,
  type PathState,
  type UnobservedReason,
  unobservedReasonSchema,
} from "../../events/workspace.js";
import type { ContentStore } from "./content-store.js";

export type TreeEntry =
  | Extract<PathState, { kind: "file" | "symlink" }>
  | { kind: "directory"; mode: number; tree: string }
  | { kind: "unobserved"; reason: UnobservedReason };

export type ObservedEntry = Exclude<TreeEntry, { kind: "unobserved" }>;

/** A folder's descriptors by name. Equal descriptors mean equal entries, all the way down. */
export type Tree = ReadonlyMap<string, string>;

// A large folder is cut into parts, so that one changed file does not store its whole listing again.
// The cuts depend on the names alone, and so stay put when other entries come and go. A long list of parts is
// cut in the same way.
const SPLIT_ABOVE = 96;
const PART_ENTRIES = 32;

/** An entry, or a part with the name of its last entry. */
interface Line {
  text: string;
  name: string;
}

export function encodeEntry(entry: TreeEntry): string {
  switch (entry.kind) {
    case "file":
      return `${entry.stored ? "f" : "h"} ${entry.mode.toString(8)} ${entry.size} ${entry.hash}`;
    case "directory":
      return `d ${entry.mode.toString(8)} ${entry.tree}`;
    case "symlink":
      return `l ${entry.target}`;
    case "unobserved":
      return `u ${entry.reason}`;
  }
}

export function decodeEntry(descriptor: string): TreeEntry {
  const rest = descriptor.slice(2);
  if (descriptor.startsWith("l")) return { kind: "symlink", target: rest };
  if (descriptor.startsWith("u")) return { kind: "unobserved", reason: unobservedReasonSchema.parse(rest) };
  const [octal = "", second = "", hash = ""] = rest.split(" ");
  const mode = Number.parseInt(octal, 8);
  if (descriptor.startsWith("d")) return { kind: "directory", mode, tree: second };
  return { kind: "file", hash, size: Number(second), mode, stored: descriptor.startsWith("f") };
}

/** An entry as events name it. */
export function pathStateOf(entry: ObservedEntry | undefined): PathState {
  return entry?.kind === "directory" ? { kind: "directory", mode: entry.mode } : (entry ?? ABSENT);
}

/** Stores a folder whose entries are sorted by name, and returns its address. */
export function putTree(
  content: ContentStore,
  entries: readonly { name: string; descriptor: string }[],
  distrust = false,
): string {
  const put = (text: string): string => content.put(nameToBytes(text), { blockKind: "trees", distrust });
  let lines = entries.map(({ name, descriptor }): Line => ({ text: `${name}\0${descriptor}\0`, name }));
  for (
    let spacing = PART_ENTRIES;
    lines.length > SPLIT_ABOVE && spacing <= 2 ** 30;
    spacing *= PART_ENTRIES
  ) {
    const parts: Line[] = [];
    let start = 0;
    lines.forEach(({ name }, at) => {
      if (crc32(name) % spacing !== 0) return;
      parts.push({ text: `\0p ${put(textOf(lines.slice(start, at + 1)))}\0`, name });
      start = at + 1;
    });
    lines = parts.concat(lines.slice(start));
  }
  return put(textOf(lines));
}

function textOf(lines: readonly Line[]): string {
  return lines.map(({ text }) => text).join("");
}

/** Reads a folder. `onPart` is called with the address of each part of a large folder. */
export function readTree(content: ContentStore, hash: string, onPart?: (hash: string) => void): Tree {
  const tree = new Map<string, string>();
  const add = (object: string): void => {
    const fields = nameFromBytes(content.read(object)).split("\0");
    for (let at = 0; at + 1 < fields.length; at += 2) {
      const [name = "", descriptor = ""] = [fields[at], fields[at + 1]];
      if (name !== "") tree.set(name, descriptor);
      else {
        onPart?.(descriptor.slice(2));
        add(descriptor.slice(2));
      }
    }
  };
  add(hash);
  return tree;
}

/** What a captured tree holds at a path. */
export function lookUp(content: ContentStore, root: string, path: string): TreeEntry | undefined {
  let entry: TreeEntry | undefined = { kind: "directory", mode: 0, tree: root };
  for (const name of path.split("/")) {
    const descriptor: string | undefined =
      entry?.kind === "directory" ? readTree(content, entry.tree).get(name) : undefined;
    entry = descriptor === undefined ? undefined : decodeEntry(descriptor);
  }
  return entry;
}
