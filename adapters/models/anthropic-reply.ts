// Puts a streamed message together again. The API takes a tool's result only after the whole message that called
// it, with its signed thinking.
import * as z from "zod";
import { argumentsOf } from "../../cortex/tools/definitions.js";
import { applyAnthropicEvent } from "./anthropic-events.js";
import { type AnswerBuilder, eventReader } from "./exchange.js";
import { TransportError } from "./faults.js";
import type { Turn } from "./tool-loop.js";

const text = z.string().optional();
const piecesSchema = z.object({ text, thinking: text, signature: text, partial_json: text });
const blockSchema = z.looseObject({ ...piecesSchema.shape, type: z.string(), id: text, name: text });

const readEvent = eventReader(
  z.discriminatedUnion("type", [
    z.object({ type: z.literal("content_block_start"), index: z.int(), content_block: blockSchema }),
    z.object({ type: z.literal("content_block_delta"), index: z.int().default(0), delta: piecesSchema }),
  ]),
);

export function anthropicReply(
  builder: AnswerBuilder,
  hasTools: boolean,
): { read: (event: unknown) => boolean; turn: () => Turn<object> } {
  const blocks = new Map<number, z.infer<typeof blockSchema>>();
  return {
    read(raw) {
      const event = readEvent(raw);
      if (event?.type === "content_block_start") blocks.set(event.index, event.content_block);
      const block = event && blocks.get(event.index);
      if (block && event.type === "content_block_delta") {
        for (const key of piecesSchema.keyof().options)
          if (event.delta[key] !== undefined) block[key] = (block[key] ?? "") + event.delta[key];
      }
      const stop = applyAnthropicEvent(builder, raw);
      if (stop === undefined) return false;
      if (stop === "end_turn" || (stop === "tool_use" && hasTools)) return true;
      throw new TransportError("failed", `the model stopped for the reason "${stop}"`);
    },
    turn() {
      // The API refuses a blank text block, even its own.
      const all = [...blocks.values()].filter((block) => block.type !== "text" || block.text?.trim());
      const content = all.map(({ partial_json = "", ...block }) =>
        block.type === "tool_use" ? { ...block, input: argumentsOf(partial_json) } : block,
      );
      const calls = all
        .filter(({ type }) => type === "tool_use")
        .map(({ id = "", name = "", partial_json = "" }) => ({ id, name, args: partial_json }));
      return { messages: [{ role: "assistant", content }], calls };
    },
  };
}
