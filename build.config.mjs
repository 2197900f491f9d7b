// Builds the library (tsc, one file per module) and the programs (esbuild, a bundle and a launcher each).
// `--programs` skips the library.
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

// What an everyday command needs is bundled, because resolving it from node_modules costs more than
// the command. The large, rarely used SDKs stay outside and load on demand.
const bundled = [
  "commander",
  "diff",
  "execa",
  "fs-native-extensions",
  "ignore",
  "lmdb",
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

// Of the two native packages, only the JavaScript is bundled. Their binaries still load from the
// installed packages, whose versions package.json therefore pins exactly.
const folderOf = (name) =>
  `require.resolve.paths("${name}").map((folder) => folder + "/${name}").find(require("node:fs").existsSync)`;
const nativeBinaries = {
  name: "native-binaries",
  setup({ onLoad }) {
    onLoad({ filter: /\/lmdb\/native\.js$/ }, ({ path }) => ({
      contents: replaceOnce(readFileSync(path, "utf8"), "loadNAPI(dirName)", `loadNAPI(${folderOf("lmdb")})`),
    }));
    onLoad({ filter: /\/fs-native-extensions\/binding\.js$/ }, () => ({
      contents: `const binary = [${folderOf("fs-native-extensions")}, "prebuilds", process.platform + "-" + process.arch];
        module.exports = require(require("node:path").join(...binary, "fs-native-extensions.node"));`,
    }));
  },
};

function replaceOnce(text, from, to) {
  if (text.split(from).length !== 2)
    throw new Error(`Expected "${from}" once. Has lmdb changed how it loads?`);
  return text.replace(from, () => to);
}

const common = {
  bundle: true,
  platform: "node",
  target: "node20.19",
  format: "cjs",
  outdir: "dist/bin",
  outExtension: { ".js": ".cjs" },
  logLevel: "warning",
};

async function buildProgram(name) {
  const { metafile } = await build({
    ...common,
    entryPoints: [`adapters/cli/${name}.ts`],
    entryNames: "[name]-[hash]",
    metafile: true,
    external,
    plugins: [nativeBinaries],
    mainFields: ["module", "main"],
    conditions: ["es2015"],
    // The journal stores bytes, so msgpackr's native accelerator would load for nothing.
    alias: { rxjs: "./node_modules/rxjs/dist/esm/index.js", msgpackr: "./node_modules/msgpackr/index.js" },
    minifyWhitespace: true,
    lineLimit: 200,
    // The launcher gives the bundle `require`, but not `import()`.
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "moduleUrl" },
    banner: {
      js: '(function (require, __filename) {"use strict";const moduleUrl = require("node:url").pathToFileURL(__filename).href;',
    },
    footer: { js: "})" },
  });
  const bundle = Object.keys(metafile.outputs).find((file) => file.endsWith(".cjs"));
  await build({
    ...common,
    entryPoints: { [name]: "adapters/cli/launcher.ts" },
    define: {
      BUNDLE: JSON.stringify(basename(bundle)),
      "import.meta.dirname": "__dirname",
      "import.meta.filename": "__filename",
    },
    banner: { js: "#!/usr/bin/env node" },
  });
  chmodSync(join("dist/bin", `${name}.cjs`), 0o755);
}

const onlyPrograms = process.argv.includes("--programs");
for (const stale of [onlyPrograms ? "dist/bin" : "dist", "node_modules/.cache/agentdiff"]) {
  rmSync(stale, { recursive: true, force: true });
}
if (!onlyPrograms) execFileSync("node_modules/.bin/tsc", { stdio: "inherit" });
await Promise.all(["agentdiff", "rundiff"].map(buildProgram));
