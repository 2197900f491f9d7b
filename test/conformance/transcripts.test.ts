import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readTranscript } from "../../adapters/transcripts/read.js";
import { save } from "../adapters/transcripts/support.js";

// Public transcripts, which this repository does not carry. See CONTRIBUTING.md.
const folder = join(process.env.AGENTDIFF_CONFORMANCE ?? "", "transcripts");
const more = join(folder, "expected-more.json");
const corpus: Record<string, { format: string; tools: string[]; output_tokens?: number }> = Object.assign(
  JSON.parse(readFileSync(join(folder, "expected.json"), "utf8")),
  existsSync(more) ? JSON.parse(readFileSync(more, "utf8")) : {},
);

test.each(Object.entries(corpus))("%s", async (file, expected) => {
  const { format, events, warnings, unread } = await readTranscript(join(folder, file));
  const dataOf = (type) => events.filter((event) => event.type === type).map((event) => event.data);

  expect(format).toBe(expected.format.replace("openai-chat", "openai"));
  expect(unread).toEqual([]);
  expect(dataOf("tool.requested").map((call) => call.tool)).toEqual(expected.tools);
  // Only the last call of a run, such as `finish`, goes unanswered. Cursor records no results.
  if (format !== "cursor")
    expect(dataOf("tool.returned").length).toBeGreaterThanOrEqual(expected.tools.length - 1);
  expect(warnings.filter((warning) => !/is absent|cut short|^line 1: .*no type$/.test(warning))).toEqual([]);

  const summed = dataOf("message.recorded").reduce((sum, message) => sum + (message.usage?.output ?? 0), 0);
  const output = dataOf("usage.reported").at(-1)?.output ?? summed;
  if (expected.output_tokens !== undefined) expect(output).toBe(expected.output_tokens);

  const text = readFileSync(join(folder, file), "utf8");
  const resaved = await readTranscript(save(`\ufeff\r\n${text.replaceAll("\n", "\r\n\r\n")}`));
  expect(resaved.events).toEqual(events);
});
