import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { errnoOf, messageOf } from "../base/errors.js";
import { type Project, storeDirectory } from "../base/location.js";
import { shellQuote } from "../base/shell-quote.js";
import { readManifest } from "./manifest.js";

/** The root of each store in a home, and why the other stores cannot be read. */
export function storesIn(home: string): { roots: string[]; faults: string[] } {
  const found: ReturnType<typeof storesIn> = { roots: [], faults: [] };
  for (const name of unlessUnreadable(() => readdirSync(home)) ?? []) {
    // The home also holds the shared secret, and stores that are being built or were set aside.
    if (!/^[\w-]*-[\da-f]{16}$/.test(name)) continue;
    const directory = join(home, name);
    try {
      const root = readManifest(directory)?.root;
      if (root && storeDirectory({ root, home }) === directory) found.roots.push(root);
    } catch (error) {
      if (!errnoOf(error)) throw error;
      found.faults.push(messageOf(error));
    }
  }
  return found;
}

/** The roots of stores whose project folder is gone or is a link to this one, with the likeliest former home of this project first. */
export function orphanedRoots({ root, home }: Project): string[] {
  const orphans = storesIn(home).roots.flatMap((former) => {
    if (former === root || (existsSync(former) && !leadsTo(former, root))) return [];
    const directory = storeDirectory({ root: former, home });
    // A move keeps a folder's name, and a rename keeps its parent.
    const likeness =
      Number(basename(former) === basename(root)) * 2 + Number(dirname(former) === dirname(root));
    const usedAt = statSync(join(directory, "data.mdb"), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return { former, likeness, usedAt };
  });
  return orphans.sort((a, b) => b.likeness - a.likeness || b.usedAt - a.usedAt).map(({ former }) => former);
}

/** A hint to run `store relink`, if this project seems to have been moved. */
export function relinkHint(project: Project): string | undefined {
  const [former] = orphanedRoots(project);
  if (former === undefined) return undefined;
  return `If this project used to be at ${former}, bring its history along with: agentdiff store relink ${shellQuote([former])}`;
}

function leadsTo(former: string, root: string): boolean {
  return unlessUnreadable(() => realpathSync.native(former)) === root;
}

function unlessUnreadable<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (errnoOf(error)) return undefined;
    throw error;
  }
}
