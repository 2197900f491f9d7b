import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync, inflateSync } from "node:zlib";
import { listRuns, verify } from "../../adapters/index.js";
import { openProject } from "../../adapters/system/open-project.js";
import { storeDirectory } from "../../journal/base/location.js";
import { enterSession } from "../../journal/recording/session.js";
import { runsOf } from "../../journal/recording/session-runs.js";
import { startRun } from "../../journal/recording/start.js";
import { AGENTDIFF, makeProject } from "./project.js";

const ZLIB_HEADER = 0x78;

/** A project with short ways to record runs in this process, and to look into its store. */
export function makeStore(files = {}, home?) {
  const made = makeProject(files);
  made.env.AGENTDIFF_HOME = home ?? made.store;
  const project = { root: made.root, home: made.env.AGENTDIFF_HOME };
  const directory = storeDirectory(project);
  const packs = () => readdirSync(join(directory, "packs")).map((name) => join(directory, "packs", name));
  return {
    ...made,
    project,
    directory,
    database: join(directory, "data.mdb"),
    packs,
    packBytes: () => packs().reduce((sum, pack) => sum + statSync(pack).size, 0),
    record: (script) => record(project, script),
    runIds: () => listRuns(project, { limit: 1000 }).map(({ run_id }) => run_id),
    issues: () => verify(project).issues,
    holders: (text) => filesHolding(project.home, text),
    /** Copies the tree and the store aside, and returns the function that puts them back. */
    checkpoint() {
      const copy = `${made.base}.copy`;
      const replace = 'chmod -R u+w "$2" 2>/dev/null; rm -rf "$2"; cp -a "$1" "$2"';
      execFileSync("sh", ["-c", replace, "sh", made.base, copy]);
      return () => void execFileSync("sh", ["-c", replace, "sh", copy, made.base]);
    },
  };
}

/** The arguments with which Node runs the CLI as an ordinary user, also when the tests run as root. */
export const asOrdinaryUser = [join(import.meta.dirname, "ordinary.cjs"), AGENTDIFF];

/** Makes a folder that user's own. */
export function giveAway(folder) {
  if (process.getuid?.() === 0) execFileSync("chown", ["-hR", "65534:65534", folder]);
}

export const beginRun = (project) => startRun(openProject(project), { kind: "command", command: ["sh"] });

/** Records what a shell script does, and returns the run's id. */
export async function record(project, script) {
  using recorder = await beginRun(project);
  execFileSync("sh", ["-ec", script], { cwd: project.root });
  await recorder.capture("after");
  return recorder.finish({ execution: "ok" }).run_id;
}

/** The files below a folder that hold a text: in their name, in any of their bytes, in any block of a pack, or as a git object. */
export function filesHolding(folder, text) {
  const blocksOf = (bytes) => {
    const blocks = [];
    try {
      if (bytes[0] === ZLIB_HEADER) return [inflateSync(bytes)];
      for (let at = 0; ; at += 4 + bytes.readUInt32BE(at))
        blocks.push(brotliDecompressSync(bytes.subarray(at + 4, at + 4 + bytes.readUInt32BE(at))));
    } catch {
      return blocks;
    }
  };
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => {
    if (name.includes(text) || !statSync(join(folder, name)).isFile()) return name.includes(text);
    const bytes = readFileSync(join(folder, name));
    return Buffer.concat([bytes, ...blocksOf(bytes)]).includes(text);
  });
}

export function flipBit(path, offset, bit = 0) {
  const bytes = readFileSync(path);
  bytes[offset] ^= 1 << bit;
  writeFileSync(path, bytes);
}

/** Overwrites every copy of a text in a file, as free pages hold older ones. */
export function spoil(path, text) {
  const before = readFileSync(path, "latin1");
  if (!before.includes(text)) throw new Error(`${path} does not hold ${text}`);
  writeFileSync(path, before.replaceAll(text, "x".repeat(text.length)), "latin1");
}

/** Records one finished run of a Claude Code conversation, and returns its id. */
export async function recordConversation(project, session, task?) {
  using recorder = await enterSession(openProject(project), { integration: "claude-code", session, task });
  return recorder.finish({ execution: "ok" }).run_id;
}

export function runsOfConversation(project, session) {
  using store = openProject(project);
  return runsOf(store, { integration: "claude-code", session });
}
