import { existsSync } from "node:fs";
import { messageOf } from "../base/errors.js";
import type { Issue } from "../events/chain.js";
import type { ContentStore } from "../storage/content/content-store.js";
import { checksumMatches, readEntries } from "../storage/content/pack.js";
import type { Store } from "../storage/store.js";

export interface PackCheck {
  issues: Issue[];
  /** What is wrong with a blob, without reading again one that was just checked. */
  faultOf: (hash: string) => string | undefined;
}

/** Checks every byte of every pack, and every blob against its address. What `gc` removes meanwhile is no fault. */
export function verifyPacks({ content }: Store): PackCheck {
  const faults = new Map(content.packs().map((pack) => [pack, faultsOf(content, pack)]));
  const isChecked = (pack = ""): boolean => faults.get(pack)?.length === 0;
  const faultOf = (hash: string): string | undefined =>
    isChecked(content.locate(hash)?.pack) ? undefined : content.verify(hash);

  const lost = new Map<string, number>();
  for (const [hash, { pack }] of content.index.entries())
    if (!isChecked(pack) && content.verify(hash) && content.has(hash))
      lost.set(pack, (lost.get(pack) ?? 0) + 1);
  for (const [pack, count] of lost)
    faults.set(pack, [
      ...(faults.get(pack) ?? []),
      `${count} of the blobs that it should hold cannot be read`,
    ]);

  const issues = [...faults].flatMap(([pack, reasons]) =>
    reasons.map((reason) => ({ path: `packs/${pack}.pack`, reason })),
  );
  return { issues, faultOf };
}

function faultsOf(content: ContentStore, pack: string): string[] {
  const path = content.pathOf(pack);
  const faults: string[] = [];
  try {
    if (!checksumMatches(path)) faults.push("its bytes do not match its checksum");
    // In the order of the pack, each block is unpacked once.
    for (const hash of readEntries(path).keys()) {
      const fault = content.locate(hash)?.pack === pack && content.verify(hash);
      if (fault && content.has(hash)) faults.push(fault);
    }
  } catch (error) {
    if (existsSync(path)) faults.push(`it cannot be read (${messageOf(error)})`);
  }
  return faults;
}
