import { type Assignment, bareValue, type Value } from "./bare-values.js";
import { isSecretValue, mayNameSecret, NAME_ENDING, schemeLength, secrecyOf } from "./names.js";
import { quotedAt } from "./quoted.js";
import { matchAt, type SecretRange } from "./span.js";

const CLOSING = String.raw`(?:\\{0,7}["']\]?|\[\w{0,20}\]|\*\*|\x60)?`;
const TYPED = String.raw`(?:: ?&?(?:'static )?[a-z]{3,9}(?:\?|\[str\]| \| None)?| string) = `;
const OPERATOR = String.raw`[ \t]{0,40}(?::{1,3}=|\.=|=>|\?=|\|\|=?|\?\?=?|<-|=(?![=~])|:(?!:|//)(?:\*\*)?)[ \t]{0,40}`;
/** As in `setPassword("…")`, `getenv("PASSWORD", "…")` and `["--token", "…"]`. */
const ARGUMENT = String.raw`(?:\(|\\?["'](?:,\s{0,40}(?:default=)?|[)\]] (?:or|\|\||\?\?|\?:) ))(?=\\?["'])`;
const NEXT_ITEM = String.raw`["']?\r?\n[ \t]{0,40}- `;
// The lookbehind reads the whole name, once its ending and a separator have been found.
const ASSIGNMENT = new RegExp(
  String.raw`${NAME_ENDING}(?=[\\"' \t:=?([*\x60\r\n])(?<=([\w.-]{1,100}))(${CLOSING}(?:${TYPED}|${OPERATOR})|${ARGUMENT}|${NEXT_ITEM}|["']?[ \t]{1,40}(?:\\\r?\n\s{0,40})?)`,
  "gi",
);

