import { lstatSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
// The thread's script exists only as built.
import { encodeFolder } from "../../../dist/journal/capture/folder-record.js";
import { newFingerprints, setFingerprint } from "../../../dist/journal/capture/stat-fingerprints.js";
import { startStatWorker } from "../../../dist/journal/capture/stat-worker.js";
import { makeProject } from "../../support/project.js";
import { NEEDS } from "../../support/skips.js";

test("the stat worker reports only the folders in which nothing was touched", async ({ skip }) => {
  skip(availableParallelism() < 2, NEEDS.cores);
  const folders = ["clear", "edited", "removed", "linked"];
  const { root, sh } = makeProject(Object.fromEntries(folders.map((folder) => [`${folder}/f`, "old"])));
  const recordOf = (folder) => {
    const fingerprints = newFingerprints(1);
    for (const [slot, path] of [`${folder}/f`, folder].entries())
      setFingerprint(fingerprints, slot, lstatSync(join(root, path)), Date.now() + 5000);
    // A long descriptor makes this small tree look worth a thread.
    return encodeFolder({
      tree: "0".repeat(64),
      names: ["f"],
      descriptors: ["f".repeat(600_000)],
      fingerprints,
    });
  };
  const records = new Map(folders.map((folder) => [folder, recordOf(folder)]));
  sh("printf newer > edited/f; rm removed/f; mv linked elsewhere; ln -s elsewhere linked");

  // It works from the far end, so once it has cleared the first folder it has seen them all.
  await vi.waitFor(
    async () => {
      const isUntouched = startStatWorker(root, records);
      await new Promise((done) => setTimeout(done, 100));
      expect(folders.filter(isUntouched)).toEqual(["clear"]);
    },
    { timeout: 60_000 },
  );
});
