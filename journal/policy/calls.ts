import { posix } from "node:path";
import type { Decision } from "../events/policy.js";
import type { Verdict } from "../events/run.js";
import type { Surface } from "../events/transcript.js";
import type { Judge } from "./judge.js";
import { BY_NAME, type PathFacts } from "./path-facts.js";
import { builtin } from "./rule-lists.js";

/** What is known of the paths that a call names, each relative to the root or else absolute. */
export interface Surroundings {
  factsOf: (path: string) => PathFacts;
  /** Whether a path outside the root holds nobody's work. */
  isDisposable(path: string): boolean;
  /** Whether a path outside the root is a policy that applies here, or would. */
  isPolicy(path: string): boolean;
}

const UNSEEN: Surroundings = { factsOf: () => BY_NAME, isDisposable: () => false, isPolicy: () => false };

/**
 * The verdicts on the writes and programs that a call declares, before it runs. `root` and `cwd` are
 * absolute. `enforced` is false: the caller sets it if it stops the call.
 */
export function judgeCall(
  judge: Judge,
  root: string,
  cwd: string,
  { writes, programs }: Pick<Surface, "writes" | "programs">,
  around: Surroundings = UNSEEN,
): Verdict[] {
  const paths = new Set(writes.map((path) => subjectOf(root, cwd, path)));
  // `cp x .` names the root, which is no path that a rule could match.
  paths.delete("");
  const onPath = (path: string): Decision =>
    isOutside(path) ? outsideRoot(judge, path, around) : judge.path(path, "preflight", around.factsOf(path));
  return [
    ...[...paths].map((path): Verdict => ({ on: "path", decision: onPath(path), enforced: false })),
    ...programs.map(
      (name): Verdict => ({ on: "program", decision: judge.program(name, "preflight"), enforced: false }),
    ),
  ];
}

/** A declared path as events name it: relative to the root if it lies there, and otherwise absolute. */
export function subjectOf(root: string, cwd: string, path: string): string {
  if (/^~(\/|$)/.test(path)) return path;
  const absolute = posix.resolve(cwd, path);
  const below = posix.relative(root, absolute);
  return below === ".." || below.startsWith("../") ? absolute : below;
}

export function isOutside(subject: string): boolean {
  return /^(\/|~(\/|$))/.test(subject);
}

/** No rule can allow a write outside the root, but one that stops it at any depth holds there too. */
function outsideRoot(judge: Judge, subject: string, around: Surroundings): Decision {
  const decide = (...rule: Parameters<typeof builtin>): Decision =>
    judge.decide(subject, "preflight", builtin(...rule));
  if (around.isPolicy(subject))
    return decide("deny", "policy_file", "the policy decides what later runs may do");
  const segments = subject.split("/").slice(1);
  // With a placeholder as the first folder, only globs that start with `**` match.
  const decision = {
    ...judge.path(["…", ...segments].join("/"), "preflight", around.factsOf(subject)),
    subject,
  };
  const stops = decision.action === "deny" || decision.asked === true;
  if (judge.policy.version === 2 && around.isDisposable(subject) && !(stops && decision.pattern !== null))
    return decide("allow", "disposable", "it is a temporary file, a cache or the agent's own state");
  const settings = [2, 3, 4]
    .map((depth) => judge.path(segments.slice(-depth).join("/"), "preflight"))
    .find(({ rule }) => rule === "builtin.hook_settings");
  if (settings) return { ...settings, subject };
  return stops
    ? decision
    : decide("review", "outside_root", "it lies outside the root, where only what a call names is backed up");
}
