import { hash } from "node:crypto";
import { redactText } from "../../journal/redact.js";
import { REDACTED } from "../../journal/secrets/span.js";
import { type Call, textOf } from "../transcript.js";
import type { ValueChange } from "./report.js";
import { canonical, changesBetween, type IgnoreKey, isMapping, RawText, readValue } from "./values.js";

const SUMMARY_LENGTH = 120;
const LEAD_IN = 40;

/** Compares what calls returned. A result is parsed only when its bytes alone do not settle the matter. */
export class Results {
  private readonly outcomes = new Map<Call, number>();
  private readonly contents = new Map<string | undefined, number>();

  constructor(private readonly ignore: IgnoreKey | undefined) {}

  /** A number that is equal for calls that ended alike. */
  outcomeOf(call: Call): number {
    let outcome = this.outcomes.get(call);
    if (outcome === undefined) {
      const text = wholeText(call);
      const content = text === undefined ? digestOf(call) : canonical(this.read(text));
      const number = this.contents.get(content) ?? this.contents.size;
      outcome = 2 * number + Number(failed(call));
      this.contents.set(content, number);
      this.outcomes.set(call, outcome);
    }
    return outcome;
  }

  hashOf(call: Call): string | null {
    const text = wholeText(call);
    const digest = text === undefined ? digestOf(call) : hash("sha256", canonical(this.read(text)));
    return digest?.slice(0, 12) ?? null;
  }

  /** What differs, or undefined if the two calls ended alike. */
  differences(baseline: Call, candidate: Call): ValueChange[] | undefined {
    const changes = this.contentChanges(baseline, candidate);
    return changes.length > 0 || baseline.status !== candidate.status ? changes : undefined;
  }

  private contentChanges(baseline: Call, candidate: Call): ValueChange[] {
    const [before, after] = [wholeText(baseline), wholeText(candidate)];
    if (!baseline.result || !candidate.result) return [];
    if (before === undefined || after === undefined) {
      const [old, current] = [digestOf(baseline), digestOf(candidate)];
      return old === current ? [] : [{ path: "(digest)", change: "changed", old, new: current }];
    }
    if (before === after) return [];
    const [old, current] = [this.read(before), this.read(after)];
    if (old instanceof RawText || current instanceof RawText) return [maskedDifference(before, after)];
    return changesBetween(old, current);
  }

  /** Plain text such as `1.10` is no number, so only an object or a list is taken for JSON. */
  private read(text: string): unknown {
    const value = readValue(text, this.ignore);
    return Array.isArray(value) || isMapping(value) ? value : new RawText(text);
  }
}

export function summaryOf({ result }: Call): string | null {
  if (!result) return null;
  const text = textOf(result)?.trimStart() ?? "(expired)";
  return clip(
    redactText(text.slice(0, SUMMARY_LENGTH * 3))
      .replace(/\s+/g, " ")
      .trimEnd(),
    0,
  );
}

export function failed({ status }: Call): boolean {
  return status === "error" || status === "denied";
}

function wholeText(call: Call): string | undefined {
  return call.digest === undefined ? textOf(call.result) : undefined;
}

/** Excerpts and expired results still have the SHA-256 of their whole text. */
function digestOf({ result, digest }: Call): string | undefined {
  return digest ?? (result && ("text" in result ? hash("sha256", result.text) : result.blob));
}

/** Secrets are masked before a line is cut, since half of one is no longer recognised. */
function maskedDifference(before: string, after: string): ValueChange {
  const [old, current] = [redactText(before), redactText(after)];
  if (old !== current) return firstDifferingLine(old, current);
  return { path: "(secret)", change: "changed", old: REDACTED, new: REDACTED };
}

function firstDifferingLine(before: string, after: string): ValueChange {
  let [at, start, line] = [0, 0, 1];
  for (; at < before.length && before.charCodeAt(at) === after.charCodeAt(at); at++) {
    if (before.charCodeAt(at) !== 10) continue;
    line++;
    start = at + 1;
  }
  const excerpt = (text: string): string => {
    const end = text.indexOf("\n", at);
    // The line break is shown where it is the very thing that differs.
    return clip(
      text.slice(start, end < 0 ? undefined : Math.max(end, at + 1)),
      Math.max(0, at - start - LEAD_IN),
    );
  };
  return { path: `line ${line}`, change: "changed", old: excerpt(before), new: excerpt(after) };
}

function clip(text: string, from: number): string {
  const end = from + SUMMARY_LENGTH;
  return `${from > 0 ? "…" : ""}${text.slice(from, end)}${text.length > end ? "…" : ""}`;
}
