import type { Draft } from "./catalog.js";
import type { JournalEvent } from "./envelope.js";
import type { Payload } from "./transcript.js";

/** Arguments up to this length stay in their event, so that a run is still legible after its content expires. */
const INLINE_ARGS = 1024;

/** The key of a write or an edit, a here-document, or the head of a patch. */
const FILE_CONTENT = [
  /"((old|new|file|insert)_?(string|str|text|source|content)|contents?|text|edits|patch|diff)\\?"\s*:/i,
  /<<-?\s*\\{0,2}['"]?\w|\*\*\* (Add|Update) File:|\+\+\+ \S/,
];

export type AnyEvent = Draft | JournalEvent;

/** Returns the event with its payload, if it has one, replaced. */
export function mapPayload<Event extends AnyEvent>(event: Event, map: (payload: Payload) => Payload): Event {
  const known: AnyEvent = event;
  switch (known.type) {
    case "message.recorded":
      return { ...event, data: { ...known.data, content: map(known.data.content) } };
    case "note.recorded":
      return { ...event, data: { ...known.data, content: map(known.data.content) } };
    case "tool.requested":
      return { ...event, data: { ...known.data, args: map(known.data.args) } };
    case "tool.returned":
    case "evidence.fetched":
      return { ...event, data: { ...known.data, result: map(known.data.result) } };
    case "process.ended":
      return known.data.output
        ? { ...event, data: { ...known.data, output: map(known.data.output) } }
        : event;
    case "question.asked":
      return { ...event, data: { ...known.data, prompt: map(known.data.prompt) } };
    case "answer.settled":
      return { ...event, data: { ...known.data, answer: map(known.data.answer) } };
    default:
      return event;
  }
}

/** Moves an event's text to the content store, where it can expire. Events stay small, and stay for good. */
export function storeLargePayload(content: { put(bytes: Buffer): string }, draft: Draft): Draft {
  return mapPayload(draft, (payload) => {
    if (!("text" in payload) || payload.text === "") return payload;
    if (draft.type === "tool.requested" && staysInEvent(payload.text)) return payload;
    const bytes = Buffer.from(payload.text);
    return { blob: content.put(bytes), size: bytes.length };
  });
}

/** Nothing can be taken out of a hashed event, and a capsule must be able to leave file content behind. */
export function staysInEvent(args: string): boolean {
  return args.length <= INLINE_ARGS && !carriesFileContent(args);
}

/** Whether a call's arguments hold text for a file. */
export function carriesFileContent(args: string): boolean {
  return FILE_CONTENT.some((sign) => sign.test(args));
}

/** Brings an event's text back. A payload whose content has expired stays an address. */
export function hydrate<Event extends AnyEvent>(
  content: { has(hash: string): boolean; read(hash: string): Buffer },
  event: Event,
): Event {
  return mapPayload(event, (payload) =>
    "blob" in payload && content.has(payload.blob)
      ? { text: content.read(payload.blob).toString() }
      : payload,
  );
}

/** The address of an event's stowed text. */
export function payloadBlob(event: JournalEvent): string | undefined {
  let blob: string | undefined;
  mapPayload(event, (payload) => {
    if ("blob" in payload) blob = payload.blob;
    return payload;
  });
  return blob;
}
