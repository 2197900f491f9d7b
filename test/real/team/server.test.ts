import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { nanos, nkeys } from "@nats-io/transport-node";
import { afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { pullRuns } from "../../../adapters/export/nats/pull.js";
import { pushRuns } from "../../../adapters/export/nats/push.js";
import { diffRun } from "../../../adapters/library/runs/diff.js";
import { readEvents } from "../../../adapters/library/runs/events.js";
import { openProject } from "../../../adapters/system/open-project.js";
import { storeDirectory } from "../../../journal/base/location.js";
import { openRun } from "../../../journal/recording/start.js";
import { exported, fileOf, newProject, record } from "../../support/capsules.js";
import { AGENTDIFF, makeProject, tempDir, writeFiles } from "../../support/project.js";
import { administer, sealRuns, startServer } from "../support/nats.js";

let server = "";
beforeAll(async () => {
  server = (await startServer()).url;
});
afterEach(() => vi.unstubAllEnvs());

const idsOf = ({ pulled }) => pulled.map(({ run_id }) => run_id);

test("push and pull resume, keep projects apart, and send no run back", async () => {
  const [a, b] = [newProject(), newProject()];
  const team = { server, project: "a.b" };
  const first = sealRuns(a, 2);
  using store = openProject(a);
  openRun(store, { kind: "ask" });
  expect(await pushRuns(a, team)).toMatchObject({
    pushed: first,
    warnings: [expect.stringContaining("one node only")],
  });
  expect(await pullRuns(b, { server, project: "a-b" })).toMatchObject({
    pulled: [],
    warnings: [expect.stringContaining("Nobody has pushed")],
  });
  expect(idsOf(await pullRuns(b, team))).toEqual(first);
  const second = sealRuns(a, 1);
  expect(await pushRuns(a, team)).toMatchObject({ pushed: second, present: 0 });
  const pulled = await pullRuns(b, team);
  expect([idsOf(pulled), pulled.present]).toEqual([second, 0]);
  expect(await pushRuns(b, team)).toMatchObject({ pushed: [], present: 0 });
  expect(await pullRuns(a, team)).toMatchObject({ pulled: [], present: 3 });
});

test("a run is stored once, beyond the duplicate window and when pushes race", async () => {
  const [project, team] = [newProject(), { server, project: "once", fromStart: true }];
  await pushRuns(project, team);
  await administer(server, (manager) =>
    manager.streams.update("AGENTDIFF_once", { duplicate_window: nanos(100) }),
  );
  sealRuns(project, 5);
  await Promise.all([pushRuns(project, team), pushRuns(project, team)]);
  await new Promise((windowHasPassed) => setTimeout(windowHasPassed, 300));
  expect(await pushRuns(project, team)).toMatchObject({ pushed: [], present: 5 });
  await administer(server, async (manager) => {
    expect((await manager.streams.info("AGENTDIFF_once")).state.messages).toBe(5);
    await expect(manager.streams.purge("AGENTDIFF_once")).rejects.toThrow("not permitted");
    await expect(manager.streams.deleteMessage("AGENTDIFF_once", 1)).rejects.toThrow("not permitted");
  });
});

test("cursors start over when the stream is made anew", async () => {
  const [a, b, team] = [newProject(), newProject(), { server, project: "anew" }];
  const ids = sealRuns(a, 2);
  await pushRuns(a, team);
  await pullRuns(b, team);
  await administer(server, (manager) => manager.streams.delete("AGENTDIFF_anew"));
  const other = newProject();
  const others = sealRuns(other, 3);
  await pushRuns(other, team);
  expect((await pushRuns(a, team)).pushed).toEqual(ids);
  expect(idsOf(await pullRuns(b, team))).toEqual(others);
});

test("large content goes through the object store, from where it can be lost and put back", async () => {
  const [a, b, team] = [newProject(), newProject(), { server, project: "large" }];
  const id = await record(a, () =>
    writeFiles(a.root, { "data.bin": randomBytes(3_000_000), "a.txt": "new\n" }),
  );
  await pushRuns(a, team);
  await pushRuns(a, { ...team, withContents: true });
  await administer(server, (manager) =>
    manager.streams.purge("OBJ_AGENTDIFF_large", { filter: "$O.AGENTDIFF_large.C.>" }),
  );
  const lacking = await pullRuns(b, team);
  expect([idsOf(lacking), lacking.skipped]).toEqual([
    [id],
    [{ sequence: 2, reason: expect.stringContaining("no longer in the object store") }],
  ]);
  await pushRuns(a, { ...team, withContents: true, fromStart: true });
  expect(await pullRuns(b, { ...team, fromStart: true })).toMatchObject({
    pulled: [{ added: 2 }],
    skipped: [],
  });
  expect(diffRun(b, id)).toEqual(diffRun(a, id));
});

test("bad messages are reported and skipped", async () => {
  const [a, team] = [newProject(), { server, project: "bad" }];
  const [id] = sealRuns(a, 1);
  await pushRuns(newProject(), team);
  const { text } = exported(a, id);
  const bodies = [
    "",
    "junk",
    gzipSync("junk\n"),
    gzipSync(text.replace("task 0", "task 9")),
    gzipSync(Buffer.alloc(2 ** 24)),
  ];
  await administer(server, async (manager) => {
    for (const body of bodies) await manager.jetstream().publish("agentdiff.bad.x", body);
  });
  await pushRuns(a, team);
  vi.stubEnv("AGENTDIFF_MAX_CAPSULE_MB", "1");
  const b = makeProject();
  const { code, stdout } = b.cli("pull", "--server", server, "--project", "bad");
  expect(code).toBe(6);
  expect(stdout).toMatch(
    /Pulled: 1 run\n.*not a gzip.*\n.*not a gzip.*\n.*not the header.*\n.*does not follow.*\n.*over the limit/,
  );
  expect(b.cli("pull", "--server", server, "--project", "bad").code).toBe(0);
  vi.stubEnv("XDG_CONFIG_HOME", tempDir());
  const strict = await pullRuns(newProject(), { ...team, requireTrusted: true });
  expect([strict.pulled, strict.skipped.at(-1)?.reason]).toEqual([
    [],
    expect.stringContaining("not trusted"),
  ]);
});

test("a run that quotes a secret, or is damaged, is held back without blocking the others", async () => {
  const [a, team] = [newProject({ ".env": "DB_PASSWORD=Let-me-in!9\n" }), { server, project: "held" }];
  const [damaged] = sealRuns(a, 1);
  const packs = join(storeDirectory(a), "packs");
  execFileSync("find", [packs, "-name", "*.pack", "-delete"]);
  const quoting = await record(a, (recorder) =>
    recorder.record([
      { type: "tool.requested", data: { call_id: "1", tool: "Bash", args: { text: "login Let-me-in!9" } } },
    ]),
  );
  const sound = sealRuns(a, 1);
  expect(await pushRuns(a, team)).toMatchObject({
    pushed: sound,
    failed: [{ run_id: damaged }, { run_id: quoting }],
  });
  expect(await pushRuns(a, { ...team, force: true })).toMatchObject({
    pushed: [quoting],
    failed: [{ run_id: damaged }],
  });
});

test("a stream that can be purged is refused by push, and named by pull", async () => {
  await administer(server, (manager) =>
    manager.streams.add({ name: "AGENTDIFF_lax", subjects: ["agentdiff.lax.>"] }),
  );
  const team = { server, project: "lax" };
  await expect(pushRuns(newProject(), team)).rejects.toThrow("allows deletes, purges");
  expect((await pullRuns(newProject(), team)).warnings).toEqual([expect.stringContaining("allows purges")]);
});

test("a server with too few nodes, without JetStream, or away is named as such", async () => {
  await expect(pushRuns(newProject(), { server, project: "three", replicas: 3 })).rejects.toThrow(
    "too few nodes",
  );
  const plain = await startServer("", { jetstream: false });
  const team = { server: plain.url, project: "p" };
  await expect(pullRuns(newProject(), team)).rejects.toThrow("offers no JetStream");
  await plain.kill();
  await expect(pushRuns(newProject(), team)).rejects.toThrow(`Cannot reach NATS at ${plain.address}`);
});

test("watch --remote follows the stream across a restart of the server", async () => {
  const own = await startServer();
  const [a, b, team] = [newProject(), newProject(), { server: own.url, project: "live" }];
  const args = [
    "watch",
    "--remote",
    "--root",
    b.root,
    "--store",
    b.home,
    "--server",
    own.url,
    "--project",
    "live",
  ];
  const child = spawn(process.execPath, [AGENTDIFF, ...args], {
    env: { ...process.env, NATS_TIMEOUT: "400ms" },
  });
  onTestFinished(() => void child.kill());
  let seen = "";
  for (const output of [child.stdout, child.stderr]) output.on("data", (chunk) => (seen += chunk));
  const sees = (text) => vi.waitFor(() => expect(seen).toContain(text), { timeout: 30_000 });
  await sees("Nobody has pushed");
  const [first] = sealRuns(a, 1);
  await pushRuns(a, team);
  await sees(`${first} passed`);
  await own.kill();
  await sees("Still trying");
  await own.start();
  const [second = ""] = sealRuns(a, 1);
  await pushRuns(a, team);
  await sees(`${second} passed`);
  expect(seen.split(`${first} passed`)).toHaveLength(2);
  expect(readEvents(b, second)).toHaveLength(3);
});

test("the documented permissions suffice, over mutual TLS from a context, and no password is printed", async () => {
  const folder = tempDir();
  const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
  const pair = nkeys.createUser();
  const allowed = [
    "agentdiff.>",
    "$O.>",
    "$JS.API.STREAM.INFO.*",
    "$JS.API.STREAM.MSG.GET.*",
    "$JS.API.STREAM.CREATE.*",
  ];
  const guarded =
    await startServer(`tls { cert_file: "${cert}", key_file: "${key}", ca_file: "${cert}", verify: true }
    authorization { users: [
      { user: ci, password: "s3cret/pw", permissions: { publish: ${JSON.stringify(allowed)}, subscribe: "_INBOX.>" } },
      { nkey: ${pair.getPublicKey()}, permissions: { publish: ${JSON.stringify(allowed.slice(2, 4))} } } ] }`);
  const config = tempDir();
  const context = { url: guarded.url, user: "ci", password: "s3cret/pw", ca: cert, cert, key, creds: "" };
  writeFiles(config, { "nats/context/work.json": JSON.stringify(context) });
  vi.stubEnv("XDG_CONFIG_HOME", config);
  const a = newProject();
  const ids = sealRuns(a, 1, randomBytes(900_000).toString("hex"));
  expect((await pushRuns(a, { context: "work", project: "p" })).pushed).toEqual(ids);

  const team = { server: guarded.url, project: "p" };
  await expect(pullRuns(a, team)).rejects.toThrow("TLS with NATS");
  for (const [name, value] of Object.entries({ CA: cert, CERT: cert, KEY: key }))
    vi.stubEnv(`NATS_${name}`, value);
  const byOtherName = { ...team, server: guarded.url.replace("127.0.0.1", "localhost") };
  await expect(pullRuns(a, byOtherName)).rejects.toThrow("does not match certificate");
  vi.stubEnv("AGENTDIFF_DEBUG", "1");
  const refused = makeProject().cli(
    "pull",
    "--project",
    "p",
    "--server",
    `nats://ci:wr0ngpw@${guarded.address}`,
  );
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining("refused the credentials")]);
  expect(refused.stdout + refused.stderr).not.toContain("wr0ngpw");

  const seed = fileOf(pair.getSeed());
  vi.stubEnv("NATS_NKEY", seed);
  expect(idsOf(await pullRuns(newProject(), team))).toEqual(ids);
  sealRuns(a, 1);
  await expect(pushRuns(a, team)).rejects.toThrow("denied a request");
  rmSync(seed);
  await expect(pullRuns(a, team)).rejects.toThrow("NKey file cannot be read");
});

