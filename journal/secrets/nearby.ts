// For syntaxes that no other finder knows: a value that looks like a secret, soon after a word that announces one.
import {
  isPlaceholder,
  looksLikeKey,
  looksLikeStrongPassword,
  looksRandom,
  mayNameSecret,
  secrecyOf,
} from "./names.js";
import { REDACTED, type SecretRange } from "./span.js";

const ANNOUNCEMENT =
  /(?:pass(?:words?|wd|phrase)|secret|token|[_ -]key|apikey|cred(?:ential)?s|hmac|auth)(?![a-z])(?<=([\w.-]{1,60}))/gi;
const REACH = 80;
/** The rest of the line, or the next one if nothing else follows the name. */
const NEAR = /^(?:["']?[:=(]? ?\r?\n[ \t]+|(?: is)?:["']? ?(?:\r?\n){1,2})?.*/;
const WORD = /[^\s"'`,;:()<>[\]{}|\\=]+={0,2}(?![^\s"'`,;)<\]}|\\])/g;
/** Such as `toolu_…`, `sha512-…` or a path. */
const NOT_A_KEY = /^(?:[a-z]+_|sha\d+-|[/.~])|\.[a-z]{2,5}(?:$|\/)/;

export function nearbySecrets(text: string): SecretRange[] {
  if (!mayNameSecret(text)) return [];
  const ranges: SecretRange[] = [];
  ANNOUNCEMENT.lastIndex = 0;
  for (let match = ANNOUNCEMENT.exec(text); match; match = ANNOUNCEMENT.exec(text)) {
    const from = ANNOUNCEMENT.lastIndex;
    const near = NEAR.exec(text.slice(from, from + REACH + 200))?.[0] ?? "";
    if (!/[A-Za-z]\d|\d[A-Za-z]/.test(near) || near.includes(REDACTED)) continue;
    const name = match[1] ?? "";
    for (const { 0: word, index } of near.matchAll(WORD)) {
      if (index > REACH) break;
      if (index === 0 || !isSecretAfter(name, near.slice(0, index), word)) continue;
      ranges.push({ start: from + index, end: from + index + word.length });
      break;
    }
  }
  return ranges;
}

function isSecretAfter(name: string, gap: string, word: string): boolean {
  if (word.length < 8 || NOT_A_KEY.test(word) || isPlaceholder(word)) return false;
  const secrecy = secrecyOf(name);
  if (secrecy === "no" && !/hmac$/i.test(name)) return false;
  // A hash or a UUID needs a name right before it, since a log is full of them.
  if (looksRandom(word))
    return looksLikeKey(word) || (secrecy === "secret" && /[_-]|[a-z][A-Z]/.test(name) && /^\W*$/.test(gap));
  return /pass|secret|cred|_auth/i.test(name) && looksLikeStrongPassword(word);
}
