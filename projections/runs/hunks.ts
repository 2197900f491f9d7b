// Hunks are found in a file's exact text and masked afterwards, so that the lines which a person sees are the
// lines which an undo changes.
import { sha256 } from "../../journal/base/hash.js";
import { sameContent } from "../../journal/events/workspace.js";
import type { RecordedMutation } from "../../journal/run/run.js";
import { type KnownSecrets, maskKnown } from "../../journal/secrets/known-secrets.js";
import { redactText } from "../../journal/secrets/redact.js";
import { REDACTED } from "../../journal/secrets/span.js";
import { matchLines } from "./line-matching.js";
import { type Contents, type FilePatch, type Hunk, hunksOf, textsOf } from "./patch.js";

const PATH_DIGITS = 4;
const TEXT_DIGITS = 6;

/** Stored files as they are, and what to mask in them. */
export interface Sources {
  contents: Contents;
  secrets: KnownSecrets;
}

/** Its lines are masked. */
export interface NamedHunk extends Hunk {
  /** Digests of its path and its text, and its first line in the earlier file. Changes elsewhere leave it as it is. */
  id: string;
}

export interface HunkPatch extends FilePatch {
  hunks: NamedHunk[];
  stretch: RecordedMutation;
}

export function hunkPatchOf(stretch: RecordedMutation, { contents, secrets }: Sources): HunkPatch {
  const { path, before, after } = stretch;
  const patch = { path, before, after, stretch, hunks: [] };
  if (sameContent(before, after)) return patch;
  const texts = textsOf(stretch, contents);
  if ("omitted" in texts) return { ...patch, ...texts };
  const [old, current] = [maskedLines(texts.old, secrets), maskedLines(texts.current, secrets)];
  const hunks = hunksOf(texts.old, texts.current).map((hunk) => {
    let [from, to] = [hunk.oldStart - 1, hunk.newStart - 1];
    const lines = hunk.lines.map((line) => {
      if (line.startsWith("+")) return `+${current[to++]}`;
      if (line.startsWith("-")) return `-${old[from++]}`;
      if (line.startsWith("\\")) return line;
      // The change may be what makes a line next to it look like a secret, or stop looking like one.
      const [was, is] = [old[from++], current[to++]];
      return ` ${is === line.slice(1) ? was : is}`;
    });
    const text = sha256(lines.join("\n")).slice(0, TEXT_DIGITS);
    return { ...hunk, lines, id: `${pathDigest(path)}${text}-${hunk.oldStart}` };
  });
  return { ...patch, hunks };
}

/** Whether an id can be that of a hunk of this path, which spares comparing every file to find one. */
export function mayNamePath(id: string, path: string): boolean {
  return id.startsWith(pathDigest(path));
}

/** The part of an id that stays when earlier prompts have moved the lines. */
export function withoutPlace(id: string): string {
  return id.slice(0, PATH_DIGITS + TEXT_DIGITS);
}

/** The later text without these hunks of its patch. Line ends are kept as they are. */
export function withoutHunks(old: string, current: string, hunks: readonly Hunk[]): string {
  const [earlier = [], later = []] = [old, current].map((text) => text.split(/(?<=\n)/));
  const parts: string[][] = [];
  let kept = 0;
  for (const { oldStart, oldLines, newStart, newLines } of hunks.toSorted(
    (a, b) => a.newStart - b.newStart,
  )) {
    parts.push(later.slice(kept, newStart - 1), earlier.slice(oldStart - 1, oldStart - 1 + oldLines));
    kept = newStart - 1 + newLines;
  }
  return [...parts, later.slice(kept)].flat().join("");
}

function pathDigest(path: string): string {
  return sha256(path).slice(0, PATH_DIGITS);
}

/** One masked line for each line. The text is masked whole, since a key can span lines that no hunk shows. */
export function maskedLines(text: string, ...secrets: KnownSecrets[]): string[] {
  const gated = secrets.reduce((soFar, known) => maskKnown(known, soFar), text);
  const [lines, masked] = [text.split("\n"), redactText(gated).split("\n")];
  if (lines.length === masked.length) return masked;
  const placed = lines.map(() => REDACTED);
  let at = -1;
  for (const [index, origin] of matchLines(lines, masked).entries()) {
    at = origin ?? at + 1;
    if (at < lines.length) placed[at] = masked[index] ?? REDACTED;
  }
  return placed;
}
