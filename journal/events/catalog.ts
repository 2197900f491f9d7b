import type * as z from "zod";
import { askEvents } from "./ask.js";
import { processEvents } from "./process.js";
import { rollbackEvents } from "./rollback.js";
import { runEvents } from "./run.js";
import { storeEvents } from "./store.js";
import { transcriptEvents } from "./transcript.js";
import { workspaceEvents } from "./workspace.js";

const catalog = {
  ...runEvents,
  ...workspaceEvents,
  ...processEvents,
  ...transcriptEvents,
  ...rollbackEvents,
  ...askEvents,
  ...storeEvents,
};

export type EventType = keyof typeof catalog;
export type EventData = { [Type in EventType]: z.infer<(typeof catalog)[Type]> };

/** The schema of each event's data. */
export const EVENT_SCHEMAS: { [Type in EventType]: z.ZodType<EventData[Type]> } = catalog;

/** Every type is at its first version. A type may gain optional fields without a new one. */
export const EVENT_VERSION = 1;

/** An event before it is appended. Of the drafts that share a `key` in a stream, only the first is kept. */
export type Draft<Types extends EventType = EventType> = {
  [Type in Types]: { type: Type; data: EventData[Type]; key?: string };
}[Types];

/** `reported` is what an agent or a model said, and is never trusted. `observed` is what we saw or did. */
export type Source = "observed" | "reported";

export function sourceOf(type: EventType): Source {
  return Object.hasOwn(transcriptEvents, type) || type === "answer.settled" ? "reported" : "observed";
}

export function isEventType(type: string): type is EventType {
  return Object.hasOwn(catalog, type);
}
