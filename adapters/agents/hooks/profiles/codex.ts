// Codex. Its payloads and answers are in the common form.
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { isObject, type JsonObject, jsonText } from "../../../../journal/base/exact-json.js";
import { inMainCheckout } from "../../../../journal/capture/worktrees.js";
import { findRepository, readText } from "../../../system/git/repository.js";
import { recordsWith } from "../log.js";
import type { AgentProfile, LogStatus, SettingsFile } from "../profile.js";
import {
  BLOCKING_EVENTS,
  commonEvents,
  mainCheckoutTop,
  TIMEOUT_SECONDS,
  toolRoles,
  upToCheckoutTop,
} from "./common.js";

/** It allows the two last hooks of a turn no more than this. */
const LAST_HOOKS_SECONDS = 3;
/** A tool's namespace stands before its name, with nothing between. */
const NAMESPACE = /^(collaboration|multi_agent(_v\d+)?|clock)[._]*/;

const roleOf = toolRoles({
  subagent: "spawn_agent",
  bookkeeping: `send_input send_message followup_task wait_agent close_agent resume_agent interrupt_agent list_agents
    list_agent_models sleep request_user_input request_user_input_async send_message_to_user_async`,
});

export const codex: AgentProfile = {
  programs: ["codex"],
  settings: {
    userFolder: () => process.env.CODEX_HOME || join(homedir(), ".codex"),
    files: { project: ".codex/hooks.json", user: "hooks.json" },
    marker: ".codex",
    layout: "groups",
    needsPlainUtf8: true,
    entry: (event, command) => ({
      type: "command",
      command,
      timeout: event === "SessionEnd" || event === "Interrupt" ? LAST_HOOKS_SECONDS : TIMEOUT_SECONDS,
      onFailure: BLOCKING_EVENTS.includes(event) ? "block" : undefined,
    }),
    // In a linked worktree it runs the main checkout's hooks, but only if the worktree has a `.codex` folder.
    foldersLoaded: (folder) =>
      upToCheckoutTop(folder)
        .filter((above) => existsSync(join(above, ".codex")))
        .map((above) => inMainCheckout(above) ?? above),
    initFolder: mainCheckoutTop,
    afterInit: markWorktrees,
    advice:
      "Codex silently skips a hook until you trust it: start codex here, trust the project, and approve the hooks under /hooks.",
    switches: { project: [".codex/config.toml"], user: ["config.toml"] },
    switchedOff,
    untrusted: (files) =>
      files.some(
        (file) => file.hooks.length > 0 && statesOf(file, files).every((state) => state.trusted_hash),
      )
        ? undefined
        : "Codex skips them until you trust them under /hooks",
  },
  events: commonEvents("SubagentStop", "Interrupt"),
  recognizes: ({ transcript_path }) => /\/rollout-[^/]+\.jsonl$/.test(jsonText(transcript_path)),
  translate: ({ turn_id }) => ({ stamp: turn_id }),
  // It takes "ask" for a failed hook.
  canAsk: () => false,
  roleOf: (tool) => roleOf(tool.replace(NAMESPACE, "")),
  log: {
    statusesOf: (lines, callId) => recordsWith(lines, callId).map((record) => statusIn(record, callId)),
    usageLines: /usage"|"turn_context"/,
    responseIn: ({ type, payload }) => {
      const { model, info } = isObject(payload) ? payload : {};
      if (type === "turn_context") return { model };
      // A response has no id, but a running total.
      return isObject(info)
        ? { id: JSON.stringify(info.total_token_usage), counts: info.last_token_usage }
        : {};
    },
  },
};

function statusIn({ payload }: JsonObject, callId: string): LogStatus | undefined {
  if (!isObject(payload)) return undefined;
  const { type, item, call_id, output } = payload;
  if (type === "item_completed" && isObject(item) && item.id === callId) {
    if (item.status === "declined") return "refused";
    return item.status === "failed" || item.exit_code ? "error" : "ok";
  }
  if (call_id !== callId || typeof output !== "string") return undefined;
  const header = /^Process (?:running with session|exited with code (-?\d+))/m.exec(output);
  if (!header) return /(interrupted|aborted) by user/i.test(output) ? "interrupted" : "refused";
  return header[1] === undefined ? "yielded" : header[1] === "0" ? "ok" : "error";
}

function switchedOff(files: readonly SettingsFile[]): string | undefined {
  const switchIn = ({ settings: { features } }: SettingsFile): unknown =>
    isObject(features) ? (features.hooks ?? features.codex_hooks) : undefined;
  const decisive = files.find((file) => switchIn(file) !== undefined);
  if (decisive && switchIn(decisive) === false) return `${decisive.path} sets hooks = false under [features]`;
  const disabled = files
    .filter(({ hooks }) => hooks.length > 0)
    .map((file) =>
      statesOf(file, files).flatMap(({ enabled }, at) => (enabled === false && file.hooks[at]?.event) || []),
    );
  return disabled.length > 0 && disabled.every((events) => events.length > 0)
    ? `the hook for ${disabled.flat().join(", ")} has enabled = false in Codex's config.toml (see /hooks)`
    : undefined;
}

/** The user's config.toml has each hook's approval under its file, event and place. Only Codex can check the hash. */
function statesOf({ path, hooks }: SettingsFile, files: readonly SettingsFile[]): JsonObject[] {
  const { hooks: table } = files.at(-1)?.settings ?? {};
  const states = isObject(table) && isObject(table.state) ? table.state : {};
  return hooks.map(({ event, place }) => {
    const state = states[[path, event.replace(/\B[A-Z]/g, "_$&").toLowerCase(), ...place].join(":")];
    return isObject(state) ? state : {};
  });
}

function markWorktrees(root: string): string | undefined {
  const repository = findRepository(root);
  if (!repository) return undefined;
  const list = join(repository.commonDir, "worktrees");
  for (const name of existsSync(list) ? readdirSync(list) : []) {
    const pointer = readText(join(list, name, "gitdir"))?.trim();
    const top = pointer && dirname(resolve(list, name, pointer));
    if (top && existsSync(top)) mkdirSync(join(top, ".codex"), { recursive: true });
  }
  return 'Codex loads them in a new worktree once you run "agentdiff init" again; "--user" covers every worktree.';
}
