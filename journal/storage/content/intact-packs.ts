import { statSync } from "node:fs";
import { checksumMatches } from "./pack.js";

/** An everyday run checks less, and reads each blob. */
const WORTH_A_PASS_BYTES = 4 * 1024 * 1024;

/**
 * Checking a pack's checksum is many times faster than unpacking and hashing its blobs. It pays once the bytes asked
 * of a pack come to a quarter of its length.
 */
export class IntactPacks {
  readonly #pathOf: (pack: string) => string;
  readonly #asked = new Map<string, { bytes: number; isIntact?: boolean }>();

  constructor(pathOf: (pack: string) => string) {
    this.#pathOf = pathOf;
  }

  /** Whether a pack, of which `bytes` more are to be checked, is known to be as it was written. */
  isKnownIntact(pack: string, bytes: number): boolean {
    const asked = this.#asked.get(pack) ?? { bytes: 0 };
    this.#asked.set(pack, asked);
    asked.bytes += bytes;
    if (asked.isIntact !== undefined || asked.bytes < WORTH_A_PASS_BYTES) return asked.isIntact === true;
    try {
      const path = this.#pathOf(pack);
      if (asked.bytes * 4 >= statSync(path).size) asked.isIntact = checksumMatches(path);
    } catch {
      // Reading the blob will say what is wrong.
      asked.isIntact = false;
    }
    return asked.isIntact === true;
  }

  reset(): void {
    this.#asked.clear();
  }
}
