// The thread runs built code only. Imported from source, the encoder finds its thread gone.
import { randomBytes } from "node:crypto";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { BlockEncoder } from "../../dist/journal/storage/content/encoder.js";
import { Store as BuiltStore } from "../../dist/journal/storage/store.js";
import { sha256 } from "../../journal/base/hash.js";
import { BLOCK_BYTES, checksumMatches, encodeBlock } from "../../journal/storage/content/pack.js";
import { Store } from "../../journal/storage/store.js";
import { makeProject, tempDir } from "../support/project.js";
import { NEEDS } from "../support/skips.js";

const text = (size) =>
  Buffer.from(
    randomBytes(size)
      .toString("hex", 0, Math.ceil(size / 2))
      .slice(0, size),
  );

test("the thread comes to answer, with the same bytes", async ({ skip }) => {
  skip(availableParallelism() < 2, NEEDS.cores);
  const encoder = new BlockEncoder();
  const raw = text(BLOCK_BYTES);
  const attempt = async () => {
    const result = encoder.begin(raw);
    await new Promise((resolve) => setTimeout(resolve, 20));
    // What crossed from another thread is a plain array.
    expect(Buffer.isBuffer(result())).toBe(false);
    return result();
  };
  const answer = await vi.waitFor(attempt, { timeout: 60_000, interval: 1 });
  encoder.stopThread();
  expect(sha256(answer)).toBe(sha256(encodeBlock(raw)));
});

test.each([
  ["a thread", BuiltStore],
  ["a thread that fails to start", Store],
])("with %s, small, large and repeated blobs from one reused buffer come back exactly", (_, Opened) => {
  using store = new Opened({ root: "/project", home: join(tempDir(), "stores") });
  const sizes = [100, 200_000, BLOCK_BYTES + 1, 90_000, 11 * BLOCK_BYTES];
  const distinct = Array.from({ length: 40 }, (__, at) => text(sizes[at % sizes.length]));
  const blobs = distinct.flatMap((blob, at) => [blob, distinct[at >> 1]]);
  const reused = Buffer.alloc(BLOCK_BYTES);
  function* chunksOf(blob) {
    for (let at = 0; at < blob.length; at += BLOCK_BYTES) yield reused.subarray(0, blob.copy(reused, 0, at));
  }
  const { content } = store;
  const put = (blob) => (blob.length > BLOCK_BYTES ? content.putChunks(chunksOf(blob)) : content.put(blob));
  const hashes = store.commit(() => blobs.map(put));
  expect(hashes.map((hash) => sha256(content.read(hash)))).toEqual(blobs.map(sha256));
  expect(content.packs().map((pack) => checksumMatches(content.pathOf(pack)))).toEqual([true]);
  const raw = distinct.reduce((sum, { length }) => sum + length, 0);
  expect(content.bytes()).toBeLessThan(0.6 * raw);
});

test("the program restores a tree that was large enough for the thread", () => {
  const files = Array.from({ length: 150 }, (_, at) => [`src/${at}.txt`, text(at * 3000)]);
  const project = makeProject(Object.fromEntries(files));
  const before = project.snapshot();
  project.agent("rm -r src");
  expect(project.cli("rollback", "latest", "--all").code).toBe(0);
  expect(project.snapshot()).toEqual(before);
});
