import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test, vi } from "vitest";
import { listRuns, readEvents } from "../../../../adapters/index.js";
import { makeMemory, TOKEN } from "../../../support/memory.js";
import { AGENTDIFF } from "../../../support/project.js";

const SECRET = "correcthorsebattery";

let memory;
beforeAll(() => {
  memory = makeMemory({ ".env": `DB_PASSWORD=${SECRET}\n` });
});

/** Wraps `script`, with `rest` as the end of the shell line and `lead` as its start. */
function run(script, rest = "", lead = "") {
  const line = `${lead} "$0" "$1" run --task Migrate -- sh -c "$SCRIPT" ${rest}`;
  const env = { ...process.env, ...memory.env, SCRIPT: script, TOKEN, OUT: memory.base };
  return spawnSync("sh", ["-c", line, process.execPath, AGENTDIFF], {
    cwd: memory.root,
    env,
    encoding: "utf8",
  });
}
const latest = () => listRuns(memory.project)[0].run_id;
const ended = () => readEvents(memory.project, latest()).find(({ type }) => type === "process.ended");

test("a failed command's output passes through whole, and its masked end reaches memory and packs", async () => {
  const { stdout, stderr } = run(
    `seq 100000; cut -d= -f2 .env; printf '\\033[31mrelation zanzibar is missing\\033[0m %s\\n' "$TOKEN" > /dev/stderr; exit 3`,
  );
  expect(stdout).toContain(`${Array.from({ length: 100_000 }, (_, at) => at + 1).join("\n")}\n${SECRET}\n`);
  expect(stderr).toContain(`\u001b[31mrelation zanzibar is missing\u001b[0m ${TOKEN}\n`);
  const { index, data } = ended();
  expect(data.output.text).toMatch(
    /^99\d{3}\n.*\n100000\n\[REDACTED\]\nrelation zanzibar is missing \[REDACTED\]$/s,
  );
  const stored = memory.withStore(({ journal, content }) =>
    content.read(journal.at(latest(), index).data.output.blob),
  );
  expect(stored.toString()).toBe(data.output.text);
  expect(await memory.found("zanzibar")).toEqual([latest()]);
  expect((await memory.pack("Why did the last run fail?")).text).toMatch(
    new RegExp(`#${index}\\] .*relation zanzibar is missing`),
  );
});

test("after 2>&1 the order holds, and a command that passes leaves no output on record", () => {
  run("for n in $(seq 50); do echo o$n; echo e$n >&2; done", '> "$OUT/log" 2>&1');
  const expected = Array.from({ length: 50 }, (_, at) => `o${at + 1}\ne${at + 1}\n`).join("");
  expect(readFileSync(join(memory.base, "log"), "utf8")).toContain(expected);
  expect(ended().data).not.toHaveProperty("output");
});

test("a reader that leaves ends the command as it would without the wrapper, and the run is closed", () => {
  expect(run("exec yes", "| head -1").stdout).toBe("y\n");
  expect(ended().data.signal).toBe("SIGPIPE");
});

test("output that cannot be written fails the run, as it would fail the command without the wrapper", () => {
  // The file is at its size limit already, so each write to it fails.
  writeFileSync(join(memory.base, "full"), "");
  truncateSync(join(memory.base, "full"), 2 ** 30);
  const limit = `trap '' XFSZ; ulimit -f ${2 ** 20};`;
  expect(run("echo data >&2", '2>> "$OUT/full"', limit).status).toBe(1);
  expect(ended().data.output.text).toMatch(/^data\n.*could not be written \(EFBIG/);

  const { status, stderr } = run("echo data", '>> "$OUT/full"', limit);
  expect(status).toBe(1);
  expect(stderr).toMatch(/^agentdiff: The command's output could not be written .*\nStandard output .*\n$/);
});

test("a process that is left running can still write after the wrapper has gone", async () => {
  const wait = 'n=0; until [ -e "$OUT/go" ] || [ $((n += 1)) -gt 600 ]; do sleep 0.1; done';
  run(`(${wait}; echo late; touch "$OUT/done") & exit 1`, '> "$OUT/log" 2>&1');
  writeFileSync(join(memory.base, "go"), "");
  await vi.waitFor(() => {
    expect(readFileSync(join(memory.base, "log"), "utf8")).toMatch(/late\n$/);
    expect(existsSync(join(memory.base, "done"))).toBe(true);
  }, 20_000);
});
