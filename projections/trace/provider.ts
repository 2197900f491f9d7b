/** OpenTelemetry's names for providers, by a model's or an integration's name. The first that matches counts. */
const PROVIDERS: [name: string, pattern: RegExp][] = [
  ["aws.bedrock", /^(?:\w{2,6}\.)?(?:anthropic|amazon|meta)\./],
  ["ollama", /^ollama/],
  ["anthropic", /\b(?:claude|anthropic)\b/],
  ["openai", /\b(?:gpt|o\d|codex|openai)\b/],
  ["gcp.gemini", /\bgemini\b/],
  ["mistral_ai", /\b(?:mi[sx]|code?s|devs)tral\b/],
  ["deepseek", /\bdeepseek\b/],
  ["x_ai", /\bgrok\b/],
];

/** `gen_ai.provider.name` is required. The journal does not know who served a model, so names must tell. */
export function providerName(model: string | undefined, integration: string | null | undefined): string {
  // An agent can be pointed at anyone's model, but `ask` records the provider itself.
  const name = (integration?.startsWith("ollama") ? integration : (model ?? integration ?? "")).toLowerCase();
  return PROVIDERS.find(([, pattern]) => pattern.test(name))?.[0] ?? "unknown";
}
