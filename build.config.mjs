// Builds the library (tsc, one file per module) and the programs (esbuild, one bundle).
// `--programs` skips the library.
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";

const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

// What an everyday command needs is bundled, because resolving it from node_modules costs more than
// the command. Native modules and the large, rarely used SDKs stay outside and load on demand.
const bundled = [
  "commander",
  "diff",
  "execa",
  "ignore",
  "minimatch",
  "node-diff3",
  "porter2",
  "rxjs",
  "unbash",
  "yaml",
  "zod",
];
const external = Object.keys({ ...dependencies, ...peerDependencies }).filter(
  (name) => !bundled.includes(name),
);

if (!process.argv.includes("--programs")) {
  rmSync("dist", { recursive: true, force: true });
  execFileSync("node_modules/.bin/tsc", { stdio: "inherit" });
}

await build({
  entryPoints: { agentdiff: "adapters/cli/agentdiff.ts", rundiff: "adapters/cli/rundiff.ts" },
  outdir: "dist/bin",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  platform: "node",
  target: "node20.19",
  format: "cjs",
  external,
  mainFields: ["module", "main"],
  conditions: ["es2015"],
  alias: { rxjs: "./node_modules/rxjs/dist/esm/index.js" },
  define: { "import.meta.url": "moduleUrl" },
  banner: {
    js: '#!/usr/bin/env node\n"use strict";const moduleUrl = require("node:url").pathToFileURL(__filename).href;',
  },
  logLevel: "warning",
});
for (const name of ["agentdiff", "rundiff"]) chmodSync(`dist/bin/${name}.cjs`, 0o755);
