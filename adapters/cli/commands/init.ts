import { homedir } from "node:os";
import { relative } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { JournalError } from "../../../journal/base/errors.js";
import { storeHome } from "../../../journal/base/location.js";
import { isWithin } from "../../../journal/base/paths.js";
import { escapeLine } from "../../../journal/base/text.js";
import { findRoot } from "../../../journal/capture/root.js";
import { refuseHomeOrFilesystemRoot } from "../../../journal/capture/size-limits.js";
import { AGENT_NAMES, AGENTS, type Agent, isAgent } from "../../../journal/recording/agents.js";
import { networkFilesystemWarning } from "../../../journal/storage/network-filesystem.js";
import type { HookInstallation } from "../../agents/hooks/install.js";
import { findAgents, setUpHooks } from "../../agents/hooks/set-up.js";
import { type PolicySetUp, setUpPolicy } from "../../system/policy-file/set-up.js";
import { reportError } from "../exit.js";
import { type CommonOptions, commaList, defineCommand, present } from "../options.js";

interface InitFlags extends CommonOptions {
  agent?: Agent[];
  user?: boolean;
  hooks: boolean;
}

interface SetUp {
  /** Null with `--user`. */
  root: string | null;
  policy: PolicySetUp;
  hooks: HookInstallation[];
  notes: string[];
}

export function register(program: Command): void {
  defineCommand(
    program,
    "init",
    "set up the everyday policy, and hooks for the agents that you use",
    "agentdiff init",
  )
    .option("--agent <name>", `only this agent, found or not (repeatable): ${AGENTS.join(", ")}`, agentList)
    .option("--user", "do it once for all your projects")
    .option("--no-hooks", "write only the policy")
    .action(init);
}

function agentList(text: string, earlier: readonly Agent[] = []): Agent[] {
  const names = commaList(text.toLowerCase());
  if (names.length === 0 || !names.every(isAgent))
    throw new InvalidArgumentError(`Give one of ${AGENTS.join(", ")}.`);
  return [...new Set([...earlier, ...names])];
}

async function init(flags: InitFlags): Promise<void> {
  const root = flags.user ? undefined : projectRoot(flags.root);
  const policy = await setUpPolicy(root);
  const agents = flags.hooks ? (flags.agent ?? findAgents(root)) : [];
  const outcomes = agents.map((agent) => trySetUpHooks(agent, root, flags.store));
  const none = `No agent was found, so no hooks were installed. Name one with --agent (${AGENTS.join(", ")}), or wrap any command with "agentdiff run".`;
  const result: SetUp = {
    root: root ?? null,
    policy,
    hooks: outcomes.filter((outcome) => typeof outcome !== "string"),
    notes:
      flags.hooks && agents.length === 0 ? [none] : outcomes.filter((outcome) => typeof outcome === "string"),
  };
  const warning = networkFilesystemWarning(storeHome(flags.store));
  if (warning) result.notes.push(warning);
  present(flags, result, (done) => summarize(done).map(escapeLine));
}

/** One agent's unusable settings fail the command, but leave the other agents their hooks and the user the summary. */
function trySetUpHooks(
  agent: Agent,
  root: string | undefined,
  store: string | undefined,
): HookInstallation | string {
  try {
    return setUpHooks(agent, root, store);
  } catch (error) {
    if (!(error instanceof JournalError)) throw error;
    process.exitCode = reportError("agentdiff", error);
    return `${AGENT_NAMES[agent]}: the hooks could not be installed.`;
  }
}

function projectRoot(given: string | undefined): string {
  const root = findRoot(given);
  try {
    refuseHomeOrFilesystemRoot(root);
  } catch (cause) {
    const hint = 'Run this in a project, or "agentdiff init --user" for all of them.';
    throw new JournalError("usage", `${root} is no project.`, { hint, cause });
  }
  return root;
}

function summarize({ root, policy, hooks, notes }: SetUp): string[] {
  const shown = (path: string): string => {
    if (root !== null && isWithin(path, root)) return relative(root, path);
    return isWithin(path, homedir()) ? `~/${relative(homedir(), path)}` : path;
  };
  const file = shown(policy.path);
  const onPolicy = policy.written
    ? [
        `Wrote ${file}: ordinary work passes, and you are asked about what cannot be undone.${root === null ? " A project's own policy wins over it." : " Commit it, so that no git clean removes it."}`,
        `Backups expire after ${policy.keep_days} days. "retention" in that file says so.`,
      ]
    : [
        policy.version === 1
          ? `Kept ${file}, a version 1 policy, which asks nothing. "agentdiff policy init --preset everyday --force" replaces it.`
          : `Kept the policy in ${file}.`,
        ...policy.warnings,
      ];
  const onHooks = hooks.flatMap(({ agent, path, changed, notes: own }) => [
    `${AGENT_NAMES[agent]}: hooks ${changed ? "installed" : "were already"} in ${shown(path)}.`,
    ...own.map((note) => `  ${note}`),
  ]);
  const next =
    hooks.length > 0
      ? ['Now work as always. "agentdiff status" shows what agents did, and "agentdiff undo" takes it back.']
      : [];
  return [...onPolicy, ...onHooks, ...notes, ...next];
}
