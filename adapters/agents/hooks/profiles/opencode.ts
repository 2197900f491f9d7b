// OpenCode. It has plugins and no hooks, so the plugin in `../opencode` runs the hook command, in the common form.
import { homedir } from "node:os";
import { join } from "node:path";
import type { AgentProfile } from "../profile.js";
import { commonEvents, toolRoles, upToCheckoutTop } from "./common.js";

export const opencode: AgentProfile = {
  programs: ["opencode"],
  settings: {
    userFolder: () => join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode"),
    files: { project: ".opencode/plugins/agentdiff.js", user: "plugins/agentdiff.js" },
    marker: ".opencode",
    layout: "plugin",
    foldersLoaded: upToCheckoutTop,
  },
  events: commonEvents("PostToolUseFailure", "SubagentStop", "StopFailure", "Interrupt"),
  // Version 1 lets no plugin ask. Under `--auto`, which a plugin cannot see, version 2 would answer yes by itself.
  canAsk: () => false,
  roleOf: toolRoles({
    subagent: "task subagent",
    bookkeeping:
      "todowrite todoread skill question list lsp webfetch websearch codesearch plan_enter plan_exit",
  }),
};
