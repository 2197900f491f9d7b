import { randomBytes } from "node:crypto";
import { closeSync, fsyncSync, openSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { syncPath, writeFully } from "../../base/durable.js";
import { freeBuffer } from "../../base/free-buffer.js";
import type { BlockEncoder } from "./encoder.js";
import { BLOCK_BYTES, encodePosition, MAGIC, type PackPosition, uint32 } from "./pack.js";

/** Trees are read far more often than files, so they get small blocks of their own. */
export type BlockKind = "files" | "trees";
const FULL_AT: Record<BlockKind, number> = { files: BLOCK_BYTES, trees: 32 * 1024 };

/** How many blocks wait to be written, which gives a second thread the time to encode them. */
const QUEUED_BLOCKS = 8;

interface QueuedBlock {
  encoded: () => Uint8Array;
  /** Called when `size` is the block's offset. */
  beforeWrite: () => void;
}

interface OpenBlock {
  bytes: Buffer;
  used: number;
  places: PackPosition[];
}

/** Writes one pack. It gets its name, and so becomes visible, only once it is whole and durable. */
export class PackWriter {
  /** Ids sort by age, so that a fresh copy of a blob wins over a damaged one. */
  readonly id = Date.now().toString(16).padStart(12, "0") + randomBytes(3).toString("hex");
  readonly entries = new Map<string, PackPosition>();
  size = 0;
  readonly #folder: string;
  readonly #encoder: BlockEncoder;
  readonly #blocks: Partial<Record<BlockKind, OpenBlock>> = {};
  #queue: QueuedBlock[] = [];
  #fd: number | undefined;
  #checksum = 0;

  constructor(folder: string, encoder: BlockEncoder) {
    this.#folder = folder;
    this.#encoder = encoder;
  }

  /** Adds a blob of at most one block. `bytes` is copied, so the caller may reuse it. */
  add(hash: string, bytes: Uint8Array, blockKind: BlockKind, chunked = false): void {
    this.#blocks[blockKind] ??= { bytes: Buffer.allocUnsafe(BLOCK_BYTES), used: 0, places: [] };
    const block = this.#blocks[blockKind];
    if (block.used + bytes.length > FULL_AT[blockKind]) this.#closeBlock(block);
    const place = { block: 0, offset: block.used, size: bytes.length, chunked };
    block.bytes.set(bytes, block.used);
    block.used += bytes.length;
    block.places.push(place);
    this.entries.set(hash, place);
    // A list stays near its chunks, so that a pack which loses its end loses only the files that lay there.
    if (chunked) this.#closeBlock(block);
  }

  /** Adds a blob that fills consecutive blocks, from pieces of at most one block each. */
  addBlocks(hash: string, pieces: Iterable<Uint8Array>, chunked: boolean): void {
    const place = { block: 0, offset: 0, size: 0, chunked };
    for (const piece of pieces) {
      const isFirst = place.size === 0;
      this.#enqueue(piece, () => {
        if (isFirst) place.block = this.size;
      });
      place.size += piece.length;
    }
    this.entries.set(hash, place);
  }

  finish(): void {
    for (const block of Object.values(this.#blocks)) this.#closeBlock(block);
    this.#writeQueue(0);
    const table = [...this.entries].flatMap(([hash, place]) => [
      Buffer.from(hash, "hex"),
      encodePosition(place),
    ]);
    this.#write(Buffer.concat([...table, uint32(this.entries.size)]));
    this.#write(Buffer.concat([uint32(this.#checksum), MAGIC]));
    fsyncSync(this.#open());
    this.#close();
    renameSync(this.#path("tmp"), this.#path("pack"));
    syncPath(this.#folder);
  }

  /** Removes a pack that was not finished. */
  abandon(): void {
    this.#close();
    rmSync(this.#path("tmp"), { force: true });
  }

  #closeBlock(block: OpenBlock): void {
    const { bytes, used, places } = block;
    if (places.length === 0) return;
    this.#enqueue(bytes.subarray(0, used), () => {
      for (const place of places) place.block = this.size;
    });
    block.used = 0;
    block.places = [];
  }

  #enqueue(raw: Uint8Array, beforeWrite: () => void): void {
    this.#writeQueue(QUEUED_BLOCKS - 1);
    this.#queue.push({ encoded: this.#encoder.begin(raw), beforeWrite });
  }

  #writeQueue(leaving: number): void {
    for (const { encoded, beforeWrite } of this.#queue.slice(0, Math.max(0, this.#queue.length - leaving))) {
      beforeWrite();
      const block = encoded();
      this.#write(block);
      freeBuffer(block);
      this.#queue.shift();
    }
  }

  #write(bytes: Uint8Array): void {
    writeFully(this.#open(), bytes, this.size);
    this.size += bytes.length;
    this.#checksum = crc32(bytes, this.#checksum);
  }

  #open(): number {
    this.#fd ??= openSync(this.#path("tmp"), "wx", 0o600);
    return this.#fd;
  }

  #close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = undefined;
  }

  #path(extension: string): string {
    return join(this.#folder, `${this.id}.${extension}`);
  }
}
