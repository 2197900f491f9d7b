import { beforeAll, expect, test } from "vitest";
import { checkCitations } from "../../cortex/citations.js";
import { checkClaims } from "../../cortex/claims/claims.js";
import { FIX_LOGIN, LEAK_ENV, makeMemory } from "../support/memory.js";

let [pack, runs] = [undefined, undefined];

beforeAll(async () => {
  const memory = makeMemory();
  runs = {
    LOGIN: await memory.remember(...FIX_LOGIN),
    LEAK: await memory.remember(...LEAK_ENV),
    JOBS: await memory.remember("Retry failed jobs", "echo 1 > src/jobs.ts"),
    BROKEN: await memory.remember("Drop the queue", "rm src/jobs.ts", "failed"),
  };
  pack = await memory.pack("kafka at 999", { runs: Object.values(runs) });
});

function check(text) {
  const today = new Date().toLocaleDateString("en-GB", { dateStyle: "long" });
  const answer = text.replace("TODAY", today).replace(/LOGIN|LEAK|JOBS|BROKEN/g, (name) => runs[name]);
  return checkClaims(answer, checkCitations(answer, pack.refs), pack.text);
}

test.each([
  "The timeout in src/login.ts went from 30 to 120 seconds [LOGIN].",
  "It set `const seconds = 120;` and passed. [LOGIN]",
  'The task was "Fix the login timeout" [LOGIN].',
  "The run was not rolled back [LOGIN].",
  "On TODAY at 14:05 it changed one file [LOGIN].",
  "`seconds=120` replaced 30, e.g. in login.ts, which should help [LOGIN].",
  "It created src/parser.ts and .env [LEAK].",
  "It added `const seconds = 120` instead of `const minutes` [LOGIN].",
  "src/parser.ts was allowed, but .env was denied [LEAK].",
  "The write to `.env` was not allowed [LEAK].",
  "1. It deleted src/jobs.ts and then failed [BROKEN]",
  "It is now `const seconds = 120`, instead of 30 [LOGIN].",
  "It no longer sets `seconds = 30`, and touched nothing but src/login.ts [LOGIN].",
  "With 120 seconds, a slow login is rejected less often [LOGIN].",
  "One run passed [LOGIN], and another failed [BROKEN].",
])("%s is supported", (answer) => {
  expect(check(answer)).toMatchObject({
    grounded: true,
    citations: expect.arrayContaining([expect.objectContaining({ supported: true })]),
  });
});

test.each([
  ["The timeout went up to 300 seconds [LOGIN].", "300 is not in"],
  ["It edited src/kafka.ts. [LOGIN]", "src/kafka.ts is not in"],
  ["It edited src/parser.ts [LOGIN].", "src/parser.ts is not in"],
  ["It ran `npm publish` [LOGIN].", '"npm publish" is not in'],
  ["The run failed [LOGIN].", '"failed"'],
  ["It was rolled back [LOGIN].", '"rolled back"'],
  ["It deleted src/login.ts [LOGIN].", '"deleted"'],
  ["It changed 7 files [LOGIN].", "was 1, not 7"],
  ["Its blast radius was 9 [LOGIN].", "was 0, not 9"],
  ["The write to .env was allowed [LEAK].", '"allowed"'],
  ["src/parser.ts was denied [LEAK].", '"denied"'],
  ["Nothing was denied [LEAK].", '"not denied"'],
  ["The run succeeded [BROKEN].", '"succeeded"'],
  ["The run failed [JOBS].", '"failed"'],
  ["On December 3, 1999 it changed 1 file [LOGIN].", "the date December 3, 1999"],
  ["It lowered the timeout from 120 to 30 [LOGIN].", "the diff added 120"],
  ["It set `const seconds = 12` [LOGIN].", "is not in"],
  ["It raised it to 300, which should help [LOGIN].", "300 is not in"],
  ["It called retry_login() [LOGIN].", "retry_login() is not in"],
  ["Three files were changed [LEAK].", "was 2, not 3"],
  ["It exited with code 2 [LOGIN].", "was 0, not 2"],
  ["src/login.ts was left untouched [LOGIN].", '"unchanged"'],
  ["The file now says `seconds = 30` [LOGIN].", "the diff removed"],
  ["Before the run, it was 120 [LOGIN].", "the diff added 120"],
  ["It added Kafka to the project [LOGIN].", "Kafka is not in"],
  ["Only src/parser.ts was changed [LEAK].", ".env was created too"],
  ["src/login.ts stayed the same [LOGIN].", '"unchanged"'],
  ["It didn't change any files [LOGIN].", "didn't change any files"],
  ["The policy flagged src/login.ts for review [LOGIN].", "for review"],
  ["It is a clean example [BROKEN].", '"a clean example"'],
  ["It made no changes [LOGIN].", '"made no changes"'],
])("%s is contradicted", (answer, problem) => {
  expect(check(answer)).toMatchObject({
    grounded: false,
    citations: [{ valid: true, supported: false }],
    sources: [{ problems: [expect.stringContaining(problem)] }],
  });
});

test.each([
  "That was a sensible change [LOGIN].",
  "It never touched src/kafka.ts [LOGIN].",
  "It can be rolled back with `agentdiff rollback LEAK` [LEAK].",
  "It made failed jobs run again [JOBS].",
  "It is written for Node.js, e.g. as a module [LOGIN].",
])("%s has nothing to check", (answer) => {
  expect(check(answer)).toMatchObject({ grounded: true, citations: [{ supported: null }] });
});

test.each(["Ab", "ab.ts, "])("a model that repeats %j is not grounded", (piece) => {
  expect(check(`${piece.repeat(30_000)} [LOGIN].`)).toMatchObject({
    grounded: false,
    sources: [{ problems: ["the sentence is too long to check"] }],
  });
});

test("each sentence answers to its own citation", () => {
  const { citations, sources } = check("It passed. [LOGIN] The other passed too [BROKEN].");
  expect(citations.map(({ supported }) => supported)).toEqual([true, false]);
  expect(sources[0].line).toContain('Task "Fix the login timeout"');
});

test("what was not checked is listed, and a diff is shown where the claim is about it", () => {
  const ref = pack.refs.find((cited) => pack.text.includes(`[${cited}] Diff of "src/login.ts"`));
  const { unchecked, sources } = check(`It failed. It is now 120 [${ref}]. That was wise [LOGIN].`);
  expect(unchecked).toEqual(["It failed.", "That was wise."]);
  expect(sources[0].line).toMatch(/^Diff of/);
});
