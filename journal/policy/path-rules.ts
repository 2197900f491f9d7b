// How a policy of each version judges a change to a path.
import { parentPath } from "../base/paths.js";
import type { Policy, PolicyVersion2 } from "../events/policy.js";
import { isSensitivePath } from "../secrets/sensitive-paths.js";
import { POLICY_NAMES } from "./defaults.js";
import { isDependencyFile } from "./dependency-files.js";
import { isInRepository } from "./git.js";
import { gitSettingsRule } from "./git-settings.js";
import { globList } from "./globs.js";
import type { PathFacts } from "./path-facts.js";
import { builtin, byDefault, globMatcher, type RuleMatch, stricter } from "./rule-lists.js";

export const SECRET_RULE = "builtin.secret_file";

export type PathRules = (path: string, facts: PathFacts) => RuleMatch;

const HOOK_SETTINGS = [
  ".claude/settings.json",
  ".claude/settings.local.json",
  ".codex/hooks.json",
  ".codex/config.toml",
  ".github/hooks/agentdiff.json",
  ".copilot/hooks/agentdiff.json",
  ".opencode/plugins/agentdiff.js",
  ".config/opencode/plugins/agentdiff.js",
];
/** A version 1 policy has always let these be changed, and has no way to take a protection out. */
const LATER_HOOK_SETTINGS = [
  ".gemini/settings.json",
  ".cursor/hooks.json",
  // In each of these, `disableAllHooks` switches Copilot CLI's hooks off.
  ".github/copilot/settings.json",
  ".github/copilot/settings.local.json",
  ".copilot/settings.json",
  ".copilot/config.json",
];

/** `policyPath` is the policy's own file, relative to the root, if it lies inside it. */
export function pathRules(policy: Policy, policyPath: string | null): PathRules {
  const own = ownFiles(policy, policyPath);
  const others = policy.version === 2 ? version2Rules(policy) : version1Rules(policy);
  return (path, facts) => own.get(path.toLowerCase()) ?? others(path, facts);
}

/** Keyed in lower case, since on many filesystems `AgentDiff.yaml` would be read as the policy. */
function ownFiles({ version, filesystem }: Policy, policyPath: string | null): Map<string, RuleMatch> {
  const deny = (name: string, paths: readonly string[], reason: string): [string, RuleMatch][] =>
    paths.map((pattern) => [pattern.toLowerCase(), { ...builtin("deny", name, reason), pattern }]);
  // A wildcard in an exception is meant for something else, and must not switch the recording off.
  const kept = (paths: readonly string[]): string[] =>
    paths.filter((path) => version === 1 || !filesystem.deny.includes(`!${path}`));
  const policies = policyPath === null ? POLICY_NAMES : [...POLICY_NAMES, policyPath];
  const settings = version === 1 ? HOOK_SETTINGS : [...HOOK_SETTINGS, ...LATER_HOOK_SETTINGS];
  return new Map([
    ...deny("policy_file", policies, "the policy decides what later runs may do"),
    ...deny("ignore_file", kept([".agentdiffignore"]), "the ignore file decides what later runs see"),
    ...deny("hook_settings", kept(settings), "the agent's hook settings decide whether it is recorded"),
  ]);
}

function version1Rules({ filesystem: files }: Policy): PathRules {
  const listed = globMatcher("filesystem", [
    ["deny", "deny", files.deny],
    ["review", "review", files.review],
    ["allow_write", "allow", files.allow_write],
  ]);
  return (path) => listed(path) ?? byDefault("filesystem", files.default);
}

function version2Rules({ filesystem: files }: PolicyVersion2): PathRules {
  const listed = globMatcher("filesystem", [
    ["deny", "deny", files.deny],
    ["ask", "ask", files.ask],
    ["review", "review", files.review],
    ["allow_write", "allow", files.allow_write],
  ]);
  const lifted = globList(files.deny.flatMap((glob) => (glob.startsWith("!") ? glob.slice(1) : [])));
  const unlisted: PathRules = (path, facts) => {
    if (isInRepository(path)) return builtin("allow", "git_internal", "it is git's own, and runs no code");
    if (!facts.isIgnored(path, facts.isFolder)) return byDefault("filesystem", files.default);
    return { action: files.ignored, rule: "filesystem.ignored", pattern: null, reason: "git ignores it" };
  };
  return (path, facts) => {
    const match = listed(path);
    const written = match && !isBuildOutput(path, match, facts) ? match : unlisted(path, facts);
    if (lifted(path) >= 0) return written;
    return stricter(written, gitSettingsRule(path, facts) ?? secretRule(path, facts));
  };
}

/** A glob for manifests at any depth does not mean the copies that a build leaves in an ignored folder. */
function isBuildOutput(path: string, { action, pattern }: RuleMatch, facts: PathFacts): boolean {
  const folder = parentPath(path);
  const isAnyManifest = action === "review" && pattern?.startsWith("**/") === true && isDependencyFile(path);
  return isAnyManifest && folder !== "" && facts.isIgnored(folder, true) && facts.isIgnored(path, false);
}

function secretRule(path: string, facts: PathFacts): RuleMatch | undefined {
  const { change, isFolder, removedWith = [] } = facts;
  if (isFolder || !isSensitivePath(path)) return undefined;
  // A folder such as `.secrets` is ignored because of what it holds, and no build makes it again.
  if (removedWith.some((folder) => facts.isIgnored(folder, true) && !isSensitivePath(`${folder}/`)))
    return undefined;
  if (facts.isTracked(path)) return undefined;
  const [action, reason] =
    change === "created"
      ? (["review", "a file for secrets is created"] as const)
      : ([
          "ask",
          `a file of secrets that git does not track is ${change === "deleted" ? change : "changed"}`,
        ] as const);
  return { action, rule: SECRET_RULE, pattern: null, reason };
}
