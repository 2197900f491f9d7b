// Installs the package outside the checkout, with the README's own commands, and uses it as a stranger would.
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { makeProject, REPOSITORY, snapshot, tempDir, writeFiles } from "../support/project.js";
import { followQuickstart } from "../support/quickstart.js";

const manifest = JSON.parse(readFileSync(join(REPOSITORY, "package.json"), "utf8"));
const TARBALL = `${manifest.name}-${manifest.version}.tgz`;
const [FROM_CLONE, FROM_URL, AS_LIBRARY] = [...read(REPOSITORY, "README.md").matchAll(/```sh\n([^`]*)```/g)]
  .map(([, code]) => code)
  .filter((code) => code.includes(TARBALL));

const base = tempDir();
const clone = join(base, "clone");
const prefixes = { "a clone": join(base, "my tools"), "a git URL": join(base, "from git") };
const tool = (name) => join(REPOSITORY, "node_modules/.bin", name);

function read(...path) {
  return readFileSync(join(...path), "utf8");
}

/** The home is empty and the checkout is off the PATH. npm keeps its registry settings and its cache. */
function shell(script, cwd, env = {}, user = {}) {
  const realHome = process.env.AGENTDIFF_TEST_REAL_HOME ?? "";
  const path = (process.env.PATH ?? "").split(":").filter((folder) => !folder.includes("node_modules"));
  const proxies = Object.entries(process.env).filter(([name]) => /_proxy$|^npm_config_registry$/i.test(name));
  return execaSync("sh", ["-ec", script], {
    ...user,
    cwd,
    all: true,
    extendEnv: false,
    env: {
      ...Object.fromEntries(proxies),
      HOME: process.env.HOME,
      PATH: path.join(":"),
      NODE_EXTRA_CA_CERTS: process.env.AGENTDIFF_TEST_CA,
      npm_config_userconfig: join(realHome, ".npmrc"),
      npm_config_cache: join(realHome, ".npm"),
      npm_config_prefer_offline: "true",
      npm_config_audit: "false",
      ...env,
    },
  }).all;
}

// Permissions do not bind root, so root's run of this file installs as nobody.
const USER = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};
const home = join(base, "home");
const registry = shell("npm config get registry", base);

/** As an ordinary user with a new home. Root's npm settings and cache are out of that user's reach. */
function userShell(script, cwd, env = {}) {
  const npm = USER.uid && {
    npm_config_registry: registry,
    npm_config_userconfig: join(home, ".npmrc"),
    npm_config_cache: join(home, ".npm"),
  };
  return shell(script, cwd, { HOME: home, ...npm, ...env }, USER);
}

let demo: string;

beforeAll(() => {
  const files = shell("git ls-files -z --cached --others --exclude-standard", REPOSITORY);
  for (const file of files.split("\0").filter(Boolean)) cpSync(join(REPOSITORY, file), join(clone, file));
  mkdirSync(home);
  if (USER.uid) shell(`chown -R ${USER.uid}:${USER.gid} .`, base);
  chmodSync(base, 0o755);
  userShell("git init -q; git add -A; git -c user.name=t -c user.email=t@example.com commit -qm all", clone);
  demo = userShell("npm start", clone);
  userShell(FROM_CLONE, clone, { npm_config_prefix: prefixes["a clone"] });
  userShell(FROM_URL, home, { npm_config_prefix: prefixes["a git URL"], URL: `file://${clone}` });
});

test("in a fresh clone npm start alone runs the demo, and npm install builds once", () => {
  expect(demo).toContain("Store integrity: true");
  expect(userShell("npm install", clone).match(/^> node build\.config\.mjs/gm)).toHaveLength(1);
  expect(userShell("git status --porcelain", clone)).toBe("");
});

describe.each(Object.entries(prefixes))("installed from %s", (_source, prefix) => {
  const inProject = (project) => (script) =>
    shell(`PATH="$PREFIX/bin:$PATH"; ${script}`, project.root, { ...project.env, PREFIX: prefix });

  test("an ordinary user can follow the quickstart", () => {
    const start = 'test "$(id -u)" != 0; PATH="$PREFIX/bin:$PATH"; cd "$(mktemp -d "$HOME/work-XXXXXX")"';
    followQuickstart((script) => userShell(`${start}\n${script}`, home, { PREFIX: prefix }));
  });

  test("agentdiff records, reports and rolls back, and rundiff compares", () => {
    const project = makeProject({ ".env": "KEY=mine\n" });
    const run = inProject(project);
    expect(run("agentdiff run --fail-on never -- rm .env")).toMatch(/deny/i);
    run("agentdiff report latest --output ../report.html; agentdiff rollback latest --all; agentdiff verify");
    expect(project.read(".env")).toBe("KEY=mine\n");
    expect(project.read("../report.html")).toContain(".env");
    const examples = `"$PREFIX"/lib/node_modules/${manifest.name}/docs/examples`;
    const diff = run(`rundiff ${examples}/rundiff-baseline.jsonl ${examples}/rundiff-candidate.jsonl --json`);
    expect(JSON.parse(diff)).toMatchObject({ has_differences: true });
  });

  test("the installed hook runs from a path with a space in it, and without the PATH's help", () => {
    const project = makeProject({ "agentdiff.yaml": "version: 1\nprocess: { deny: [curl] }\n" });
    inProject(project)("agentdiff hooks install claude --local");
    const { command } = JSON.parse(project.read(".claude/settings.local.json")).hooks.PreToolUse[0].hooks[0];
    const event = {
      session_id: "one",
      cwd: project.root,
      hook_event_name: "PreToolUse",
      tool_name: "Bash",
      tool_use_id: "call",
      tool_input: { command: "curl --version" },
    };
    project.write({ "../event.json": JSON.stringify(event) });
    const reply = JSON.parse(shell(`${command} < ../event.json`, project.root, project.env));
    expect(reply.hookSpecificOutput.permissionDecision).toBe("deny");
  });
});

