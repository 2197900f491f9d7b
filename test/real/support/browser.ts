import { execFileSync } from "node:child_process";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { onTestFinished } from "vitest";

export const NARROW = { viewport: { width: 360, height: 740 } };

export function launchBrowser() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  // No name resolves, so that not even a faulty page could reach another host.
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-lcd-text"];
  return chromium.launch({ executablePath, args });
}

/** `trouble` gathers the page's console messages, errors and dialogs, and its requests to anywhere but `home`. */
export async function openPage(browser, url, home, options = {}) {
  const page = await browser.newPage(options);
  onTestFinished(() => page.close());
  page.setDefaultTimeout(90_000);
  const trouble = [];
  page.on("request", (request) => !request.url().startsWith(home) && trouble.push(request.url()));
  page.on("console", (message) => trouble.push(message.text()));
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("dialog", (dialog) => trouble.push(dialog.message()) && dialog.dismiss());
  await page.goto(url);
  return { page, trouble };
}

/** What axe finds wrong, contrast included. */
export async function accessibilityFaults(page) {
  if (!(await page.evaluate("window.axe !== undefined"))) await page.evaluate(axe.source);
  const { violations, passes } = await page.evaluate("axe.run({ preload: false })");
  return [
    ...violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 120)}`)),
    ...(passes.some(({ id }) => id === "color-contrast") ? [] : ["contrast was not checked"]),
  ];
}

/** What reaches past the screen's edge, even if a card clips it. */
export const overflowing = (page) =>
  page.$$eval("body *", (all) =>
    all
      .filter((it) => it.getBoundingClientRect().right > innerWidth + 0.5)
      .map((it) => it.outerHTML.slice(0, 80)),
  );
