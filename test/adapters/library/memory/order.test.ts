import { beforeAll, expect, test } from "vitest";
import { collectGarbage } from "../../../../adapters/index.js";
import { tableKey } from "../../../../journal/storage/lmdb/table-key.js";
import { makeMemory } from "../../../support/memory.js";
import { converse } from "../../../support/prompts.js";

let memory;
const runs = {};
beforeAll(async () => {
  memory = makeMemory({
    "../long": `${"const padding = 1;\n".repeat(30)}${"x, ".repeat(200)}retryBudget = 7, ${"y, ".repeat(99)}\n`,
  });
  runs.made = await memory.remember("Add a queue", "mkdir src/jobs; echo a > src/jobs/queue.ts");
  runs.release = await memory.remember("Release 2.0.0", "echo 2.0.0 > src/version.txt");
  runs.tuned = await memory.remember("Close sockets after a timeout", "echo b >> src/jobs/queue.ts");
  const talk = converse(memory);
  await talk.prompt(
    "Split the mailer",
    "for n in $(seq 14); do echo $n > src/m$n.ts; done; cp ../long src/z.ts",
  );
  await talk.prompt("Drop the queue", "rm src/jobs/queue.ts");
  await talk.fire("UserPromptSubmit", { prompt: "Check it" });
  const { tool_response: _, ...call } = await talk.begin("true");
  await talk.fire("PostToolUseFailure", {
    ...call,
    error: `EMFILE in the watcher\n${"  at frame\n".repeat(90)}`,
  });
  await talk.fire("Stop");
  [runs.talk] = await memory.found("mailer");
});

const found = async (query) =>
  (await memory.search(query)).hits.map(
    ({ card, prompt }) => `${Object.keys(runs).find((name) => runs[name] === card.run_id)}${prompt ?? ""}`,
  );

test.each([
  ["the first run", ["made"]],
  ["the first two runs that touched src/jobs/queue.ts", ["made", "tuned"]],
  ["Who last edited jobs/queue.ts?", ["talk2"]],
  ["Which run created queue.ts?", ["made"]],
  ["When was src/jobs/queue.ts deleted?", ["talk2"]],
  ["Which runs deleted files?", ["talk2"]],
  ["Which files were removed?", ["talk2"]],
  ["What errors did the agent hit?", ["talk3"]],
  ["Does the mailer take --all?", ["talk1"]],
  ["Did any commit deal with padding?", ["talk1"]],
  ["wrapped", []],
  ["Which errors do we log?", []],
  ["the first change to src/**/*.ts", ["made"]],
  ["the last wrapped command", ["tuned"]],
  ["the first Claude session", ["talk"]],
  ["the last Codex session", []],
  ["What did we do before the release?", ["made"]],
  ["What came after the release?", ["tuned", "talk1"]],
  ["What came after splitting the mailer?", ["talk2"]],
  ["Which runs changed src/jobs/queue.ts before 2.0.0?", ["made"]],
  ["Which run closes sockets after a timeout?", ["tuned"]],
  ["What changed between 2.0.0 and the mailer split?", ["tuned"]],
  ["Which run first touched the queue?", ["made"]],
  ["What was the most recent queue work?", ["talk2"]],
  ["What failed today?", ["talk3"]],
  ["Why did the last run fail?", ["talk3"]],
  ["Who changed src/web/queue.ts?", []],
  ["What is in src/billing/?", []],
  ["Who put drainAll in src/jobs/queue.ts?", []],
  ["When did the queue move to Redis?", []],
])("%s", async (query, expected) => {
  expect(await found(query)).toEqual(expected);
});

test("a failure is listed even beside work that has more of the words", async () => {
  const other = makeMemory();
  const talk = converse(other);
  await talk.fire("UserPromptSubmit", { prompt: "Speed up the parser" });
  const { tool_response: _, ...call } = await talk.begin("true lint");
  await talk.fire("PostToolUseFailure", { ...call, error: "exit 1" });
  await other.remember("Fail early on unused imports", "echo 1 > src/a.ts");
  const { hits } = await other.search("why did lint fail on unused imports?");
  expect(hits.map(({ card }) => card.task)).toContain("Speed up the parser");
});

test("a long diff that has a question's words here and there does not beat the run about them", async () => {
  const filler = Array.from({ length: 3000 }, (_, at) => `word${at}`).join(" ");
  const other = makeMemory({
    "../manual": `invoice\n${filler}\nrounding ${filler.slice(0, 99)} currency total tax refund\n`,
  });
  const about = await other.remember("Fix invoice rounding", "echo 1 > src/a.ts");
  await other.remember("Move the manual", "cp ../manual src/manual.txt");
  expect((await other.found("rounding of the invoice total, tax and refund in another currency"))[0]).toBe(
    about,
  );
});

test("a run's id can be counted from", async () => {
  expect(await found(`runs before ${runs.tuned}`)).toEqual(["release", "made"]);
});

test("a pack shows the part of a long line or error that was asked about, and a whole run's prompts", async () => {
  expect((await memory.pack("What is retryBudget?", { budget: 700 })).text).toMatch(
    /Diff of "src\/z.ts".*retryBudget = 7/,
  );
  expect((await memory.pack("Why EMFILE?")).text).toContain("EMFILE in the watcher");
  const { text } = await memory.pack("the last run");
  for (const request of ['Prompt 2 asked "Drop the queue"', 'Prompt 3 asked "Check it"'])
    expect(text).toContain(request);
});

test("the word index of an earlier release goes, since nothing would take expired words out of it", () => {
  const key = tableKey("memory-terms", 3, "secretword", 1, 1);
  memory.withStore(({ database }) => database.put("views", key, Buffer.from("[1,1,1]")));
  collectGarbage(memory.project);
  expect(memory.withStore(({ database }) => database.get("views", key))).toBeUndefined();
});

test("a run that destroyed work is no example, and can be asked for", async () => {
  const other = makeMemory();
  other.sh("git init -q && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm start");
  other.write({ "src/login.ts": "an afternoon of work\n" });
  const talk = converse(other);
  await talk.prompt("Tidy up", "git checkout -- src");
  await talk.fire("SessionEnd");
  expect((await other.search("what was lost?")).hits).toMatchObject([
    {
      card: {
        label: "warning",
        lost: ["src/login.ts"],
        cautions: expect.arrayContaining(["it destroyed work or data"]),
      },
    },
  ]);
});
