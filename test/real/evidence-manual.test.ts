// Runs the examples on the pages about evidence as they are printed, but for their addresses and ids.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { makeProject, REPOSITORY, writeFiles } from "../support/project.js";
import { sarifFaults } from "../support/sarif.js";
import { startServer } from "./support/nats.js";

const manual = (path) => readFileSync(join(REPOSITORY, "docs", path), "utf8");
const examples = (page, language) =>
  [...manual(page).matchAll(/^```(\w+)\n(.*?)^```/gms)].flatMap(([, tag, code]) =>
    tag === language ? code : [],
  );

/** A project with one run, in which the programs and the package are found as if they were installed. */
function reader() {
  const project = makeProject({
    "agent.sh": "#!/bin/sh\ndate +%N >> notes.txt\n",
    "old.jsonl": manual("examples/rundiff-baseline.jsonl"),
    "new.jsonl": manual("examples/rundiff-candidate.jsonl"),
  });
  const { base, root } = project;
  chmodSync(join(root, "agent.sh"), 0o755);
  for (const name of ["agentdiff", "rundiff"]) {
    writeFiles(base, { [`bin/${name}`]: `#!/bin/sh\nexec node "${REPOSITORY}/dist/bin/${name}.cjs" "$@"\n` });
    chmodSync(join(base, "bin", name), 0o755);
  }
  for (const folder of ["node_modules", "review"]) mkdirSync(join(base, folder));
  symlinkSync(REPOSITORY, join(base, "node_modules/agentdiff-journal"));
  const env = { ...process.env, ...project.env, PATH: `${join(base, "bin")}:${process.env.PATH}` };
  const run = async (program, ...args) =>
    (await promisify(execFile)(program, args, { cwd: root, env })).stdout;
  return {
    ...project,
    first: project.json("run", "--export", "run.capsule", "--", "./agent.sh").run_id,
    shell: (script) => run("bash", "-ec", script),
    node: (code) => run("node", "--input-type=module", "-e", code),
  };
}

test("capsules.md", async () => {
  const { shell, node, json } = reader();
  const [travel, lastingKey, openssl] = examples("capsules.md", "sh");
  expect(await shell(`mv run.capsule yesterday.capsule\n${travel}`)).toContain("Trusted: true");
  expect(await shell(openssl)).toContain("Signature Verified Successfully");
  await node(examples("capsules.md", "js")[0]);
  expect(json("runs", "--root", "../review")).toHaveLength(1);
  await shell(`${lastingKey}AGENTDIFF_SIGNING_KEY=$(cat ci.pem) agentdiff run --export run.capsule -- true`);
  expect(json("verify", "run.capsule").trusted).toBe(false);
  expect(json("verify", "run.capsule", "--trust", "ci.pub").trusted).toBe(true);
});

test("report.md", async () => {
  const { shell, node, read, first } = reader();
  await shell(
    `agentdiff run -- ./agent.sh\n${examples("report.md", "sh")[1].replace("1a7831c3ed94", first)}`,
  );
  expect(read("report.html")).toContain(first);
  expect(read("both.html")).toContain("This run in full");
  expect(read("comparison.html")).toContain("The runs differ");
  expect(await node(examples("report.md", "js")[0])).toMatch(/^true \d+\n$/);
});

test("ci.md", async () => {
  const { shell, read, write } = reader();
  write({ "agent.sh": "#!/bin/sh\ntouch .env\n" });
  await expect(shell(`set +e\n${examples("ci.md", "sh")[0]}`)).rejects.toMatchObject({ code: 3 });
  expect(sarifFaults(JSON.parse(read("results.sarif")))).toEqual([]);
  for (const file of ["run.capsule", "report.html", "results.sarif", "comment.md"])
    expect(read(file)).toContain(".env");
});

test("ci.md, on telemetry", async () => {
  const paths: unknown[] = [];
  const collector = createServer((request, response) => {
    paths.push(request.url);
    request.resume().on("end", () => response.setHeader("content-type", "application/json").end("{}"));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void collector.close());
  await once(collector, "listening");
  const origin = `http://127.0.0.1:${Object(collector.address()).port}`;
  await reader().shell(examples("ci.md", "sh")[1].replaceAll(/https?:\/\/[^/\s]+/g, origin));
  expect(paths).toEqual(["/v1/traces", "/v1/traces"]);
});

test("team.md", async () => {
  const { url } = await startServer();
  const { shell, node, base } = reader();
  const [script, code] = ["sh", "js"].map((language) =>
    examples("team.md", language)[0]
      .replace(/^nats-server .*/, "")
      .replaceAll(/nats:\/\/[\w.:]+/g, url)
      .replaceAll("/tmp/", `${base}/`),
  );
  expect(await shell(script)).toMatch(/Pushed: 2 runs.*Pulled: 2 runs/s);
  const ended = code.replace("console.log(arrival));", "arrival).unsubscribe();");
  expect(await node(`${ended}console.log(pushed, failed, pulled, skipped);`)).toBe("[] [] [] []\n");
});
