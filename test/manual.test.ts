import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { buildProgram } from "../adapters/cli/program.js";
import { REPOSITORY } from "./support/project.js";

const manual = readdirSync(join(REPOSITORY, "docs")).filter((name) => name.endsWith(".md"));
const pages = ["README.md", "CONTRIBUTING.md", ...manual.map((name) => `docs/${name}`)];
const read = (page) => readFileSync(join(REPOSITORY, page), "utf8");
const prose = (page) => read(page).replaceAll(/```[\s\S]*?```/g, "");

const anchorsOf = (page) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replaceAll(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link leads to a file, and to a heading in it", () => {
  const links = pages.flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].map(([, file, anchor]) => ({
      page,
      target: file ? join(dirname(page), file) : page,
      anchor,
    })),
  );
  const isBroken = ({ target, anchor }) =>
    !existsSync(join(REPOSITORY, target)) || (anchor && !anchorsOf(target).includes(anchor));
  expect(links.length).toBeGreaterThan(100);
  expect(links.filter(isBroken)).toEqual([]);
});

test("the README lists every page", () => {
  expect(manual.filter((name) => !read("README.md").includes(`(docs/${name})`))).toEqual([]);
});

test("every source file that a page names exists", () => {
  const named = pages.flatMap(
    (page) =>
      read(page).match(/(?<=`)(journal|projections|cortex|adapters|test)\/[\w./-]+\.(ts|mjs)(?=`)/g) ?? [],
  );
  expect(named.length).toBeGreaterThan(20);
  expect(named.filter((file) => !existsSync(join(REPOSITORY, file)))).toEqual([]);
});

test("every command line names a command and flags that exist", async () => {
  const program = await buildProgram();
  const lines = pages.flatMap((page) => read(page).match(/(?<=^|`|\$ )agentdiff [a-z][^`\n#|;]*/gm) ?? []);
  const isWrong = (line) => {
    const words = line
      .split(" -- ")[0]
      .replaceAll(/"[^"]*"|'[^']*'/g, "text")
      .trim()
      .split(/\s+/)
      .slice(1);
    const command = words.reduce(
      (parent, word) => parent.commands.find((child) => child.name() === word) ?? parent,
      program,
    );
    const known = ["--help", ...command.options.map(({ long }) => long)];
    return (
      command === program || words.some((word) => /^--\w/.test(word) && !known.includes(word.split("=")[0]))
    );
  };
  expect(lines.length).toBeGreaterThan(100);
  expect(lines.filter(isWrong)).toEqual([]);
});
