import * as z from "zod";
import { count, label, plus, usageOf } from "../fields.js";
import { isObject, objectsIn } from "../json.js";
import type { Reader } from "../reader.js";
import { isAmpResult, isPendingAmpResult } from "./amp-result.js";
import { AnthropicMessages } from "./anthropic.js";

const usageSchema = z.object({
  model: label,
  inputTokens: count,
  outputTokens: count,
  totalInputTokens: count,
  cacheCreationInputTokens: count,
  cacheReadInputTokens: count,
});

/** The messages of an Amp thread: Anthropic's, but for the results and the usage. */
export const amp: Reader = {
  recognises: (record) =>
    "role" in record &&
    (typeof record.messageId === "number" || objectsIn(record.content).some(isAmpResult)) &&
    Array.isArray(record.content),
  isAside: isPendingAmpResult,
  open(builder) {
    const messages = new AnthropicMessages(builder);
    return {
      read(record) {
        const turn = messages.read({ ...record, role: record.role === "info" ? "system" : record.role });
        if (!turn || !isObject(record.usage)) return;
        const usage = usageSchema.parse(record.usage);
        const cached = plus(usage.cacheCreationInputTokens, usage.cacheReadInputTokens);
        turn.usage = usageOf(usage.totalInputTokens ?? plus(usage.inputTokens, cached), usage.outputTokens, {
          cached_input: usage.cacheReadInputTokens,
          cache_write: usage.cacheCreationInputTokens,
        });
        turn.model = usage.model;
      },
    };
  },
};
