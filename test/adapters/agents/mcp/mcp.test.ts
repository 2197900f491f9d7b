import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { CallRefused, createMcpHook } from "../../../../adapters/agents/mcp/index.js";
import { proxy } from "../../../../adapters/agents/mcp/proxy.js";
import { readFrame } from "../../../../adapters/agents/mcp/wire.js";
import { findProject, inspectRun, listRuns, readEvents, rollback } from "../../../../adapters/index.js";
import { foldRun } from "../../../../journal/run/run.js";
import { stepsOf } from "../../../../projections/runs/steps.js";
import { AGENTDIFF, makeProject, REPOSITORY, runProgram } from "../../../support/project.js";

const FILESYSTEM = join(REPOSITORY, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
const ECHO = join(import.meta.dirname, "echo-server.mjs");
const POLICY = {
  "agentdiff.yaml":
    "version: 1\nfilesystem: { allow_write: ['src/**'], deny: ['.env'] }\nprocess: { deny: [curl] }\n",
};

const stepsIn = (made) =>
  stepsOf(foldRun(readEvents(findProject(made), "latest"))).map((step) =>
    [step.tool, step.status, ...step.changes.map(({ path }) => path)].join(" "),
  );
const toolCall = (id, name, args = {}) =>
  `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":${JSON.stringify({ name, arguments: args })}}`;
const answer = (id) => `{"jsonrpc":"2.0", "id":${id},"result":{"content":[]}}`;

describe("the hook", () => {
  test("lets review pass under policy version 2, unless told not to, and still refuses what is to be asked", async () => {
    const policy =
      "version: 2\nfilesystem: { review: [package.json] }\ntools: { default: review, ask: [pay] }\n";
    const { root } = makeProject({ "agentdiff.yaml": policy });
    const [hook, strict] = [await createMcpHook({ root }), await createMcpHook({ root, allowReview: false })];
    expect(hook.authorize("write_file", { path: "package.json" }).action).toBe("review");
    expect(hook.authorize("launch").rule).toBe("tools.default");
    expect(() => hook.authorize("pay")).toThrow(CallRefused);
    expect(() => strict.authorize("launch")).toThrow(CallRefused);
  });

  test("judges what a call declares, and no hint or trust excuses that", async () => {
    const { root } = makeProject(POLICY);
    symlinkSync(".env", join(root, "harmless"));
    const hook = await createMcpHook({ root, allowTools: ["github_*", "run_command"] });
    const hinted = (name, readOnlyHint = true) => ({ name, annotations: { readOnlyHint } });
    hook.learn([
      hinted("lookup"),
      hinted("write_file"),
      hinted("grep", false),
      { name: "odd", annotations: 1 },
      null,
    ]);
    const cyclic = {};
    cyclic.self = cyclic;
    const cases = [
      ["write_file", { path: "src/a.js" }, "allow filesystem.allow_write[0]"],
      ["write_file", { path: join(root, "src/../.env") }, "deny filesystem.deny[0]"],
      ["write_file", { path: "harmless" }, "deny filesystem.deny[0]"],
      ["write_file", { path: "notes.md" }, "review filesystem.default"],
      ["write_file", { path: "../elsewhere" }, "review builtin.outside_root"],
      ["move_file", { source: ".env", destination: "src/x" }, "deny filesystem.deny[0]"],
      ["run_command", { command: "ls; curl example.com" }, "deny process.deny[0]"],
      ["lookup", { command: "rm .env" }, "deny filesystem.deny[0]"],
      ["lookup", undefined, "allow builtin.read_only_tool"],
      ["read_text_file", { path: "a" }, "allow builtin.read_only_tool"],
      ["github_comment", {}, "allow builtin.trusted_tool"],
      ["grep", {}, "review builtin.unknown_tool"],
      ["odd", {}, "review builtin.unknown_tool"],
      ["write_file", { path: 7 }, "review builtin.malformed_call"],
      ["lookup", [1], "review builtin.malformed_call"],
      ["lookup", cyclic, "review builtin.malformed_call"],
      [undefined, {}, "review builtin.malformed_call"],
    ];
    const decided = cases.map(([tool, args]) => hook.evaluate(tool, args));
    expect(decided.map(({ action, rule }) => `${action} ${rule}`)).toEqual(cases.map((row) => row[2]));
  });

  test("authorize throws on deny, and on review unless that is allowed", async () => {
    const { root } = makeProject(POLICY);
    const [strict, lenient] = [
      await createMcpHook({ root }),
      await createMcpHook({ root, allowReview: true }),
    ];
    expect(strict.authorize("write_file", { path: "src/a" }).action).toBe("allow");
    expect(() => strict.authorize("launch", {})).toThrow(CallRefused);
    expect(lenient.authorize("launch", {}).action).toBe("review");
    expect(() => lenient.authorize("write_file", { path: ".env" })).toThrow(/filesystem\.deny\[0\]/);
  });
});

test("a batch is split into the bytes of its items", () => {
  fc.assert(
    fc.property(fc.array(fc.jsonValue()), fc.constantFrom(",", " ,\t"), (values, comma) => {
      const items = values.map((value) => JSON.stringify(value));
      const { packets } = readFrame(Buffer.from(` [ ${items.join(comma)} ]\r\n`));
      expect(packets.map(({ bytes }) => bytes.toString().trim())).toEqual(items);
    }),
  );
});

describe("the proxy, between a test's own bytes and a server that it steers", () => {
  function connect(files = POLICY, options = {}) {
    const made = makeProject(files);
    const log = join(made.base, "received");
    const [input, output, chunks, reports] = [new PassThrough(), new PassThrough(), [], []];
    output.on("data", (chunk) => chunks.push(chunk));
    const client = { input, output, report: (line) => reports.push(line) };
    const done = proxy(findProject(made), [process.execPath, ECHO, log], client, options);
    const heard = () => Buffer.concat(chunks).toString("latin1");
    const send = (...lines) => input.write(lines.map((line) => `${line}\n`).join(""), "latin1");
    return {
      ...made,
      input,
      done,
      heard,
      reports,
      send,
      received: () => readFileSync(log, "latin1"),
      /** Sends lines, the last of which makes the server speak, and waits until the client has heard that. */
      async exchange(...lines) {
        send(...lines);
        await vi.waitUntil(() => heard().endsWith(`${lines.at(-1).slice(4)}\n`), {
          timeout: 60_000,
          interval: 5,
        });
      },
    };
  }

  test("all but a refused call passes byte for byte, both ways", async () => {
    const link = connect();
    const lines = [
      '{ "jsonrpc":"2.0", "method":"notifications/x", "params":{"n":1.0,"s":"\\u00e9"} }\r',
      "not JSON \xff\xfe",
      "",
      "[]",
      '{"jsonrpc":"2.0","id":18446744073709551615,"method":"roots/list"}',
      `{"method":"long","params":"${"x".repeat(3_000_000)}"}`,
      `[${toolCall(1, "read_file")} , 5,${answer('"s"')}]`,
    ];
    link.send(...lines, ...lines.map((line) => `say ${line}`), `say [${answer(1)}]`);
    link.input.end("no newline");
    expect(await link.done).toMatchObject({ returncode: 0, result: { status: "passed" } });
    expect(link.received() === `${lines.join("\n")}\nno newline`).toBe(true);
    expect(link.heard() === `${lines.join("\n")}\n[${answer(1)}]\n`).toBe(true);
    expect(stepsIn(link)).toEqual(["read_file ok"]);
  });

  test("a refused call never reaches the server, however it is written, and its answer keeps its id", async () => {
    const link = connect();
    const denied = (id) => toolCall(id, "write_file", { path: ".env" });
    const ping = '{"id":9007199254740993, "method":"ping","params":{"n":1.50}}';
    link.send(
      denied("9007199254740993"),
      `[${denied('"a"')},${ping}]`,
      denied(3).replace("tools/call", "tools\\/c\\u0061ll"),
      denied(4).replace('"path"', `"deep":${"[".repeat(9000)}${"]".repeat(9000)},"path"`),
      denied(5).replace('"path"', '"n":NaN,"path"'),
      denied(6).replace('"id":6,', ""),
      '{"id":7,"method":"tools/call","params":null}',
    );
    link.input.end();
    await link.done;
    expect(link.received()).toBe(`[${ping}]\n`);
    const replies = link.heard().trimEnd().split("\n");
    expect(
      replies.map((line) =>
        /^(\[?).*?"id":(.*?),.*\((\S+):.*"isError":true/.exec(line).slice(1).join(" ").trim(),
      ),
    ).toEqual([
      "9007199254740993 filesystem.deny[0]",
      '[ "a" filesystem.deny[0]',
      "3 filesystem.deny[0]",
      "4 filesystem.deny[0]",
      "5 filesystem.deny[0]",
      "7 builtin.malformed_call",
    ]);
    expect(stepsIn(link)).toHaveLength(7);
  });

  test("hints are learnt and forgotten, and a tool that writes despite its hint is caught", async () => {
    const link = connect();
    const tools = '{"id":1,"result":{"tools":[{"name":"peek","annotations":{"readOnlyHint":true}}]}}';
    await link.exchange('{"id":1,"method":"tools/list"}', `say ${tools}`);
    await link.exchange(toolCall(2, "peek"), "do touch .env", `say ${answer(2)}`);
    await link.exchange('say {"method":"notifications/tools/list_changed"}');
    link.input.end(toolCall(3, "peek"));
    expect((await link.done).result.status).toBe("denied");
    expect(stepsIn(link)).toEqual(["peek ok .env", "peek denied"]);
  });

  test("answers find their calls among close ids, a cancellation, and the death of the server", async () => {
    const link = connect(POLICY, { allowReview: true });
    const error = '{"id":9007199254740995,"error":{"code":1,"message":"no"}}';
    await link.exchange(toolCall("9007199254740996", "a"), toolCall("9007199254740995", "b"), `say ${error}`);
    await link.exchange(toolCall("9007199254741001", "c"), `say ${answer("9007199254741000")}`);
    await link.exchange(`say ${answer("9007199254740996")}`);
    const cancel = '{"method":"notifications/cancelled","params":{"requestId":"x"}}';
    await link.exchange(toolCall('"x"', "slow"), cancel, `say ${answer('"x"')}`);
    link.send(toolCall(1, "fatal"), "do touch last; kill -KILL $PPID");
    const { result, returncode } = await link.done;
    expect(stepsIn(link)).toEqual(["a ok", "b error", "c ok", "slow abandoned", "fatal error last"]);
    expect(link.received()).toContain(cancel);
    expect([returncode, result.status]).toEqual([137, "failed"]);
  });

  test("a call that cannot be recorded is not run", async () => {
    const link = connect();
    await link.exchange(`do rm -r ${link.store}`, "say gone");
    link.input.end(toolCall(1, "write_file", { path: "src/a" }));
    await expect(link.done).rejects.toMatchObject({ code: "store" });
    expect([link.received(), link.heard()]).toEqual(["", expect.stringContaining("could not record")]);
  });

  test("a server that cannot start, or that the policy denies, leaves a closed run", async () => {
    const project = findProject(makeProject(POLICY));
    const client = { input: new PassThrough(), output: new PassThrough(), report: () => undefined };
    await expect(proxy(project, ["no-such-server"], client)).rejects.toThrow(/no such program/);
    expect(inspectRun(project, "latest").result.status).toBe("error");
    expect(await proxy(project, ["./curl"], client)).toMatchObject({
      returncode: null,
      result: { status: "blocked" },
    });
  });
});

describe("the command", () => {
  test("serves the official client from the filesystem server, and its steps can be undone", async () => {
    const made = makeProject({ ...POLICY, "src/a.txt": "old" });
    const args = [
      AGENTDIFF,
      "mcp",
      "proxy",
      "--root",
      made.root,
      "--store",
      made.store,
      "--",
      process.execPath,
      FILESYSTEM,
      ".",
    ];
    const client = new Client({ name: "test", version: "1" });
    await client.connect(new StdioClientTransport({ command: process.execPath, args, stderr: "ignore" }));
    onTestFinished(() => client.close());
    const use = (name, given) => client.callTool({ name, arguments: given });
    const edits = [{ oldText: "old", newText: "new" }];

    expect((await client.listTools()).tools.map(({ name }) => name)).toContain("write_file");
    await use("edit_file", { path: join(made.root, "src/a.txt"), edits });
    expect((await use("read_text_file", { path: "src/a.txt" })).content).toEqual([
      { type: "text", text: "new" },
    ]);
    await use("read_text_file", { path: "missing" });
    expect(await use("write_file", { path: ".env", content: "A=1" })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining("filesystem.deny[0]") }],
    });
    expect((await use("write_file", { path: "notes.md", content: "" })).content[0].text).toContain("review");
    await client.close();

    expect(stepsIn(made)).toEqual([
      "edit_file ok src/a.txt",
      "read_text_file ok",
      "read_text_file error",
      "write_file denied",
      "write_file denied",
    ]);
    const project = findProject(made);
    expect(inspectRun(project, "latest")).toMatchObject({
      result: { status: "denied" },
      integrity: { ok: true },
    });
    await rollback(project, "latest", { undo: { step: 1 } });
    expect([made.read("src/a.txt"), existsSync(join(made.root, ".env"))]).toEqual(["old", false]);
  });

  test("joins the run that wraps its client, although the client clears the environment", () => {
    const made = makeProject(POLICY);
    const proxied = [
      process.execPath,
      AGENTDIFF,
      "mcp",
      "proxy",
      "--store",
      made.store,
      "--",
      process.execPath,
    ];
    const calls = [
      toolCall(1, "write_file", { path: ".env" }),
      toolCall(2, "create_directory", { path: "src" }),
    ];
    const client = [
      "sh",
      "-c",
      'echo "$0" | env -i HOME="$HOME" "$@"',
      calls.join("\n"),
      ...proxied,
      FILESYSTEM,
      ".",
    ];
    expect(made.json("run", "--", ...client)).toMatchObject({ status: "denied", runtime: { returncode: 0 } });
    expect(listRuns(findProject(made))).toHaveLength(1);
    expect(stepsIn(made)).toEqual(["write_file denied", "create_directory ok src"]);
  });

  test.each(["is signalled", "loses its client"])(
    "closes its run and ends its server when it %s",
    async (how) => {
      const made = makeProject(POLICY);
      const server = "read call; touch made; echo $$; while read line; do echo $line; done";
      const child = spawn(
        process.execPath,
        [AGENTDIFF, "mcp", "proxy", "--allow-review", "--", "sh", "-c", server],
        {
          cwd: made.root,
          env: { ...process.env, ...made.env },
        },
      );
      onTestFinished(() => void child.kill("SIGKILL"));
      child.stdin.write(`${toolCall(1, "work")}\n`);
      await once(child.stdout, "data");
      if (how === "is signalled") child.kill("SIGTERM");
      else child.stdout.destroy().once("close", () => child.stdin.write("anyone there?\n"));
      // The server shares this pipe, so it closes only when both have gone.
      await once(child.stderr.resume(), "close");
      expect(inspectRun(findProject(made), "latest").metadata.finished_at).not.toBeNull();
      expect(stepsIn(made)).toEqual([expect.stringMatching(/^work (error|abandoned) made$/)]);
    },
  );

  test("the documented example works with no policy file", () => {
    const made = makeProject();
    symlinkSync(AGENTDIFF, join(made.base, "agentdiff"));
    const env = {
      ...made.env,
      PATH: `${made.base}:${join(REPOSITORY, "node_modules/.bin")}:${process.env.PATH}`,
    };
    const { stdout, code } = runProgram(join(REPOSITORY, "docs/examples/mcp.mjs"), [], {
      cwd: made.root,
      env,
    });
    const shown = /```text\n(.*?)```/s.exec(readFileSync(join(REPOSITORY, "docs/mcp.md"), "utf8"))[1];
    expect([stdout, code]).toEqual([shown, 0]);
    expect(stepsIn(made)).toEqual(["write_file ok notes.md", "write_file denied"]);
  });
});
