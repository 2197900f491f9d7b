// A key or password that code passes to a function, where no name stands beside it.
import { looksLikeKey, looksLikeStrongPassword } from "./names.js";
import type { SecretRange } from "./span.js";

/** A string without blanks that is a whole argument, less the `user:` of a login. */
const ARGUMENT =
  /[(,]\s{0,40}b?["'](?:\w{1,40}:)?([^\s"'\\]{8,100})["'](?=\s{0,40}[,)]|\.(?:getBytes|encode)\()/dg;
const REACH = 200;
const CONSTRUCTOR = /(?:\bnew [\w.]*|= (?:\w+\.)?[A-Z][a-z]\w*|\.New\w*|::new)$/;
const TAKES_SECRET =
  /(?:user|log_?in|sign(?:_?in)?|auth(?:enticate|orize)?|connect(?:ion)?|client|hmac(?:\.new)?|crypt|crypt\.\w+|cipher(?:iv)?|cookieParser|session|wifi\.begin|btoa|getBytes)$/i;
/** Tests and decoders are given data that only looks like a key. */
const CHECKS_DATA =
  /(?:assert|expect|equal|to[A-Z]|parse|decode|from|atob|match|test|check|valid|By)\w*$|Equal/;

export function passedSecrets(text: string): SecretRange[] {
  if (!text.includes("(")) return [];
  const ranges: SecretRange[] = [];
  for (const { 1: value = "", index, indices } of text.matchAll(ARGUMENT)) {
    if (value.length < 32 && !/\d/.test(value)) continue;
    const lead = text.slice(Math.max(0, index - REACH), index + 1);
    const opening = openParenthesis(lead);
    if (opening < 0) continue;
    const callee = lead.slice(Math.max(0, opening - 40), opening);
    const [start = 0, end = 0] = indices?.[1] ?? [];
    if (isSecretArgument(callee, value, /["'],$/.test(lead))) ranges.push({ start, end });
  }
  return ranges;
}

function isSecretArgument(callee: string, value: string, followsString: boolean): boolean {
  // Elsewhere this is a hash or an id. A callee that ends in `)` is `require("vendor")`.
  if (/^[\da-f]{32,}$/.test(value)) return /hmac|cipher|client|\)$/i.test(callee);
  if (TAKES_SECRET.test(callee)) return looksLikeKey(value) || looksLikeStrongPassword(value);
  // A constructor's password comes after a user's name.
  if (CONSTRUCTOR.test(callee))
    return looksLikeKey(value) || (followsString && looksLikeStrongPassword(value));
  const isUuid = /^\w{8}-/.test(value);
  return /^[\w.-]{24,}$/.test(value) && looksLikeKey(value) && !isUuid && !CHECKS_DATA.test(callee);
}

/** Where the call starts whose arguments `lead` ends in. Negative within a list or an object, which hold data. */
function openParenthesis(lead: string): number {
  let depth = 0;
  for (let at = lead.length - 1; at >= 0; at--) {
    const character = lead.charAt(at);
    if (")]}".includes(character)) depth++;
    else if ("([{".includes(character) && depth-- === 0) return character === "(" ? at : -1;
  }
  return -1;
}
