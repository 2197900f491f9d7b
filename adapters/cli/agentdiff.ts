import * as z from "zod";
import { allowHeapTuning } from "../../journal/base/heap.js";
import { isAgent } from "../../journal/recording/agents.js";
import { reportError } from "./exit.js";

/** These commands parse too few values to justify the time that zod takes to compile each schema. */
const JITLESS_COMMANDS = new Set([
  "run",
  "hooks",
  "runs",
  "rollback",
  "redo",
  "undo",
  "status",
  "accept",
  "inspect",
  "steps",
  "diff",
  "show",
  "restore",
]);

async function main(args: readonly string[]): Promise<void> {
  const [command = "", action, agent, ...flags] = args;
  // The page's server holds whole runs on purpose, and collecting more often only slows their loading.
  if (command !== "ui") allowHeapTuning();
  z.config({ jitless: JITLESS_COMMANDS.has(command) });
  // A hook runs around every tool call, and its usual line needs no parser to be loaded.
  const [flag, store] = flags;
  const isPlain = flags.length === 0 || (flags.length === 2 && flag === "--store");
  if (command === "hooks" && action === "handle" && isAgent(agent) && isPlain)
    return (await import("./hook.js")).answerHook(agent, { store });
  // Only a hook gives this line, to start the resident recorder.
  if (command === "daemon" && action === "serve" && agent && flag)
    return (await import("../agents/daemon/serve.js")).serveProject(
      { root: agent, home: flag },
      process.argv[1] ?? "",
    );
  return (await import("./dispatch.js")).dispatch(args);
}

main(process.argv.slice(2)).catch((error: unknown) => {
  process.exitCode = reportError("agentdiff", error);
});
