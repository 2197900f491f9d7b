// What the providers' APIs have in common.
import * as z from "zod";
import { type JsonObject, jsonText } from "../../../journal/base/exact-json.js";
import type { Usage } from "../../../journal/events/transcript.js";
import { partText } from "../../transcripts/fields.js";

/** A message of a request, or a tool's result. */
export interface RequestItem {
  role: "system" | "user" | "assistant" | "tool";
  text: string;
  /** The call that a result answers. */
  id?: string | undefined;
  name?: string | undefined;
  failed?: boolean | undefined;
}

export interface ModelRequest {
  /** Every field but the messages. */
  settings: JsonObject;
  items: RequestItem[];
}

export interface ModelReply {
  id?: string | undefined;
  model?: string | undefined;
  text: string;
  calls: { id: string | undefined; name: string; args: string }[];
  usage?: Usage | undefined;
  /** Why the model stopped, in the API's own word. Undefined until it has. */
  stop?: string | undefined;
}

/** One wire format. */
export interface ModelApi {
  /** Its name in the journal. For an HTTP API, how its address ends. */
  path: string;
  readRequest(body: JsonObject): ModelRequest;
  /** Adds a whole response, or one frame of a stream, to the reply. Says whether a tool call is now complete. */
  read(reply: ModelReply, frame: JsonObject): boolean;
  write(reply: ModelReply): JsonObject;
  writeStream(reply: ModelReply): JsonObject[];
}

export interface HttpApi extends ModelApi {
  streamType: "text/event-stream" | "application/x-ndjson";
}

/** What follows the model's last reply. The rest of a request is history. */
export function freshItems(items: readonly RequestItem[]): RequestItem[] {
  return items.slice(items.findLastIndex(({ role }) => role === "assistant") + 1);
}

export function roleOf(name: string | undefined): RequestItem["role"] {
  if (name === "system" || name === "developer") return "system";
  if (name === "tool" || name === "function") return "tool";
  return name === "assistant" ? name : "user";
}

export function proseOf(content: unknown): string {
  return Array.isArray(content)
    ? content.flatMap((part) => partText(part) ?? []).join("\n")
    : jsonText(content ?? "");
}

/** A list whose absence, or wrong type, must not fail the application's request. */
export function listOf<Item extends z.ZodType>(item: Item): z.ZodCatch<z.ZodArray<Item>> {
  return z.array(item).catch([]);
}
