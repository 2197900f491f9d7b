import type { VNode } from "preact";

const DAY_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

export function formatDay(date: Date): string {
  return DAY.format(date);
}

/** A moment in the user's own time zone. Unlike "5 minutes ago", it stays true on a page that is left open. */
export function formatMoment(at: string): string {
  const date = new Date(at);
  return Number.isNaN(date.getTime()) ? at : `${DAY.format(date)}, ${TIME.format(date)}`;
}

export function Time({ at }: { at: string }): VNode {
  const date = new Date(at);
  return (
    <time dateTime={at} title={Number.isNaN(date.getTime()) ? at : DAY_AND_TIME.format(date)}>
      {formatMoment(at)}
    </time>
  );
}
