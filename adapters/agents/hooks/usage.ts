import { createReadStream, existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { messageOf } from "../../../journal/base/errors.js";
import type { Draft } from "../../../journal/events/catalog.js";
import { notice } from "../../../journal/events/notice.js";
import type { TotalUsage } from "../../../journal/events/transcript.js";
import type { Recorder } from "../../../journal/recording/recorder.js";
import { addUsage, ofModel, usageIn } from "../../transcripts/fields.js";
import type { HookInput } from "./common-form.js";
import type { Conversation } from "./conversation.js";
import { parseRecord } from "./log.js";
import type { LogProfile } from "./profile.js";
import { PROFILES } from "./profiles/index.js";

/** The run's tokens so far. An agent tells those of each turn in its hook, or all of them in its log. */
export async function usageDrafts(
  recorder: Recorder,
  { agent, transcript_path, usage: ofTurn, model }: HookInput,
  { session, caller }: Conversation,
): Promise<Draft[]> {
  const { at, data } = recorder.started();
  // The tokens are counted once, in the project where the conversation began.
  if (data.began_in !== undefined) return [];
  const total = ofTurn && addUsage(reportedUsage(recorder), ofModel(model, ofTurn));
  if (total) return [{ type: "usage.reported", key: `usage ${caller.delivery}`, data: total }];
  const { log } = PROFILES[agent];
  if (!log || transcript_path === undefined) return [];
  // A resumed conversation continues its log.
  const since = data.kind === "session" && data.resumes === undefined ? "" : at;
  try {
    const files = [transcript_path, ...logsIn(log.subagentFolder?.(transcript_path, session))];
    const usage = await usageInLogs(log, files, since);
    return usage ? [{ type: "usage.reported", data: usage }] : [];
  } catch (error) {
    const reason = `the agent's log gave no token counts: ${messageOf(error)}`;
    return [{ ...notice("note", "usage-not-read", reason), key: "unread usage" }];
  }
}

function reportedUsage({ store, id }: Recorder): TotalUsage | undefined {
  for (const { type, data } of store.journal.newestFirst(id)) if (type === "usage.reported") return data;
  return undefined;
}

async function usageInLogs(
  log: LogProfile,
  files: readonly string[],
  since: string,
): Promise<TotalUsage | undefined> {
  const responses = new Map<string, TotalUsage | undefined>();
  const earlier = new Set<string>();
  for (const file of files) {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) continue;
    let model: unknown;
    for await (const line of createInterface({ input: createReadStream(file) })) {
      if (!log.usageLines.test(line)) continue;
      const record = parseRecord(line);
      const { id, counts, model: named } = log.responseIn(record);
      model = named ?? model;
      if (typeof id !== "string") continue;
      if (typeof record.timestamp === "string" && record.timestamp < since) earlier.add(id);
      if (!earlier.has(id)) responses.set(id, ofModel(model, usageIn(counts)));
    }
  }
  return [...responses.values()].reduce(addUsage, undefined);
}

function logsIn(folder: string | undefined): string[] {
  if (folder === undefined || !existsSync(folder)) return [];
  return readdirSync(folder)
    .filter((name) => name.endsWith(".jsonl"))
    .map((name) => join(folder, name));
}
