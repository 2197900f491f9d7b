import { hash } from "node:crypto";

const LONGEST = 1 << 20;
const BUDGET = 48 << 20;
const LONGEST_PAST_BUDGET = 256;
const EXCERPT = 2000;
const EXCERPT_PAST_BUDGET = 120;

/** Bounds the memory that results and prompts take, by keeping the start and a digest of the long ones. */
export class Excerpts {
  count = 0;
  private kept = 0;

  keep(text: string): { text: string; digest?: string } {
    const hasRoom = this.kept < BUDGET;
    if (text.length <= (hasRoom ? LONGEST : LONGEST_PAST_BUDGET)) {
      this.kept += text.length;
      return { text };
    }
    this.count += 1;
    const digest = hash("sha256", text);
    const start = wholeWords(text.slice(0, hasRoom ? EXCERPT : EXCERPT_PAST_BUDGET));
    // A slice keeps the whole string alive, and a copy does not.
    return { text: structuredClone(`${start}… [${text.length} characters, sha256 ${digest}]`), digest };
  }
}

/** Half of a secret no longer has the shape by which it would be redacted. */
function wholeWords(start: string): string {
  return start.slice(0, Math.max(0, start.lastIndexOf(" "), start.lastIndexOf("\n")));
}
