// Builds the library (tsc, one file per module), the programs (esbuild, a bundle and a launcher each) and the web page.
// `--programs` skips the library.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { build } from "esbuild";

const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

// What an everyday command needs is bundled, because resolving it from node_modules costs more than
// the command. The large, rarely used SDKs stay outside and load on demand.
const bundled = [
  "commander",
  "diff",
  "encoding-japanese",
  "execa",
  "fs-native-extensions",
  "ignore",
  "jsonc-parser",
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
// They load when one of these exports is first read. `require("lmdb")` would give its CommonJS build.
const NATIVE = {
  lmdb: { entry: "./node_modules/lmdb/node-index.js", exports: ["open"] },
  "fs-native-extensions": {
    entry: "./node_modules/fs-native-extensions",
    exports: ["tryLock", "waitForLockSync"],
  },
};
function lazyModule(name) {
  const { entry, exports } = NATIVE[name];
  return `const load = require("./adapters/cli/native.ts").onFirstUse("${name}", () => require("${entry}"));
    module.exports = { ${exports.map((key) => `get ${key}() { return load().${key}; }`)} };`;
}
const nativeBinaries = {
  name: "native-binaries",
  setup({ onLoad, onResolve }) {
    onResolve({ filter: /^(lmdb|fs-native-extensions)$/ }, ({ path }) => ({ path, namespace: "native" }));
    onLoad({ filter: /./, namespace: "native" }, ({ path }) => ({
      contents: lazyModule(path),
      resolveDir: ".",
    }));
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
    minify: true,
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
  writeFileSync(bundle, asAscii(readFileSync(bundle, "utf8")));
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
  return Object.keys(metafile.inputs);
}

/** What the programs and the library load on demand, by the "imports" of package.json. Users install none of its packages. */
async function buildShared() {
  const { metafile } = await build({
    ...common,
    entryPoints: {
      views: "adapters/export/report/html/index.tsx",
      http: "adapters/web/http.ts",
      "mcp-sdk": "adapters/agents/mcp/server-sdk.ts",
      "otlp-sdk": "adapters/export/otlp/sdk.ts",
    },
    mainFields: ["module", "main"],
    metafile: true,
    minify: true,
    lineLimit: 200,
    define: { "import.meta.url": "moduleUrl" },
    banner: { js: 'const moduleUrl = require("node:url").pathToFileURL(__filename).href;' },
  });
  return Object.keys(metafile.inputs);
}

async function buildWebPage() {
  const { metafile } = await build({
    entryPoints: ["page.tsx", "page.css", "index.html", "icon.svg"].map(
      (file) => `adapters/web/client/${file}`,
    ),
    loader: { ".html": "copy", ".svg": "copy" },
    outdir: "dist/bin/web",
    bundle: true,
    format: "esm",
    target: "es2022",
    metafile: true,
    minify: true,
    logLevel: "warning",
  });
  return Object.keys(metafile.inputs);
}

/** Users read this file in their projects, so it is not minified. */
async function buildOpenCodePlugin() {
  const head = `// AgentDiff's plugin for OpenCode. It hands each prompt, call and answer to the hook command below.
// "agentdiff hooks install opencode" writes this file anew, and "agentdiff hooks uninstall opencode" removes it.
const COMMAND = "";
`;
  await build({
    ...common,
    entryPoints: { "opencode-plugin": "adapters/agents/hooks/opencode/plugin.ts" },
    format: "esm",
    outExtension: {},
    banner: { js: head },
  });
  return [];
}

/** esbuild leaves other characters in regular expressions. One of them makes V8 keep two bytes for each of the rest. */
function asAscii(code) {
  return code.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** The licences of bundled packages ask that their notices travel with the copy. */
function noticesOf(inputs) {
  const folders = inputs.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
  const notices = [...new Set(folders)].map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const texts = readdirSync(folder)
      .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
      .map((file) => readFileSync(join(folder, file), "utf8").trim());
    if (texts.length === 0) throw new Error(`${name} has no licence file, so it cannot be bundled.`);
    return [`${name} ${version} (${license})`, ...texts].join("\n\n");
  });
  const heading = "The programs in this folder contain code from the packages below.";
  return `${[heading, ...[...new Set(notices)].sort()].join(`\n\n${"-".repeat(80)}\n`)}\n`;
}

const onlyPrograms = process.argv.includes("--programs");
for (const stale of [onlyPrograms ? "dist/bin" : "dist", "node_modules/.cache/agentdiff"]) {
  rmSync(stale, { recursive: true, force: true });
}
if (!onlyPrograms) execFileSync("node_modules/.bin/tsc", { stdio: "inherit" });
const inputs = await Promise.all([
  ...["agentdiff", "rundiff"].map(buildProgram),
  buildShared(),
  buildWebPage(),
  buildOpenCodePlugin(),
]);
cpSync("adapters/agents/daemon/client.sh", "dist/bin/agentdiff.sh");
// The price table is one file for the programs and the library, a fifth of its package's size.
const prices = createRequire(import.meta.url).resolve("@pydantic/genai-prices");
cpSync(prices, "dist/bin/prices.cjs");
inputs.push([prices]);
writeFileSync("dist/bin/THIRD-PARTY-NOTICES.txt", noticesOf(inputs.flat()));
await build({
  ...common,
  entryPoints: ["journal/capture/stat-worker-thread.ts", "journal/storage/content/encoder-thread.ts"],
  entryNames: "[name]",
  format: "esm",
  outExtension: {},
});

// The report reads its style sheets and script from beside its bundle.
cpSync("adapters/export/report/html/assets", "dist/bin/assets", {
  recursive: true,
  filter: (file) => !file.endsWith(".json"),
});
