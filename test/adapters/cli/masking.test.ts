import { once } from "node:events";
import { createWriteStream, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { firstValueFrom, lastValueFrom, toArray } from "rxjs";
import { afterEach, beforeAll, expect, test, vi } from "vitest";
import { JournalRetriever, memoryTools } from "../../../adapters/agents/langchain/index.js";
import * as mcp from "../../../adapters/agents/mcp/memory-tools.js";
import { buildProgram } from "../../../adapters/cli/program.js";
import * as agentdiff from "../../../adapters/index.js";
import { openEvidence } from "../../../adapters/library/memory/open.js";
import { embeddedText, passagesOf } from "../../../cortex/retrieval/similarity.js";
import { makeMemory } from "../../support/memory.js";
import { startModelServer } from "../../support/model-server.js";
import { converse } from "../../support/prompts.js";

// Neither has a name or shape that redaction knows. The second does not even look generated, so events hold it.
const [KEY, PHRASE] = ["zq81mfk20dhw7p", "correcthorsebattery"];
const LEAK = new RegExp(`${KEY}|${PHRASE}`, "i");

/** Each way to run a command that shows what was recorded. Each is tried with and without --json. */
const SHOWING = {
  status: [""],
  undo: ["--dry-run"],
  runs: [""],
  inspect: ["SESSION", "COMMAND"],
  diff: ["SESSION", "COMMAND"],
  steps: ["SESSION"],
  blame: ["src/client.ts", "src/client.ts --lines", "src/other.ts"],
  verify: ["SESSION"],
  hunks: ["SESSION"],
  rollback: ["SESSION --all --dry-run"],
  export: ["SESSION --with-contents --otlp COLLECTOR"],
  report: ["SESSION --against EARLIER --output OUT/report.html"],
  "cortex memory stats": [""],
  "cortex memory search": ["client"],
  "cortex context pack": ["--task client --run SESSION --run COMMAND"],
  "cortex skill generate": ["COMMAND --force --dir OUT/skills"],
  "cortex skill list": [""],
  "cortex advise": ["SESSION"],
  "cortex agent ask": [`--task client,${KEY} --provider ollama-api --model m --dry-run`],
  ask: [`${PHRASE} --run SESSION --provider ollama-api --model m --dry-run`],
  rundiff: ["EARLIER SESSION", ...["markdown", "sarif", "html"].map((form) => `EARLIER SESSION --${form}`)],
  evaluate: ["SESSION"],
};
/** These do not end or need a server, so the functions behind them are tried below, and those of ui in its own tests. */
const BY_FUNCTION = ["watch", "ui", "mcp serve", "cortex memory index"];
const EXACT = ["show", "restore", "events"];
/** These record, pass on what was hashed, manage the installation, or print what a command above does. */
const SHOWING_NOTHING_MORE =
  `init,accept,allow,run,redo,recover,cleanup,replay,store status,store gc,store forget,store relink,
  store repair,doctor,push,pull,action,keys show,keys export,keys trust,keys untrust,hooks install,hooks uninstall,hooks handle,
  daemon status,daemon stop,daemon serve,policy init,policy validate,policy explain,import,mcp proxy,completion,__complete`.split(
    /,\s*/,
  );

let bench;
const names: Record<string, string> = {};

beforeAll(async () => {
  bench = makeMemory({
    ".env": `UPSTREAM=${KEY}\nDB_PASSWORD=${PHRASE}\nPORT=3000\n`,
    "out/.keep": "",
    "agentdiff.yaml": "version: 2\n",
  });
  for (const [name, said] of [
    ["EARLIER", "nothing"],
    ["SESSION", `${KEY} and ${PHRASE}`],
  ]) {
    const talk = converse(bench, name);
    await talk.prompt(
      `Set up the client with ${said}`,
      `echo 'connect("${said}"); // PORT=3000' > src/client.ts`,
      "cat src/client.ts",
    );
    const call = {
      tool_use_id: "drop",
      tool_name: "Bash",
      tool_input: { command: `psql -c 'DROP TABLE t' "${said}" # ${"x".repeat(1100)}` },
    };
    await talk.fire("PreToolUse", call);
    await talk.fire("PostToolUse", { ...call, tool_response: { stdout: said } });
    await talk.fire("Stop", { last_assistant_message: `The client uses ${said}.` });
    await talk.fire("SessionEnd");
    names[name] = agentdiff.listRuns(bench.project)[0].run_id;
  }
  names.COMMAND = await bench.remember(
    `Give the client ${PHRASE}`,
    `echo 'use("${KEY}", "${PHRASE}")' > src/other.ts`,
  );
  names.OUT = join(bench.root, "out");
  const collector = createServer((request, response) => {
    request.pipe(createWriteStream(join(names.OUT, "trace"))).on("close", () => response.end());
  }).listen(0, "127.0.0.1");
  await once(collector, "listening");
  const address = collector.address();
  names.COLLECTOR = `http://127.0.0.1:${typeof address === "object" && address?.port}`;
  return () => collector.close();
});

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  process.exitCode = undefined;
});

async function printed(line) {
  let text = "";
  for (const stream of [process.stdout, process.stderr])
    vi.spyOn(stream, "write").mockImplementation((chunk) => {
      text += chunk;
      return true;
    });
  const args = line
    .replace(/SESSION|COMMAND|EARLIER|OUT|COLLECTOR/g, (name) => names[name])
    .split(" ")
    .filter(Boolean);
  const program = await buildProgram(args[0]);
  await program.parseAsync([...args, "--root", bench.root, "--store", bench.store], { from: "user" });
  return text;
}

