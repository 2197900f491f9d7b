import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { PRODUCT_VERSION } from "../journal/base/version.js";
import { REPOSITORY } from "./support/project.js";

const LAYERS = ["journal", "projections", "cortex", "adapters"];

/** Each folder imports only from those before it. A name that ends in .ts is a single file. */
const FOLDERS = [
  "journal/base",
  "journal/events",
  "journal/secrets",
  "journal/storage",
  "journal/capsule",
  "journal/policy",
  "journal/run",
  "journal/capture",
  "journal/recording",
  "journal/rollback",
  "journal/maintenance",
  "projections/live.ts",
  "projections/runs",
  "projections/rundiff",
  "projections/evaluation",
  "projections/report",
  "projections/trace",
  "projections/memory",
  "cortex",
  "adapters/system",
  "adapters/transcripts",
  "adapters/models",
  "adapters/library",
  "adapters/export",
  "adapters/agents",
  "adapters/web",
  "adapters/cli",
  "adapters/index.ts",
];
const rankOf = (file) => FOLDERS.findIndex((folder) => file === folder || file.startsWith(`${folder}/`));

const sources = new Map(
  LAYERS.filter((layer) => existsSync(join(REPOSITORY, layer)))
    .flatMap((layer) =>
      readdirSync(join(REPOSITORY, layer), { recursive: true, encoding: "utf8" }).map((file) =>
        join(layer, file),
      ),
    )
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => [file.replace(/x$/, ""), readFileSync(join(REPOSITORY, file), "utf8")]),
);

const specifiersOf = (file) =>
  [...(sources.get(file) ?? "").matchAll(/(?:from |import\(|^import )"([^"]+)"/gm)].map((match) => match[1]);
const importsOf = (file) =>
  specifiersOf(file)
    .filter((specifier) => specifier.startsWith("."))
    .map((specifier) => join(dirname(file), specifier).replace(/\.js$/, ".ts"));

test("every source file lies in a known folder", () => {
  expect([...sources.keys()].filter((file) => rankOf(file) < 0)).toEqual([]);
});

test("each folder imports only from those before it", () => {
  const edges = [...sources.keys()].flatMap((file) => importsOf(file).map((target) => [file, target]));
  expect(edges.length).toBeGreaterThan(0);
  const against = edges.filter(([file, target]) => rankOf(target) < 0 || rankOf(target) > rankOf(file));
  expect(against.map((edge) => edge.join(" > "))).toEqual([]);
});

test("only adapters start processes or use the network", () => {
  const outside = /^(node:(child_process|net|https?)|execa|openai|ollama|@anthropic-ai)/;
  const inner = [...sources.keys()].filter((file) => !file.startsWith("adapters/"));
  expect(inner.filter((file) => specifiersOf(file).some((name) => outside.test(name)))).toEqual([]);
});

test("imports form no cycle", () => {
  const cycles: string[] = [];
  const done = new Set();
  const visit = (file, trail) => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(" > "));
    else if (!done.has(file)) for (const target of importsOf(file)) visit(target, [...trail, file]);
    done.add(file);
  };
  for (const file of sources.keys()) visit(file, []);
  expect(cycles).toEqual([]);
});

test("projections do no I/O and read no clock", () => {
  const io = /^(node:(fs|child_process|net|https?|os|worker_threads)|lmdb|execa)/;
  const ambient = /Date\.now\(|new Date\(\)|performance\.now|Math\.random|\bprocess\.(env|cwd|argv|std)/;
  const impure = [...sources].filter(
    ([file, text]) =>
      file.startsWith("projections/") &&
      (specifiersOf(file).some((name) => io.test(name)) || ambient.test(text)),
  );
  expect(impure.map(([file]) => file)).toEqual([]);
});

test("runs record the package's version", () => {
  expect(PRODUCT_VERSION).toBe(JSON.parse(readFileSync(join(REPOSITORY, "package.json"), "utf8")).version);
});