/** What can stand before a name that only a space parts from its value. */
const SETTER =
  /(?:^|\s)(?:ENV|ARG|[Ss]et[Ee]nv|setx|set(?: -{1,2}[a-zA-Z]+)*|config(?:ure)?(?: --?[a-z]+)*|(?:config|env):set|#\s*define|login \S+|fastcgi_param|proxy_set_header) +["'$]?(?:\S+[:/])?$/;
/** Calls whose second argument is the value of the name in the first, or its default. */
const TAKES_VALUE =
  /(?:define|(?:set|put|add|with)\w*|get(?:env\w*|Property|OrDefault|String)?|env\w*|fetch|config|header|append|fill|type|insert|flag\.String)[( ]\s*\\?["'](?:\S*[#:=])?$/i;
/** What can stand between `=` and its string: a line end, a parenthesis, or a conversion. */
const WRAPPER =
  /(?:\\?\r?\n\s{0,40}|(?:\[\]byte|Buffer\.from|(?:Secret)?Str(?:ing)?(?:::from)?|new String|bytes|Some|\w{1,20}\.(?:String|UTF8\.GetBytes))?\(\s{0,40})(?=b?["'][^\s"']{6})/y;
/** In a connection string or beside a user's name, `pass` is no verdict and `pwd` no folder. */
const NAMES_USER = /\b(?:user(?:name| id)?|uid)\\?["']?\s{0,20}[=:]/i;
const SETS_VALUE =
  /(?:^|\.)(?:(?:set|with)_?[A-Za-z_]+|password|apiKey|secret\w*|(?:api|auth|access|bearer)Token)$/;

/** The values given to secret names: in code, configuration, environments, flags, queries and headers. */
export function assignedSecrets(text: string): SecretRange[] {
  if (!mayNameSecret(text)) return [];
  const ranges: SecretRange[] = [];
  ASSIGNMENT.lastIndex = 0;
  for (let match = ASSIGNMENT.exec(text); match; match = ASSIGNMENT.exec(text)) {
    const assignment = assignmentAt(text, match);
    if (!assignment) continue;
    // YAML's anchor or tag.
    if (/:(?!=)/.test(assignment.separator))
      assignment.start += matchAt(
        /(?:&[\w-]{1,60}|!![a-z]{1,9}) +(?=[\w"'])/y,
        text,
        assignment.start,
      ).length;
    else if (/ =\s*$|:=\s*$/.test(assignment.separator))
      assignment.start += matchAt(WRAPPER, text, assignment.start).length;
    const quoted = quotedAt(text, assignment.start);
    const value = quoted ? quotedValue(text, assignment, quoted) : bareValue(text, assignment);
    if (value.secret) ranges.push({ start: value.start, end: value.end });
    // Going on after the value, and not within it, keeps the search linear.
    ASSIGNMENT.lastIndex = value.end;
  }
  return ranges;
}

function assignmentAt(text: string, match: RegExpExecArray): Assignment | undefined {
  const [whole, written = "", separator = ""] = match;
  const start = match.index + whole.length;
  const nameStart = start - separator.length - written.length;
  const lead = text.slice(Math.max(0, nameStart - 120), nameStart);
  const before = lead.slice(lead.lastIndexOf("\n") + 1);
  const form = formOf(written, separator, before);
  if (!form) return undefined;
  // A label such as "API key:" is one name.
  const label = /^keys?$/i.test(written)
    ? /\b(?:api|access|secret|private|license) $/i.exec(before)?.[0]
    : "";
  if (/^(?:[Pp]ass|[Pp]wd?)$/.test(written) || (written === "PWD" && before.endsWith(";")))
    if (form === "operator" && NAMES_USER.test(lead))
      return { name: "password", separator, form, before, start };
  const name = (label ?? "") + (separator === "(" ? written.replace(/^.*\.|^with/g, "") : written);
  return secrecyOf(name) === "no" ? undefined : { name, separator, form, before, start };
}

function formOf(name: string, separator: string, before: string): Assignment["form"] | undefined {
  if (/^--?[a-z]/.test(name) && !/[=:(]/.test(separator))
    return name.startsWith("--") ||
      (/(?:^|[\s"'])$/.test(before) && /^-[\w.-]*(?:password|token|secret|key)$/i.test(name))
      ? "flag"
      : undefined;
  if (/^-[A-Z][a-z]\w+$/.test(name) && separator === " ") return "flag";
  if (separator === "(") return SETS_VALUE.test(name) ? "operator" : undefined;
  if (separator.includes(",")) return TAKES_VALUE.test(before) ? "operator" : undefined;
  if (/[=:|?<]|or/.test(separator)) return "operator";
  if (separator.includes("\n")) return undefined;
  // The second is a keyword in Lisp.
  if (SETTER.test(before) || /[\s({]:$/.test(before)) return "setter";
  return /^\W{0,40}(?:\d+\W{1,40})?$/.test(before) && !/["'*@]/.test(before + separator)
    ? "directive"
    : undefined;
}

function quotedValue(text: string, { name, before, separator }: Assignment, inside: SecretRange): Value {
  // The quote ends a string, as in `ask("Password: ")`, or this is `shown ? "password" : "text"`.
  const endsString = matchAt(/[\s),;|\]}]|[+.]\s?[\w.$]{1,40}\s?[+);]|\\n/y, text, inside.start) !== "";
  if (endsString || (/(?:\?|case) ["']$/.test(before) && separator.includes(":")))
    return { start: inside.start, end: inside.start, secret: false };
  const { end } = inside;
  const start = Math.min(end, inside.start + schemeLength(text.slice(inside.start, end)));
  const value = text.slice(start, end);
  const secret = isSecretValue(name, value) && !isMessage(name, value);
  return { start, end: secret ? end : start, secret };
}

/** A label, a translation or an error message, such as `password: "Enter your password"`. */
function isMessage(name: string, value: string): boolean {
  if (value.length > 200) return false;
  const subject = /pass(?:word|phrase)|token|secret|key|cookie|credential/i.exec(name)?.[0].toLowerCase();
  const words = value.split(/[\s.:]+/);
  return value.includes(" ") ? words.some((word) => word.toLowerCase() === subject) : value === "Password";
}
