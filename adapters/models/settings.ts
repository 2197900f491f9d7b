import type { ModelRequest } from "../../cortex/provider.js";
import { JournalError } from "../../journal/base/errors.js";
import {
  DEFAULT_MODELS,
  DEFAULT_TIMEOUT_SECONDS,
  OPTIONAL_SETTINGS,
  type ProviderName,
  resolveProviderName,
} from "./catalog.js";
import type { ModelClient } from "./own-client.js";

export interface ProviderOptions {
  /** A name or an alias. */
  provider: string;
  model?: string;
  endpoint?: string;
  executable?: string;
  /** The name of the environment variable that holds the key. */
  apiKeyEnv?: string;
  /** The key itself, in place of a variable. */
  apiKey?: string;
  /** The caller's own SDK client, whose address, key, headers and retries then apply. */
  client?: ModelClient;
  /** For the whole answer. */
  timeoutSeconds?: number;
}

/** A provider's options and one request, checked against each other. */
export interface ProviderCall extends ProviderOptions, ModelRequest {
  provider: ProviderName;
  timeoutSeconds: number;
}

const LONGEST_TIMEOUT_SECONDS = 86_400;

export function checkCall(
  options: ProviderOptions,
  request: ModelRequest = { system: "", prompt: "" },
): ProviderCall {
  const provider = resolveProviderName(options.provider);
  const call: ProviderCall = {
    ...options,
    ...request,
    provider,
    model: options.model ?? DEFAULT_MODELS[provider],
    timeoutSeconds: options.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
  };
  for (const { key, label, providers } of OPTIONAL_SETTINGS) {
    if (call[key] === undefined || providers.some((name) => name === provider)) continue;
    throw usage(`${provider} does not take ${label}.`, `Leave it out, or use ${providers.join(" or ")}.`);
  }
  checkValues(call);
  checkSignIn(call);
  return call;
}

function checkValues({ model, executable, apiKeyEnv, timeoutSeconds, maxOutputTokens }: ProviderCall): void {
  // A client would read a leading dash as a flag.
  if (model !== undefined && !/^(?!-)[!-~]+$/.test(model)) {
    throw usage(`${JSON.stringify(model)} is not a model id.`, "Pass the id as the provider lists it.");
  }
  if (executable === "") throw usage("--executable is empty.", "Pass a program's name or path.");
  // The value is not repeated, since the usual mistake is to pass the key itself.
  if (apiKeyEnv !== undefined && !isVariableName(apiKeyEnv)) {
    throw usage(
      "--api-key-env takes the name of an environment variable.",
      "Export the key, and pass the variable's name without a $.",
    );
  }
  if (!(timeoutSeconds > 0 && timeoutSeconds <= LONGEST_TIMEOUT_SECONDS)) {
    throw usage(
      `A timeout of ${timeoutSeconds} seconds is out of range.`,
      `Pass more than 0 and at most ${LONGEST_TIMEOUT_SECONDS}.`,
    );
  }
  if (maxOutputTokens !== undefined && !(Number.isInteger(maxOutputTokens) && maxOutputTokens > 0)) {
    throw usage(`${maxOutputTokens} is not a number of output tokens.`, "Pass a whole number above 0.");
  }
}

function checkSignIn({ client, endpoint, apiKey, apiKeyEnv }: ProviderCall): void {
  if (client && (endpoint ?? apiKey ?? apiKeyEnv) !== undefined)
    throw usage("A client has its own address and key.", "Leave out endpoint, apiKey and apiKeyEnv.");
  if (apiKey !== undefined && apiKeyEnv !== undefined)
    throw usage("Both apiKey and apiKeyEnv are given.", "Leave one of them out.");
}

function isVariableName(text: string): boolean {
  return text in process.env || (/^[A-Za-z_]\w*$/.test(text) && !Object.values(process.env).includes(text));
}

export function requireModel({ provider, model }: ProviderCall): string {
  if (model !== undefined) return model;
  const lister = provider.startsWith("ollama") ? "`ollama list` shows" : "the server offers";
  throw usage(`${provider} needs a model.`, `Pass --model with one that ${lister}.`);
}

/** Where requests go: `--endpoint`, else the vendor's usual variable, else the vendor's default. */
export function endpointOf(
  call: ProviderCall,
  variable: string,
  fallback: string,
  complete = (text: string) => text,
): string {
  const source = call.endpoint === undefined ? variable : "--endpoint";
  const url = URL.parse(complete(call.endpoint ?? (process.env[variable]?.trim() || fallback)));
  if (url === null || !["http:", "https:"].includes(url.protocol)) {
    throw usage(`${source} is not an http or https URL.`, `Write it like ${fallback}.`);
  }
  if (url.username || url.password || url.search) {
    throw usage(
      `${source} holds a user name, password or query.`,
      "Leave it out: the address is shown in messages, and keys come from the environment.",
    );
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

function usage(message: string, hint: string): JournalError {
  return new JournalError("usage", message, { hint });
}
