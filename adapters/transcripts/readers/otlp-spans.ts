import * as z from "zod";
import type { Usage } from "../../../journal/events/transcript.js";
import { anything, count, id, label, resultText, usageOf } from "../fields.js";
import { ExactNumber, isObject, type JsonObject, jsonText, objectsIn, parseEmbedded } from "../json.js";
import { attributesOfEvents } from "./otlp-events.js";
import { inputOf, type Message, outputOf } from "./otlp-messages.js";

const spanSchema = z.object({
  traceId: label,
  spanId: label,
  parentSpanId: label,
  name: label,
  startTimeUnixNano: id,
  attributes: anything,
  events: anything,
  status: z.object({ code: anything, message: label }).nullish(),
});

/** This tool's own traces say how a call ended, in more words than OpenTelemetry has. */
const statusSchema = z
  .enum(["ok", "error", "denied", "paused", "abandoned", "unanswered"])
  .optional()
  .catch(undefined);

const MODEL_OPERATIONS = new Set<unknown>(["chat", "text_completion", "generate_content", "completion"]);

/** What is kept of a span. Inputs replay the whole conversation, so only their new messages are kept. */
export type Span = { id: string; parent: string; start: bigint } & (
  | ModelRequest
  | ToolRun
  | { kind: "agent" | "other" }
);

export interface ModelRequest {
  kind: "model";
  model: string | undefined;
  usage: Usage | undefined;
  input: Message[];
  output: Message | undefined;
}

export interface ToolRun {
  kind: "tool";
  callId: string | undefined;
  tool: string;
  args: unknown;
  result: string | undefined;
  /** Why it failed, if it did. */
  failure: string | undefined;
  status: z.infer<typeof statusSchema>;
}

export function parseSpan(value: unknown): Span {
  const span = spanSchema.parse(value);
  const own = decodePairs(span.attributes);
  const events = objectsIn(span.events).map((event) => ({
    name: jsonText(event.name),
    fields: decodePairs(event.attributes),
  }));
  const attributes = { ...attributesOfEvents(events), ...own };
  const start = /^\d{1,30}$/.test(span.startTimeUnixNano ?? "") ? BigInt(span.startTimeUnixNano ?? 0) : 0n;
  const place = {
    id: `${span.traceId} ${span.spanId}`,
    parent: `${span.traceId} ${span.parentSpanId}`,
    start,
  };
  const operation = attributes["gen_ai.operation.name"] ?? attributes["llm.request.type"];
  if (operation === "execute_tool" || (operation === undefined && "gen_ai.tool.name" in attributes)) {
    // Google ADK adds a span that sums up parallel calls.
    return attributes["gen_ai.tool.name"] === "(merged tools)"
      ? { ...place, kind: "other" }
      : { ...place, ...toolRun(span, attributes) };
  }
  if (MODEL_OPERATIONS.has(operation) || (operation === undefined && "gen_ai.request.model" in attributes)) {
    return { ...place, ...modelRequest(attributes) };
  }
  return { ...place, kind: operation === "invoke_agent" ? "agent" : "other" };
}

function modelRequest(attributes: JsonObject): ModelRequest {
  const tokens = (...names: string[]): number | undefined => {
    const value = names
      .map((name) => attributes[`gen_ai.usage.${name}`])
      .find((found) => found !== undefined);
    return count.parse(jsonText(value));
  };
  return {
    kind: "model",
    model: label.parse(attributes["gen_ai.response.model"] ?? attributes["gen_ai.request.model"]),
    usage: usageOf(tokens("input_tokens", "prompt_tokens"), tokens("output_tokens", "completion_tokens"), {
      cached_input: tokens("cache_read.input_tokens", "cache_read_input_tokens"),
      cache_write: tokens("cache_creation.input_tokens", "cache_creation_input_tokens"),
    }),
    input: inputOf(attributes),
    output: outputOf(attributes),
  };
}

function toolRun({ name, status }: z.infer<typeof spanSchema>, attributes: JsonObject): ToolRun {
  const result =
    attributes["gen_ai.tool.call.result"] ??
    attributes["gcp.vertex.agent.tool_response"] ??
    attributes["output.value"];
  const reply = typeof result === "string" ? parseEmbedded(result) : result;
  const failed =
    status?.code === 2 ||
    status?.code === "STATUS_CODE_ERROR" ||
    "error.type" in attributes ||
    (isObject(reply) && reply.isError === true);
  return {
    kind: "tool",
    callId: id.parse(attributes["gen_ai.tool.call.id"]),
    tool: z.string().parse(attributes["gen_ai.tool.name"] ?? name?.replace(/^execute_tool /, "")),
    args:
      attributes["gen_ai.tool.call.arguments"] ??
      attributes["gcp.vertex.agent.tool_call_args"] ??
      attributes["input.value"],
    result: result === undefined ? undefined : resultText(result),
    status: statusSchema.parse(attributes["agentdiff.call.status"]),
    failure: failed ? status?.message || jsonText(attributes["error.type"]) : undefined,
  };
}

function decodePairs(pairs: unknown): JsonObject {
  return Object.fromEntries(objectsIn(pairs).map(({ key, value }) => [jsonText(key), decode(value)]));
}

function decode(value: unknown): unknown {
  if (!isObject(value)) return undefined;
  if (isObject(value.arrayValue)) return objectsIn(value.arrayValue.values).map(decode);
  if (isObject(value.kvlistValue)) return decodePairs(value.kvlistValue.values);
  // OTLP spells 64-bit integers as strings.
  if (typeof value.intValue === "string" && /^-?\d+$/.test(value.intValue))
    return new ExactNumber(value.intValue);
  return value.stringValue ?? value.intValue ?? value.doubleValue ?? value.boolValue ?? value.bytesValue;
}
