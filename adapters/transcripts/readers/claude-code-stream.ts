import * as z from "zod";
import { JournalError } from "../../../journal/base/errors.js";
import { nameOf } from "../bytes.js";
import { addUsage, anything, count, label, object, plus, usageIn, usageOf } from "../fields.js";
import type { Reader } from "../reader.js";
import { quoted, unknownType } from "../warnings.js";
import { AnthropicMessages } from "./anthropic.js";
import { readClaudeMessage } from "./claude-code-session.js";

const lineSchema = z.object({ message: object, parent_tool_use_id: label, isSynthetic: anything });
const modelUsageSchema = z
  .object({
    inputTokens: count,
    outputTokens: count,
    cacheReadInputTokens: count,
    cacheCreationInputTokens: count,
  })
  .transform(
    ({
      inputTokens,
      outputTokens,
      cacheReadInputTokens: cached_input,
      cacheCreationInputTokens: cache_write,
    }) =>
      usageOf(plus(inputTokens, plus(cached_input, cache_write)), outputTokens, {
        cached_input,
        cache_write,
      }),
  );
const resultSchema = z.object({
  subtype: label,
  is_error: anything,
  result: label,
  usage: anything,
  modelUsage: z.record(z.string(), modelUsageSchema).optional().catch(undefined),
  num_turns: count,
});

const OWN_TYPES = new Set<unknown>(["system", "user", "assistant", "result"]);
const BOOKKEEPING = new Set<unknown>([
  "auth_status",
  "control_request",
  "control_response",
  "keep_alive",
  "prompt_suggestion",
  "rate_limit_event",
  "stream_event",
  "system",
  "tool_progress",
  "tool_use_summary",
]);

/** The output of `claude -p --output-format stream-json --verbose`, and of the Agent SDK. */
export const claudeCodeStream: Reader = {
  recognises: (record) =>
    OWN_TYPES.has(record.type) && "session_id" in record && ("message" in record || "subtype" in record),
  isLog: true,
  open(builder) {
    const messages = new AnthropicMessages(builder);
    let isClosed = false;
    return {
      read(record) {
        if (record.type === "user" || record.type === "assistant") {
          const line = lineSchema.parse(record);
          const turn = readClaudeMessage(
            builder,
            messages,
            line.message,
            line.parent_tool_use_id,
            line.isSynthetic === true,
          );
          // A line is written before its response ends, so its count of output tokens is far too low.
          if (turn) turn.usage = usageOf(turn.usage?.input, undefined, turn.usage);
          isClosed = false;
        } else if (record.type === "result") {
          const {
            subtype,
            is_error,
            result,
            usage,
            modelUsage = {},
            num_turns = 1,
          } = resultSchema.parse(record);
          if (!builder.lastTurn && num_turns > 1) throw withoutSteps(builder.source);
          if (is_error === true || result === undefined)
            builder.warnings.add(`the run ended without an answer: ${quoted(result ?? subtype)}`);
          else if (result !== "")
            builder.answer(result, builder.lastTurn?.calls.length ? undefined : builder.lastTurn);
          builder.total = addUsage(builder.total, usageIn(usage));
          // These count sub-agents too, and from the start of the process, so the last ones are the run's.
          const models = Object.entries(modelUsage).map(([model, share]) => ({ model, ...share }));
          if (builder.total && models.length > 1) builder.total.models = models;
          isClosed = true;
        } else if (!BOOKKEEPING.has(record.type)) throw unknownType(record.type);
      },
      finish() {
        if (!isClosed && !builder.isEmpty)
          builder.warnings.add("the stream has no closing result, so the run may be incomplete");
      },
    };
  },
};

function withoutSteps(source: string): JournalError {
  return new JournalError(
    "bad-input",
    `${nameOf(source)} holds Claude Code's closing result without its tool calls.`,
    {
      hint: "Record it with --output-format stream-json --verbose.",
    },
  );
}
