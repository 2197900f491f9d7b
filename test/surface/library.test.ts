// A line that leaves a snapshot here breaks someone's program. To accept an addition: npm run snapshots.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { REPOSITORY } from "../support/project.js";
import { describeLibrary } from "./describe-library.js";

const read = (file) => readFileSync(join(REPOSITORY, file), "utf8");
const entries = Object.entries(JSON.parse(read("package.json")).exports).filter(([, entry]) => entry.types);
const { texts, faults } = describeLibrary(entries.map(([, { types }]) => join(REPOSITORY, types)));

test.each(entries.map(([path], index) => [path.slice(2) || "index", texts[index]]))(
  "the entry point %s exports what it did",
  async (name, text) => {
    await expect(text).toMatchFileSnapshot(`snapshots/${name}.txt`);
  },
);

test("every export has a doc comment, and needs nothing that is private", () => {
  expect(faults).toEqual([]);
});

test("the manual names every function and class", () => {
  const manual = read("docs/library.md");
  const values = [...texts.join("").matchAll(/^(?:function|class) (\w+)/gm)].map(([, name]) => name);
  expect(values.filter((name) => !new RegExp(`\`(new )?${name}[(\`]`).test(manual))).toEqual([]);
});
