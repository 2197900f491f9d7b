import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { identify, isAlive, reader } from "../../../../adapters/system/processes/identity.js";
import { launch } from "../../../../adapters/system/processes/launch.js";
import { stopAll } from "../../../../adapters/system/processes/stop.js";
import { tempDir } from "../../../support/project.js";

const cwd = tempDir();
const read = (name) => readFileSync(join(cwd, name), "utf8").trim();

async function run(argv, options = {}) {
  const env = { AGENTDIFF_RUN: randomUUID() };
  const end = await launch({
    argv,
    cwd,
    env,
    stdout: "inherit",
    timeoutSeconds: undefined,
    observePorts: true,
    onStart() {},
    ...options,
  });
  onTestFinished(async () => {
    await stopAll(() => end.survivors.filter(isAlive), "SIGKILL", 0);
  });
  return end;
}
const sh = (script, options = {}) => run(["sh", "-c", `exec >/dev/null 2>&1; ${script}`], options);

test("exit codes and signals pass through", async () => {
  expect(await sh("exit 7")).toMatchObject({
    returncode: 7,
    signal: null,
    error: null,
    survivors: [],
    timed_out: false,
  });
  expect(await sh("kill -KILL $$")).toMatchObject({ returncode: 137, signal: "SIGKILL" });
});

test("arguments, folder and environment arrive as given, and the start is announced", async () => {
  const started = [];
  const script = 'printf "%s|" $$ "$0" "$PWD" "$ADDED" "$HOME" > seen';
  await run(["sh", "-c", script, "$(x) *"], { env: { ADDED: "yes" }, onStart: (id) => started.push(id.pid) });
  expect(read("seen")).toBe(`${started.join()}|$(x) *|${cwd}|yes|${process.env.HOME}|`);
});

test.each([
  [["no-such-program"], "no such program on the PATH"],
  [["echo hello"], "sh -c"],
  [["./missing"], "no such file"],
  [["./plain"], "not an executable file"],
  [["./orphan"], "interpreter"],
  [[""], "empty"],
  [["true", "a\0b"], "null bytes"],
  [["true", "x".repeat(2 ** 21)], "too long"],
])("a program that cannot start is explained: case %#", async (argv, reason) => {
  writeFileSync(join(cwd, "plain"), "");
  writeFileSync(join(cwd, "orphan"), "#!/no/such/shell\n", { mode: 0o755 });
  const end = await run(argv, { onStart: () => expect.unreachable() });
  expect(end).toMatchObject({ returncode: null, error: expect.stringContaining(reason) });
});

test("survivors are found after nohup, setsid, a double fork and a cleared environment; strangers are not", async () => {
  let stranger;
  const script = `nohup sleep 31 & perl -MPOSIX -e 'fork and exit; setsid; fork and exit; exec "sleep", 32'
    sh -c 'env -i sleep 33; true' &`;
  const { survivors, spawned } = await sh(script, {
    onStart: () => {
      stranger = spawn("sleep", ["34"]);
    },
  });
  stranger.kill();
  expect(
    survivors
      .map(({ command }) => command)
      .filter((command) => command.startsWith("sleep"))
      .sort(),
  ).toEqual(["sleep 31", "sleep 32", "sleep 33"]);
  expect(spawned).toBeGreaterThanOrEqual(4);
});

test("a server that is started last is listed with its port, if ports are observed", async () => {
  const server = `node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => fs.writeFileSync("port", "" + s.address().port))' &`;
  const { survivors, ports } = await sh(server);
  expect(ports).toEqual([
    { protocol: "tcp", address: "127.0.0.1", port: Number(read("port")), pid: survivors[0].pid },
  ]);
  expect(await sh(server, { observePorts: false })).toMatchObject({ survivors: [{}], ports: [] });
});

test("a process that is still in mid-exec when the command ends is a survivor too", async () => {
  // Until an exec is through, the environment reads as empty.
  const hasVariable = reader.hasVariable.bind(reader);
  const reads = new Map();
  const slowExec = vi.spyOn(reader, "hasVariable").mockImplementation((pid, variable) => {
    reads.set(pid, (reads.get(pid) ?? 0) + 1);
    return reads.get(pid) <= 8 ? null : hasVariable(pid, variable);
  });
  onTestFinished(() => slowExec.mockRestore());
  const { survivors } = await sh(`perl -e '1 while time < $^T + 5' &`);
  expect(survivors).toMatchObject([{ command: expect.stringContaining("perl") }]);
});

test("a timeout ends the whole tree, and kills what ignores the request", async () => {
  const script = `perl -MPOSIX -e 'fork and exit; setsid; $SIG{TERM} = "IGNORE"; print $$; close STDOUT; sleep 30' > pid; sleep 30`;
  const end = await sh(script, { timeoutSeconds: 0.5 });
  expect(end).toMatchObject({ timed_out: true, returncode: 143, survivors: [] });
  const left = identify(Number(read("pid")));
  expect(left !== null && isAlive(left)).toBe(false);
});

test("a timeout of months does not fire at once", async () => {
  expect(await sh("sleep 0.05", { timeoutSeconds: 1e8 })).toMatchObject({ returncode: 0, timed_out: false });
});

test("an agent whose start cannot be recorded is ended, and no listener stays", async () => {
  const listeners = process.listenerCount("SIGTERM");
  let agent;
  const onStart = (id) => {
    agent = id;
    throw new Error("disk full");
  };
  await expect(sh("sleep 30", { onStart })).rejects.toThrow("disk full");
  expect([isAlive(agent), process.listenerCount("SIGTERM")]).toEqual([false, listeners]);
});

test("stopping asks first, forces after the grace period, and spares a reused pid", async () => {
  const { survivors } = await sh("sleep 31 & (trap '' TERM; exec sleep 32) & sleep 33 &");
  const [polite, stubborn, other] = survivors.toSorted((a, b) => a.command.localeCompare(b.command));
  const targets = [polite, stubborn, { ...other, start: "earlier" }];
  const outcomes = await stopAll(() => targets.filter(isAlive), "SIGTERM", 0.5);
  expect([...outcomes]).toEqual([
    [polite.pid, "terminated"],
    [stubborn.pid, "killed"],
  ]);
  expect([polite, stubborn, other].map(isAlive)).toEqual([false, false, true]);
});
