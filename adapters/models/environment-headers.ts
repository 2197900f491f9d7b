// The hosted SDKs add headers from the environment to every request. Those are meant for the address that the
// environment names, and may hold a gateway's token.
import type { EnvironmentHeader } from "../../cortex/provider.js";
import { endpointOf, type ProviderCall } from "./settings.js";

/** The variables that one vendor's SDK reads. */
export interface Vendor {
  addressVariable: string;
  address: string;
  keyVariable: string;
  /** Holds a "Name: value" on each line. */
  headersVariable: string;
  /** For each variable that holds one value, its header. */
  singleHeaders: Record<string, string>;
}

export const ANTHROPIC: Vendor = {
  addressVariable: "ANTHROPIC_BASE_URL",
  address: "https://api.anthropic.com",
  keyVariable: "ANTHROPIC_API_KEY",
  headersVariable: "ANTHROPIC_CUSTOM_HEADERS",
  singleHeaders: {},
};

export const OPENAI: Vendor = {
  addressVariable: "OPENAI_BASE_URL",
  address: "https://api.openai.com/v1",
  keyVariable: "OPENAI_API_KEY",
  headersVariable: "OPENAI_CUSTOM_HEADERS",
  singleHeaders: { OPENAI_ORG_ID: "OpenAI-Organization", OPENAI_PROJECT_ID: "OpenAI-Project" },
};

export function baseUrlOf(call: ProviderCall, vendor: Vendor): string {
  return (
    call.client?.baseURL?.replace(/\/+$/, "") ?? endpointOf(call, vendor.addressVariable, vendor.address)
  );
}

/** Whether the call goes to the server that the environment's settings are for. */
export function isConfiguredServer(call: ProviderCall, vendor: Vendor): boolean {
  const configured = URL.parse(process.env[vendor.addressVariable]?.trim() || vendor.address);
  return configured?.origin === new URL(baseUrlOf(call, vendor)).origin;
}

/** For a preview. A caller's own client has read the environment already, and sends what it likes. */
export function previewHeaders(call: ProviderCall, vendor: Vendor): { headers?: EnvironmentHeader[] } {
  if (call.client) return {};
  const sent = isConfiguredServer(call, vendor);
  const headers = headersOf(vendor).map(({ name, variable }) => ({ name, variable, sent }));
  return headers.length > 0 ? { headers } : {};
}

/** The values, and each word of one such as "Bearer TOKEN", so that an error can be cleared of them. */
export function headerValues(): string[] {
  return [ANTHROPIC, OPENAI].flatMap(headersOf).flatMap(({ value }) => [value, ...value.split(" ")]);
}

/**
 * Makes an SDK's client, which reads the variables in its constructor. No option turns that off, and removing the
 * headers by name would also remove the SDK's own, such as Authorization.
 */
export function withoutForeignHeaders<Client>(
  call: ProviderCall,
  vendor: Vendor,
  make: () => Client,
): Client {
  const variables = isConfiguredServer(call, vendor) ? [] : headersOf(vendor).map(({ variable }) => variable);
  const saved = Object.fromEntries(variables.map((variable) => [variable, process.env[variable]]));
  for (const variable of variables) delete process.env[variable];
  try {
    return make();
  } finally {
    Object.assign(process.env, saved);
  }
}

function headersOf(vendor: Vendor): { name: string; value: string; variable: string }[] {
  const listed = [...(process.env[vendor.headersVariable] ?? "").matchAll(/^([^:\n]*):(.*)/gm)];
  return [
    ...listed.map(([, name = "", value = ""]) => ({
      name: name.trim(),
      value: value.trim(),
      variable: vendor.headersVariable,
    })),
    ...Object.entries(vendor.singleHeaders).flatMap(([variable, name]) => {
      const value = process.env[variable]?.trim();
      return value ? { name, value, variable } : [];
    }),
  ];
}
