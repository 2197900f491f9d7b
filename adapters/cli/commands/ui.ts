import { once } from "node:events";
import type { Command } from "commander";
import { messageOf } from "../../../journal/base/errors.js";
import { SCHEMA_VERSION } from "../../../journal/base/version.js";
import { type CommonOptions, defineCommand, nonNegativeNumber, wantsJson } from "../options.js";
import { printLines, warn } from "../terminal.js";

export function register(program: Command): void {
  defineCommand(
    program,
    "ui",
    "review all projects' runs in a live page, and keep or undo by the hunk",
    "agentdiff ui",
  )
    .option("--port <number>", "the port on 127.0.0.1 (default: a free one)", nonNegativeNumber)
    .option("--no-open", "print the address, and open no browser")
    .action(ui);
}

async function ui(flags: CommonOptions & { port?: number; open: boolean }): Promise<void> {
  const { servePage } = await import("../../web/serve.js");
  const page = await servePage(flags);
  const stopped = Promise.race(["SIGINT", "SIGTERM", "SIGHUP"].map((signal) => once(process, signal)));
  printLines([
    wantsJson(flags) ? JSON.stringify({ schema_version: SCHEMA_VERSION, url: page.url }) : page.url,
  ]);
  process.stderr.write("Whoever has this address can read and undo your runs. Ctrl-C stops.\n");
  if (flags.open)
    await page
      .openBrowser()
      .catch((error: unknown) => warn(`Open the address yourself: ${messageOf(error)}`));
  await stopped;
  await page.close();
}
