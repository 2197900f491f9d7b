import * as z from "zod";
import { anthropicUsage, applyAnthropicEvent, inputTokens } from "./anthropic-events.js";
import { type ClientCommand, programOf, runClient } from "./client.js";
import { type AnswerBuilder, eventReader, type PreparedRequest } from "./exchange.js";
import { classify, TransportError } from "./faults.js";
import { linesOf, parseLine } from "./json-lines.js";
import type { ProviderCall } from "./settings.js";

const STREAMING = ["--print", "--output-format", "stream-json", "--verbose", "--include-partial-messages"];
const NO_TOOLS = ["--tools", "", "--permission-mode", "dontAsk", "--strict-mcp-config"];
const NO_SESSION = ["--no-session-persistence", "--safe-mode", "--disable-slash-commands"];

const resultSchema = z.object({
  type: z.literal("result"),
  is_error: z.boolean(),
  result: z.string().default(""),
  errors: z.array(z.string()).default([]),
  api_error: z.string().nullish(),
  api_error_status: z.number().nullish(),
  stop_reason: z.string().nullish(),
  usage: anthropicUsage,
});

const readEvent = eventReader(
  z.discriminatedUnion("type", [
    z.object({ type: z.literal("stream_event"), event: z.unknown() }),
    resultSchema,
  ]),
);

export function claudeCli(call: ProviderCall): PreparedRequest {
  const model = call.model === undefined ? [] : ["--model", call.model];
  const command: ClientCommand = {
    argv: [
      programOf(call, "claude"),
      ...STREAMING,
      ...NO_TOOLS,
      ...NO_SESSION,
      ...model,
      `--system-prompt=${call.system}`,
    ],
    env: {
      // Otherwise an `@path` in recorded text makes the client read that file and send it along.
      CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
      // The client would retry a rejected key or a rate limit for minutes, and it would look like a timeout.
      CLAUDE_CODE_MAX_RETRIES: "0",
      ...(call.maxOutputTokens !== undefined && {
        CLAUDE_CODE_MAX_OUTPUT_TOKENS: String(call.maxOutputTokens),
      }),
    },
    // The client answers a leading slash itself, as a command, even with commands switched off.
    stdin: call.prompt.replace(/^\s*\//, "Question: /"),
  };
  return {
    preview: { transport: "process", ...command },
    async send(builder, signal) {
      const { result: finished } = await runClient(command, signal, (stdout) => read(builder, stdout));
      if (!finished) throw new TransportError("broken-stream", "the client ended without a result");
    },
  };
}

async function read(builder: AnswerBuilder, stdout: AsyncIterable<string>): Promise<boolean> {
  let finished = false;
  let textIsOpen = false;
  for await (const line of linesOf(stdout)) {
    const event = readEvent(parseLine(line));
    if (event?.type === "stream_event") {
      // The client starts over after a lost connection, but text that was shown cannot be taken back.
      if (textIsOpen && messageStart.safeParse(event.event).success)
        throw new TransportError("broken-stream");
      const before = builder.answer.text.length;
      const stopped = applyAnthropicEvent(builder, event.event) !== undefined;
      textIsOpen = !stopped && (textIsOpen || builder.answer.text.length > before);
    } else if (event) {
      applyResult(builder, event);
      finished = true;
    }
  }
  return finished;
}

const messageStart = z.object({ type: z.literal("message_start") });

function applyResult(builder: AnswerBuilder, event: z.infer<typeof resultSchema>): void {
  if (event.is_error) throw reportedError(event);
  builder.count(inputTokens(event.usage), event.usage?.output_tokens, event.usage);
  // When streaming fails the client asks again without it, and only the result has the text.
  if (builder.answer.text === "") builder.write(event.result);
  if (!builder.answer.text.includes(event.result.trim())) throw new TransportError("broken-stream");
}

function reportedError({
  result,
  errors,
  api_error,
  api_error_status,
  stop_reason,
}: z.infer<typeof resultSchema>): TransportError {
  const detail = [result, ...errors].join(" ");
  if (stop_reason === "refusal") return new TransportError("refusal", detail);
  if (api_error_status === 404) return new TransportError("unknown-model", detail);
  return new TransportError(classify(`${api_error} ${detail}`, api_error_status) ?? "failed", detail);
}
