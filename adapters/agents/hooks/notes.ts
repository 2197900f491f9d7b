// What one hook of a conversation leaves for later ones, apart from its run. Losing it loses nothing recorded.
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { sha256 } from "../../../journal/base/hash.js";
import { readJsonRow, removeRows, writeJsonRow } from "../../../journal/storage/json-rows.js";
import type { Store } from "../../../journal/storage/store.js";
import type { Conversation } from "./conversation.js";

const arrivalSchema = z.object({
  /** A digest of the agent's event. */
  event: z.string(),
  kind: z.enum(["prompt", "result", "turn-end", "other"]),
  /** The agent in whose settings the hook stands. */
  origin: z.string(),
  delivery: z.string(),
  /** Counts the events with this digest, from 0. */
  nth: z.int(),
  id: z.string(),
});
export type Arrival = z.infer<typeof arrivalSchema>;

const notesSchema = z.object({
  /** Claude Code names its model in some hooks only, and the first of them comes before there is a run. */
  model: z.string().optional(),
  /** The roots of the other working trees in which the conversation has a run. */
  roots: z.array(z.string()).optional(),
  /** The hooks that have arrived since the last prompt. */
  arrivals: z.array(arrivalSchema).optional(),
});
type Notes = z.infer<typeof notesSchema>;

export function notesOf(store: Store, conversation: Conversation): Notes {
  return readJsonRow(store, notesSchema, keyOf(conversation)) ?? {};
}

/** Writes only if that changes something. */
export function updateNotes(store: Store, conversation: Conversation, update: (notes: Notes) => Notes): void {
  const notes = notesOf(store, conversation);
  if (isDeepStrictEqual(notes, update(notes))) return;
  store.exclusive(() =>
    store.database.write(() =>
      writeJsonRow(store, keyOf(conversation), update(notesOf(store, conversation))),
    ),
  );
}

export function dropNotes(store: Store, conversation: Conversation): void {
  if (Object.keys(notesOf(store, conversation)).length > 0)
    store.database.write(() => removeRows(store, keyOf(conversation)));
}

function keyOf({ agent, session }: Conversation): string[] {
  return ["conversation notes", agent, sha256(session)];
}
