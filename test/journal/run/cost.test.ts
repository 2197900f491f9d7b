import { calcPrice } from "@pydantic/genai-prices";
import { expect, test } from "vitest";
import { addUsage, ofModel, usageIn } from "../../../adapters/transcripts/fields.js";
import { costOf } from "../../../journal/run/cost.js";

const at = "2026-12-01T10:00:00.000Z";
const SONNET = "claude-sonnet-4-5-20250929";
const reply = (model, usage, more = {}) => ({
  type: "message.recorded",
  at,
  data: { role: "assistant", model, usage, ...more },
});
const report = (data) => ({ type: "usage.reported", at, data });
const cost = (...transcript) => costOf({ transcript, answers: [], started: {} });
const listed = (model, usage) => calcPrice(usage, model, { timestamp: new Date(at) }).total_price;
const SMALL = { input: 1000, output: 100 };
const small = (model) => listed(model, { input_tokens: 1000, output_tokens: 100 });

test.each([
  [{ input_tokens: 10, cache_read_input_tokens: 70, cache_creation_input_tokens: 20, output_tokens: 5 }, 20],
  [{ prompt_tokens: 100, prompt_tokens_details: { cached_tokens: 70 }, completion_tokens: 5 }],
  [{ input_tokens: 100, input_tokens_details: { cached_tokens: 70 }, output_tokens: 5 }],
  [{ input_tokens: 100, input_token_details: { cache_read: 70, cache_creation: 20 }, output_tokens: 5 }, 20],
  [{ input_tokens: 100, cached_input_tokens: 70, output_tokens: 5 }],
  [{ input_tokens: 100, cached: 70, input: 30, output_tokens: 5 }],
])("cached tokens are kept apart in %j", (reported, cache_write?) => {
  expect(usageIn(reported)).toEqual({ input: 100, cached_input: 70, cache_write, output: 5 });
});

test.each([50_000, 300_000])("a request of %i tokens costs what the table's own calculator says", (input) => {
  const usage = { input, cached_input: 30_000, cache_write: 9000, cache_write_1h: 4000, output: 700 };
  const same = {
    input_tokens: input,
    cache_read_tokens: 30_000,
    cache_write_tokens: 9000,
    cache_write_1h_tokens: 4000,
    output_tokens: 700,
  };
  expect(cost(reply(SONNET, usage))).toBeCloseTo(listed(SONNET, same), 8);
});

test("a sum of requests is priced by model, and not as one long request", () => {
  const shares = [...Array(500).fill(ofModel(SONNET, SMALL)), ofModel("gpt-5.5", SMALL)];
  expect(cost(report(shares.reduce(addUsage)))).toBeCloseTo(500 * small(SONNET) + small("gpt-5.5"), 8);
  expect(cost(reply(SONNET, { input: 1000 }), report(SMALL))).toBeCloseTo(small(SONNET), 8);
});

test.each(["anthropic/claude-sonnet-4.5", `us.anthropic.${SONNET}-v1:0`])("%s is found", (model) => {
  expect(cost(reply(model, SMALL))).toBeCloseTo(small(SONNET), 8);
});

test("what is unknown stays unknown, also beside what is known", () => {
  const unknown = [
    [],
    [reply(undefined, SMALL)],
    [reply(SONNET, { input: 1000 })],
    [reply(SONNET, SMALL), reply("no-such-model", SMALL)],
    [reply("deepseek-r1:7b", SMALL)],
    [reply("deepseek-r1", SMALL, { exchange: { api: "/api/chat" } })],
    [reply(SONNET), reply("gpt-5.5"), report(SMALL)],
  ];
  expect(unknown.map((events) => cost(...events))).toEqual(unknown.map(() => null));
});
