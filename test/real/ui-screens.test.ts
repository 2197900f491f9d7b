// Every screen of the live page, in light and dark and on a phone. PICTURES names a folder for their screenshots.
import { execFileSync } from "node:child_process";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CHECKOUT, recordDemo } from "../support/demo-projects.js";
import { REPOSITORY } from "../support/project.js";
import { SAMPLE_SECRET } from "../support/sample-session.js";
import { startUi } from "../support/ui.js";
import { accessibilityFaults, launchBrowser, NARROW, openPage, overflowing } from "./support/browser.js";

const WIDE = { viewport: { width: 1360, height: 900 } };
let browser;
let demo;
let ui;

beforeAll(async () => {
  [browser, demo] = await Promise.all([launchBrowser(), recordDemo()]);
  ui = await startUi(demo.shop.store);
});
afterAll(async () => {
  demo?.agent.finish();
  await Promise.all([browser?.close(), ui?.stop()]);
});

const follow = (page, name) => page.getByRole("link", { name }).first().click();

/** Each goes on from the one before, and ends with what shows that the screen is complete. */
const SCREENS = {
  home: async () => ".runs",
  run: (page) => follow(page, "Retry failed card payments").then(() => ".hunk"),
  step: (page) => follow(page, "sh scripts/setup.sh").then(() => ".selection"),
  preview: (page) =>
    page
      .getByRole("button", { name: "Undo step 4" })
      .click()
      .then(() => "dialog .diff"),
  async file(page) {
    await page.keyboard.press("Escape");
    await follow(page, "Prompt 1");
    await page.locator(`[data-path="${CHECKOUT}"]`).getByRole("link", { name: "View" }).click();
    return ".listing";
  },
  blame: (page) => follow(page, "Blame it as it is now").then(() => ".blame"),
  async compare(page) {
    await follow(page, "Compare");
    await page.selectOption("[name=baseline]", { index: 2 });
    await page.selectOption("[name=candidate]", { index: 1 });
    return ".comparison";
  },
  async search(page) {
    await follow(page, "Search");
    await page.fill("[name=text]", "upgrade notes");
    await page.keyboard.press("Enter");
    return ".runs";
  },
};

test.each([["light", WIDE], ["dark", NARROW], ...(process.env.PICTURES ? [["dark", WIDE]] : [])])(
  "in %s at %j, each screen passes axe, fits, and is silent",
  async (colorScheme: string, screen) => {
    const { page, trouble } = await openPage(browser, ui.url, new URL(ui.url).origin, {
      colorScheme,
      ...screen,
    });
    for (const [name, reach] of Object.entries(SCREENS)) {
      await page.waitForSelector(await reach(page));
      const path = `${process.env.PICTURES}/${name}-${colorScheme}-${screen.viewport.width}.png`;
      if (process.env.PICTURES) await page.screenshot({ path, fullPage: name !== "preview" });
      expect.soft([...(await accessibilityFaults(page)), ...(await overflowing(page))], name).toEqual([]);
      expect(await page.content()).not.toContain(SAMPLE_SECRET);
    }
    expect(trouble).toEqual([]);
  },
);

test("the picture for the README is small, and shows no path of the machine that took it", async () => {
  const { page } = await openPage(browser, ui.url, ui.url, { viewport: { width: 1280, height: 960 } });
  await follow(page, "Retry failed card payments");
  await follow(page, "Prompt 1");
  await page.waitForSelector(".selection");
  await page.evaluate(() => scrollTo(0, 0));
  await page.mouse.move(0, 0);
  expect(await page.innerText("body")).not.toContain(demo.shop.base);
  const path = join(REPOSITORY, "docs/images/review.png");
  if (process.env.UPDATE_PICTURE)
    writeFileSync(
      path,
      execFileSync("pngquant", ["--strip", "--nofs", "-"], { input: await page.screenshot() }),
    );
  expect(statSync(path).size).toBeLessThan(200_000);
});
