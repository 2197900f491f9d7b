// How soon the live page is usable on a very large run, and how soon it shows a new step. It needs Chromium.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { chromium } from "playwright-core";
import { listProjects } from "../../dist/adapters/library/projects/known.js";
import { openProject } from "../../dist/adapters/system/open-project.js";
import { requestCall, returnCall } from "../../dist/journal/recording/calls.js";
import { startRun } from "../../dist/journal/recording/start.js";
import { AGENTDIFF, CLEAN_ENV, check, figure, median, scratch } from "./measure.mjs";

const [PROMPTS, STEPS_PER_PROMPT, FILES_PER_PROMPT] = [100, 30, 100];
const [LOADS, NEW_STEPS] = [5, 40];
const [root, home] = [join(scratch, "project"), join(scratch, "stores")];
let calls = 0;

function write(path, edited) {
  const line = (at) =>
    `export const value${at} = ${edited && at % 15 === 2 ? "next" : "first"}("${path}");\n`;
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), Array.from({ length: 30 }, (_, at) => line(at)).join(""));
}

const pathsOf = (prompt) =>
  Array.from({ length: FILES_PER_PROMPT }, (_, at) => `src/${prompt}/file-${at}.ts`);

/** A shell call with a real capture around it. */
async function edit(recorder, command, paths) {
  const call = { call_id: `call-${++calls}`, tool: "Bash", args: JSON.stringify({ command }) };
  await requestCall(recorder, call, { enforce: true });
  for (const path of paths) write(path, true);
  await returnCall(recorder, { call_id: call.call_id, status: "ok", result: "done" });
}

/** Each prompt reads 29 files, and then edits 100 in one step. */
async function recordLargeRun() {
  for (let prompt = 0; prompt < PROMPTS; prompt++) for (const path of pathsOf(prompt)) write(path, false);
  writeFileSync(join(root, "agentdiff.yaml"), "version: 2\n");
  const recorder = await startRun(openProject({ root, home }), { kind: "session", task: "A large run" });
  for (let prompt = 0; prompt < PROMPTS; prompt++) {
    const reads = pathsOf(prompt)
      .slice(0, STEPS_PER_PROMPT - 1)
      .flatMap((file_path) => {
        const call_id = `call-${++calls}`;
        return [
          {
            type: "tool.requested",
            data: { call_id, tool: "Read", args: { text: JSON.stringify({ file_path }) } },
          },
          { type: "tool.returned", data: { call_id, status: "ok", result: { text: "read" } } },
        ];
      });
    const content = { text: `Migrate part ${prompt}` };
    recorder.record([{ type: "message.recorded", data: { role: "user", content } }, ...reads]);
    await edit(recorder, `./migrate ${prompt}`, pathsOf(prompt));
  }
  return recorder;
}

/** A new server each time, so that nothing of the run is in its memory. */
async function load(browser, run) {
  const server = spawn(process.execPath, [AGENTDIFF, "ui", "--no-open", "--store", home], { env: CLEAN_ENV });
  const [url] = await once(createInterface({ input: server.stdout }), "line");
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
  await page.goto(`${url}#/run?project=${listProjects({ store: home })[0].id}&run=${run}`, {
    waitUntil: "commit",
  });
  const ms = await (
    await page.waitForFunction(
      () => document.querySelector(".step") && document.querySelector(".hunk button") && performance.now(),
    )
  ).jsonValue();
  const close = () => page.close().then(() => server.kill("SIGINT"));
  return { page, ms, close };
}

/** From the commit of a step's result to the frame that shows the step with its change. */
async function delayOfNewStep(page, recorder, number) {
  const command = `./add ${number}.`;
  const isShown = (text) =>
    [...document.querySelectorAll(".step")].some(
      ({ textContent }) => textContent.includes(text) && textContent.includes("1 file"),
    ) && Date.now();
  const shown = page.waitForFunction(isShown, command);
  await edit(recorder, command, [`src/0/new-${number}.ts`]);
  const committed = Date.now();
  return (await (await shown).jsonValue()) - committed;
}

process.env.HOME = CLEAN_ENV.HOME;
const recorder = await recordLargeRun();
const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
const [loads, delays] = [[], []];
for (let round = 1; round <= LOADS; round++) {
  const { page, ms, close } = await load(browser, recorder.id);
  loads.push(ms);
  for (let number = 0; round === LOADS && number < NEW_STEPS; number++) {
    await setTimeout(1000);
    delays.push(await delayOfNewStep(page, recorder, number));
  }
  await close();
}
await browser.close();
recorder[Symbol.dispose]();
const size = `${figure(PROMPTS * FILES_PER_PROMPT)} changes and ${figure(PROMPTS * STEPS_PER_PROMPT)} steps`;
check(
  `ms until a run of ${size} is usable, median`,
  median(loads),
  { atMost: 2000 },
  `the first took ${figure(loads[0])}`,
);
const slow = delays.toSorted((a, b) => a - b)[Math.floor(NEW_STEPS * 0.95) - 1];
check(
  "ms until it shows a new step, 95th percentile",
  slow,
  { atMost: 300 },
  `median ${figure(median(delays))}`,
);
