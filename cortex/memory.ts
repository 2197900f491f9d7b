// What retrieval and packs need of a store.

import type { JournalEvent } from "../journal/events/envelope.js";
import type { Card } from "../projections/memory/card.js";
import type { PathIncident } from "../projections/memory/fragile.js";
import type { PromptOutline, PromptTexts } from "../projections/memory/prompt.js";
import type { IndexedRun, Link, Posting } from "../projections/memory/views.js";
import type { FilePatch } from "../projections/runs/patch.js";

/** Milliseconds from the first up to, but without, the second. */
export type Period = readonly [from: number, to: number];

/** Fast and unverified. Lists are newest first. */
export interface MemoryIndex {
  /** With `oldest`, oldest first. */
  postings(term: string, limit: number, period?: Period, oldest?: boolean): Posting[];
  /** The weight of `term` in the prompt that `posting` refers to, or 0. */
  weight(term: string, posting: Posting): number;
  entry(position: number): IndexedRun | undefined;
  rollbacks(limit: number, period?: Period): Link[];
  hasRollback(run: string): boolean;
  /** Of one path, or of all. */
  incidents(limit: number, path?: string): PathIncident[];
}

export interface RememberedPrompt {
  outline: PromptOutline;
  texts: PromptTexts;
}

/** Read from verified events. A run that cannot serve as evidence gives nothing, and leaves a warning. */
export interface Evidence {
  card(run: string): Card | undefined;
  history(run: string): readonly JournalEvent[] | undefined;
  /** A rollback's incidents count only until it is redone. */
  incidents(run: string): PathIncident[];
  /** A run's prompts, without their texts, which take longer to read. */
  outlines(run: string): readonly PromptOutline[];
  /** One of a run's prompts, by default its last. */
  prompt(run: string, number?: number): RememberedPrompt | undefined;
  /** With sensitive files and secrets masked. By default, those of all prompts. */
  patches(run: string, path: string, prompt?: number): FilePatch[];
  warn(message: string): void;
}

export interface Memory {
  index: MemoryIndex;
  evidence: Evidence;
}
