import { END_OF_TIME } from "../../projections/memory/views.js";
import type { Period } from "../memory.js";

const HOUR = 3_600_000;
const UNITS: Record<string, number> = {
  minute: HOUR / 60,
  hour: HOUR,
  day: 24 * HOUR,
  week: 168 * HOUR,
  month: 730 * HOUR,
};
const NUMBERS = "zero one two three four five six seven eight nine ten".split(" ");
const VAGUE: Record<string, number> = { a: 1, an: 1, couple: 2, few: 3 };
const WEEKDAYS = "sunday monday tuesday wednesday thursday friday saturday".split(" ");
const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);
const PARTS: Record<string, Period> = { morning: [0, 12], afternoon: [12, 18], evening: [17, 24] };

/** A pattern for a small count, in digits or words. */
export const COUNT = `\\d{1,3}|${NUMBERS.join("|")}|couple|few`;
const UNIT = `(${Object.keys(UNITS).join("|")})s?`;
const PART = `(${Object.keys(PARTS).join("|")})`;
const MONTH = `(${MONTHS.map((name) => `${name.slice(0, 3)}(?:${name.slice(3)})?`).join("|")})`;
const DAY = "([12]\\d|3[01]|0?[1-9])(?:st|nd|rd|th)?";
/** A month or a year alone could be any word or number. */
const INTRODUCED = "(?<=\\b(?:in|during|since|after|before|until|between) )";
const YEAR = "(?:,? (2\\d{3}))?";

export function countOf(text = "a"): number {
  return VAGUE[text] ?? (NUMBERS.includes(text) ? NUMBERS.indexOf(text) : Number(text));
}

type PeriodParser = (groups: (string | undefined)[], now: Date) => Period;

/** The first that matches wins. Days begin at midnight by the local clock, and weeks on Monday. */
const PHRASES: readonly (readonly [string, PeriodParser])[] = [
  ["last night|overnight", (_, now) => hours(now, 1, [17, 32])],
  ["tonight", (_, now) => hours(now, now.getHours() < 6 ? 1 : 0, [17, 32])],
  [`this ${PART}`, ([part = ""], now) => hours(now, 0, PARTS[part])],
  ["(?:the )?day before yesterday", (_, now) => hours(now, 2)],
  [`yesterday(?: ${PART})?`, ([part = ""], now) => hours(now, 1, PARTS[part])],
  ["(?:earlier )?today", (_, now) => hours(now, 0)],
  [`(an?|${COUNT})(?: of)? ${UNIT} ago`, ([count, unit = ""], now) => around(now, countOf(count), unit)],
  ["this week", (_, now) => hours(now, daysSince(now, 1), [0, 168])],
  ["(?<!the )last week", (_, now) => hours(now, daysSince(now, 1) + 7, [0, 168])],
  ["(?:this|last|the) weekend", (_, now) => hours(now, daysSince(now, 6), [0, 48])],
  ["this month", (_, now) => month(now, 0)],
  ["(?<!the )last month", (_, now) => month(now, 1)],
  [
    `(?:last|past) (?:(${COUNT})(?: of)? )?${UNIT}`,
    ([count, unit = ""], now) => [now.getTime() - countOf(count) * (UNITS[unit] ?? 0), END_OF_TIME],
  ],
  [
    `(last )?(${WEEKDAYS.join("|")})`,
    ([last, day = ""], now) => hours(now, daysSince(now, WEEKDAYS.indexOf(day)) || (last ? 7 : 0)),
  ],
  [
    "(2\\d{3})-(\\d\\d)-(\\d\\d)",
    ([year, month, day]) => hours(new Date(Number(year), Number(month) - 1, Number(day)), 0),
  ],
  [`${MONTH} ${DAY}${YEAR}`, ([name, day, year], now) => hours(dateOf(now, name, year, day), 0)],
  [`${DAY} (?:of )?${MONTH}${YEAR}`, ([day, name, year], now) => hours(dateOf(now, name, year, day), 0)],
  [`${MONTH},? (2\\d{3})`, ([name, year], now) => month(dateOf(now, name, year), 0)],
  [`${INTRODUCED}${MONTH}`, ([name], now) => month(dateOf(now, name), 0)],
  [`${INTRODUCED}(20\\d\\d)`, ([number]) => year(Number(number))],
  ["(this|(?<!the )last) year", ([which], now) => year(now.getFullYear() - Number(which === "last"))],
];

interface Time {
  phrase: string;
  period: Period;
}

/** The time that a question speaks of, and the words that say so. */
export function periodIn(question: string, now: Date): Time | undefined {
  const [, opening = "", closing = ""] =
    /\b(?:between|from) (.{1,30}?) (?:and|to|until) (.+)/i.exec(question) ?? [];
  const [from, to] = [opening, closing].map((text) => text && firstPeriodIn(`in ${text}`, now));
  if (!from || !to || from.phrase !== opening || !closing.startsWith(to.phrase))
    return firstPeriodIn(question, now);
  const start = question.indexOf(`${opening} `);
  const phrase = question.slice(start, question.indexOf(closing, start + opening.length) + to.phrase.length);
  return { phrase, period: [Math.min(from.period[0], to.period[0]), Math.max(from.period[1], to.period[1])] };
}

function firstPeriodIn(question: string, now: Date): Time | undefined {
  for (const [pattern, read] of PHRASES) {
    const whole = `(?<![\\w/.-])(?:(since|after|(?<!day )before|until) )?(?:${pattern})(?![\\w/-]|\\.\\w)`;
    const match = new RegExp(whole, "i").exec(question);
    if (!match) continue;
    const [side = "", ...groups] = match.slice(1).map((group) => group?.toLowerCase());
    const [from = 0, to = 0] = read(groups, now).map((time) => Math.max(0, time));
    const sides: Record<string, Period> = {
      since: [from, END_OF_TIME],
      after: [to, END_OF_TIME],
      before: [0, from],
      until: [0, to],
    };
    return { phrase: match[0], period: sides[side] ?? [from, to] };
  }
  return undefined;
}

function year(number: number): Period {
  return [new Date(number, 0).getTime(), new Date(number + 1, 0).getTime()];
}

function hours(now: Date, daysAgo: number, [from, to]: Period = [0, 24]): Period {
  const at = (hour: number): number =>
    new Date(now.getFullYear(), now.getMonth(), now.getDate() - daysAgo, hour).getTime();
  return [at(from), at(to)];
}

function month(now: Date, monthsAgo: number): Period {
  const start = (later: number): number =>
    new Date(now.getFullYear(), now.getMonth() - monthsAgo + later).getTime();
  return [start(0), start(1)];
}

/** Without a year, the latest such date that has begun. */
function dateOf(now: Date, name = "", year?: string, day = "1"): Date {
  const month = MONTHS.findIndex((known) => known.startsWith(name));
  const inYear = (number: number): Date => new Date(number, month, Number(day));
  if (year !== undefined) return inYear(Number(year));
  return inYear(now.getFullYear() - (inYear(now.getFullYear()) > now ? 1 : 0));
}

function daysSince(now: Date, weekday: number): number {
  return (now.getDay() - weekday + 7) % 7;
}

/** Nobody means "two hours ago" to the minute. */
function around(now: Date, count: number, unit: string): Period {
  if (unit === "day") return hours(now, count);
  const length = UNITS[unit] ?? 0;
  const slack = Math.max(1, count / 2);
  return [now.getTime() - (count + slack) * length, now.getTime() - (count - slack) * length];
}
