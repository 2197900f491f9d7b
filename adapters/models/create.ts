import type { Provider } from "../../cortex/provider.js";
import { anthropicApi } from "./anthropic-api.js";
import { API_PROVIDERS, type ProviderName } from "./catalog.js";
import { claudeCli } from "./claude-cli.js";
import { codexCli } from "./codex-cli.js";
import { type PreparedRequest, runWithTimeout } from "./exchange.js";
import { TransportError } from "./faults.js";
import { ollamaApi } from "./ollama-api.js";
import { ollamaCli } from "./ollama-cli.js";
import { openaiApi } from "./openai-api.js";
import { openaiChat } from "./openai-chat.js";
import { checkCall, type ProviderCall, type ProviderOptions } from "./settings.js";

const TRANSPORTS: Record<ProviderName, (call: ProviderCall) => PreparedRequest> = {
  "anthropic-api": anthropicApi,
  "openai-api": openaiApi,
  "openai-chat": openaiChat,
  "ollama-api": ollamaApi,
  "claude-cli": claudeCli,
  "codex-cli": codexCli,
  "ollama-cli": ollamaCli,
};

/** Throws a usage error for options that the provider cannot honour. Its SDK loads with the first `ask`. */
export function createProvider(options: ProviderOptions): Provider {
  const blank = checkCall(options);
  const prepare = TRANSPORTS[blank.provider];
  // Preparing sends nothing, and finds a missing model or a bad endpoint before the caller does any work.
  prepare(blank);
  return {
    name: blank.provider,
    model: blank.model,
    takesTools: API_PROVIDERS.includes(blank.provider),
    preview: (request) => prepare(checkCall(options, request)).preview,
    async ask(request) {
      const call = checkCall(options, request);
      const prepared = prepare(call);
      return await runWithTimeout(call, async (builder, signal) => {
        await prepared.send(builder, signal);
        if (!builder.hasReplied) throw new TransportError("empty-answer");
        return builder.answer;
      });
    },
  };
}
