import type { Issue } from "../../journal/chain.js";
import { checksumHolds, readEntries } from "../../journal/content/pack.js";
import { messageOf } from "../../journal/errors.js";
import type { Store } from "../../journal/store.js";

export interface PackCheck {
  issues: Issue[];
  /** What is wrong with a blob, without reading again one that was just checked. */
  faultOf: (hash: string) => string | undefined;
}

/** Checks every byte of every pack, and every blob against its address. */
export function verifyPacks({ content, database }: Store): PackCheck {
  const issues: Issue[] = [];
  const faults = new Map<string, string | undefined>();
  const faultOf = (hash: string): string | undefined => {
    if (!faults.has(hash)) faults.set(hash, content.faultOf(hash));
    return faults.get(hash);
  };
  const report = (path: string, reason: string | undefined): unknown =>
    reason && issues.push({ path, reason });
  for (const pack of content.packs()) {
    const path = `packs/${pack}.pack`;
    try {
      if (!checksumHolds(content.pathOf(pack))) report(path, "its bytes do not match its checksum");
      // In the order of the pack, each block is unpacked once.
      for (const hash of readEntries(content.pathOf(pack)).keys()) {
        if (content.locate(hash)?.pack === pack) report(path, faultOf(hash));
      }
    } catch (error) {
      report(path, `it cannot be read (${messageOf(error)})`);
    }
  }
  // What the index knows and no pack has shown lies in a pack that is gone or unreadable.
  const lost = new Map<string, number>();
  for (const { key } of database.range("blobs", {})) {
    const hash = key.toString("hex");
    const pack = !faults.has(hash) && faultOf(hash) ? content.locate(hash)?.pack : undefined;
    if (pack) lost.set(pack, (lost.get(pack) ?? 0) + 1);
  }
  for (const [pack, count] of lost)
    report(`packs/${pack}.pack`, `${count} of the blobs that it should hold cannot be read`);
  return { issues, faultOf };
}
