import { isObject } from "../../journal/base/exact-json.js";
import { shorten } from "../../journal/base/text.js";
import type { Payload } from "../../journal/events/transcript.js";
import { parseArguments } from "../../journal/policy/tool-effects/tools.js";

/** As much of a text as a page can carry: its start and its end, and how many characters lay between. */
export interface Excerpt {
  head: string;
  cut: number;
  tail: string;
}

/** Gives null for a text that is not at hand. */
export type Excerpter = (payload: Payload) => Excerpt | null;

const LONGEST = 4000;
const SHORTEST = 200;
const ALL_TEXTS = 3_000_000;
const GIST_WIDTH = 160;
/** The arguments that say most about a call, in that order. */
const MAIN_ARGUMENT_KEYS = ["command", "cmd", "pattern", "query", "url", "file_path", "path", "description"];

/**
 * Gives each text on a page the same length limit, so that the page's size is bounded and late texts are not cut
 * more than early ones.
 */
export function excerpter(texts: number, longest = LONGEST): Excerpter {
  const most = Math.max(SHORTEST, Math.min(longest, Math.floor(ALL_TEXTS / texts)));
  return (payload) => ("text" in payload ? excerptOf(payload.text, most) : null);
}

export function excerptOf(text: string, most = LONGEST): Excerpt {
  if (text.length <= most) return { head: text, cut: 0, tail: "" };
  const end = Math.floor(most / 4);
  const [head, tail] = [text.slice(0, most - end), text.slice(-end)];
  return { head: head.toWellFormed(), cut: text.length - most, tail: tail.toWellFormed() };
}

/** A call's arguments in one short line. */
export function gistOf(argsText: string): string {
  const args = parseArguments(argsText);
  const values = isObject(args) ? MAIN_ARGUMENT_KEYS.map((key) => args[key]) : [];
  const main = values.find((value) => typeof value === "string" && value !== "");
  const text = (typeof main === "string" ? main : argsText).slice(0, GIST_WIDTH * 4);
  return shorten(text.replace(/\s+/g, " ").trim(), GIST_WIDTH);
}

/** Arguments one below the other, with the line breaks of scripts and file contents as they were meant. */
export function formatArgs(argsText: string): string {
  const args = parseArguments(argsText);
  // A long number would come back rounded, and a nested value gains nothing.
  if (!isObject(args) || Object.values(args).some((value) => !isPlain(value))) return argsText;
  return Object.entries(args)
    .map(([key, value]) => `${key}:${String(value).includes("\n") ? "\n" : " "}${String(value)}`)
    .join("\n");
}

function isPlain(value: unknown): boolean {
  return typeof value === "string" || typeof value === "boolean" || Number.isSafeInteger(value);
}
