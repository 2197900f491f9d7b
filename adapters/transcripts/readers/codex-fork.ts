import type { Usage } from "../../../journal/events/transcript.js";
import { label, usageIn, usageOf } from "../fields.js";
import { isObject, type JsonObject } from "../json.js";

/** Whether a rollout's first record says that its parent's records may follow. */
export function isFork(header: JsonObject): boolean {
  const meta = payloadOf(header);
  const names = [meta.forked_from_id, meta.subagent_history_start_ordinal];
  return header.type === "session_meta" && (names.some((name) => name != null) || isSubAgent(meta));
}

function isSubAgent({ source }: JsonObject): boolean {
  return isObject(source) && "subagent" in source;
}

/** The index of a fork's first own record, by the best evidence that its version of Codex wrote. */
export function startOfOwn(header: JsonObject, records: JsonObject[]): number | undefined {
  const meta = payloadOf(header);
  const firstWhere = (isOwn: (record: JsonObject) => boolean): number => {
    const at = records.findIndex(isOwn);
    return at < 0 ? records.length : at;
  };
  const start = meta.subagent_history_start_ordinal;
  if (typeof start === "number" && records.some((record) => "ordinal" in record))
    return firstWhere(({ ordinal }) => typeof ordinal === "number" && ordinal >= start);
  const born = timeOfId(meta.id);
  const turnTime = (record: JsonObject): number | undefined => timeOfId(payloadOf(record).turn_id);
  if (born !== undefined && records.some((record) => turnTime(record) !== undefined))
    return firstWhere((record) => (turnTime(record) ?? 0) >= born);
  const began = Date.parse(label.parse(meta.timestamp ?? header.timestamp) ?? "");
  const older = records.findLastIndex(({ timestamp }) => Date.parse(label.parse(timestamp) ?? "") < began);
  if (older >= 0) return older + 1;
  return records.some(({ type }) => type === "session_meta") ? undefined : 0;
}

/** The parent's last total, or else what the fork's first total holds beyond its first request. */
export function inheritedUsage(copied: JsonObject[], own: JsonObject[]): Usage | undefined {
  const counts = (records: JsonObject[]): JsonObject[] =>
    records.map((record) => payloadOf(record).info).filter(isObject);
  const [first] = counts(own);
  const [parents, total] = [
    usageIn(counts(copied).at(-1)?.total_token_usage),
    usageIn(first?.total_token_usage),
  ];
  if (parents && (parents.input ?? 0) <= (total?.input ?? 0)) return parents;
  const last = usageIn(first?.last_token_usage);
  return last && usageSince(last, total);
}

export function usageSince(before: Usage | undefined, total: Usage | undefined): Usage | undefined {
  const since = (key: keyof Usage): number | undefined =>
    total?.[key] && Math.max(0, total[key] - (before?.[key] ?? 0));
  return usageOf(since("input"), since("output"), { cached_input: since("cached_input") });
}

/** A version 7 UUID begins with the time at which it was made. */
function timeOfId(id: unknown): number | undefined {
  const [, high, low] = /^([\da-f]{8})-([\da-f]{4})-7/.exec(label.parse(id) ?? "") ?? [];
  return high ? Number.parseInt(`${high}${low}`, 16) : undefined;
}

function payloadOf({ payload }: JsonObject): JsonObject {
  return isObject(payload) ? payload : {};
}
