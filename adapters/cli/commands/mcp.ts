import type { Command } from "commander";
import { escapeLine } from "../../../journal/base/text.js";
import { counted } from "../../../journal/base/units.js";
import { findProject } from "../../system/project.js";
import { EXIT } from "../exit.js";
import { type CommonOptions, collect, defineCommand } from "../options.js";
import { warn } from "../terminal.js";

interface ProxyFlags extends CommonOptions {
  task?: string;
  policy?: string;
  allowReview?: boolean;
  allowTool?: string[];
}

export function register(program: Command): void {
  const mcp = program.command("mcp").description("work with Model Context Protocol clients and servers");
  defineCommand(
    mcp,
    "proxy",
    "stand between a client and a stdio server, and judge and record each tool call",
    "agentdiff mcp proxy -- npx -y @modelcontextprotocol/server-filesystem .",
  )
    .usage("[options] -- <argv...>")
    .argument("<argv...>", "the server's program and its arguments, run without a shell")
    .passThroughOptions()
    .option("--task <text>", "what the session is for")
    .option("--policy <file>", "the policy (default: agentdiff.yaml in the root)")
    .option("--allow-review", "let calls for review pass (default: unless the policy file has version 1)")
    .option("--no-allow-review", "refuse calls for review")
    .option("--allow-tool <glob>", "a tool that is not refused for being unknown", collect)
    .action(runProxy);
  defineCommand(
    mcp,
    "serve",
    "offer the project's memory to an agent, as read-only tools over stdio",
    "claude mcp add agentdiff -- agentdiff mcp serve",
  ).action(serve);
}

async function serve(flags: CommonOptions): Promise<void> {
  const { serveMemory } = await import("../../agents/mcp/serve.js");
  serveMemory(findProject(flags), ({ message }) => warn(message));
}

/** Standard output belongs to the protocol, so all that is said here goes to stderr. */
async function runProxy(argv: string[], flags: ProxyFlags): Promise<void> {
  const { proxy } = await import("../../agents/mcp/proxy.js");
  const project = findProject(flags);
  const report = (message: string): void => void process.stderr.write(`agentdiff: ${escapeLine(message)}\n`);
  // A client that dies takes the other end of stderr with it, and the run must still be closed.
  process.stderr.on("error", () => undefined);
  const { task, policy, allowReview, allowTool: allowTools } = flags;
  const cwd = flags.root === undefined ? process.cwd() : project.root;
  const client = { input: process.stdin, output: process.stdout, report };
  const { result, returncode } = await proxy(project, argv, client, {
    task,
    policy,
    allowReview,
    allowTools,
    cwd,
  });
  const changes = counted(result.changes.length, "change");
  report(result.execution_error ?? `Run ${result.run_id}: ${result.status}, ${changes}.`);
  process.exitCode = returncode ?? EXIT.blocked;
}
