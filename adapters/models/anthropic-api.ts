import { anthropicReply } from "./anthropic-reply.js";
import { ANTHROPIC, baseUrlOf, previewHeaders, withoutForeignHeaders } from "./environment-headers.js";
import type { PreparedRequest } from "./exchange.js";
import { HOSTED_OUTPUT_TOKENS, keySourceOf, readKey, readStream, sdkOptions } from "./http.js";
import { type ModelClient, requirePart } from "./own-client.js";
import { type ProviderCall, requireModel } from "./settings.js";
import { firstMode, runToolLoop, type ToolMode } from "./tool-loop.js";

export function anthropicApi(call: ProviderCall): PreparedRequest {
  const own = call.client && requirePart(call.provider, "Anthropic", call.client.messages);
  const url = `${baseUrlOf(call, ANTHROPIC)}/v1/messages`;
  const tools = call.tools?.definitions.map(({ parameters, ...tool }) => ({
    ...tool,
    input_schema: parameters,
  }));
  const bodyOf = (history: object[], mode: ToolMode): object => ({
    model: requireModel(call),
    max_tokens: call.maxOutputTokens ?? HOSTED_OUTPUT_TOKENS,
    system: call.system,
    messages: [{ role: "user", content: call.prompt }, ...history],
    ...(mode !== "absent" && { tools }),
    ...(mode === "closed" && { tool_choice: { type: "none" } }),
    stream: true,
  });
  return {
    preview: {
      transport: "http",
      url,
      body: bodyOf([], firstMode(call)),
      ...previewHeaders(call, ANTHROPIC),
    },
    async send(builder, signal) {
      const messages = own ?? (await openMessages(call));
      await runToolLoop<object>(call, builder, {
        async send(history, mode) {
          const reply = anthropicReply(builder, mode !== "absent");
          await readStream(
            { url, keySource: keySourceOf(call, ANTHROPIC) },
            () => messages.create(bodyOf(history, mode), { signal }),
            reply.read,
          );
          return reply.turn();
        },
        results: (answered) => [
          {
            role: "user",
            content: answered.map(({ id, result }) => ({
              type: "tool_result",
              tool_use_id: id,
              content: result,
            })),
          },
        ],
      });
    },
  };
}

async function openMessages(call: ProviderCall): Promise<NonNullable<ModelClient["messages"]>> {
  const options = { ...sdkOptions(call, ANTHROPIC), apiKey: readKey(call, ANTHROPIC) };
  const { Anthropic } = await import("@anthropic-ai/sdk");
  const more = { authToken: null, openTelemetry: false, streamIdleTimeout: options.timeout } as const;
  return withoutForeignHeaders(call, ANTHROPIC, () => new Anthropic({ ...options, ...more })).messages;
}
