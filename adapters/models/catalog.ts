// The providers' names, defaults and abilities. The command line imports this file, so it stays light.
import { JournalError } from "../../journal/base/errors.js";

export const PROVIDER_NAMES = [
  "anthropic-api",
  "openai-api",
  "ollama-api",
  "claude-cli",
  "codex-cli",
  "ollama-cli",
  "openai-chat",
] as const;
export type ProviderName = (typeof PROVIDER_NAMES)[number];

const PROVIDER_ALIASES: ReadonlyMap<string, ProviderName> = new Map([
  ["claude-api", "anthropic-api"],
  ["codex-api", "openai-api"],
]);

/** Ollama has no model that everyone has pulled, and the agent clients have their user's own default. */
export const DEFAULT_MODELS: Partial<Record<ProviderName, string>> = {
  "anthropic-api": "claude-opus-5-6",
  "openai-api": "gpt-5.6-sol",
};

export const DEFAULT_TIMEOUT_SECONDS = 300;

const WITH_KEY: readonly ProviderName[] = ["anthropic-api", "openai-api", "openai-chat"];
export const API_PROVIDERS: readonly ProviderName[] = [...WITH_KEY, "ollama-api"];

/** The settings that only some providers can honour. */
export const OPTIONAL_SETTINGS = [
  {
    key: "endpoint",
    label: "--endpoint",
    providers: [...API_PROVIDERS, "ollama-cli"],
  },
  { key: "executable", label: "--executable", providers: ["claude-cli", "codex-cli", "ollama-cli"] },
  { key: "apiKeyEnv", label: "--api-key-env", providers: WITH_KEY },
  { key: "apiKey", label: "a key", providers: WITH_KEY },
  { key: "client", label: "a client", providers: API_PROVIDERS },
  { key: "previousResponseId", label: "--previous-response-id", providers: ["openai-api"] },
  {
    key: "maxOutputTokens",
    label: "a limit on output tokens",
    providers: [...API_PROVIDERS, "claude-cli"],
  },
] as const;

export function resolveProviderName(name: string): ProviderName {
  const found = PROVIDER_ALIASES.get(name) ?? PROVIDER_NAMES.find((known) => known === name);
  if (found) return found;
  throw new JournalError("usage", `There is no provider named ${JSON.stringify(name)}.`, {
    hint: `Choose one of ${PROVIDER_NAMES.join(", ")}.`,
  });
}
