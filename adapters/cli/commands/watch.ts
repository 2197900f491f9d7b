import type { Command } from "commander";
import { lastValueFrom, tap } from "rxjs";
import { Store } from "../../../journal/store.js";
import { followRuns, type Progress } from "../../history/events.js";
import { findProject } from "../../project.js";
import { type CommonOptions, defineCommand, wantsJson } from "../options.js";
import { progressLine } from "../summaries/progress.js";
import { escapeJson, escapeLine, painter, printLines, SCHEMA_VERSION } from "../terminal.js";

export function register(program: Command): void {
  defineCommand(program, "watch", "follow all of the project's runs as they happen", "agentdiff watch")
    .option("--from-start", "begin with the whole history")
    .action(watch);
}

async function watch(flags: CommonOptions & { fromStart?: boolean }): Promise<void> {
  using store = new Store(findProject(flags));
  const paint = painter(flags.color);
  const after = flags.fromStart ? 0 : store.journal.position();
  const show = (progress: Progress): void => {
    const line = wantsJson(flags)
      ? escapeJson(JSON.stringify({ schema_version: SCHEMA_VERSION, ...progress.event }))
      : progressLine(progress, paint);
    if (line) printLines([line]);
  };
  process.stderr.write(`Watching ${escapeLine(store.project.root)}. Ctrl-C stops.\n`);
  await lastValueFrom(followRuns(store, { after, live: true }).pipe(tap(show)));
}
