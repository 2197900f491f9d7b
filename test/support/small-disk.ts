import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { rmSync, statfsSync, writeFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { AGENTDIFF, tempDir } from "./project.js";
import { makeStore } from "./stores.js";

const MOUNT = 'mount -t tmpfs -o size=16m tmpfs "$0"';

export const canMount = spawnSync("unshare", ["-rm", "sh", "-c", MOUNT, tempDir()]).status === 0;

/** A small filesystem in a mount namespace of its own, reached through the process that holds it. */
export async function smallDisk() {
  const folder = tempDir();
  const holder = spawn("unshare", ["-rm", "sh", "-c", `${MOUNT} && echo mounted && exec cat`, folder]);
  onTestFinished(() => void holder.stdin.end());
  await once(holder.stdout, "data");
  return `/proc/${holder.pid}/root${folder}`;
}

/** Leaves about `room` bytes free, and returns the function that frees the rest again. */
export function fillDisk(disk, room) {
  const { bavail, bsize } = statfsSync(disk);
  writeFileSync(`${disk}/filler`, Buffer.alloc(Math.max(0, bavail * bsize - room)));
  return () => rmSync(`${disk}/filler`);
}

/** A project whose store is on a small disk. Where none can be mounted, a limit on file sizes stands in. */
export async function makeCrampedStore(files) {
  const disk = canMount ? await smallDisk() : undefined;
  const made = makeStore(files, disk && `${disk}/stores`);
  const cramped = (room, ...args) => {
    const free = disk && fillDisk(disk, room);
    const limit = disk ? "" : `ulimit -S -f ${Math.floor(room / 512)};`;
    const { status, stdout, stderr } = spawnSync(
      "sh",
      ["-c", `${limit} exec "$@"`, "sh", process.execPath, AGENTDIFF, ...args],
      {
        cwd: made.root,
        env: { ...process.env, ...made.env },
        encoding: "utf8",
      },
    );
    free?.();
    return { code: status, stdout, stderr };
  };
  return { ...made, cramped };
}
