import { expect, test } from "vitest";
import { sarifLog } from "../../../../adapters/export/report/sarif.js";
import { sarifFaults } from "../../../support/sarif.js";

const [note, error] = ["note", "error"].map((level) => ({ id: level, level, description: `A ${level}.` }));
const logOf = (findings) => sarifLog({ tool: "t", rules: [note, error], findings });
const hashesOf = (log) =>
  log.runs[0].results.map((result) => result.partialFingerprints.primaryLocationLineHash);

test("findings on one line keep identities of their own, from one report to the next", () => {
  const [a, b] = ["a", "b"].map((message) => ({ rule: note, message, path: "agentdiff.yaml" }));
  const log = logOf([a, b, b]);
  expect(sarifFaults(log)).toEqual([]);
  expect(new Set(hashesOf(log)).size).toBe(3);
  expect(hashesOf(logOf([b]))).toEqual([hashesOf(log)[1]]);
  expect(log.runs[0].tool.driver.rules[0]).toMatchObject({
    fullDescription: { text: "A note." },
    help: { text: expect.stringContaining("A note.") },
  });
});

test("past 25,000 results the mildest are left out, and the log says so", () => {
  const notes = Array.from({ length: 25_000 }, (_, at) => ({ rule: note, message: `${at}`, path: "a" }));
  const [{ results, invocations }] = logOf([...notes, { rule: error, message: "last", path: "a" }]).runs;
  expect([results.length, results[0].level]).toEqual([25_000, "error"]);
  expect(invocations[0].toolExecutionNotifications[0].message.text).toBe("1 more results are left out");
});
