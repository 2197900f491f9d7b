// For syntaxes that no other finder knows: a value that looks like a secret, soon after a word that announces one.
import { isPlaceholder, looksLikePassword, looksRandom, mayNameSecret, secrecyOf } from "./names.js";
import { REDACTED, type SecretRange } from "./span.js";

const ANNOUNCEMENT =
  /(?:pass(?:word|wd|phrase)|secret|token|[_ -]key|apikey|cred(?:ential)?s|hmac|auth)(?![a-z])(?<=([\w.-]{1,60}))/gi;
const REACH = 80;
const WORD = /[^\s"'`,;:()<>[\]{}|\\=]+={0,2}(?![^\s"'`,;)<\]}|\\])/g;
/** Such as `toolu_…`, `sha512-…` or a path. */
const NOT_A_KEY = /^(?:[a-z]+_|sha\d+-|[/.~])|\.[a-z]{2,5}(?:$|\/)/;

export function nearbySecrets(text: string): SecretRange[] {
  if (!mayNameSecret(text)) return [];
  const ranges: SecretRange[] = [];
  ANNOUNCEMENT.lastIndex = 0;
  for (let match = ANNOUNCEMENT.exec(text); match; match = ANNOUNCEMENT.exec(text)) {
    const from = ANNOUNCEMENT.lastIndex;
    // The value may stand on the next line, if nothing else follows the name.
    const near = /^(?:["']?[:=(]? ?\r?\n[ \t]+)?.*/.exec(text.slice(from, from + REACH + 200))?.[0] ?? "";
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
    return /[a-z]/.test(word) && /[A-Z]/.test(word)
      ? true
      : secrecy === "secret" && /[_-]/.test(name) && /^\W*$/.test(gap);
  return /pass|secret|cred|_auth/i.test(name) && isStrongPassword(word);
}

/** Both cases and a digit, unlike `Base64Encoder`, `sha256Digest` or `Uint8Array`. */
function isStrongPassword(word: string): boolean {
  const isName = /^[A-Za-z.]+(?:(?:8|16|32|64|128|256|384|512|509|[1-5])(?:[A-Z][a-z]{2,})*|_\w+)$/.test(
    word,
  );
  return (
    looksLikePassword(word) &&
    /[a-z]/.test(word) &&
    /[A-Z!@#%^*]/.test(word) &&
    /\d/.test(word) &&
    !isName &&
    !/[_/$]|^[-*&%]|^\d[A-Z][a-z]+$|^(?:[A-Za-z\d]-[A-Za-z\d])+$/.test(word)
  );
}
