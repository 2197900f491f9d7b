// One folder in the stat cache: u32 number of stamps, the stamps as doubles, then the tree, the names
// and the descriptors as text, in which one NUL parts items and two part the lists.
import { lstatSync } from "node:fs";
import { nameFromBytes, nameToBytes, nativePath } from "../../journal/names.js";
import { isSettledFile, type Stamps, stampMatches } from "./stamps.js";

const HEADER_BYTES = 4;
const TREE_BYTES = 64;
const GAP = Buffer.alloc(2);

export interface Listing {
  tree: string;
  names: readonly string[];
  descriptors: readonly string[];
  stamps: Stamps;
}

export function encodeFolder({ tree, names, descriptors, stamps }: Listing): Buffer {
  const text = nameToBytes(`${tree}\0\0${names.join("\0")}\0\0${descriptors.join("\0")}`);
  const record = Buffer.concat([Buffer.alloc(HEADER_BYTES), new Uint8Array(stamps.buffer), text]);
  record.writeUInt32LE(stamps.length);
  return record;
}

/** What a folder held at the last capture. Most are unchanged, so each part is decoded only when it is asked for. */
export class CachedFolder implements Listing {
  readonly stamps: Stamps;
  readonly #text: Buffer;
  #names: string[] | undefined;
  #descriptors: string[] | undefined;

  constructor(record: Buffer) {
    this.stamps = new Float64Array(record.readUInt32LE());
    record.copy(new Uint8Array(this.stamps.buffer), 0, HEADER_BYTES);
    this.#text = record.subarray(HEADER_BYTES + this.stamps.byteLength);
  }

  get tree(): string {
    return this.#text.toString("latin1", 0, TREE_BYTES);
  }

  get names(): string[] {
    this.#names ??= itemsOf(this.#text.subarray(TREE_BYTES + GAP.length, this.#namesEnd()));
    return this.#names;
  }

  get descriptors(): string[] {
    this.#descriptors ??= itemsOf(this.#text.subarray(this.#namesEnd() + GAP.length));
    return this.#descriptors;
  }

  /** The slots of the settled files that are not as they were stamped. This loop is most of a warm capture. */
  touchedFiles(folder: string): number[] {
    const { names, stamps } = this;
    const touched: number[] = [];
    for (let slot = 0; slot < names.length; slot++) {
      if (!isSettledFile(stamps, slot)) continue;
      try {
        if (!stampMatches(stamps, slot, lstatSync(nativePath(`${folder}/${names[slot]}`))))
          touched.push(slot);
      } catch {
        touched.push(slot);
      }
    }
    return touched;
  }

  #namesEnd(): number {
    return this.#text.indexOf(GAP, TREE_BYTES + GAP.length);
  }
}

function itemsOf(bytes: Buffer): string[] {
  return bytes.length === 0 ? [] : nameFromBytes(bytes).split("\0");
}
