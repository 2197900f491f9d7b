// Points Gemini CLI, Copilot CLI and OpenCode at a sandbox's scripted model, with their telemetry and updates off.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../../support/project.js";
import { CACHE, install } from "./install.js";

const SET_UP = {
  gemini: (url) => ({
    env: {
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_API_KEY: "dummy-gemini-key",
      GEMINI_MODEL: "scripted",
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      // It would start itself a second time, with a larger heap.
      GEMINI_CLI_NO_RELAUNCH: "true",
    },
    files: {
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        general: { enableAutoUpdate: false },
      }),
    },
  }),
  copilot: (url) => ({
    env: {
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_MODEL: "scripted",
      COPILOT_ALLOW_ALL: "true",
      // It unpacks itself there, which takes seconds.
      XDG_CACHE_HOME: join(CACHE, "copilot-unpacked"),
    },
    files: {},
  }),
  opencode: (url) => ({
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      // It asks npm for its plugin package, which ours does not need.
      npm_config_offline: "true",
    },
    files: {
      ".config/opencode/opencode.json": JSON.stringify({
        model: "scripted/scripted",
        share: "disabled",
        snapshot: false,
        agent: { title: { disable: true } },
        provider: {
          scripted: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1`, apiKey: "dummy-opencode-key" },
            models: { scripted: {} },
          },
        },
      }),
    },
  }),
};

/** Puts one more agent on the sandbox's PATH. */
export function addAgent(sandbox, agent: keyof typeof SET_UP | "opencode2") {
  const { env, files } = SET_UP[agent === "opencode2" ? "opencode" : agent](sandbox.model.url);
  symlinkSync(install(agent), join(sandbox.bin, agent));
  writeFiles(sandbox.home, files);
  Object.assign(sandbox.env, env);
}
