import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, closeSync, openSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { tryLock } from "fs-native-extensions";
import { expect, test, vi } from "vitest";
import { recorderFolder } from "../../adapters/agents/daemon/folder.js";
import { listRuns, readEvents, verify } from "../../adapters/index.js";
import { storeDirectory } from "../../journal/base/location.js";
import { shellQuote } from "../../journal/base/shell-quote.js";
import { bash, hookedProject, MANY_FILES, SILENT } from "../support/daemon.js";
import { NEEDS } from "../support/skips.js";

test("a recorder that is killed at any instant of a hook loses, doubles and lets through nothing", async () => {
  const { start, fire, sh, status, outline, located } = hookedProject({ files: MANY_FILES });
  await start();
  const expected: string[] = [];
  for (let round = 0; round < 16; round++) {
    const [id, path] = [`${round}`, `src/${round}/${round}`];
    const under = async (turn, event, more) => {
      const { pid } = await status();
      const answer = fire(event, more);
      if (round % 4 === turn && pid) await sleep(round * 3).then(() => process.kill(pid, "SIGKILL"));
      return answer;
    };
    expect(await under(0, "UserPromptSubmit", { prompt: "Again." })).toEqual(SILENT);
    expect((await under(1, "PreToolUse", bash(`no ${id}`, "touch .env"))).stdout).toContain('"deny"');
    expect(await under(2, "PreToolUse", bash(id, "make"))).toEqual(SILENT);
    sh(`echo more >> ${path}; echo x > src/${round}/.env`);
    expect((await under(3, "PostToolUse", bash(id, "make"))).stdout).toContain(`src/${round}/.env`);
    expected.push("denied", `ok src/${round}/.env ${path}`);
  }
  expect([outline(), verify(located).ok]).toEqual([expected, true]);
  const events = readEvents(located, listRuns(located)[0].run_id);
  expect(events.filter(({ type }) => type === "message.recorded")).toHaveLength(17);
});

test("one that hangs while it holds the store's lock is ended", async () => {
  const { start, fire, sh, outline, located } = hookedProject({ files: MANY_FILES });
  const pid = await start();
  await fire("PreToolUse", bash("1", "make"));
  sh("head -c 50000000 /dev/urandom > big");
  const answer = fire("PostToolUse", bash("1", "make"));
  const isLocked = () => {
    const fd = openSync(join(storeDirectory(located), "work.lock"), "r+");
    const isFree = tryLock(fd);
    closeSync(fd);
    return !isFree;
  };
  await vi.waitFor(() => expect(isLocked()).toBe(true), { timeout: 30_000, interval: 5 });
  await sleep(50);
  process.kill(pid, "SIGSTOP");
  expect([isLocked(), await answer, outline(), verify(located).ok]).toEqual([true, SILENT, ["ok big"], true]);
});

test("the input of a client that was killed is wiped, and its answer reaches no other", async () => {
  const { start, fire, command, root, env, located, status } = hookedProject();
  const pid = await start();
  const folder = recorderFolder(located);
  process.kill(pid, "SIGSTOP");
  const client = spawn("/bin/sh", ["-c", command], {
    cwd: root,
    env: { HOME: process.env.HOME, ...env },
    detached: true,
  });
  client.stdin.end(
    JSON.stringify({ hook_event_name: "PreToolUse", session_id: "s", ...bash("1", "touch .env") }),
  );
  await vi.waitFor(
    () => expect(readFileSync(join(folder, "0.request"), "utf8")).toContain("touch .env"),
    4000,
  );
  process.kill(-(client.pid ?? 0), "SIGKILL");
  await once(client, "close");
  process.kill(pid, "SIGCONT");
  await vi.waitFor(() => expect(readdirSync(folder)).not.toContain("0.request"), {
    timeout: 60_000,
    interval: 500,
  });
  expect(await fire("PreToolUse", bash("2", "ls"))).toEqual(SILENT);
  expect(await status()).toMatchObject({ pid, answered: 1 });
});

test("the client works in bash, which is sh on many systems, and from each login shell", async () => {
  const { start, step, command, status, outline } = hookedProject();
  await start();
  const commands = [
    command.replace("/bin/sh -c", "bash --posix -c"),
    ...["bash", "zsh", "fish"].map((shell) => shellQuote([shell, "-c", command])),
  ];
  for (const [at, line] of commands.entries())
    expect(await step(`${at}`, `touch ${at}`, { command: line })).toEqual(SILENT);
  expect([outline(), (await status()).answered]).toEqual([["ok 0", "ok 1", "ok 2", "ok 3"], 8]);
});

test("a client with pids of its own does the work itself", async () => {
  const { start, step, command, status, outline } = hookedProject();
  const pid = await start();
  const inside = shellQuote([
    "unshare",
    "--map-current-user",
    "--pid",
    "--fork",
    "--mount-proc",
    "sh",
    "-c",
    command,
  ]);
  await step("1", "touch b", { command: inside });
  expect([outline(), await status()]).toMatchObject([["ok b"], { pid, answered: 0 }]);
});

test("another user cannot reach it, though the stores' folder is open", async ({ skip }) => {
  skip(process.getuid?.() !== 0, NEEDS.root);
  const { start, located, base, store } = hookedProject();
  await start();
  for (const folder of [base, store]) chmodSync(folder, 0o777);
  const asNobody = (path) =>
    spawnSync("sh", ["-c", 'true <> "$0"', path], { uid: 65_534, gid: 65_534 }).status;
  expect(asNobody(join(store, "anything"))).toBe(0);
  for (const name of ["requests", "0.reply", "0.request"])
    expect(asNobody(join(recorderFolder(located), name))).not.toBe(0);
});
