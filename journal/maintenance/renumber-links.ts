import { groupBy } from "../base/groups.js";
import { linkKeyOf, parseLinkKey } from "../recording/session-runs.js";
import type { RawEvent } from "./salvage.js";

/**
 * New keys for the links of each conversation whose numbers have a gap, left by a lost run, or a repeat, from a merged
 * store. Its later runs could not be found otherwise.
 */
export function renumberLinks(storeEvents: readonly RawEvent[]): Map<RawEvent, string> {
  const links = storeEvents.flatMap((event) =>
    event.type === "run.linked" && event.key !== undefined ? { event, ...parseLinkKey(event.key) } : [],
  );
  const keys = new Map<RawEvent, string>();
  for (const [conversation, own] of groupBy(links, (link) => link.conversation)) {
    if (own.toSorted((a, b) => a.nth - b.nth).every(({ nth }, at) => nth === at)) continue;
    own.sort((a, b) => a.event.at.localeCompare(b.event.at));
    for (const [nth, { event }] of own.entries()) keys.set(event, linkKeyOf(conversation, nth));
  }
  return keys;
}
