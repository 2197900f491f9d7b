import { COUNT, countOf, periodIn } from "../../../cortex/retrieval/period.js";
import { JournalError } from "../../../journal/base/errors.js";
import { DAY_MS } from "../../../journal/base/units.js";

const MINUTE_MS = 60_000;
const LENGTHS: Record<string, number> = {
  s: 1000,
  m: MINUTE_MS,
  h: 60 * MINUTE_MS,
  d: DAY_MS,
  w: 7 * DAY_MS,
  month: (365 * DAY_MS) / 12,
};
const UNIT = "s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?|months?";
/** `periodIn` reads "a week ago" too, but with the slack that suits a search, and would go back two weeks. */
const AGE = new RegExp(`^(?:(\\d+(?:\\.\\d+)?)[ .]?|(?:a )?(an?|${COUNT})(?: of)? )(${UNIT})(?:[ .]ago)?$`);
const DATE = /^(\d{4}-\d\d-\d\d)(?:[t ](\d\d:\d\d.*))?$/;

/** The time in milliseconds that an age, a date or a phrase names. A date without a zone is local. */
export function parseSince(since: Date | string | undefined, now = new Date()): number {
  if (since === undefined) return 0;
  const time = typeof since === "string" ? timeIn(since.trim().toLowerCase(), now) : since.getTime();
  if (!Number.isNaN(time)) return Math.max(0, time);
  throw new JournalError("usage", `"${String(since)}" is not a time.`, {
    hint: "Give an age such as 90m, 12h, 3d or 2w, a date such as 2026-12-01, or today, yesterday or monday.",
  });
}

function timeIn(text: string, now: Date): number {
  const [, digits, word, unit] = AGE.exec(text) ?? [];
  if (unit !== undefined) {
    const length = LENGTHS[unit.startsWith("month") ? "month" : unit.charAt(0)] ?? Number.NaN;
    return now.getTime() - countOf(digits ?? word) * length;
  }
  const [, day, clock = "00:00"] = DATE.exec(text) ?? [];
  // `Date` takes February 30 for a day in March.
  if (day !== undefined)
    return new Date(day).toJSON()?.startsWith(day) ? Date.parse(`${day}T${clock.toUpperCase()}`) : Number.NaN;
  const found = periodIn(`since ${text}`, now);
  return found?.phrase.endsWith(text) ? found.period[0] : Number.NaN;
}
