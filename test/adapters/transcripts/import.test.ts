import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { compareRuns, evaluateRun, gatesMet } from "../../../adapters/index.js";
import { diffRun } from "../../../adapters/library/runs/diff.js";
import { openProject } from "../../../adapters/system/open-project.js";
import { findProject } from "../../../adapters/system/project.js";
import { expectTranscript } from "../../../adapters/transcripts/attach.js";
import { importTranscript } from "../../../adapters/transcripts/import.js";
import { hydrate } from "../../../journal/events/payloads.js";
import { startRun } from "../../../journal/recording/start.js";
import { foldTranscript, isTranscriptEvent } from "../../../journal/run/transcript.js";
import { AGENTDIFF, makeProject, runProgram } from "../../support/project.js";
import { ANSWER, PROMPT, SAMPLES } from "./samples.js";
import { asks, chatCall, lines, returns, save, user } from "./support.js";

const locate = ({ root, store }) => findProject({ root, store });

function storedEvents(project, run) {
  using store = openProject(locate(project));
  return store.journal.read(run).map((event) => hydrate(store.content, event));
}
const storedTranscript = (project, run) =>
  foldTranscript(storedEvents(project, run).filter(isTranscriptEvent));

describe("import", () => {
  test("appends a run that verifies, and the same content again changes nothing", () => {
    const project = makeProject();
    const first = project.json("import", save(SAMPLES.anthropic));
    expect(first).toMatchObject({ imported: true, format: "anthropic", calls: 1, turns: 2, warnings: [] });
    expect(storedTranscript(project, first.run_id)).toMatchObject({
      calls: [{ tool: "bash", result: { text: "12:00" } }],
      answer: { text: ANSWER },
    });

    const { stdout } = project.cli("inspect", first.run_id);
    expect(stdout).toContain(`Tool calls: 1, which "agentdiff steps ${first.run_id}" lists`);
    expect(stdout).toContain("Recovery available: NO (no files were observed");
    expect(stdout).not.toMatch(/Mutations|Blast radius/);
    expect(() => diffRun(locate(project), first.run_id)).toThrow("observes no files");

    const input = `${JSON.stringify(SAMPLES.anthropic, null, 2)}\n{"role":"us`;
    const again = runProgram(AGENTDIFF, ["import", "-"], { cwd: project.root, env: project.env, input });
    expect(again).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("already imported"),
      stderr: expect.stringMatching(/^warning: line \d+: .* cut short\n$/),
    });
    expect(project.json("runs")).toMatchObject([{ run_id: first.run_id, kind: "import", task: PROMPT }]);
    expect(project.json("verify").ok).toBe(true);
  });

  test("a file that is no transcript gives exit 2, and no store", () => {
    const project = makeProject({ "package.json": '{"name":"app"}' });
    expect(project.cli("import", "package.json")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("openai, anthropic, generic"),
    });
    expect(existsSync(project.store)).toBe(false);
  });

  test("secrets are redacted, also where the task is cut", async () => {
    const project = makeProject();
    const token = `ghp_${"a1B2c3".repeat(6)}`;
    const file = save([
      user(`${"x ".repeat(90)}${token} and more`),
      asks(chatCall("c", "login", '{"password":"hunter2!x"}')),
      returns("c", `got ${token}`),
    ]);
    const { run_id } = await importTranscript(locate(project), file);
    const stored = JSON.stringify(storedEvents(project, run_id));
    expect(stored).toContain("login");
    expect(stored).not.toMatch(/a1B2c3|hunter2/);
  });

  test("a longer log, or one whose content has expired, is a new run", async () => {
    const project = locate(makeProject());
    const { run_id } = await importTranscript(project, save(SAMPLES.openai));
    expect(await importTranscript(project, save([...SAMPLES.openai, user("More.")]))).toMatchObject({
      imported: true,
    });
    using store = openProject(project);
    store.enter({ type: "run.pruned", data: { run: run_id } });
    store.release();
    expect(await importTranscript(project, save(SAMPLES.openai))).toMatchObject({ imported: true });
  });
});

describe("run --transcript", () => {
  test("attaches what the agent wrote, also when it fails, and never an earlier run's file", () => {
    const project = makeProject();
    const log = join(project.base, "log.jsonl");
    const run = project.agent(
      `cp ${save(`${lines(SAMPLES["codex-exec"])}{"type`)} ${log}; touch made; exit 7`,
      "--transcript",
      "../log.jsonl",
    );
    expect(run).toMatchObject({
      status: "failed",
      changes: [{ path: "made" }],
      observation_warnings: [],
      notes: [expect.stringContaining("cut short")],
    });
    expect(storedTranscript(project, run.run_id).calls).toMatchObject([{ tool: "bash", status: "ok" }]);
    expect(project.json("diff", run.run_id, "--step", "1")).toMatchObject({
      files: [],
      notes: [expect.stringContaining("not captured around step 1")],
    });

    const next = project.agent("true", "--transcript", log);
    expect(next.observation_warnings).toMatchObject([{ reason: expect.stringContaining("did not write") }]);
    expect(storedTranscript(project, next.run_id).calls).toEqual([]);
  });

  test.each([
    ["true", "there is no file"],
    ["mkfifo ../log", "there is no file"],
    ["echo hello > ../log", "line 1: not valid JSON"],
  ])("after `%s` the run is kept, and says why it has no transcript", (script, cause) => {
    const { code, stdout } = makeProject().cli(
      "run",
      "--transcript",
      "../log",
      "--",
      "sh",
      "-c",
      `touch made; ${script}`,
    );
    expect(code).toBe(0);
    expect(stdout).toMatch(/created +made/);
    expect(stdout).toMatch(new RegExp(`Warnings:\n  the transcript was not attached: .*${cause}`));
  });

  test.each([
    ["true", "there is no file"],
    [`cp "$0" ../log; echo '{"type":"new","tool_name":"rm","tool_input":{}}' >> ../log`, "transcript: "],
  ])("after `%s` no gate on the run's calls passes", async (script, cause) => {
    const project = makeProject();
    const command = ["sh", "-c", script, save(lines(SAMPLES["codex-exec"]))];
    expect(project.cli("run", "--fail-on", "review", "--transcript", "../log", "--", ...command).code).toBe(
      3,
    );
    const comparison = await compareRuns("latest", "latest", { root: project.root, store: project.store });
    expect(() => gatesMet(comparison, ["new-surface"])).toThrow(cause);
    expect(evaluateRun(locate(project), "latest").notes).toContainEqual(expect.stringContaining(cause));
  });

  test("calls that were recorded live are not counted twice", async () => {
    const project = makeProject();
    const attach = expectTranscript(project.root, "log");
    using recorder = await startRun(openProject(locate(project)), { kind: "command" });
    recorder.record([
      { type: "tool.requested", data: { call_id: "c1", tool: "bash", args: { text: "{}" } } },
    ]);
    project.write({ log: lines(SAMPLES.openai) });
    await attach(recorder);
    expect(recorder.run()).toMatchObject({ transcript: { length: 1 }, notices: [{ level: "note" }] });
  });
});
