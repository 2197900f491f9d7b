import { around, type Sides } from "./matching.js";
import type { Pair, Step } from "./steps.js";
import { isMapping, RawText } from "./values.js";

/** Below this share of common words, two calls pair only if they stand in the same place. */
const ALIKE = 0.5;

/** The more calls there are, the less of each is read and the fewer partners are tried. */
const CHARACTERS_IN_ALL = 2_000_000;
const TRIALS_IN_ALL = 60_000;

interface Scored extends Pair {
  likeness: number;
  distance: number;
}

/**
 * Pairs of calls to one tool whose arguments are alike, the most alike and then the nearest first. Trying
 * all pairs is quadratic, so each call is tried against those with which it shares its rarest words.
 */
export function alikePairs({ baseline, candidate }: Sides, locate: (candidate: Step) => number): Pair[] {
  const characters = Math.max(96, Math.floor(CHARACTERS_IN_ALL / (baseline.length + candidate.length)));
  const trials = Math.max(4, Math.floor(TRIALS_IN_ALL / candidate.length));
  const words = new Map(baseline.map((step) => [step, wordsOf(step.request.args, characters)]));
  const holders = indexByWord(words);
  const scored: Scored[] = [];
  for (const step of candidate) {
    const own = wordsOf(step.request.args, characters);
    const position = locate(step);
    for (const partner of likelyPartners(own, holders, position, trials)) {
      const likeness = dice(own, words.get(partner) ?? []);
      const distance = Math.abs(partner.index - position);
      if (likeness >= ALIKE) scored.push({ baseline: partner, candidate: step, likeness, distance });
    }
  }
  return scored.sort((a, b) => b.likeness - a.likeness || a.distance - b.distance);
}

/** The share of words that two calls' arguments have in common, from 0 to 1. */
export function likenessMeter(): (baseline: Step, candidate: Step) => number {
  const known = new Map<Step, number[]>();
  const words = (step: Step): number[] => {
    const found = known.get(step) ?? wordsOf(step.request.args, 256);
    known.set(step, found);
    return found;
  };
  return (baseline, candidate) => dice(words(baseline), words(candidate));
}

function indexByWord(words: ReadonlyMap<Step, readonly number[]>): Map<number, Step[]> {
  const holders = new Map<number, Step[]>();
  for (const [step, own] of words) {
    for (const word of own) {
      const steps = holders.get(word);
      if (steps) steps.push(step);
      else holders.set(word, [step]);
    }
  }
  return holders;
}

function likelyPartners(
  words: readonly number[],
  holders: ReadonlyMap<number, Step[]>,
  position: number,
  trials: number,
): Set<Step> {
  const lists = words.map((word) => holders.get(word)).filter((steps) => steps !== undefined);
  const partners = new Set<Step>();
  for (const steps of lists.sort((a, b) => a.length - b.length)) {
    for (const step of around(steps, position, trials)) partners.add(step);
    if (partners.size >= trials) break;
  }
  return partners;
}

function dice(a: readonly number[], b: readonly number[]): number {
  let common = 0;
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    const order = (a[i] ?? 0) - (b[j] ?? 0);
    if (order === 0) common++;
    if (order <= 0) i++;
    if (order >= 0) j++;
  }
  return common === 0 ? 0 : (2 * common) / (a.length + b.length);
}

/** Sorted hashes of the words in the arguments, each mixed with the key under which it stands. */
function wordsOf(args: unknown, characters: number): number[] {
  const words: number[] = [];
  const collect = (value: unknown, seed: number): void => {
    if (words.length >= characters) return;
    if (Array.isArray(value)) for (const item of value) collect(item, seed);
    else if (isMapping(value)) for (const key of Object.keys(value)) collect(value[key], hashOf(key, seed));
    else pushWords(value instanceof RawText ? value.text : String(value), seed, characters, words);
  };
  collect(args, 0x811c9dc5);
  return words.sort((a, b) => a - b).filter((word, at) => word !== words[at + 1]);
}

function pushWords(text: string, seed: number, characters: number, words: number[]): void {
  // Long values often open alike, so the end is read as well.
  const sample =
    text.length > characters ? `${text.slice(0, characters >> 1)} ${text.slice(-characters >> 1)}` : text;
  let hash = seed;
  for (let at = 0; at <= sample.length; at++) {
    const code = at < sample.length ? sample.charCodeAt(at) : 0;
    const isWordy = code > 127 || (code >= 48 && code <= 57) || ((code | 32) >= 97 && (code | 32) <= 122);
    if (isWordy) hash = mix(hash, code);
    else if (hash !== seed) {
      words.push(hash >> 1);
      hash = seed;
    }
  }
}

function hashOf(text: string, seed: number): number {
  let hash = seed;
  for (let at = 0; at < text.length; at++) hash = mix(hash, text.charCodeAt(at));
  return mix(hash, 0);
}

/** One round of FNV-1a. */
function mix(hash: number, code: number): number {
  return Math.imul(hash ^ code, 0x01000193);
}
