import * as z from "zod";
import { anything, id, label, ofModel, resultText, usageIn } from "../fields.js";
import { isObject } from "../json.js";
import type { Reader } from "../reader.js";
import { quoted, unknownType } from "../warnings.js";

const messageSchema = z.object({ role: z.enum(["user", "assistant"]), content: z.string() });
const useSchema = z.object({ tool_id: id, tool_name: z.string(), parameters: anything });
const resultSchema = z.object({ tool_id: id, status: label, output: anything, error: anything });

/** The output of `gemini --output-format stream-json`. */
export const geminiStream: Reader = {
  recognises: (record) =>
    (record.type === "init" && "session_id" in record) ||
    ((record.type === "tool_use" || record.type === "tool_result") && "tool_id" in record),
  isLog: true,
  open(builder) {
    let model: unknown;
    return {
      read(record) {
        if (record.type === "message") {
          const { role, content } = messageSchema.parse(record);
          if (role === "user") builder.prompt("user", content);
          else {
            const { texts } = builder.openTurn();
            texts[0] = (texts[0] ?? "") + content;
          }
        } else if (record.type === "tool_use") {
          const use = useSchema.parse(record);
          builder.call(builder.openTurn(), use.tool_id, use.tool_name, use.parameters);
        } else if (record.type === "tool_result") {
          const { tool_id, status, output, error } = resultSchema.parse(record);
          builder.result(
            tool_id,
            resultText(output ?? (isObject(error) ? error.message : error)),
            status === "error" ? "error" : "ok",
          );
        } else if (record.type === "result") builder.total = ofModel(model, usageIn(record.stats));
        else if (record.type === "error")
          builder.warnings.add(`Gemini reported an error: ${quoted(record.message)}`);
        else if (record.type === "init") model = record.model;
        else throw unknownType(record.type);
      },
    };
  },
};
