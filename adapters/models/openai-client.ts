import type { OpenAI } from "openai";
import { OPENAI, withoutForeignHeaders } from "./environment-headers.js";
import { sdkOptions } from "./http.js";
import type { ProviderCall } from "./settings.js";

/** Without a key, no Authorization header is sent. */
export async function openOpenAI(call: ProviderCall, key: string | undefined): Promise<OpenAI> {
  const { OpenAI } = await import("openai");
  const signIn =
    key === undefined ? { apiKey: "none", defaultHeaders: { Authorization: null } } : { apiKey: key };
  const options = { ...sdkOptions(call, OPENAI), ...signIn, adminAPIKey: null };
  return withoutForeignHeaders(call, OPENAI, () => new OpenAI(options));
}
