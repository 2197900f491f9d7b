import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { renderReport } from "../../adapters/index.js";
import { CHECKOUT, recordRetry, shopProject } from "../support/demo-projects.js";
import { AGENTDIFF, tempDir } from "../support/project.js";
import {
  HOSTILE_PATH,
  placeOf,
  recordHostile,
  recordSample,
  sampleProject,
} from "../support/sample-session.js";
import { openSession } from "../support/session.js";
import { ALLOW_SRC, makeWorkbench } from "../support/workbench.js";
import { accessibilityFaults, launchBrowser, NARROW, openPage, overflowing } from "./support/browser.js";

const bench = makeWorkbench({}, sampleProject());
let browser;
let sample;
let compared;

beforeAll(async () => {
  browser = await launchBrowser();
  const careful = await recordSample(bench, { careful: true });
  await bench.undo(careful);
  const { run_id } = await recordSample(bench);
  sample = await reportOn(bench, run_id);
  compared = await reportOn(bench, run_id, { against: careful.run_id });
});
afterAll(() => browser?.close());

async function reportOn(project, run, options = {}) {
  return (await renderReport(run, { ...placeOf(project), ...options })).html;
}

function open(html, options = {}) {
  const file = join(tempDir(), "report.html");
  writeFileSync(file, html);
  const url = pathToFileURL(file).href;
  return openPage(browser, url, url, options);
}

const unfold = (page) =>
  page.$$eval("details", (folds) => folds.map((fold) => fold.setAttribute("open", "")).length);
const shownPaths = (page) =>
  page.$$eval(".file", (files) =>
    files.filter((file) => file.checkVisibility()).map((file) => file.dataset.path),
  );
const focused = (page) => page.evaluate(() => document.activeElement.textContent.replace(/\s+/g, " "));

test.each([
  ["light", {}],
  ["dark", NARROW],
])("in %s, axe finds no fault, contrast included, and the page is silent", async (colorScheme, screen) => {
  const { page, trouble } = await open(compared, { colorScheme, ...screen });
  await unfold(page);
  expect(trouble).toEqual([]);
  expect(await page.$eval("body", (body) => getComputedStyle(body).backgroundColor)).toBe(
    colorScheme === "dark" ? "rgb(17, 19, 23)" : "rgb(247, 247, 245)",
  );
  expect(await accessibilityFaults(page)).toEqual([]);
});

test("the keyboard alone filters, follows a step to its change, and copies the command", async () => {
  const { page, trouble } = await open(sample, { permissions: ["clipboard-read", "clipboard-write"] });
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("Tab", "Tab", "Tab", "Tab", "ArrowRight");
  expect(await shownPaths(page)).toEqual([".env"]);
  expect(await page.textContent("output")).toBe("2 of 7 entries, 1 of 5 changes");
  await press("Tab", "Tab", "Tab", "Tab", "Tab");
  expect(await focused(page)).toBe("package.json");
  await press("Enter");
  await page.waitForSelector('[data-path="package.json"] summary:focus');
  expect(await shownPaths(page)).toHaveLength(5);
  await press("Tab", "Tab", "Tab", "Enter");
  await page.waitForSelector("button:text-is('Copied')");
  expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(
    /^agentdiff rollback \S+ --prompt 1 --path package\.json$/,
  );
  await page.fill("[type=search]", "ATTEMPTS throw");
  expect(await shownPaths(page)).toEqual(["src/payments/retry.ts"]);
  expect(trouble).toEqual([]);
});

test("numbered prompts stay with their steps and files, and a file's name comes before its importers", async () => {
  const shop = shopProject();
  const agent = await recordRetry(shop);
  const html = await reportOn(shop, agent.id);
  agent.finish();
  const { page } = await open(html, { viewport: { width: 1280, height: 500 } });
  const shown = (selector) => page.locator(`${selector}:visible`).allTextContents();
  await page.fill("[type=search]", "setup.sh");
  expect([await shown(".prompt h3"), await shown(".number")]).toEqual([["Prompt 2"], ["4"]]);
  await page.fill("[type=search]", "times out");
  expect([await shown(".number"), await shownPaths(page)]).toEqual([
    ["1", "2", "3"],
    [CHECKOUT, "src/payments/retry.ts"],
  ]);
  await page.fill("[type=search]", "retry");
  expect(await shownPaths(page)).toEqual(["src/payments/retry.ts", "test/retry.test.ts"]);
  await page.getByLabel("Also 1 that mention it").check();
  expect(await shownPaths(page)).toContain(CHECKOUT);

  await page.fill("[type=search]", ".env");
  await page.evaluate(() => location.assign("#step-3"));
  await page.reload();
  await page.waitForSelector(".step summary:focus");
  const header = await page.locator("#prompt-1 > header").boundingBox();
  expect(header.y).toBeGreaterThanOrEqual(0);
  expect(header.y + header.height).toBeLessThanOrEqual((await page.locator("summary:focus").boundingBox()).y);
  // The conversation was still open.
  expect(await shown("#step-3 .command code")).toEqual([`agentdiff rollback ${agent.id} --step 3`]);
});