function expectMasked(outputs) {
  for (const [name, output] of Object.entries(outputs)) {
    expect.soft(JSON.stringify(output), name).toContain("[REDACTED]");
    expect.soft(JSON.stringify(output), name).not.toMatch(LEAK);
  }
}

test("every command is tried here, or is known to show nothing of its own", async () => {
  const leaves = (command, path) =>
    command.commands.length === 0
      ? [path.join(" ")]
      : command.commands.flatMap((child) => leaves(child, [...path, child.name()]));
  const covered = [...Object.keys(SHOWING), ...BY_FUNCTION, ...EXACT, ...SHOWING_NOTHING_MORE];
  expect(leaves(await buildProgram(), []).filter((name) => !covered.includes(name))).toEqual([]);
});

const LINES = Object.entries(SHOWING).flatMap(([name, ways]) => ways.map((way) => `${name} ${way}`));

test.each(LINES)("agentdiff %s quotes no value from .env", async (line) => {
  for (const format of /--(markdown|sarif|html)/.test(line) ? [""] : ["", " --json"]) {
    const text = await printed(line + format);
    expect(text).not.toBe("");
    expect(text).not.toMatch(LEAK);
  }
  for (const file of readdirSync(names.OUT, { recursive: true, withFileTypes: true }))
    if (file.isFile())
      expect(readFileSync(join(file.parentPath, file.name), "utf8"), file.name).not.toMatch(LEAK);
});

test("the trace was sent as text, so the check above could have failed", () => {
  expect(bench.read("out/trace")).toContain("[REDACTED]");
});

test("the follow functions, the MCP tools and the embeddings' texts are masked", async () => {
  const { project } = bench;
  const { SESSION, EARLIER, COMMAND } = names;
  const all = (options) =>
    lastValueFrom(agentdiff.followEvents(project, { texts: true, ...options }).pipe(toArray()));
  const outputs = {
    watch: await all({}),
    run: await all({ run: SESSION }),
    events: agentdiff.readEvents(project, SESSION),
    steps: await lastValueFrom(agentdiff.followSteps(project, SESSION)),
    status: await lastValueFrom(agentdiff.followStatus(project, COMMAND)),
    comparison: await lastValueFrom(agentdiff.followComparison(project, EARLIER, SESSION)),
    pack: await firstValueFrom(agentdiff.followPack(project, "client")),
    embedded: (await bench.search("client")).hits.map(({ card }) => embeddedText(card)),
    passages: bench.withStore((store) => passagesOf(openEvidence(store).prompt(SESSION, 1))),
    search: await mcp.searchTool(project, "client", 5),
    inspect: mcp.inspectTool(project, SESSION),
    diff: mcp.diffTool(project, SESSION),
    blame: mcp.blameTool(project, "src/client.ts", 5),
  };
  expectMasked(outputs);
});

test("what reaches a model or an agent is masked, and so is a stored answer", async () => {
  const { project, root, store } = bench;
  bench.cli("run", "--task", "Call upstream", "--", "sh", "-c", "cut -d= -f2 .env; exit 1");
  const calls = [
    { name: "search_memory", input: { query: "client" } },
    { name: "open_prompt", input: { run: names.SESSION } },
    { name: "read_diff", input: { run: names.COMMAND } },
  ];
  const model = await startModelServer([{ calls }, `It uses ${KEY} and ${PHRASE} [${names.COMMAND}].`]);
  const options = { provider: "ollama-api", model: "m", endpoint: model.url };
  const { run_id } = await agentdiff.ask(project, "kubernetes", options).finally(() => model.close());
  const tools = memoryTools({ root, store });
  vi.stubEnv("AGENTDIFF_MEMORY", "on");
  const outputs = {
    failure: (await bench.pack("Why did the last run fail?")).text.match(/Output of the command.*/),
    requests: model.requests,
    stored: agentdiff.readAnswer(project, run_id),
    inspected: await printed(`inspect ${run_id}`),
    retriever: await new JournalRetriever({ root, store }).invoke("client"),
    tools: await Promise.all(calls.map(({ input }, at) => tools[at].invoke(input))),
    hook: await converse(bench, "reminded").prompt("Set up the client in src/client.ts"),
  };
  expectMasked(outputs);
});

test("the word index holds no value either", () => {
  const rows = bench.withStore(({ database }) => [...database.scan("views")].flat());
  const indexed = rows
    .map(({ key }) => key.toString())
    .filter((key) => key.startsWith("memory-terms"))
    .join();
  expect(indexed).toContain("connect");
  expect(indexed).not.toMatch(/zq81mfk|correcthorse/);
});

test("the built program masks a copied value, keeps a common setting, and gives exact bytes when asked", () => {
  expect(bench.cli("diff", names.SESSION).stdout).toContain(
    '+connect("[REDACTED] and [REDACTED]"); // PORT=3000',
  );
  for (const flag of ["--show-sensitive", "--raw"])
    expect(bench.cli("diff", names.SESSION, flag).stdout).toContain(KEY);
});

test("the command in a loss holds no generated value, even when its arguments lie outside the event", async () => {
  const events = await printed("events SESSION");
  expect(events).toMatch(/"would_lose":\[\{"subject":"psql[^}]*\[REDACTED\]/);
  expect(events).not.toContain(KEY);
});

test("a run equals its own capsule, which leaves out the texts that are masked", async () => {
  const capsule = join(bench.base, "session.capsule");
  await printed(`export SESSION --output ${capsule}`);
  expect((await agentdiff.compareRuns(capsule, names.SESSION, bench.project)).has_differences).toBe(false);
});
