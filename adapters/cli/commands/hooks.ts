import { Argument, type Command, Option } from "commander";
import { escapeLine } from "../../../journal/base/text.js";
import { findRoot } from "../../../journal/capture/root.js";
import { AGENT_NAMES, AGENTS, type Agent } from "../../../journal/recording/agents.js";
import { hookCommand } from "../../agents/daemon/hook-command.js";
import type { HookInstallation, HookSite } from "../../agents/hooks/install.js";
import { type CommonOptions, defineCommand, present } from "../options.js";

interface SiteFlags extends CommonOptions {
  local?: boolean;
  user?: boolean;
}

export function register(program: Command): void {
  const hooks = program
    .command("hooks")
    .description("record and judge each tool call of a coding agent")
    .addHelpText("after", "\nExample:\n  agentdiff hooks install claude");
  const define = (name: string, description: string): Command =>
    defineCommand(hooks, name, description, `agentdiff hooks ${name} claude`).addArgument(
      new Argument("<agent>", "the coding agent").choices(AGENTS),
    );
  const withSite = (command: Command): Command =>
    command
      .addOption(
        new Option("--local", "use .claude/settings.local.json, which is not shared").conflicts("user"),
      )
      .option("--user", "use the settings in your home folder, which hold for every project");

  withSite(define("install", "add the hooks to the agent's settings, and keep all else")).action(install);
  withSite(define("uninstall", "take the hooks out again")).action(uninstall);
  define("handle", "answer the hook event on standard input (the agent runs this)").action(
    async (agent: Agent, flags: CommonOptions) => (await import("../hook.js")).answerHook(agent, flags),
  );
}

async function install(agent: Agent, flags: SiteFlags): Promise<void> {
  const { installHooks } = await import("../../agents/hooks/install.js");
  const result = installHooks(siteOf(agent, flags), hookCommand(agent, flags.store));
  report(flags, result, result.changed ? "are now in" : "were already in");
}

async function uninstall(agent: Agent, flags: SiteFlags): Promise<void> {
  const { hasHooks, uninstallHooks } = await import("../../agents/hooks/install.js");
  const { siteOfInit } = await import("../../agents/hooks/set-up.js");
  const named = siteOf(agent, flags);
  // "agentdiff init" chose the file, so the user cannot be expected to name it.
  const sites = flags.user ? [] : [named, siteOfInit(agent, named.root)];
  const result = uninstallHooks(sites.find(hasHooks) ?? named);
  report(flags, result, result.changed ? "were removed from" : "were not in");
}

function siteOf(agent: Agent, { root, local, user }: SiteFlags): HookSite {
  return { agent, root: findRoot(root), scope: user ? "user" : local ? "local" : "project" };
}

function report(flags: SiteFlags, result: HookInstallation, outcome: string): void {
  present(flags, result, ({ agent, path, notes }) =>
    [`The hooks for ${AGENT_NAMES[agent]} ${outcome} ${path}.`, ...notes].map(escapeLine),
  );
}
