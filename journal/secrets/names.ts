import { REDACTED } from "./span.js";

const SUFFIX =
  "(?:_?\\d|[_-]?(?:prod|production|staging|dev|test|live|base|value|data|b64|base64|hex|confirm(?:ation)?))?";

/** How every secret's name ends, in any case. Searching for this first keeps ordinary text cheap. */
export const NAME_ENDING = `(?:(?:pass(?:word|wd)?|secret|token|key)[_-]\\w{1,30}|(?:pass(?:words?|wd|phrase|code)?|pwd?|psk|pat|pin|secrets?|token|keys?|cred(?:ential)?s?|auth(?:orization|tok)?|bearer|jwt|cookie|sess(?:ion)?_?id|sig(?:nature)?|salt|pepper|mnemonic)${SUFFIX})`;

/** A test that is much cheaper to compile than the patterns that hold `NAME_ENDING`. */
export function mayNameSecret(text: string): boolean {
  return /pass|pw|psk|pat\b|pin\b|secret|token|key|cred|auth|bearer|jwt|cookie|sess|sig|hmac|salt|pepper|mnemonic/i.test(
    text,
  );
}

const CANDIDATE = new RegExp(`${NAME_ENDING}$`, "i");
const SECRET = new RegExp(
  `(?:pass(?:words?|wd|_?phrase|code)|secret|token|credentials?|authorization|authtok|(?:^|_)cookie|^_auth|(?:basic_|master|redis(?:cli)?_)auth|[a-z]_pwd|(?:^|_)psk|(?:root|bind|admin|db|user)_?pw|(?:db|smtp|mail|user|admin|root|ssh|redis|store|key|require|auth|become|ftp|proxy|sql|imap|ldap|wifi|vpn)_?pass|(?:api|access|secret|private|signing|encryption|master|license|account|subscription|shared|client)_?keys?)${SUFFIX}$`,
);
const LIKELY =
  /(?:^|_)(?:pass|pwd?|creds)$|[a-z]_auth$|(?:^|_)(?:password|passwd|secret|api_?key)_[a-z\d_]+$/;
const VAGUE =
  /(?:^|_)(?:pat|pin|psk|pw|jwt|salt|pepper|mnemonic|bearer|(?:php|j)?sess(?:ion)?id)$|(?:pass|pwd|secrets|keys?|auth|cookie|sig|signature)(?:_?\d|_[a-z]+)?$|(?:^|_)(?:token|key)_\w+$/;
// Switches such as --no-password, the tokens of pagers, parsers and language models, and facts about a secret.
const HARMLESS =
  /^(?:no|is|has|use|ask|show|with|requires?|allow)_|(?:^|_)(?:page|next|prev|continuation|sync|cancel|cancellation|progress|max|per|first|last|current|start|end|stop|pad|[be]os|unk|sep|cls|mask)_?token$|_(?:file|path|dir|name|ref|arn|url|uri|endpoint|ids?|type|kind|env|var|field|label|header|prefix|algorithm|method|encryption|encoder|hashers?|format|pattern|regex|len|length|size|version|ttl|timeout|expiry|at|sha\d*|digest|fingerprint)$/;
const PUBLIC =
  /public|pub_?key|publishable|(?:cache|primary|foreign|sort|partition|idempotency|object|storage|s3|host|site|blob|verifier)_key|^user_signingkey/;

const WORDS =
  "true|false|null|nil|none|undefined|yes|no|y|n|on|off|string|str|number|int|bool|boolean|bytes|any|unknown|object|required|optional|include|omit|same-origin|inherit|read|write|bearer|basic";
// A variable, a template, a mask or a keyword stands for a secret and is not one.
const PLACEHOLDER = new RegExp(
  `^(?:\\\\?\\$[({]|\\\\?\\$(?:env:)?[a-z_]\\w*$|\\$\\d$|#?\\{.*\\}$|\\{\\{|<.*>$|%\\w*%?$|(?:0x)?%[\\d.]*l{0,2}[sdux](?:\\W|$)|%\\(\\w+\\)s$|[\\W_]*$|[a-z_-]{0,12}\\.{3}$|x{3,}$|\\[redacted\\]$|your[\\W_][a-z_ -]+$|(?:${WORDS})$)`,
  "i",
);

/**
 * What a name says of its value: `secret` for `DB_PASSWORD` or `apiKey`, `likely` for `pw` or `PASSWORD_ADMIN`,
 * whose value must look like a password, and `maybe` for `STRIPE_KEY` or `auth`, whose value must look generated.
 */
