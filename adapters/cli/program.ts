import { Command } from "commander";
import { PRODUCT_VERSION } from "../../journal/base/version.js";

type Loader = () => Promise<{ register(program: Command): void }>;

/** The commands under their headings in `--help`. Each one's code loads only when it is named, which keeps start-up short. */
const GROUPS: Record<string, Record<string, Loader>> = {
  Everyday: {
    init: () => import("./commands/init.js"),
    status: () => import("./commands/status.js"),
    ui: () => import("./commands/ui.js"),
    diff: () => import("./commands/diff.js"),
    undo: () => import("./commands/undo.js"),
    redo: () => import("./commands/redo.js"),
    accept: () => import("./commands/accept.js"),
    allow: () => import("./commands/allow.js"),
  },
  "Look closer": {
    runs: () => import("./commands/runs.js"),
    inspect: () => import("./commands/inspect.js"),
    steps: () => import("./commands/steps.js"),
    blame: () => import("./commands/blame.js"),
    show: () => import("./commands/show.js"),
    watch: () => import("./commands/watch.js"),
    events: () => import("./commands/events.js"),
  },
  "Undo more precisely": {
    restore: () => import("./commands/restore.js"),
    hunks: () => import("./commands/hunks.js"),
    rollback: () => import("./commands/rollback.js"),
    recover: () => import("./commands/recover.js"),
    cleanup: () => import("./commands/cleanup.js"),
  },
  "Record and judge": {
    run: () => import("./commands/run.js"),
    policy: () => import("./commands/policy.js"),
    hooks: () => import("./commands/hooks.js"),
    mcp: () => import("./commands/mcp.js"),
    import: () => import("./commands/import.js"),
  },
  Compare: {
    rundiff: () => import("./commands/rundiff.js"),
    evaluate: () => import("./commands/evaluate.js"),
  },
  "Learn from past runs": {
    ask: () => import("./commands/ask.js"),
    cortex: () => import("./commands/cortex.js"),
  },
  Share: {
    report: () => import("./commands/report.js"),
    export: () => import("./commands/export.js"),
    verify: () => import("./commands/verify.js"),
    keys: () => import("./commands/keys.js"),
    push: () => import("./commands/push.js"),
    pull: () => import("./commands/pull.js"),
    action: () => import("./commands/action.js"),
  },
  Maintain: {
    doctor: () => import("./commands/doctor.js"),
    store: () => import("./commands/store.js"),
    daemon: () => import("./commands/daemon.js"),
    replay: () => import("./commands/replay.js"),
    completion: () => import("./commands/completion.js"),
  },
};

const FIRST_STEPS = `
Start with "agentdiff init" in your project, and work with your agent as always.
"agentdiff COMMAND --help" gives a command's flags and an example.`;

/** Builds the `agentdiff` program with the named command, or with all of them. */
export async function buildProgram(name?: string): Promise<Command> {
  const program = new Command("agentdiff")
    .description("Record what an AI agent really changed, judge it, and undo just the damage.")
    .version(PRODUCT_VERSION)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: () => undefined })
    .addHelpText("after", FIRST_STEPS);
  const isKnown = Object.values(GROUPS).some((group) => name !== undefined && Object.hasOwn(group, name));
  for (const [heading, group] of Object.entries(GROUPS)) {
    program.commandsGroup(`${heading}:`);
    for (const [command, load] of Object.entries(group))
      if (!isKnown || command === name) (await load()).register(program);
  }
  // Asked for by name, it joins the last group instead of having a heading of its own.
  return program.helpCommand(true);
}
