// The live page in Chromium, against the built program.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { listHunks, listRuns, status } from "../../adapters/index.js";
import { CHECKOUT, recordRetry, shopProject, startAgent } from "../support/demo-projects.js";
import { makeGitProject } from "../support/project.js";
import { HOSTILE_PATH, recordHostile } from "../support/sample-session.js";
import { startUi } from "../support/ui.js";
import { makeWorkbench } from "../support/workbench.js";
import { accessibilityFaults, launchBrowser, NARROW, openPage, overflowing } from "./support/browser.js";
import { installHooks } from "./support/hooks.js";
import { openSandbox } from "./support/sandbox.js";

let browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser?.close());

async function openUi(store, options = {}) {
  const ui = await startUi(store);
  onTestFinished(ui.stop);
  const { origin } = new URL(ui.url);
  const { page, trouble } = await openPage(browser, ui.url, origin, options);
  const click = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
  return {
    ui,
    page,
    trouble,
    origin,
    click,
    see: (selector, hasText?) => page.locator(selector, { hasText }).first().waitFor(),
    file: (path) => page.locator(`.file[data-path="${path}"]`),
    follow: (name) => page.getByRole("link", { name }).first().click(),
    /** Agrees to the preview, and waits until the work is done. */
    agree: async () => {
      await page.click("dialog .primary");
      await page.waitForSelector("dialog", { state: "detached" });
    },
  };
}