export function secrecyOf(name: string): "secret" | "likely" | "maybe" | "no" {
  if (name.length > 100 || !mayNameSecret(name) || /\s.*\s.*\s/.test(name) || !CANDIDATE.test(name))
    return "no";
  const words = name
    .replace(/^-+/, "")
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replace(/([A-Z])([A-Z][a-z])/g, "$1_$2")
    .replace(/[-.: ]/g, "_")
    .toLowerCase();
  if (/(?:^|_)(?:secret_id|token_(?:value|data))$/.test(words)) return "maybe";
  if (name === "PASS" || HARMLESS.test(words) || PUBLIC.test(words) || words.includes("/")) return "no";
  if (SECRET.test(words) || /^(?:[A-Z\d_]+_(?:PASS|PW)|--pass|(?:[A-Z]+_)?MNEMONIC)$/.test(name))
    return "secret";
  if (LIKELY.test(words)) return "likely";
  return VAGUE.test(words) ? "maybe" : "no";
}

/** Whether a literal value, given under this name, is to be hidden. */
export function isSecretValue(name: string, value: string): boolean {
  const secrecy = secrecyOf(name);
  if (secrecy === "no" || isPlaceholder(value)) return false;
  // A constant that spells its own name, such as GRANT_REFRESH_TOKEN = "refresh_token".
  if (/^[a-z]{1,30}(?:[_.-][a-z]{1,30}){1,9}$/i.test(value) && lettersOf(name).endsWith(lettersOf(value)))
    return false;
  // A count or a version.
  if (/^(?:\d{1,2}\]?|[~^]?\d{1,3}\.\d{1,3}\.\d{1,3})$/.test(value)) return false;
  if (secrecy === "secret")
    return !/cookie\d?$/i.test(name) || value.includes("=") || looksLikePassword(value);
  // A plain `key` is mostly that of a map or a cache, and then a hash or a UUID.
  if (/^(?:.*\.)?keys?$/.test(name) && !(/[a-z]/.test(value) && /[A-Z]/.test(value))) return false;
  return looksRandom(value) || (secrecy === "likely" && looksLikePassword(value));
}

function lettersOf(name: string): string {
  return name.toLowerCase().replace(/[^a-z]/g, "");
}

export function isPlaceholder(value: string): boolean {
  return value === REDACTED || PLACEHOLDER.test(value.slice(0, 200));
}

/** Letters with digits or symbols, in one word that is no path, address, number or name from code. */
export function looksLikePassword(value: string): boolean {
  const head = value.slice(0, 200);
  if (head.length < 6 || /\s|^[./~]|^0x|:\/\/|^\d[\d.:]*\/?[a-z]{0,3}$|\.[a-z]{2,4}$|->/i.test(head))
    return false;
  return (
    /[a-z]/i.test(head) &&
    (/^[\w./-]+$/.test(head)
      ? /\d/.test(head) && !/^[a-z\d]+[_/][a-z\d_/]+$|^[A-Z\d]+_[A-Z\d_]+$/.test(head)
      : /[\d!@#%^&*+]/.test(head))
  );
}

/** Both cases and a digit, unlike `Base64Encoder`, `sha256Digest` or `Uint8Array`. */
export function looksLikeStrongPassword(word: string): boolean {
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

/** Generated in both cases, unlike a hash or a UUID, and without the prefix of an id such as `toolu_…`. */
export function looksLikeKey(value: string): boolean {
  return (
    looksRandom(value) && /[a-z]/.test(value) && /[A-Z]/.test(value) && !/^(?:[a-z]+_|sha\d+-)/.test(value)
  );
}

/** Whether a value has the long run of mixed letters and digits, or of mixed case, that generated keys have. */
export function looksRandom(value: string): boolean {
  const head = value.slice(0, 200);
  if (!/^(?:base64:)?[\w+/=%.~-]{16,}$/.test(head) || /^0x[\da-f]{1,16}U?L{0,2}$/i.test(head)) return false;
  return head.split(/\+|=$/.test(head) ? /[_.]/ : /[_./]/).some((run) => run.length >= 16 && isMixed(run));
}

function isMixed(run: string): boolean {
  const count = (pattern: RegExp): number => run.match(pattern)?.length ?? 0;
  // Words with numbers between them, such as ecdsa-sha2-nistp256 or OAuth2ClientV2Options, are a name.
  if (/^[a-z\d-]+$/.test(run) && count(/(?:^|-)[a-z]*[g-z][a-z]+\d{0,4}(?=-|$)/g) >= 2) return false;
  const withoutWords = run.replace(/[A-Za-z][a-z]{3,}/g, (word) => (/[aeiou]/i.test(word) ? "" : word));
  if (/[A-Z]/.test(run) && withoutWords.length < run.length / 3) return false;
  return (
    /\d[a-z+/-]+\d/i.test(run) ||
    (count(/[a-z][A-Z]/g) >= 4 && count(/[A-Z\d]/g) >= Math.min(run.length / 3, 9))
  );
}

/** How much of a header's value is its scheme, such as `Bearer `, which is no secret. */
export function schemeLength(value: string): number {
  return (
    /^(?:bearer|basic|token|digest|negotiate|api-?key|key|bot|ssws|oauth) +/i.exec(value.slice(0, 20))?.[0]
      .length ?? 0
  );
}
