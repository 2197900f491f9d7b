import { statfsSync } from "node:fs";
import { nearestExisting } from "../base/location.js";

/** By the magic number that Linux gives each. */
const NETWORK_FILESYSTEMS = new Map([
  [0x6969, "NFS"],
  [0x517b, "SMB"],
  [0xff534d42, "SMB"],
  [0xfe534d42, "SMB"],
  [0x01021997, "9P"],
  [0x00c36400, "Ceph"],
  [0x5346414f, "AFS"],
  [0x6b414653, "AFS"],
  [0x0bd00bd0, "Lustre"],
  [0x47504653, "GPFS"],
  [0x786f4256, "a VirtualBox share"],
]);

/** LMDB shares its locks and pages through mapped memory, which a network filesystem does not keep in step. */
export function networkFilesystemWarning(directory: string): string | undefined {
  const kind = NETWORK_FILESYSTEMS.get(statfsSync(nearestExisting(directory)).type >>> 0);
  return (
    kind &&
    `${directory} lies on ${kind}, where a store's database can be damaged. Set AGENTDIFF_HOME to a folder on a local disk.`
  );
}