test("from the real Claude Code to an undone hunk, while its conversation is open", async () => {
  const lines = Array.from({ length: 30 }, (_, at) => `export const limit${at} = ${at};\n`).join("");
  const project = makeGitProject({ "agentdiff.yaml": "version: 2\n", "limits.js": lines });
  const file_path = join(project.root, "limits.js");
  const edit = (old_string, new_string) => ({
    calls: [{ name: "Edit", input: { file_path, old_string, new_string } }],
  });
  const read = { calls: [{ name: "Read", input: { file_path } }] };
  const sandbox = await openSandbox([read, edit("= 2;", "= 200;"), edit("= 27;", "= -1;"), "Raised."]);
  onTestFinished(sandbox.close);
  await installHooks("claude", project, sandbox);
  const { page, trouble, see, follow, click, agree } = await openUi(project.store);
  await see("main h2");

  const flags = ["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
  const claude = sandbox.start("claude", [...flags, "--permission-mode", "acceptEdits"], {
    cwd: project.root,
    env: project.env,
  });
  onTestFinished(() => once(claude.stdin.end() && claude, "close").then(() => {}));
  claude.stdout.resume();
  claude.stdin.write(
    `${JSON.stringify({ type: "user", message: { role: "user", content: "Raise the limit." } })}\n`,
  );
  await follow("Raise the limit.");
  await see(".message", "Raised.");
  await click("Undo hunk", page.locator(".hunk", { hasText: "= -1;" }));
  await see("dialog .line.added", "limit27 = 27;");
  await agree();
  await see(".hunk.undone", "= -1;");
  expect(project.read("limits.js")).toBe(lines.replace("= 2;", "= 200;"));
  expect(trouble).toEqual([]);
});

test("keeps and undoes a hunk, a file, a step and a prompt, by keyboard and by button, and redoes", async () => {
  const shop = shopProject();
  const start = shop.snapshot();
  const { page, trouble, see, file, follow, click, agree } = await openUi(shop.store);
  await see("h2", "Nothing is recorded yet");
  expect(await accessibilityFaults(page)).toEqual([]);
  const agent = await recordRetry(shop);
  await see("[aria-label='Needs attention'] a", "1 denied change");
  await follow("Retry failed card payments");
  await see(".keys", "GATEWAY_URL");
  await see(".verdict", /^Denied .* still running$/);

  await page.keyboard.press("/");
  await page.keyboard.type("checkout");
  await page.waitForFunction(() => document.querySelectorAll(".file").length === 1);
  expect(await page.locator(".line.added .word").allTextContents()).toContain("floor");
  expect(await page.locator(".line.added .key").allTextContents()).toContain("import");
  for (const key of ["Escape", "j", "y", "u"]) await page.keyboard.press(key);
  await see("dialog .primary:focus");
  expect(shop.read(CHECKOUT)).toContain("Math.floor");
  await page.keyboard.press("Enter");
  await see(".hunk.undone:focus", "Math.floor");
  expect(shop.read(CHECKOUT)).toMatch(/retry\(3.*Math\.round/s);
  const { hunks } = listHunks(shop.project, agent.id, { paths: [CHECKOUT] });
  expect(hunks).toMatchObject([{ accepted: true, undone: false }, { undone: true }]);

  await click("Redo", page.locator(".toast"));
  await agree();
  expect(shop.read(CHECKOUT)).toContain("Math.floor");

  await page.keyboard.press("]");
  await see("h2", "Changes in prompt 2");
  await see(".prompt.selected");
  await page.keyboard.press("]");
  await see("h2", "Changes in step 4");
  await click("Undo file", file(".env"));
  await agree();
  await see('[data-path=".env"] .standing', "Undone");
  await see('[data-path="package.json"] .standing', "Standing");
  await page.reload();
  await click("Undo step 4");
  await agree();
  expect(shop.snapshot()).toMatchObject({ ".env": start[".env"], "package.json": start["package.json"] });

  await follow("Prompt 2");
  await click("Keep prompt 2");
  await see(".toast", "Kept prompt 2");
  expect((await status(shop.project)).prompts.map(({ prompt }) => prompt)).not.toContain(2);
  await follow("Prompt 1");
  await click("Undo prompt 1");
  await agree();
  expect(shop.snapshot()[CHECKOUT]).toBe(start[CHECKOUT]);
  expect(existsSync(join(shop.root, "test/retry.test.ts"))).toBe(true);
  expect(listRuns(shop.project).filter(({ kind }) => kind === "rollback")).toHaveLength(5);

  agent.ask("One more thing.");
  await agent.bash("echo later > later.txt");
  await see(".step", "echo later");
  agent.finish();
  expect(trouble).toEqual([]);
});

test("shows a conflict, refuses a preview that has gone stale, and brings back a loss", async () => {
  const shop = shopProject();
  shop.write({ "draft.md": "a week of work\n" });
  const agent = await recordRetry(shop);
  await agent.bash("echo 'git clean -fq draft.md' > tidy.sh; sh tidy.sh");
  agent.finish();
  shop.write({ [CHECKOUT]: shop.read(CHECKOUT).replace("Math.floor", "Math.ceil") });
  const { page, see, file, follow, click, agree } = await openUi(shop.store);
  await follow("Retry failed card payments");

  await click("Undo hunk", page.locator(".hunk", { hasText: "Math.floor" }));
  await see("dialog .troubles", CHECKOUT);
  expect(await page.locator("dialog .primary").count()).toBe(0);
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.keyboard.press("Escape");

  await click("Undo hunk", file(CHECKOUT).locator(".hunk").first());
  await see("dialog .primary");
  shop.write({ [CHECKOUT]: shop.read(CHECKOUT).replace("...receipt", "...mine") });
  await page.click("dialog .primary");
  await see("dialog [role=alert]", "changed since the preview");
  expect(shop.read(CHECKOUT)).toContain("retry(3");
  await page.keyboard.press("Escape");

  await click("Undo step 6", page.getByRole("region", { name: "Losses" }));
  await agree();
  await see("[aria-label=Losses] .standing", "Undone");
  expect(shop.read("draft.md")).toBe("a week of work\n");
});

test("search and blame lead to the prompt, a file shows at any step, and two runs stand side by side", async () => {
  const shop = shopProject();
  const first = await startAgent(shop, "Call the gateway");
  await first.bash("echo ready");
  first.finish();
  (await recordRetry(shop)).finish();
  const { page, trouble, see, file, follow } = await openUi(shop.store);

  await follow("Search");
  await page.fill("[name=text]", "gateway times out");
  await page.keyboard.press("Enter");
  await follow("Checkout fails when");
  await see("h2", "Changes in prompt 1");

  await file(CHECKOUT).getByRole("link", { name: "View" }).click();
  await see(".listing", "Math.floor");
  await page.getByRole("slider").press("ArrowLeft");
  await see(".listing", "Math.round");
  await page.reload();
  await see(".slider", "After step 2");
  await follow("Files");
  await follow(".env");
  await see("h2", "Sensitive content is masked");

  await follow(/^Blame$/);
  await page.fill("[name=path]", CHECKOUT);
  await page.keyboard.press("Enter");
  await page.locator(".blame li", { hasText: "Math.floor" }).getByRole("link").click();
  await see(".selection", "Edit in prompt 1");

  await follow("Compare with another run");
  await page.selectOption("[name=baseline]", first.id);
  await see(".verdict", "The runs differ");
  await page.locator("details.call", { hasText: "payments/retry.ts" }).locator("summary").click();
  await see("details.call .text:visible", "attempts - 1");
  expect(trouble).toEqual([]);
});

test("every one of 500 files has its diff, no cut hides a change, and a long call opens in full", async () => {
  const lines = (count, word) => Array.from({ length: count }, (_, at) => `${word}(${at});\n`).join("");
  const files = (word) => ({
    "big.js": lines(600, word),
    "long.txt": `${"x ".repeat(900)}${word}${" y".repeat(900)}\n`,
    ...Object.fromEntries(Array.from({ length: 498 }, (_, at) => [`many/${at}.js`, lines(7, word + at)])),
  });
  const bench = makeWorkbench({ "agentdiff.yaml": "version: 2\n", ...files("before") });
  // The calls are only recorded, and never run.
  const fetching = async (host, work = () => {}) => {
    const agent = await startAgent(bench, `Fetch from ${host}`);
    const { end } = await agent.begin("Bash", { command: `curl https://${host}/${"a".repeat(300)}/end` });
    work();
    await end();
    return agent.finish().run_id;
  };
  const first = await fetching("one.example");
  const second = await fetching("two.example", () => bench.write(files("after")));
  const { page, see, file, follow, click, agree } = await openUi(bench.store);
  await follow("Fetch from two.example");
  await see('[data-path="long.txt"] .added .word', "after");
  expect(await file("big.js").locator(".line.added").count()).toBe(600);
  await file("big.js").locator(".line").nth(900).scrollIntoViewIfNeeded();
  expect((await file("big.js").locator("summary").boundingBox()).y).toBe(0);
  await click("Collapse all");
  for (let shown = 25; shown < 500; shown += 100) {
    await page.click("button.wide");
    await page.waitForFunction((last) => document.querySelectorAll(".file").length > last, shown);
  }
  expect(await page.locator(".file .diff").count()).toBe(500);

  await page.reload();
  await click("Undo all");
  await see("dialog .planned", "long.txt");
  expect(await page.locator("dialog details:not([open]) summary").allInnerTexts()).toEqual([
    expect.stringContaining("big.js"),
  ]);
  await page.keyboard.press("Escape");
  await bench.undo({ run_id: second }, { paths: ["long.txt"] });
  await follow("Runs");
  await page.locator(".runs a", { hasText: "“Fetch from two.example”" }).click();
  await click("Redo all");
  await agree();
  expect(bench.read("long.txt")).toContain("after");

  await follow("Compare");
  await page.selectOption("[name=baseline]", first);
  await page.selectOption("[name=candidate]", second);
  await see(".verdict", "New host two.example");
  await page.locator("details.call summary").last().click();
  await see("details.call .text:visible", "a/end");
});

test("says what to do without a token, at a wrong address, and when the server stops", async () => {
  const shop = shopProject();
  (await recordRetry(shop)).finish();
  const { ui, page, origin, see, follow } = await openUi(shop.store);
  await follow("Retry failed card payments");
  await see(".file");
  const address = page.url();
  expect(address).not.toContain("token");

  const { page: stranger } = await openPage(browser, address, origin);
  await stranger.getByText("Open the whole address that").waitFor();
  expect(await stranger.innerText("body")).not.toContain("Retry");
  expect(await accessibilityFaults(stranger)).toEqual([]);

  await page.goto(address.replace(/run=.*/, "run=0000"));
  await see("[role=alert]", 'No run fits "0000"');
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.goto(`${address}&step=99`);
  await see("[role=alert]", "no step 99");
  await page.goto(address);
  await see(".file");
  await page.evaluate(() => scrollTo(0, 600));
  expect(await ui.stop()).toBe(0);
  await see("[role=alert]", "The server has stopped");
  expect((await page.getByRole("alert").boundingBox()).y).toBeGreaterThan(0);
  expect(await accessibilityFaults(page)).toEqual([]);
  expect(await page.locator(".file").count()).toBe(5);
});

test("recorded text stays text, fits a phone, and a file with a hostile name can be undone", async () => {
  const bench = makeWorkbench();
  await recordHostile(bench);
  const { page, trouble, see, click, agree } = await openUi(bench.store, NARROW);
  await page.click(".runs a");
  await see(".file");
  await page.click(".step > a");
  await see(".selection");
  expect(await page.textContent("h1")).toBe(
    `</script></style><img src=x onerror=alert(1)>"'&amp;\\u202e\\x1b[31m`,
  );
  expect(await page.locator("main :is(img, b b, script, style)").count()).toBe(0);
  expect(await page.innerText("body")).not.toContain("\u202e");
  expect(await overflowing(page)).toEqual([]);
  await click("Undo file", page.locator('.file[data-path^="-"]'));
  await agree();
  expect(existsSync(join(bench.root, HOSTILE_PATH))).toBe(false);
  expect(trouble).toEqual([]);
});
