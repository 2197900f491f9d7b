import type { ContentStore } from "../../journal/content/content-store.js";
import { entryOf, readTree } from "../../journal/content/tree.js";
import { childPath } from "../../journal/names.js";
import type { AnyEvent } from "../../journal/payloads.js";
import { isSensitivePath } from "../../journal/sensitive.js";
import { type KnownSecrets, secretsIn } from "../../projections/known-secrets.js";
import { mutationsIn } from "../../projections/references.js";

const LARGEST_BYTES = 4 * 1024 * 1024;

/** Finds what a run's sensitive files held, changed or not. Runs share most folders, so each is walked once. */
export function secretFinder(content: ContentStore): (events: readonly AnyEvent[]) => KnownSecrets {
  const walked = new Map<string, string[]>();
  const below = (tree: string, folder: string): string[] => {
    const key = `${tree}/${folder}`;
    const known = walked.get(key);
    if (known) return known;
    const found: string[] = [];
    for (const [name, descriptor] of content.has(tree) ? readTree(content, tree) : []) {
      const [entry, path] = [entryOf(descriptor), childPath(folder, name)];
      if (entry.kind === "directory") for (const hash of below(entry.tree, path)) found.push(hash);
      else if (entry.kind === "file" && isSensitivePath(path)) found.push(entry.hash);
    }
    walked.set(key, found);
    return found;
  };
  return (events) => {
    const baseline = events.find((event) => event.type === "tree.captured")?.data.tree;
    const changed = events
      .flatMap(mutationsIn)
      .flatMap(({ path, before, after }) => (isSensitivePath(path) ? [before, after] : []))
      .flatMap((state) => (state.kind === "file" ? state.hash : []));
    return secretsIn(textsOf(content, new Set([...(baseline ? below(baseline, "") : []), ...changed])));
  };
}

function* textsOf(content: ContentStore, hashes: Iterable<string>): Generator<string> {
  for (const hash of hashes)
    if ((content.locate(hash)?.size ?? Infinity) <= LARGEST_BYTES) yield content.read(hash).toString();
}
