import { hash } from "node:crypto";
import * as z from "zod";
import { compiledOnUse } from "../../journal/base/compiled-schema.js";
import { groupBy } from "../../journal/base/groups.js";
import { TOKEN_KINDS, type TotalUsage, type Usage } from "../../journal/events/transcript.js";
import type { Status } from "./builder.js";
import { isObject, type JsonObject, jsonText } from "./json.js";

/** Fields that many formats share. A detail of the wrong type is dropped, so that its record still counts. */

export const anything = z.unknown().optional();
export const list = z.array(z.unknown()).nullish();
export const object = z.custom<JsonObject>(isObject);
export const label = z
  .unknown()
  .optional()
  .transform((value) => (typeof value === "string" ? value : undefined));
export const count = z
  .unknown()
  .optional()
  .transform((value) => {
    if (typeof value === "string") return /^\d{1,15}$/.test(value) ? Number(value) : undefined;
    return typeof value === "number" && value >= 0 ? value : undefined;
  });

/** Some exporters number their calls. */
export const id = z
  .unknown()
  .optional()
  .transform((value) => (value == null ? undefined : jsonText(value)));

const cacheDetails = z
  .object({
    cached_tokens: count,
    cache_read: count,
    cache_creation: count,
    ephemeral_1h_input_tokens: count,
  })
  .optional()
  .catch(undefined);
const tokensSchema = compiledOnUse(
  z.object({
    input: count,
    output: count,
    input_tokens: count,
    output_tokens: count,
    prompt_tokens: count,
    completion_tokens: count,
    cache_creation_input_tokens: count,
    cache_read_input_tokens: count,
    cache_creation: cacheDetails,
    prompt_tokens_details: cacheDetails,
    input_tokens_details: cacheDetails,
    input_token_details: cacheDetails,
    cached_input: count,
    cached_input_tokens: count,
    cached_tokens: count,
    cached: count,
    cache_read_tokens: count,
    cache_write_tokens: count,
  }),
);

/** Token counts in any provider's spelling. Input includes cached tokens, which only Anthropic counts apart. */
export function usageIn(value: unknown): Usage | undefined {
  if (!isObject(value)) return undefined;
  const tokens = tokensSchema.parse(value);
  const apart = plus(tokens.cache_creation_input_tokens, tokens.cache_read_input_tokens);
  const details = tokens.prompt_tokens_details ?? tokens.input_tokens_details ?? tokens.input_token_details;
  return usageOf(
    tokens.prompt_tokens ?? plus(tokens.input_tokens, apart) ?? tokens.input,
    tokens.completion_tokens ?? tokens.output_tokens ?? tokens.output,
    {
      cached_input:
        tokens.cache_read_input_tokens ??
        details?.cached_tokens ??
        details?.cache_read ??
        tokens.cached_input_tokens ??
        tokens.cached_input ??
        tokens.cached_tokens ??
        tokens.cache_read_tokens ??
        tokens.cached,
      cache_write: tokens.cache_creation_input_tokens ?? details?.cache_creation ?? tokens.cache_write_tokens,
      cache_write_1h: tokens.cache_creation?.ephemeral_1h_input_tokens,
    },
  );
}

/** The cache's counts are parts of `input`. */
export function usageOf(
  input: number | undefined,
  output: number | undefined,
  { cached_input, cache_write, cache_write_1h }: Usage = {},
): Usage | undefined {
  if (input === undefined) return output === undefined ? undefined : { output };
  const usage: Usage = { input };
  if (cached_input !== undefined) usage.cached_input = cached_input;
  if (cache_write) usage.cache_write = cache_write;
  if (cache_write_1h) usage.cache_write_1h = cache_write_1h;
  if (output !== undefined) usage.output = output;
  return usage;
}

/** Counts that keep their model's name when `addUsage` sums them, so that they can be priced. */
export function ofModel(model: unknown, usage: Usage | undefined): TotalUsage | undefined {
  return usage && typeof model === "string" && (usage.input || usage.output)
    ? { ...usage, models: [{ model, ...usage }] }
    : usage;
}

export function addUsage(a: TotalUsage | undefined, b: TotalUsage | undefined): TotalUsage | undefined {
  const sum = sumOf(a, b);
  const shares = groupBy([...(a?.models ?? []), ...(b?.models ?? [])], ({ model }) => model);
  const models = [...shares].map(([model, [first, second]]) => ({ model, ...sumOf(first, second) }));
  return sum && models.length > 0 ? { ...sum, models } : sum;
}

function sumOf(a: Usage | undefined, b: Usage | undefined): Usage | undefined {
  const sum: Usage = Object.fromEntries(TOKEN_KINDS.map((kind) => [kind, plus(a?.[kind], b?.[kind])]));
  return usageOf(sum.input, sum.output, sum);
}

export function plus(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined ? b : a + (b ?? 0);
}

const TEXT_PARTS = new Set<unknown>(["text", "input_text", "output_text", "refusal"]);
const MEDIA_PARTS = new Set<unknown>([
  "image",
  "image_url",
  "input_image",
  "computer_screenshot",
  "audio",
  "input_audio",
  "file",
  "input_file",
  "document",
]);

export function isReasoning(type: unknown): boolean {
  return type === "thinking" || type === "redacted_thinking" || type === "reasoning";
}

/** The text of one part of a message, with media named by digest; undefined if it is something else. */
export function partText(part: unknown): string | undefined {
  if (typeof part === "string") return part;
  if (!isObject(part)) return undefined;
  const text = part.text ?? part.refusal ?? part.content;
  if (TEXT_PARTS.has(part.type)) return text === undefined && !("text" in part) ? undefined : jsonText(text);
  if (!MEDIA_PARTS.has(part.type)) return undefined;
  const { cache_control: _, ...media } = part;
  return `[${jsonText(part.type)} ${hash("sha256", jsonText(media)).slice(0, 16)}]`;
}

/** A tool's result: a string, a list of parts, or any other JSON, which is kept as such. */
export function resultText(content: unknown): string {
  if (!Array.isArray(content) || !content.some((part) => isObject(part) && partText(part) !== undefined)) {
    return jsonText(content);
  }
  return content.map((part) => partText(part) ?? jsonText(part)).join("\n");
}

/** A command's output and status. The exit code joins the text, so that a change in it is a difference. */
export function commandResult(output: string, exitCode: number): [text: string, status: Status] {
  return exitCode === 0 ? [output, "ok"] : [`Exit code ${exitCode}\n${output}`, "error"];
}
