import * as z from "zod";
import { compiledOnUse, type Parser } from "../base/compiled-schema.js";
import { JournalError } from "../base/errors.js";
import {
  type Draft,
  EVENT_SCHEMAS,
  type EventData,
  type EventType,
  isEventType,
  sourceOf,
  upcast,
  versionOf,
} from "./catalog.js";

export const envelopeSchema = z.object({
  stream: z.string(),
  index: z.int().nonnegative(),
  type: z.string(),
  v: z.int(),
  at: z.string(),
  source: z.string(),
  key: z.string().optional(),
  data: z.unknown(),
  /** The hash of the stream's previous event. */
  prev: z.string().nullable(),
});

const envelopes = compiledOnUse(envelopeSchema);
const parsers: { [Type in EventType]?: Parser<EventData[Type]> } = {};

/** An event as it is stored and hashed. */
export type Envelope = z.infer<typeof envelopeSchema>;

/** An envelope's exact bytes, with what is known of them from outside. */
export interface EventRecord {
  bytes: Buffer;
  hash: string;
  /** Orders the events of all streams in one store. */
  position: number;
}

/** An event that only a later release understands. */
interface UnknownEvent {
  type: "unknown";
  data: { type: string; v: number };
}

type Stamp = Omit<Envelope, "type" | "data"> & Omit<EventRecord, "bytes">;

/** An event that was read from the journal. `data` has its present shape, whatever the stored version `v`. */
export type JournalEvent = Stamp & (Draft | UnknownEvent);
export type EventOf<Type extends EventType> = Extract<JournalEvent, { type: Type }>;

export function encodeEnvelope(
  draft: Draft,
  place: Pick<Envelope, "stream" | "index" | "at" | "prev">,
): string {
  const { type, key } = draft;
  const checked = EVENT_SCHEMAS[type].safeParse(draft.data);
  if (!checked.success) {
    const cause = z.prettifyError(checked.error).replaceAll(/\s*\n\s*/g, " ");
    throw new JournalError("bad-input", `A ${type} event is not valid: ${cause}.`, {
      hint: "Correct the value; nothing was appended.",
    });
  }
  const { stream, index, at, prev } = place;
  const source = sourceOf(type);
  const envelope: Envelope = {
    stream,
    index,
    type,
    v: versionOf(type),
    at,
    source,
    key,
    data: checked.data,
    prev,
  };
  return JSON.stringify(envelope);
}

/** Returns undefined if the bytes are no envelope at all. */
export function decodeEvent({ bytes, hash, position }: EventRecord): JournalEvent | undefined {
  const envelope = parseEnvelope(bytes);
  if (!envelope) return undefined;
  const { stream, index, type, v, at, source, key, data, prev } = envelope;
  const known = isEventType(type) ? parseData(type, upcast(type, v, data)) : undefined;
  const body: Draft | UnknownEvent = known ?? { type: "unknown", data: { type, v } };
  return Object.assign(body, { stream, index, v, at, source, key, prev, hash, position });
}

function parseEnvelope(bytes: Buffer): Envelope | undefined {
  try {
    return envelopes.parse(JSON.parse(bytes.toString()));
  } catch {
    return undefined;
  }
}

function parseData<Type extends EventType>(type: Type, data: unknown): Draft<Type> | undefined {
  const known: { [Own in Type]?: Parser<EventData[Own]> } = parsers;
  const parser = known[type] ?? compiledOnUse(EVENT_SCHEMAS[type]);
  known[type] = parser;
  const parsed = parser.safeParse(data);
  return parsed.success ? { type, data: parsed.data } : undefined;
}
