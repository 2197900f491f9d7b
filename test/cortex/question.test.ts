import { expect, test } from "vitest";
import { parseQuestion } from "../../cortex/retrieval/question.js";

const june = (day, hour = 0) => new Date(2026, 5, day, hour).getTime();
const WEDNESDAY = new Date(june(17, 10));
const parse = (text) => parseQuestion(text, WEDNESDAY);

test.each([
  ["last night’s run", june(16, 17), june(17, 8)],
  ["yesterday afternoon", june(16, 12), june(16, 18)],
  ["the day before yesterday", june(15), june(16)],
  ["Three days ago", june(14), june(15)],
  ["two hours ago", june(17, 7), june(17, 9)],
  ["on Friday", june(12), june(13)],
  ["last Wednesday", june(10), june(11)],
  ["last week", june(8), june(15)],
  ["this month", june(1), june(31)],
  ["on 2026-06-03?", june(3), june(4)],
  ["on June 15", june(15), june(16)],
  ["the 3rd of Jun, 2026", june(3), june(4)],
  ["in May", june(-30), june(1)],
  ["in March 2025", new Date(2025, 2).getTime(), new Date(2025, 3).getTime()],
  ["in 2025", new Date(2025, 0).getTime(), new Date(2026, 0).getTime()],
  ["before June 15", 0, june(15)],
  ["until yesterday", 0, june(17)],
  ["after 2026-06-03", june(4), 2 ** 47],
  ["what changed between June 3 and June 5?", june(3), june(6)],
  ["from Monday to Tuesday", june(15), june(17)],
  ["on 18 June", june(18 - 365), june(19 - 365)],
])("%s is a period", (text, from, to) => {
  expect(parse(text).time?.period).toEqual([from, to]);
});

test("since and past leave the end open", () => {
  expect(parse("since Monday").time?.period).toEqual([june(15), 2 ** 47]);
  expect(parse("since May").time?.period).toEqual([june(-30), 2 ** 47]);
  expect(parse("in the past 2 days").time?.period).toEqual([june(15, 10), 2 ** 47]);
  expect(parse("the last 999 months").time?.period[0]).toBe(0);
});

test.each([
  ["the last denied run", { states: ["denied"], strict: true, newest: 1, selectsRuns: true }],
  ["did the latest run touch billing?", { newest: 1, selectsRuns: true }],
  ["the latest run that touched billing", { newest: 1, selectsRuns: false }],
  ["the last thing the agent did", { newest: 1 }],
  ["the run before last", { newest: 2 }],
  ["What did the agent do?", { newest: Number.POSITIVE_INFINITY }],
  ["what did the agent do to the parser?", { newest: undefined }],
  ["update the agent", { newest: undefined }],
  ["did anything break?", { states: ["failed", "denied", "call_failed"] }],
  ["which runs took too long", { states: ["timed_out"] }],
  ["this may break in marketing", { states: [], time: undefined }],
  ["the first two runs", { newest: 2, oldest: true }],
  ["Who touched the parser last?", { newest: 1, oldest: false }],
  ["When did we first use Redis?", { newest: 1, oldest: true }],
  ["the last page is empty", { newest: undefined }],
  ["stop at the first failure", { newest: undefined }],
  ["Which change handles the last page?", { newest: undefined }],
  ["the latest Codex session", { newest: 1, kinds: ["codex"] }],
  ["the last wrapped command", { newest: 1, kinds: ["command"] }],
  ["which sessions touched billing", { kinds: ["session"] }],
  ["make the last session cookie expire", { kinds: [], newest: undefined }],
  ["Why did the last run fail?", { states: ["failed", "call_failed"], newest: 1 }],
  ["move from JSON to YAML", { time: undefined }],
  ["the last three runs", { newest: 3 }],
  ["which runs were rolled back or failed", { states: ["failed", "rolled_back"], strict: true }],
  ["retry failed payments", { states: ["failed", "call_failed"], strict: false, newest: undefined }],
  ["run the failing tests and fix them", { strict: false }],
  ["edit src/today.ts and logs/failed/x", { states: [], time: undefined }],
  ["compare 20260617T080000Z-1a7831c3ed94 with 0123456789ab", { runs: [expect.any(String), "0123456789ab"] }],
])("%s", (text, expected) => {
  expect(parse(text)).toMatchObject(expected);
});
