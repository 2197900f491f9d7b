// A conversation can work in several working trees of a repository, and has a run in each.
import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { jsonText } from "../../../journal/base/exact-json.js";
import { type Project, storeDirectory } from "../../../journal/base/location.js";
import { isWithin } from "../../../journal/base/paths.js";
import { checkoutOf } from "../../../journal/capture/worktrees.js";
import { effectsOf, mayWrite } from "../../../journal/policy/tool-effects/surface.js";
import { isFileTool } from "../../../journal/policy/tool-effects/tools.js";
import { resolvePaths } from "../../../journal/recording/declared.js";
import { wrappingRun } from "../../../journal/recording/wrapping-run.js";
import { answeredCall } from "../../../journal/run/open-calls.js";
import { openProject } from "../../system/open-project.js";
import type { HookInput } from "./common-form.js";
import { type Conversation, joinConversation } from "./conversation.js";
import { notesOf } from "./notes.js";

/** These make and remove the worktree itself, which is seen from the project around it. */
const WORKTREE_TOOLS = /^(Enter|Exit)Worktree$/;

/** The projects that a hook's event is for. `first` is where the conversation began. */
export function route(first: Project, conversation: Conversation, input: HookInput): Project[] {
  const at = (roots: readonly string[]): Project[] => [...new Set(roots)].map((root) => ({ ...first, root }));
  const { hook_event_name: event, tool_use_id = "" } = input;
  if (event === "PreToolUse" || event === "PreShellExecution") return at(rootsOfCall(first.root, input));
  const visited = at(visitedRoots(first, conversation));
  if (event !== "PostToolUse" && event !== "PostToolUseFailure") return visited;
  const waiting = visited.filter(
    (project) => visited.length === 1 || awaits(project, conversation, tool_use_id),
  );
  return waiting.length > 0 ? waiting : at(rootsOfCall(first.root, input));
}

/** A file tool works where its files lie. Any other works in its folder, and wherever else it says it will. */
function rootsOfCall(first: string, { tool_name: tool = "", tool_input, cwd = first }: HookInput): string[] {
  if (WORKTREE_TOOLS.test(tool)) return [first];
  const args = jsonText(tool_input);
  const rootsOf = (paths: readonly string[]): string[] =>
    resolvePaths(resolve(first, cwd), paths, true).flatMap(({ real }) => rootHolding(first, real) ?? []);
  const [here = first] = rootsOf(["."]);
  if (!mayWrite(tool, args)) return [here];
  const effects = effectsOf(tool, args);
  // Removing a worktree changes the folder that holds it.
  const written = resolvePaths(resolve(first, cwd), effects.toSurface().writes, true).map(({ real }) =>
    real === rootHolding(first, real) && real !== here ? join(real, "..") : real,
  );
  const named = rootsOf([...written, ...effects.commands.map((command) => command.cwd || ".")]);
  return isFileTool(tool, args) && named.length > 0 ? named : [here, ...named];
}

/** Undefined for a path that lies neither in the first project nor in another working tree of its repository. */
function rootHolding(first: string, path: string): string | undefined {
  const [home, checkout] = [checkoutOf(first), checkoutOf(path)];
  const isBelow = isWithin(path, first);
  const isRelated = checkout?.commonDir === home?.commonDir || (isBelow && checkout?.linked);
  if (!checkout || checkout.top === home?.top || !isRelated) return isBelow ? first : undefined;
  // A project that is one folder of its repository is the same folder of the other working tree.
  const same = join(checkout.top, home ? relative(home.top, first) : "");
  return isWithin(path, same) ? same : checkout.top;
}

function visitedRoots(first: Project, conversation: Conversation): string[] {
  const roots = new Set([first.root]);
  for (const root of roots) {
    if (!existsSync(storeDirectory({ ...first, root }))) continue;
    using store = openProject({ ...first, root });
    for (const other of notesOf(store, conversation).roots ?? []) roots.add(other);
  }
  return [...roots];
}

/** The ids of the conversation's calls that wait for a result, in all its working trees. */
export function waitingCallIds(first: Project, conversation: Conversation): string[] {
  return visitedRoots(first, conversation).flatMap((root) => {
    using store = openProject({ ...first, root });
    const recorder = wrappingRun(store, conversation.caller.env) ?? joinConversation(store, conversation);
    return recorder?.openCalls().waiting.map(({ call_id }) => call_id) ?? [];
  });
}

function awaits(project: Project, conversation: Conversation, call: string): boolean {
  using store = openProject(project);
  const recorder = joinConversation(store, conversation);
  return recorder !== undefined && answeredCall(recorder.openCalls(), call) !== undefined;
}
