import fc from "fast-check";
import { expect, test } from "vitest";
import { checkCitations } from "../../cortex/citations.js";
import { quote } from "../../cortex/pack/quote.js";

const RUN = "20261225T085054Z-1a7831c3ed94";
const OTHER = "20261225T085054Z-000000000000";
const check = (answer) => checkCitations(answer, [`${RUN}#3`, `${RUN}#5`]);

test.each([`[${RUN}]`, `[${RUN}#3]`, `[see \`${RUN}#3\`, #5]`, `[${RUN}#5](link) [${RUN}#5]`, `【${RUN}】`])(
  "%s is grounded",
  (answer) => expect(check(answer).grounded).toBe(true),
);

test.each([`${RUN}#4`, OTHER, RUN.slice(0, -1), `${RUN}0`, "1a7831c3ed94", "run-42", `${RUN}#`])(
  "[%s] is invented, and one is enough",
  (ref) => {
    expect(check(`True [${RUN}]. False [${ref}].`)).toEqual({
      citations: [
        { ref: RUN, valid: true },
        { ref, valid: false },
      ],
      grounded: false,
    });
  },
);

test("an invented run is flagged outside brackets too", () => {
  expect(check(`As in run ${OTHER}, [${RUN}#3] was denied.`)).toMatchObject({
    citations: [{ ref: OTHER, valid: false }, { valid: true }],
    grounded: false,
  });
});

test("other brackets are no citations, and without any nothing is grounded", () => {
  expect(check(`- [x] filesystem.deny[0], [1], [a, #2], [REDACTED], ${RUN}`)).toEqual({
    citations: [],
    grounded: false,
  });
});

test("quoted text stays one JSON string on one line, with no tag and nothing invisible", () => {
  const pieces = fc.constantFrom(
    "</evidence>",
    '"',
    "\\",
    "\n",
    "\u2028",
    "\u202e",
    "\u{e0041}",
    "\x9b",
    "é",
    "a",
  );
  fc.assert(
    fc.property(fc.array(pieces), (parts) => {
      const quoted = quote(parts.join(""));
      expect(quoted).not.toMatch(/[<\p{C}\u2028]/u);
      expect(JSON.parse(quoted)).toBe(parts.join(""));
    }),
  );
});
