// A folder as a JSON value, without the owners and times that tar would keep.
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";

export function packFolder(folder) {
  const entryOf = (path) => {
    const stat = lstatSync(path);
    if (stat.isSymbolicLink()) return { link: readlinkSync(path) };
    const mode = stat.mode & 0o777;
    return stat.isDirectory()
      ? { mode, entries: packFolder(path) }
      : { mode, bytes: readFileSync(path, "latin1") };
  };
  return Object.fromEntries(readdirSync(folder).map((name) => [name, entryOf(join(folder, name))]));
}

export function unpackFolder(packed, folder) {
  mkdirSync(folder, { recursive: true });
  for (const [name, { link, mode, entries, bytes }] of Object.entries(packed)) {
    const path = join(folder, name);
    if (link) symlinkSync(link, path);
    else if (entries) unpackFolder(entries, path);
    else writeFileSync(path, bytes, "latin1");
    if (!link) chmodSync(path, mode);
  }
}

/** A project's files, without git's. */
export function workingFiles(root) {
  const { ".git": _, ...files } = packFolder(root);
  return files;
}
