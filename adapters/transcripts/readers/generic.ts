import * as z from "zod";
import { compiledOnUse } from "../../../journal/base/compiled-schema.js";
import type { TranscriptBuilder } from "../builder.js";
import { addUsage, anything, id, label, ofModel, resultText, usageIn } from "../fields.js";
import type { JsonObject } from "../json.js";
import { messageText } from "../message.js";
import type { Reader } from "../reader.js";
import type { Turn } from "../turn.js";
import { NotUnderstood, quoted, unknownType } from "../warnings.js";
import { readChatMessage } from "./openai.js";

const callSchema = compiledOnUse(
  z.object({
    id,
    call_id: id,
    tool: label,
    name: label,
    args: anything,
    arguments: anything,
    input: anything,
    turn: id,
  }),
);
const resultSchema = compiledOnUse(
  z.object({
    id,
    call_id: id,
    tool: label,
    result: anything,
    output: anything,
    content: anything,
    error: anything,
    is_error: anything,
    status: label,
  }),
);

const OWN_TYPES = new Set<unknown>(["tool_call", "tool_result", "final"]);
const FRAME_KEYS = new Set([
  "type",
  "id",
  "call_id",
  "tool",
  "name",
  "turn",
  "status",
  "is_error",
  "timestamp",
]);
const ROLES = new Set<unknown>(["system", "user", "assistant"]);

/** The format to write by hand. Each call is a turn of its own, unless calls in a row name the same `turn`. */
export const generic: Reader = {
  recognises: (record) => OWN_TYPES.has(record.type),
  open(builder) {
    let shared: { name: string; turn: Turn } | undefined;
    const readCall = (record: JsonObject): void => {
      const call = callSchema.parse(record);
      const tool = call.tool ?? call.name;
      if (tool === undefined) throw new NotUnderstood("the call names no tool");
      const turn = shared && shared.name === call.turn ? shared.turn : builder.turn();
      shared = call.turn === undefined ? undefined : { name: call.turn, turn };
      const args = call.args === undefined ? (call.arguments ?? call.input) : call.args;
      if (args === undefined) warnOfStrays(builder, record, "args");
      builder.call(turn, call.id ?? call.call_id, tool, args);
    };
    return {
      read(record) {
        const { type, content = record.text } = record;
        if (type === "tool_call") readCall(record);
        else if (type === "tool_result") readResult(builder, record);
        else if (type === "final") builder.answer(messageText(builder, content));
        else if ("role" in record) readChatMessage(builder, record);
        else if (ROLES.has(type)) readChatMessage(builder, { role: type, content });
        else if (type !== "usage") throw unknownType(type);
        builder.total = addUsage(
          builder.total,
          ofModel(record.model, usageIn(record.usage ?? (type === "usage" ? record : undefined))),
        );
      },
    };
  },
};

function readResult(builder: TranscriptBuilder, record: JsonObject): void {
  const { result, output, content, error, is_error, status, ...call } = resultSchema.parse(record);
  const failed = Boolean(error) || is_error === true || status === "error";
  const value = result === undefined ? (output ?? content ?? error) : result;
  if (value === undefined) warnOfStrays(builder, record, "result");
  builder.result(call.id ?? call.call_id, resultText(value), failed ? "error" : undefined, call.tool);
}

/** Arguments or a result under another key would compare as equal, whatever they are. */
function warnOfStrays(builder: TranscriptBuilder, record: JsonObject, wanted: string): void {
  const strays = Object.keys(record).filter((key) => !FRAME_KEYS.has(key) && record[key] !== null);
  if (strays.length > 0)
    builder.warnings.addUnread(`skipped ${strays.map(quoted).join(", ")} in a record without "${wanted}"`);
}
