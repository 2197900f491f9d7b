// Secrets that their position gives away: in addresses, SQL, calls that log in, and sentences.
import { isPlaceholder, looksLikePassword, looksLikeStrongPassword, looksRandom } from "./names.js";
import type { SecretRange } from "./span.js";

const isReal = (value: string): boolean => !isPlaceholder(value);
const isPassword = (value: string): boolean => isReal(value) && looksLikePassword(value);

const STANDARD = /^(?:sha|md|aes|utf|base|pbkdf|argon|oauth|pkcs|rfc|scram|latin|python|ipv|win|u?int)[\d-]/i;
const STRING = String.raw`(?:\\?"([^"\n\\]{1,400})(?=\\?")|\\?'((?:[^'\n\\]|''){1,400})(?=\\?'))`;
const ARGUMENT = String.raw`(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|[\w.$]{1,60}),\s{0,40}`;

/**
 * Each has texts that are cheap to look for, in lower case and parted by `|`, a pattern whose last group to match is the secret, and a
 * test of the value. Every repetition is bounded or cannot hold its pattern's start, so the time is linear.
 */
const POSITIONS: [cues: string, pattern: string, isSecret: (value: string) => boolean][] = [
  ["://", String.raw`://[^\s:/?#"'<>[]{0,200}:([^\s/"'<>]+|(?!\d+/)[\w+/=]{1,200})(?=@[\w[{$/%])`, isReal],
  // A key can stand in for the user.
  ["://", String.raw`://([\w-]+)(?=@|:(?:x-oauth-basic)?@)`, looksRandom],
  ["key=|appid=|code=", String.raw`[?&](?:key|appid|code)=([\w+/%=-]+)`, looksRandom],
  // A key as the last step of an API's address.
  ["://", String.raw`/v\d/(?<=://[^\s"']{1,200})([\w-]{32,64})(?![\w./-])`, looksRandom],
  // An address within an address, and a link that logs its reader in.
  ["%3d", String.raw`(?:token|secret|password|api_?key)%3D([\w.~-]+)`, isPassword],
  [
    "reset|/invit|/magic|/verif|/confirm",
    String.raw`/(?:(?:password.)?reset|invit|magic|verif|confirm)[\w-]{0,20}/([\w-]{20,200})(?![\w.-]{0,200}\.[a-z])`,
    looksRandom,
  ],
  [
    "hook",
    String.raw`(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks/\d+|webhook\.office\.com/webhookb2|hooks\.zapier\.com/hooks/catch)/([\w/@-]+)`,
    isReal,
  ],
  // Go's MySQL driver, Oracle's, and a line of .pgpass.
  ["@tcp(|@unix(", String.raw`@(?=(?:tcp|unix)\()(?<=\w:([^\s"'\x60:]{1,200})@)`, isReal],
  ["jdbc:oracle", String.raw`jdbc:oracle:\w{1,10}:\w{1,100}/([^\s@]{1,200})(?=@)`, isReal],
  [":543|:643", String.raw`:[56]43\d:[\w*-]{1,64}:[\w*-]{1,64}:([^\s"'\\]{1,200})`, isReal],
  // ODBC's quoting, a multipart form, and the logins of Neo4j, Redis, HAProxy, SNMP and SQLCipher.
  ["pwd={", String.raw`;pwd=\{([^\s}]{1,200})`, isPassword],
  [
    "form-data",
    String.raw`form-data; name="\w{0,40}(?:password|secret|token|api_?key)"\r?\n\r?\n(\S{1,400})`,
    isReal,
  ],
  ["auth=neo4j/", String.raw`auth=neo4j/([^\s"']{1,200})`, isReal],
  [
    "> auth |stats auth ",
    String.raw`(?:[\d\]]> auth (?:\w{1,40} )?|stats auth \w{1,40}:)"?([^\s"]{1,200})`,
    isReal,
  ],
  ["setuser ", String.raw`acl setuser [^\n>]{1,100}>([^\s"']{1,200})`, isReal],
  ["community ", String.raw`(?:snmp-server |\br[ow])community (\S{1,200})`, isPassword],
  ["pragma ", `pragma (?:re)?key ?= ?${STRING}`, isReal],
  [
    "password",
    String.raw`(?:password(?:_confirmation)?(?<![-\w]password)(?<=(?:user|role|with|login|encrypted|superuser|createdb|set|by) [^\n]{0,100}|\n\s{0,40}password|^password)(?:(?: for \S{1,100})? ?=)?[ (]\s{0,20}N?)(?=\\?')${STRING}`,
    isReal,
  ],
  [
    "identified ",
    String.raw`identified (?<!(?:is|are|be) identified )(?:with \w{1,40} )?(?:by|as) (?:password )?${STRING}`,
    isReal,
  ],
  [
    "identified ",
    String.raw`identified by (?<=(?:user|grant) [^\n]{1,100})([\w#$]{1,100})(?=\s{0,3}(?:;|$|default |account ))`,
    isReal,
  ],
  // Java's APIs take a password as an array.
  [".tochararray", String.raw`"([^\s"]{6,200})"\.toCharArray`, looksLikeStrongPassword],
  ["gen_salt", String.raw`\bcrypt\(${STRING}(?=.{1,3}\s?gen_salt)`, isReal],
  [
    "auth|login|credential|getconnection|mysqli|pdo(",
    String.raw`(?:(?:auth ?= ?|\b(?:login|authenticate|auth)|(?:basic|digest|ntlm)_?auth\w{0,20}|(?:network|plain|password|aws|basic)credentials?(?:\.create)?|passwordauthentication)[([]\s{0,40}${ARGUMENT}|(?:getconnection|mysqli(?:_connect)?|new pdo|plainauth)\(\s{0,40}${ARGUMENT}${ARGUMENT})${STRING}`,
    isReal,
  ],
  [
    "jwt.",
    String.raw`jwt\.(?:sign|verify|encode|decode)\((?:\{[^{}]{0,200}\}|[\w.]{1,60}),\s{0,40}${STRING}`,
    isReal,
  ],
  [
    "password|passphrase|pw ",
    String.raw`\b(?:pass(?:word|phrase)|pw(?= ))(?:(?: [\w@.'-]{1,40}){0,6}?(?: is:?| was| to|:)(?! generated)|) {1,9}(?:["'\x60]([^\s"'\x60]{1,200})|([^\s"'\x60]{0,200}[^\s"'\x60,;.)]))`,
    (value) =>
      isPassword(value) &&
      /\d/.test(value) &&
      !/^[([<*&]|[(\]]\)?$|^[A-Z\d-]+$/.test(value) &&
      !STANDARD.test(value),
  ],
  ["password", String.raw`\bpassword(?: for [\w@.-]{1,40})? is:? ["\x60]([a-z]{8,200})["\x60]`, isReal],
  // A sentence announces it, and it stands alone on the next line.
  [
    "password|secret|token|api key",
    String.raw`\b(?:password|secret|(?:access|api) (?:token|key))\b[^\n]{0,100}:\r?\n\s{0,40}([^\s"'\x60]{8,200})(?=\r?\n|$)`,
    (value) => looksRandom(value) || (looksLikeStrongPassword(value) && !/[(=;,]/.test(value)),
  ],
  [
    "login|log in|sign in|credential",
    String.raw`\b(?:log ?in|sign in|credentials?)(?: with| as| are| is|:) \x60?[\w@.-]{1,60}\x60? ?[/:] ?\x60?([^\s"'\x60]{0,200}[^\s"'\x60,;.)])`,
    looksLikeStrongPassword,
  ],
  [
    "bearer |token |secret |key ",
    String.raw`\b(?:bearer|token|secret|(?:api|access|license) key)(?: is:?)? ["'\x60]?([\w+/=.~-]*[\w=])`,
    looksRandom,
  ],
  // Tokens of Azure, Terraform and Telegram, whose mark is not at their start.
  ["q~", String.raw`([\w~.]{3}\dQ~[\w~.-]{31,40})`, looksLikePassword],
  [".atlasv1.", String.raw`\.atlasv1\.([\w=-]{40,200})`, isReal],
  [":aa", String.raw`\d{8}:(AA[\w-]{33})`, looksRandom],
  // The many vendors whose tokens say what they are, but for publishable keys.
  ["_live_|_sk_|_pat_", String.raw`_(?:live|sk|pat)_(?<!(?:pk|pub)_live_)([a-z\d]{20,200})`, looksRandom],
  // Password hashes, which can be cracked.
  [
    "$1$|$2a$|$2b$|$2y$|$5$|$6$|$y$|$apr1|$argon",
    String.raw`\$(?:2[aby]|[156y]|apr1|argon2id?)\$([\w./$=,+]{20,200})`,
    isReal,
  ],
];

/** Compiled on first use, since a hook's short text has few of the cues. */
const compiled = new Map<string, RegExp>();

export function positionedSecrets(text: string): SecretRange[] {
  const ranges: SecretRange[] = [];
  const lower = text.toLowerCase();
  for (const [cues, source, isSecret] of POSITIONS) {
    if (!cues.split("|").some((cue) => lower.includes(cue))) continue;
    const pattern = compiled.get(source) ?? new RegExp(source, "dgi");
    compiled.set(source, pattern);
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const [start = 0, end = 0] = match.indices?.findLast((group) => group !== undefined) ?? [];
      if (isSecret(text.slice(start, end))) ranges.push({ start, end });
    }
  }
  return ranges;
}