test("a credentials file and a JetStream domain reach a server that an operator runs", async () => {
  const [operator, system, account, user] = [
    nkeys.createOperator(),
    nkeys.createAccount(),
    nkeys.createAccount(),
    nkeys.createUser(),
  ];
  const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const jwt = (issuer, subject, nats) => {
    const claims = {
      iat: 1,
      iss: issuer.getPublicKey(),
      sub: subject.getPublicKey(),
      nats: { ...nats, version: 2 },
    };
    const signed = `${encode({ typ: "JWT", alg: "ed25519-nkey" })}.${encode(claims)}`;
    return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString("base64url")}`;
  };
  const free = { subs: -1, data: -1, payload: -1 };
  const accountOf = (pair, more) =>
    `${pair.getPublicKey()}: "${jwt(operator, pair, { type: "account", limits: { ...free, conn: -1, imports: -1, exports: -1, wildcards: true, ...more } })}"`;
  const { url } = await startServer(
    `jetstream { domain: hub, store_dir: "${tempDir()}" }
    operator: "${jwt(operator, operator, { type: "operator" })}"
    system_account: ${system.getPublicKey()}
    resolver: MEMORY
    resolver_preload { ${accountOf(system, {})}, ${accountOf(account, { disk_storage: -1, streams: -1 })} }`,
    { jetstream: false },
  );
  const block = (name, body) => `-----BEGIN ${name}-----\n${body}\n------END ${name}------\n`;
  const creds = fileOf(
    block("NATS USER JWT", jwt(account, user, { type: "user", ...free })) +
      block("USER NKEY SEED", Buffer.from(user.getSeed())),
  );
  const config = tempDir();
  writeFiles(config, { "nats/context/hub.json": JSON.stringify({ url, creds, jetstream_domain: "hub" }) });
  vi.stubEnv("XDG_CONFIG_HOME", config);
  const a = newProject();
  const ids = sealRuns(a, 1);
  await pushRuns(a, { context: "hub", project: "p" });
  expect(idsOf(await pullRuns(newProject(), { context: "hub", project: "p" }))).toEqual(ids);
  vi.stubEnv("NATS_CREDS", fileOf("no credentials"));
  await expect(pullRuns(a, { context: "hub", project: "p" })).rejects.toThrow("credentials file");
});

test("an account that demands a size limit gets one, and a full stream says how to raise it", async () => {
  const { url } = await startServer(`no_auth_user: u
    accounts { A { jetstream { max_bytes_required: true, max_file: 16MB }, users: [{ user: u, password: p }] } }`);
  const [project, team] = [newProject(), { server: url, project: "limited" }];
  const ids = sealRuns(project, 2);
  expect((await pushRuns(project, team)).pushed).toEqual(ids);
  expect(idsOf(await pullRuns(newProject(), team))).toEqual(ids);
  await administer(url, async (manager) => {
    const { config, state } = await manager.streams.info("AGENTDIFF_limited");
    expect(config.max_bytes).toBe(2 * 1024 ** 2);
    await manager.streams.update("AGENTDIFF_limited", { max_bytes: state.bytes + 1 });
  });
  sealRuns(project, 1);
  await expect(pushRuns(project, team)).rejects.toMatchObject({
    hint: expect.stringContaining("--max-bytes"),
  });
});
