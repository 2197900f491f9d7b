// Usage: npm run bench -- [--tree DIR] [--repository DIR] [NAME...]. Runs the named benchmarks, or all. Exits 1 if a target is missed.
import { spawnSync } from "node:child_process";
import { cpus, release, totalmem } from "node:os";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const BENCHMARKS = [
  "capture",
  "store",
  "hooks",
  "git",
  "journal",
  "history",
  "live",
  "sessions",
  "rundiff",
  "secrets",
  "ui",
];
const { values, positionals } = parseArgs({
  options: { tree: { type: "string" }, repository: { type: "string" } },
  allowPositionals: true,
});
const unknown = positionals.find((name) => !BENCHMARKS.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from ${BENCHMARKS.join(", ")}.`);
  process.exit(2);
}

console.log(
  `${cpus().length} x ${cpus()[0]?.model}, ${Math.round(totalmem() / 1024 ** 3)} GB, ${process.platform} ${release()}, Node ${process.versions.node}`,
);
for (const name of positionals.length > 0 ? positionals : BENCHMARKS) {
  console.log(`\n${name}`);
  const flags =
    ["capture", "store", "hooks", "secrets"].includes(name) && values.tree ? ["--tree", values.tree] : [];
  if (name === "git" && values.repository) flags.push("--repository", values.repository);
  const script = fileURLToPath(new URL(`${name}.mjs`, import.meta.url));
  if (spawnSync(process.execPath, [script, ...flags], { stdio: "inherit" }).status !== 0)
    process.exitCode = 1;
}