test("after a conflicted rollback each file is undone or standing, and its own page offers a redo", async () => {
  const shop = shopProject();
  const agent = await recordRetry(shop);
  await agent.bash("git mv scripts/setup.sh scripts/prepare.sh");
  const run = agent.finish();
  shop.sh("echo MINE=1 >> .env");
  const { rollback_id } = await shop.undo(run, { undo: "safe-only" });
  const { page } = await open(await reportOn(shop, run.run_id));
  const summaryOf = (path) => page.textContent(`[data-path="${path}"] summary`);
  expect(await summaryOf(".env")).toMatch(/Standing Denied$/);
  expect(await summaryOf("package.json")).toMatch(/Undone Review$/);
  expect(await summaryOf("scripts/prepare.sh")).toContain("renamed from scripts/setup.sh");
  expect(await page.locator('[data-path^="scripts/"] :is(.line, summary)').count()).toBe(1);
  expect(await page.textContent(".facts")).toContain("Partly undone");

  const { page: own } = await open(await reportOn(shop, rollback_id));
  expect(await own.getByRole("region", { name: "Conflicts" }).textContent()).toContain(".env");
  expect(await own.locator(".command > span").allTextContents()).toEqual([
    "Redo what this rollback undid",
    "Redo this change",
  ]);
});

test("without script, nothing dead is offered and a link opens its diff", async () => {
  const { page } = await open(sample, { javaScriptEnabled: false });
  expect(await page.locator("button:visible, input:visible").count()).toBe(0);
  expect(await page.isVisible('[data-path="src/payments/retry.ts"] .diff')).toBe(false);
  await page.locator(".effects a", { hasText: "payments/retry.ts" }).press("Enter");
  await page.waitForSelector('[data-path="src/payments/retry.ts"] .diff');
});

test("hostile text stays text, fits 360 px, and its rollback command really works", async () => {
  const hostile = makeWorkbench();
  const quiet = await hostile.record("true");
  const { run_id } = await recordHostile(hostile);
  const { page, trouble } = await open(await reportOn(hostile, run_id, { against: quiet.run_id }), NARROW);
  await unfold(page);
  expect(await page.textContent("h1")).toBe(
    `</script></style><img src=x onerror=alert(1)>"'&amp;\\u202e\\x1b[31m`,
  );
  expect(await page.locator("img, b b, script, style").count()).toBe(2);
  expect(await overflowing(page)).toEqual([]);
  expect(trouble).toEqual([]);

  const line = await page.textContent('.file[data-path^="-"] .command code');
  const script = `agentdiff() { "$0" "$PROGRAM" "$@"; }; ${line}`;
  const env = { ...process.env, ...hostile.env, PROGRAM: AGENTDIFF };
  expect(existsSync(join(hostile.root, HOSTILE_PATH))).toBe(true);
  execFileSync("bash", ["-c", script, process.execPath], { cwd: hostile.root, env });
  expect(Object.keys(hostile.snapshot()).filter((path) => !path.startsWith("<b>"))).toEqual([]);
});

test("the page's policy stops a script that was put into it", async () => {
  const { page, trouble } = await open(
    sample.replace("</main>", "<script>document.title = 'ran'</script></main>"),
  );
  expect(await page.title()).toMatch(/^Denied/);
  expect(trouble).toEqual([expect.stringContaining("Content Security Policy")]);
});

test("5,000 changes and a 20 MB result make a page that works, and says what it cut", async () => {
  const large = makeWorkbench({ "agentdiff.yaml": ALLOW_SRC });
  const session = await openSession(large);
  const { end } = await session.begin("Bash", { command: "generate" });
  const files = Array.from({ length: 4999 }, (_, n) => [
    `src/part-${n % 50}/file-${n}.ts`,
    `export const n = ${n};\n`.repeat(10),
  ]);
  large.write({ ...Object.fromEntries(files), "src/part-49/.env": "A=1\n" });
  await end(`${"a line of output\n".repeat(1_250_000)}the very end`);
  session.recorder.finish({ execution: "ok" });
  session.recorder[Symbol.dispose]();

  const html = await reportOn(large, session.recorder.id);
  expect(html.length).toBeLessThan(8_000_000);
  expect(html).toMatch(/21,246,012 characters left out.*the very end/s);
  expect(html).toContain("more lines are left out");
  const { page, trouble } = await open(html, NARROW);
  expect(await page.$$eval(".file", (all) => all.length)).toBe(5000);
  expect(await page.locator(".diff").count()).toBe(4999);
  expect((await shownPaths(page))[0]).toBe("src/part-49/.env");
  await page.$eval("[type=search]", (input) => input.focus());
  await page.keyboard.insertText("file-4321.");
  expect(await shownPaths(page)).toEqual(["src/part-21/file-4321.ts"]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  expect(trouble).toEqual([]);
});
