// Our hooks in a JSON settings file: finding, adding and removing them, with all else left as it is.
import * as z from "zod";
import { isObject } from "../../../journal/base/exact-json.js";
import type { Agent } from "../../../journal/recording/agents.js";
import { append, type JsonPath, remove } from "./json-edit.js";
import type { OwnHook } from "./profile.js";
import { PROFILES } from "./profiles/index.js";
import { parseSettings, unusable } from "./settings.js";

/** Each of these, if it is set, lets some calls pass unjudged. */
const NARROWING_KEYS = ["matcher", "if", "async", "asyncRewake"];
/** Earlier releases of Gemini CLI kept their switches among the events. */
const NOT_EVENTS = ["enabled", "disabled", "notifications"];

/** A hook, or a group of them. */
const entrySchema = z.looseObject({ hooks: z.array(z.looseObject({})).optional() });
const hooksSchema = z.object({
  hooks: z
    .preprocess(
      (events) =>
        isObject(events)
          ? Object.fromEntries(Object.entries(events).filter(([key]) => !NOT_EVENTS.includes(key)))
          : events,
      z.record(z.string(), z.array(entrySchema)),
    )
    .optional(),
});
type Entries = Record<string, z.infer<typeof entrySchema>[]>;

/** A file, and the agent that it is for. */
export interface HookFile {
  agent: Agent;
  path: string;
}

/** How a kind of file holds hooks. */
export interface HookLayout {
  ownHooks: (file: HookFile, text: string) => OwnHook[];
  withHooks: (file: HookFile, text: string | undefined, command: string) => string;
  /** Undefined if the file was there only for our hooks. */
  withoutHooks: (file: HookFile, text: string) => string | undefined;
}

export const inJson: HookLayout = { ownHooks, withHooks, withoutHooks };

/** Ours are known by their command, wherever the program was when they were installed. */
function ownHooks(file: HookFile, text: string): OwnHook[] {
  const isOwn = new RegExp(`agentdiff[^\\s/]* hooks handle ${file.agent}(\\s|$)`);
  return Object.entries(entriesIn(file, text) ?? {}).flatMap(([event, entries]) =>
    entries.flatMap((entry, at) =>
      (entry.hooks ?? [entry]).flatMap((hook, index) => {
        const { command, timeout } = hook;
        if (typeof command !== "string" || !isOwn.test(command)) return [];
        const narrowedBy = NARROWING_KEYS.find((key) => [entry[key], hook[key]].some(narrows));
        return { event, place: entry.hooks ? [at, index] : [at], command, timeout, narrowedBy };
      }),
    ),
  );
}

function withHooks(file: HookFile, text: string | undefined, command: string): string {
  const { events, settings } = PROFILES[file.agent];
  let edited = text ?? "{}\n";
  if (settings.layout === "list" && !("version" in parseSettings(file.agent, edited, file.path)))
    edited = append(edited, [], 1, "version");
  for (const [event, common] of Object.entries(events)) {
    const hook = settings.entry?.(common, command);
    const [first, second] = ownHooks(file, edited).filter((own) => own.event === event);
    const isCurrent = first?.command === hook?.command && Number(first?.timeout) >= Number(hook?.timeout);
    if (isCurrent && !first?.narrowedBy && !second) continue;
    edited = without(file, edited, (own) => own.event === event);
    const entry = settings.layout === "groups" ? { hooks: [hook] } : hook;
    const entries = entriesIn(file, edited);
    if (!entries) edited = append(edited, [], { [event]: [entry] }, "hooks");
    else if (entries[event]) edited = append(edited, ["hooks", event], entry);
    else edited = append(edited, ["hooks"], [entry], event);
  }
  return edited;
}

function withoutHooks(file: HookFile, text: string): string | undefined {
  const edited = without(file, text, () => true);
  return edited !== text && edited.replace(/\s/g, "") === '{"version":1}' ? undefined : edited;
}

function without(file: HookFile, text: string, isMeant: (hook: OwnHook) => boolean): string {
  const hook = ownHooks(file, text).find(isMeant);
  return hook ? without(file, remove(text, removablePath(file, text, hook)), isMeant) : text;
}

/** The outermost place that holds nothing but this hook. */
function removablePath(file: HookFile, text: string, { event, place: [at = 0, index] }: OwnHook): JsonPath {
  const entries = entriesIn(file, text)?.[event] ?? [];
  if (index !== undefined && entries[at]?.hooks?.length !== 1) return ["hooks", event, at, "hooks", index];
  if (entries.length > 1) return ["hooks", event, at];
  const { hooks } = parseSettings(file.agent, text, file.path);
  return isObject(hooks) && Object.keys(hooks).length > 1 ? ["hooks", event] : ["hooks"];
}

function entriesIn({ agent, path }: HookFile, text: string): Entries | undefined {
  const { data, error } = hooksSchema.safeParse(parseSettings(agent, text, path));
  if (error) throw unusable(path, `has an unexpected value at "${error.issues[0]?.path.join(".")}"`);
  return data.hooks;
}

function narrows(value: unknown): boolean {
  return Boolean(value) && value !== "*" && value !== ".*";
}
