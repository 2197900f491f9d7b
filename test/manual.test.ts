import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { buildProgram } from "../adapters/cli/program.js";
import { REPOSITORY } from "./support/project.js";

const manual = readdirSync(join(REPOSITORY, "docs")).filter((name) => name.endsWith(".md"));
const pages = ["README.md", "CONTRIBUTING.md", ...manual.map((name) => `docs/${name}`)];
const read = (page) => readFileSync(join(REPOSITORY, page), "utf8");
const prose = (page) => read(page).replaceAll(/```[\s\S]*?```/g, "");

/** Names and flags that belong to other programs, or to the benchmarks. */
const FOREIGN =
  `OTEL_SERVICE_NAME OTEL_RESOURCE_ATTRIBUTES GIT_DIR sshCommand write_stdin runTools StateGraph withConfig
  toolRetryMiddleware withStructuredOutput --prefix --output-format --verbose --tuning --config`.split(/\s+/);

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

// The page on secrets quotes other programs' files and flags throughout.
const spans = pages
  .filter((page) => page !== "docs/secrets.md")
  .flatMap((page) => [...prose(page).matchAll(/`([^`]+)`/g)].map(([, span]) => span));
const sourcesIn = (...folders) =>
  folders.flatMap((folder) =>
    readdirSync(join(REPOSITORY, folder), { recursive: true, encoding: "utf8" })
      .filter((file) => /\.(tsx?|mjs|sh)$/.test(file))
      .map((file) => read(join(folder, file))),
  );
const product = sourcesIn("journal", "projections", "cortex", "adapters").join("\n");

test("every path that a page names exists, and every page that the source names", () => {
  const named = [
    ...spans.filter((span) => /^(journal|projections|cortex|adapters|test|docs)\/[\w./-]*$/.test(span)),
    ...(product.match(/\bdocs\/\w+\.md/g) ?? []),
  ];
  expect(named.length).toBeGreaterThan(40);
  expect(named.filter((file) => !existsSync(join(REPOSITORY, file)))).toEqual([]);
});

test("what the manual imports, or says that the library has, is exported", () => {
  const exportsOf = (entry) => read(`test/surface/snapshots/${entry}.txt`).match(/(?<=^[a-z]+ )\w+/gm) ?? [];
  const imported = pages.flatMap((page) =>
    [...read(page).matchAll(/^import \{(.*)\} from "agentdiff-journal\/?(\w*)"/gm)].flatMap(
      ([, names, entry]) => names.match(/\w+/g).map((name) => [name, entry || "index"]),
    ),
  );
  const rows = prose("docs/library.md").match(/^\| `\w+\(.*/gm);
  const sentences = pages.flatMap(
    (page) => prose(page).match(/(?<=\b(library|package) exports\b)[^.]*/g) ?? [],
  );
  const listed = [
    ...rows.flatMap((row) => row.match(/(?<=`)([a-z]\w+(?=\()|(?!Observable)[A-Z][a-z]\w+)/g)),
    ...sentences.flatMap((sentence) => sentence.match(/(?<=`)\w+(?=[`(])/g) ?? []),
  ].map((name) => [name, "index"]);
  expect(Math.min(imported.length, listed.length)).toBeGreaterThan(20);
  expect([...imported, ...listed].filter(([name, entry]) => !exportsOf(entry).includes(name))).toEqual([]);
});

test("every function, type, key and variable that a page names is in the source", () => {
  const known = new Set([product, read("action.yml")].join("\n").match(/\w+/g));
  const inTests = new Set(
    sourcesIn("test")
      .join("\n")
      .match(/(?<=env\.)\w+|AGENTDIFF_\w+/g),
  );
  const names = spans
    .flatMap((span) => /^(?:await |new )?([\w.]+)(?:$|[(=:[])/.exec(span)?.[1].split(".") ?? [])
    .filter((name) => /[a-z][A-Z]|[^_]_/.test(name));
  expect(names.length).toBeGreaterThan(200);
  expect(names.filter((name) => !known.has(name) && !inTests.has(name) && !FOREIGN.includes(name))).toEqual(
    [],
  );
});

test("every command line names a command and flags that exist", async () => {
  const program = await buildProgram();
  const flagsOf = (command) => [
    ...command.options.map(({ long }) => long),
    ...command.commands.flatMap(flagsOf),
  ];
  const isWrong = (line) => {
    const words = line
      .split(" -- ")[0]
      .replaceAll(/"[^"]*"|'[^']*'/g, "text")
      .split(/[\s=]+/);
    const command = words.reduce(
      (parent, word) => parent.commands.find((child) => child.name() === word) ?? parent,
      program,
    );
    const known = ["--help", ...flagsOf(command), ...FOREIGN];
    const isUnknown = command === program && words[0] === "agentdiff";
    return isUnknown || words.some((word) => /^--\w/.test(word) && !known.includes(word));
  };
  const typed = pages.flatMap(
    (page) => read(page).match(/(?<=^|`|\$ )(agentdiff [a-z]|rundiff )[^`\n#|;]*/gm) ?? [],
  );
  // The prose leaves the program's name out, as in `undo --merge`, or names a flag alone.
  const short = spans.filter(
    (span) => /^--\w/.test(span) || program.commands.some((command) => span.startsWith(`${command.name()} `)),
  );
  expect(Math.min(typed.length, short.length)).toBeGreaterThan(100);
  expect([...typed, ...short].filter(isWrong)).toEqual([]);
});
