import { expect, test } from "vitest";
import { compareSides } from "../../../projections/rundiff/rundiff.js";
import { runOf } from "../../support/transcripts.js";

const answers = (before, after, ...others) =>
  compareSides(runOf([], before), runOf([], after), { otherBaselines: others.map((text) => runOf([], text)) })
    .final_answer;

// The ratios are those of Python's difflib.SequenceMatcher with autojunk=False.
test.each([
  ["WIKIMEDIA", "WIKIMANIA", 0.7778],
  ["tide", "diet", 0.25],
  ["diet", "tide", 0.5],
  ["a😀b😀", "😀b", 0.6667],
  ["text", "", 0],
])("%s against %s is %d by characters", (before, after, similarity) => {
  expect(answers(before, after)).toMatchObject({ similarity, method: "characters", identical: false });
});

test("long or very repetitive answers are compared by words", () => {
  const words = (from) => Array.from({ length: 20_000 }, (_, n) => `w${from + n}`).join(" ");
  expect(answers(words(0), words(10_000))).toMatchObject({ similarity: 0.5, method: "words" });
  expect(answers(words(0), `${words(0)} `)).toMatchObject({ similarity: 0.9999, identical: false });
  expect(answers("a".repeat(3000), "ab".repeat(1500)).method).toBe("words");
});

test("the closest baseline's answer counts", () => {
  expect(answers("no", "yes", "yes", "maybe")).toMatchObject({
    identical: true,
    similarity: 1,
    baseline: "yes",
  });
});
