// What sets one agent apart from the others. Each has a file in `profiles/`, and all other code is shared.
import type { JsonObject } from "../../../journal/base/exact-json.js";
import type { Caller } from "./caller.js";
import type { HookEvent, HookInput } from "./common-form.js";
import type { HookOutput } from "./output.js";

export interface AgentProfile {
  /** Its names on the PATH. */
  programs: readonly string[];
  settings: SettingsProfile;
  /** The events that are hooked, under the agent's own names, and what each is in the common form. */
  events: Readonly<Record<string, HookEvent>>;
  /** Whether a payload is surely this agent's, whichever agent's settings started the hook. */
  recognizes?: (payload: JsonObject) => boolean;
  /** The keys in which a payload differs from the common form, which is Claude Code's. */
  translate?: (payload: JsonObject, env: NodeJS.ProcessEnv) => JsonObject;
  /** What is printed for the agent, if that is not the common form. */
  answer?: (output: HookOutput) => JsonObject | undefined;
  /** Whether it will put a question about this call to the person. If not, the call is refused. */
  canAsk: (input: HookInput, caller: Caller) => boolean;
  /** It does not show what a failed hook wrote to standard error, so the cause is also printed as a refusal. */
  hidesErrors?: true;
  /** The variable that names the folder in which the conversation began. */
  projectVariable?: string;
  /** Its calls have no ids, and are paired with their results by name and arguments. */
  lacksCallIds?: true;
  /** It reports the end of each batch of calls. */
  endsBatches?: true;
  /** Undefined for a tool that is judged by its name and arguments, as most are. */
  roleOf: (tool: string) => ToolRole | undefined;
  log?: LogProfile;
}

/** A skill can run commands or start a sub-agent. The others write nothing: a sub-agent's calls fire hooks of their own. */
export type ToolRole = "subagent" | "skill" | "task-stopper" | "bookkeeping";

/** `local` is Claude Code's file for one person's settings in one project. */
export type SettingsScope = "project" | "local" | "user";

export interface SettingsProfile {
  /** The folder of the settings that hold for every project. */
  userFolder: () => string;
  /** The user's file lies in that folder, and the others in a project. */
  files: { project: string; user: string; local?: string };
  /** A path in a project which shows that the agent is used there. */
  marker: string;
  /** How the file holds hooks: for each event in groups or in a list, or as a plugin's code. */
  layout: "groups" | "list" | "plugin";
  /** The files in which it accepts comments. */
  commentedFiles?: RegExp;
  /** It cannot read hooks from a file with a byte-order mark, or in UTF-16. */
  needsPlainUtf8?: true;
  /** What stands in the file for one event. */
  entry?: (event: HookEvent, command: string) => { timeout: number } & JsonObject;
  /** Hooks without these still record and judge every call. */
  optionalEvents?: readonly string[];
  /** The folders whose file of this scope it loads when it starts in `folder`. */
  foldersLoaded: (folder: string, scope: SettingsScope) => string[];
  /** The folder in which `init` installs, if that is not the project's root. */
  initFolder?: (root: string) => string;
  /** Completes what `init` has installed in a folder, and returns a note. */
  afterInit?: (folder: string) => string | undefined;
  /** The scopes of Claude Code's settings whose hooks it runs too. */
  borrows?: readonly SettingsScope[];
  /** What the user must do before new hooks run. */
  advice?: string;
  /** Other files that can switch hooks off or hold what the user trusts, placed as `files` are. */
  switches?: { project: readonly string[]; user: readonly string[] };
  /** What switches the hooks off. It gets each file that the agent loads, the nearest first and the user's last. */
  switchedOff?: (files: readonly SettingsFile[]) => string | undefined;
  /** Why it skips these hooks in `folder` until the user agrees to them. */
  untrusted?: (files: readonly SettingsFile[], folder: string) => string | undefined;
}

export interface SettingsFile {
  path: string;
  settings: JsonObject;
  hooks: OwnHook[];
}

/** One of our hooks in a settings file. */
export interface OwnHook {
  event: string;
  /** Its place among the event's hooks: a group and an index, or only an index. */
  place: number[];
  command: string;
  timeout?: unknown;
  /** The key that keeps it from judging every call before it runs, if any. */
  narrowedBy?: string | undefined;
}

/** Hooks leave out token counts, and say nothing of a call that was refused. The agent's own log has both. */
export interface LogProfile {
  /** What the last lines of the log say became of a call. */
  statusesOf: (lines: readonly string[], callId: string) => (LogStatus | undefined)[];
  /** Finds the lines that `responseIn` must see. */
  usageLines: RegExp;
  /** A response may be logged several times. A record with only a model names that of the next responses. */
  responseIn: (record: JsonObject) => { id?: unknown; counts?: unknown; model?: unknown };
  subagentFolder?: (path: string, session: string) => string;
  /** The turn's answer, for an agent whose hooks leave it out. */
  answerOf?: (input: HookInput) => Promise<string | undefined>;
  /** The API error with which the log ends, if it does. */
  lastError?: (lines: readonly string[]) => string | undefined;
}

/** `refused` is a call that was answered without having run, and `yielded` one that the agent left running. */
export type LogStatus = "ok" | "error" | "refused" | "interrupted" | "yielded";
