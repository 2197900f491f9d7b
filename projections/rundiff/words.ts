import { isMapping, RawText } from "./values.js";

const FNV_BASIS = 0x811c9dc5 | 0;
const FNV_PRIME = 0x01000193;

/**
 * The distinct words in a call's arguments, as hashes mixed with the key under which each stands.
 * Of a value longer than `characters`, only the start and the end are read.
 */
export function wordsOf(args: unknown, characters: number): number[] {
  const words: number[] = [];
  collect(args, FNV_BASIS, characters, words);
  return words;
}

function collect(value: unknown, seed: number, characters: number, words: number[]): void {
  if (words.length >= characters) return;
  if (Array.isArray(value)) for (const item of value) collect(item, seed, characters, words);
  else if (isMapping(value)) {
    for (const key of Object.keys(value)) collect(value[key], hashOf(key, seed), characters, words);
  } else {
    const text = value instanceof RawText ? value.text : String(value);
    const half = characters >> 1;
    addWords(text.length > characters ? `${text.slice(0, half)} ${text.slice(-half)}` : text, seed, words);
  }
}

function addWords(text: string, seed: number, words: number[]): void {
  let hash = seed;
  for (let at = 0; at <= text.length; at++) {
    const code = at < text.length ? text.charCodeAt(at) : 0;
    const isWordy = code > 127 || (code >= 48 && code <= 57) || ((code | 32) >= 97 && (code | 32) <= 122);
    if (isWordy) hash = mix(hash, code);
    else if (hash !== seed) {
      insertSorted(words, hash);
      hash = seed;
    }
  }
}

/** The lists are short, so this beats sorting them afterwards. */
function insertSorted(words: number[], word: number): void {
  if (words.includes(word)) return;
  let at = words.length;
  for (; at > 0 && (words[at - 1] ?? 0) > word; at--) words[at] = words[at - 1] ?? 0;
  words[at] = word;
}

function hashOf(text: string, seed: number): number {
  let hash = seed;
  for (let at = 0; at < text.length; at++) hash = mix(hash, text.charCodeAt(at));
  return mix(hash, 0);
}

function mix(hash: number, code: number): number {
  return Math.imul(hash ^ code, FNV_PRIME);
}

/** The share of words that two lists from `wordsOf` have in common, from 0 to 1. */
export function dice(a: readonly number[], b: readonly number[]): number {
  let common = 0;
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    const left = a[i] ?? 0;
    const right = b[j] ?? 0;
    if (left === right) common++;
    if (left <= right) i++;
    if (left >= right) j++;
  }
  return common === 0 ? 0 : (2 * common) / (a.length + b.length);
}
