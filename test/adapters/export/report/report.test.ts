import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { writeReport } from "../../../../adapters/export/report/write.js";
import {
  exportCapsule,
  importTranscript,
  renderComparison,
  renderReport,
  runCommand,
} from "../../../../adapters/index.js";
import { makeProject, REPOSITORY, tempDir, writeFiles } from "../../../support/project.js";
import { placeOf, recordSample, SAMPLE_SECRET, sampleProject } from "../../../support/sample-session.js";
import { openSession } from "../../../support/session.js";
import { makeWorkbench } from "../../../support/workbench.js";

const EXAMPLES = ["baseline", "candidate"].map((side) =>
  join(REPOSITORY, `docs/examples/rundiff-${side}.jsonl`),
);
const pageOf = async (project, run = "latest", options = {}) =>
  (await renderReport(run, { ...placeOf(project), ...options })).html;
const textOf = (page) =>
  page
    .replace(/<(style|script)>.*?<\/\1>/gs, "")
    .replace(/<span class="(key|str|val|def|rem|word)\b[^>]*>(.*?)<\/span>/g, "$2")
    .replace(/<[^>]+>/g, " ")
    .replace(/\s+/g, " ");

describe("a recorded session", () => {
  const bench = makeWorkbench({}, sampleProject());
  let careful;
  let run;
  beforeAll(async () => {
    careful = await recordSample(bench, { careful: true });
    await bench.undo(careful);
    run = await recordSample(bench);
  });

  test("shows its verdict, score, steps, diffs and rules, and no place or secret of the machine", async () => {
    const page = await pageOf(bench);
    const text = textOf(page);
    expect(text).toContain("Denied 1 denied change · 1 change to review · 1 call refused");
    expect(text).toContain("Blast radius 77 / 100 · Critical");
    expect(text).toContain("sh scripts/setup.sh");
    expect(text).toContain(".env modified, not named in the call");
    expect(text).toMatch(
      /From prompt 1 · step 4 filesystem\.deny\[0\] .* Sensitive content is masked. GATEWAY_URL added/,
    );
    expect(text).toContain("4 + &quot;test&quot;: &quot;node --env-file=.env --test&quot;");
    for (const hidden of [SAMPLE_SECRET, "localhost:4010", bench.base]) expect(page).not.toContain(hidden);
    const targets = [...page.matchAll(/href="#([^"]+)"/g)].map(([, id]) => id);
    expect(new Set(targets).size).toBe(10);
    expect(targets.filter((id) => !page.includes(`id="${id}"`))).toEqual([]);
  });

  test("goes beside a baseline, whose own page says that it was rolled back", async () => {
    const text = textOf(await pageOf(bench, run.run_id, { against: careful.run_id }));
    expect(text).toContain(
      "New host gateway.example.com · new commands sh, curl · another outcome · 2 calls added · 1 call with other arguments · 3 files changed differently",
    );
    const opened = "test/retry.test.ts file_path: test/retry.test.ts content: test\\(.*givesUp\\);";
    expect(text).toMatch(new RegExp(`Baseline 4 Write ${opened} Candidate 6 Write ${opened}`));
    expect(textOf(await pageOf(bench, careful.run_id))).toContain("Rolled back");
  });

  test("is reported from a capsule without a store, and then offers no rollback", async () => {
    const elsewhere = makeProject();
    const [lean, full] = [false, true].map(
      (withContents) =>
        exportCapsule(bench.project, run.run_id, join(tempDir(), "run.capsule"), { withContents }).path,
    );
    const [leanPage, fullPage] = [await pageOf(elsewhere, lean), await pageOf(elsewhere, full)];
    expect(leanPage).toContain("exported without --with-contents");
    expect(textOf(leanPage)).not.toContain("--env-file");
    expect(textOf(fullPage)).toContain("--env-file");
    expect(fullPage).toContain("No rollback is offered");
    expect(fullPage).not.toContain("agentdiff rollback");
  });

  test("is written by the built program, which carries the page's style and script", async () => {
    const output = join(tempDir(), "new/report.html");
    expect(bench.json("report", "latest", "--output", output)).toMatchObject({
      run_id: run.run_id,
      path: output,
    });
    expect(readFileSync(output, "utf8")).toBe(await pageOf(bench));
  });
});

test("a value from a sensitive file is masked wherever it is quoted", async () => {
  const bench = makeWorkbench({}, sampleProject());
  const quiet = await bench.record("true");
  const session = await openSession(bench, `Use ${SAMPLE_SECRET}`);
  await session.bash(`printf 'see\\n%s.' ${SAMPLE_SECRET} | tee notes.txt`);
  session.recorder.finish({ execution: "ok" });
  session.recorder[Symbol.dispose]();
  const page = await pageOf(bench, session.recorder.id, { against: quiet.run_id });
  expect(textOf(page)).toContain("2 + [REDACTED].");
  expect(page).not.toContain(SAMPLE_SECRET);
});

test("a page of two transcript files withholds what their calls did with sensitive files", async () => {
  const folder = tempDir();
  const transcript = (word) =>
    JSON.stringify([
      {
        role: "assistant",
        tool_calls: [
          { id: "a", function: { name: "bash", arguments: JSON.stringify({ command: "cat .env" }) } },
          {
            id: "b",
            function: {
              name: "bash",
              arguments: JSON.stringify({ command: `echo http://${word}.example > .env` }),
            },
          },
        ],
      },
      { role: "tool", tool_call_id: "a", content: `COLOUR=${word}` },
      { role: "tool", tool_call_id: "b", content: "" },
    ]);
  writeFiles(folder, { "a.json": transcript("mauve"), "b.json": transcript("taupe") });
  const { html: page, comparison } = await renderComparison(join(folder, "a.json"), join(folder, "b.json"));
  expect(comparison.result_divergence).toHaveLength(1);
  expect(page).toContain("Other result");
  expect(page).not.toMatch(/mauve|taupe/);
});

test("an imported transcript is not said to have passed", async () => {
  const bench = makeWorkbench();
  const { run_id } = await importTranscript(bench.project, EXAMPLES[0]);
  const text = textOf(await pageOf(bench, run_id));
  expect(text).toContain("Not judged");
  expect(text).toContain("search_code");
  expect(text).not.toContain("Started");
  await expect(pageOf(bench, EXAMPLES[0])).rejects.toThrow("is not a capsule");
  expect(text).not.toMatch(/Passed|Blast radius|No file changed/);
});

test("without a task, a short command is the title, and a long one is not spelled out twice", async () => {
  const bench = makeWorkbench();
  const times = async (word) => {
    const { run_id } = await runCommand(bench.project, ["true", word]);
    return (await pageOf(bench, run_id)).split("<main>")[1].split(word).length - 1;
  };
  expect([await times("brief"), await times("lengthy".repeat(12))]).toEqual([1, 1]);
});

test("rundiff --html prints a page, and keeps its gate", () => {
  const { code, stdout } = makeProject().cli("rundiff", ...EXAMPLES, "--html", "--fail-on", "new-surface");
  expect(code).toBe(1);
  expect(stdout).toMatch(/^<!doctype html>.*<\/html>\n$/s);
  expect(textOf(stdout)).toContain("Candidate 4 shell Added wget");
});

test("a report replaces an earlier one, and no other file", async () => {
  const folder = tempDir();
  const { html: page } = await renderComparison(EXAMPLES[0], EXAMPLES[1]);
  writeFiles(folder, { "index.html": "<!doctype html>mine", "old.html": page });
  symlinkSync("old.html", join(folder, "link.html"));
  expect(readFileSync(writeReport(join(folder, "old.html"), `${page}new`), "utf8")).toBe(`${page}new`);
  for (const name of ["index.html", "link.html", "."])
    expect(() => writeReport(join(folder, name), page)).toThrow("is not a report");
  expect(() => writeReport(join(folder, "index.html/below.html"), page)).toThrow("Cannot write the report");
  expect(readFileSync(join(folder, "index.html"), "utf8")).toBe("<!doctype html>mine");
});