test("a read-only installation works, and stays as it is", () => {
  const prefix = prefixes["a git URL"];
  const installed = join(prefix, "lib/node_modules", manifest.name);
  shell('rm -rf node_modules/.cache; chmod -R a-w,a+rX "$PREFIX"', installed, { PREFIX: prefix });
  const before = [readdirSync(join(installed, "node_modules")), snapshot(join(installed, "dist"))];
  const project = makeProject();
  shell("chmod -R a+rwX .", project.base);
  const { stdout } = execaSync(join(prefix, "bin/agentdiff"), ["run", "--json", "--", "touch", "new"], {
    ...USER,
    cwd: project.root,
    env: { ...project.env, HOME: project.base },
  });
  expect(JSON.parse(stdout).changes).toMatchObject([{ path: "new" }]);
  expect([readdirSync(join(installed, "node_modules")), snapshot(join(installed, "dist"))]).toEqual(before);
});

describe("the tarball", () => {
  test("passes publint and arethetypeswrong", () => {
    expect(shell(`"${tool("publint")}" run --strict ${TARBALL}`, clone)).toContain("All good");
    expect(shell(`"${tool("attw")}" --profile esm-only ${TARBALL}`, clone)).toContain(
      "agentdiff-journal/mcp",
    );
  });

  test("holds the build, the manual and the licences, and nothing of this machine", () => {
    const folder = tempDir();
    shell(`tar -xzf "${join(clone, TARBALL)}" --strip-components 1`, folder);
    const files = shell("find . -type f", folder).split("\n");
    const expected =
      /^\.\/(package\.json|README\.md|CONTRIBUTING\.md|LICENSE|docs\/.*|dist\/.*\.(js|cjs|d\.ts|css|txt)|dist\/bin\/(agentdiff\.sh|web\/index\.html|web\/icon\.svg))$/;
    expect(files.filter((file) => !expected.test(file))).toEqual([]);
    expect(files).toEqual(expect.arrayContaining(["./docs/library.md", "./docs/schemas/events.json"]));
    const local = [base, REPOSITORY];
    expect(files.filter((file) => local.some((path) => read(folder, file).includes(`${path}/`)))).toEqual([]);
    expect(read(folder, "dist/bin/THIRD-PARTY-NOTICES.txt")).toMatch(/^commander \S+ \(MIT\)\n[\s\S]*^zod /m);
  });
});

describe("a strict TypeScript project", () => {
  const consumer = join(base, "consumer");
  const { devDependencies: versions } = manifest;
  const compile = (file, flags = "") =>
    shell(
      `"${tool("tsc")}" --strict --module nodenext --target es2022 --types node ${flags} ${file}`,
      consumer,
    );

  beforeAll(() => {
    writeFiles(consumer, {
      "package.json": JSON.stringify({
        type: "module",
        devDependencies: { "@types/node": versions["@types/node"] },
      }),
      "plain.ts": `import { findProject, listRuns, type RunResult, runCommand } from "agentdiff-journal";
        import { createMcpHook } from "agentdiff-journal/mcp";
        const project = findProject({ root: "work" });
        const run: RunResult = await runCommand(project, ["touch", ".env"]);
        const hook = await createMcpHook({ root: "work" });
        console.log(run.status, listRuns(project).length, typeof hook.authorize);`,
      "agent.ts": `import { JournalCallbackHandler, journalMiddleware } from "agentdiff-journal/langchain";
        import { createAgent, FakeToolCallingModel } from "langchain";
        const middleware = [journalMiddleware({ root: "work" })];
        const agent = createAgent({ model: new FakeToolCallingModel(), tools: [], middleware });
        await agent.invoke({ messages: "Say hello" });
        console.log(JournalCallbackHandler.name);`,
    });
    mkdirSync(join(consumer, "work"));
    cpSync(join(clone, TARBALL), join(consumer, TARBALL));
    shell(AS_LIBRARY, consumer);
  });

  test("compiles and runs without LangChain and without skipLibCheck", () => {
    compile("plain.ts", "--exactOptionalPropertyTypes");
    expect(shell("node plain.js", consumer)).toBe("denied 1 function");
    expect(() => shell(`node -e 'import("agentdiff-journal/langchain")'`, consumer)).toThrow(
      "Cannot find package '@langchain/core'",
    );
  });

  test("is told what to do when lmdb's binary, an optional package, was left out", () => {
    const binaries = join(consumer, "node_modules/@lmdb");
    renameSync(binaries, `${binaries}-away`);
    const said = shell("node_modules/.bin/agentdiff run --root work -- true 2>&1 || echo exit $?", consumer);
    renameSync(`${binaries}-away`, binaries);
    expect(said).toMatch(/^agentdiff: .*lmdb.*--omit=optional.*\nexit 1$/s);
  });

  test("compiles and runs an agent once LangChain is there", () => {
    shell(
      `npm install "langchain@${versions.langchain}" "@langchain/core@${versions["@langchain/core"]}"`,
      consumer,
    );
    // LangChain's own declarations need the flag.
    compile("agent.ts", "--skipLibCheck");
    const said = shell("node agent.js; node_modules/.bin/agentdiff runs --root work", consumer);
    expect(said).toMatch(/^JournalCallbackHandler\n[\s\S]* session /);
  });
});
