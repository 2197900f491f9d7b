// An unquoted word after a secret's name is the secret in a setting, and only refers to one in code or prose.
import { isSecretValue, looksLikePassword, looksRandom, schemeLength } from "./names.js";
import { matchAt, REDACTED, type SecretRange } from "./span.js";

export interface Assignment {
  name: string;
  separator: string;
  /** `NAME = V` or `NAME: V`; `--NAME V`; `ENV NAME V`; or `NAME V` at the start of a line. */
  form: "operator" | "flag" | "setter" | "directive";
  /** What stands before the name, on its line. */
  before: string;
  /** Where the value starts. */
  start: number;
}

export type Value = SecretRange & { secret: boolean };

const BARE_WORD = /[^\s"'`\\,;&|()<>]*/y;
const IDENTIFIER = /^[*!@:~-]?[a-z_$][\w$]*(?:(?:\??\.|::)[a-z_$][\w$]*)*[!?.:\]}]*$/i;
const ENV_NAME = /^[A-Z\d_]+$/;
const DECLARATION = /\b(?:const|let|var|val|mut) $/;
const MEMBER = /^(?:this|self)\./;
const EXPRESSION = /^(?:[[{]|[\w$.]+(?:[[{]|->)|(?:process\.env|os|self|this|args|config)\.)/;
const CALL_OR_LOOKUP = /^[\w.:$&*!]*(?:\(.*\)|\[.*\]|<.*>)[\w.?!]*;?$|[,;({[\\]$|^[*&!][\w.-]+$/;
const SIZED_TYPE = /^(?:_*(?:[iufs]|[bl]e|u?int|float|bytes)\d+(?:array|_t)?|-?0x[\da-f]{1,16}u?l{0,2}u?)$/i;
const TYPE_NAME =
  /(?:Token|Key|Credentials?|Str|String|Array|Buffer|Bytes|Type|Like|Field|Provider|Options|Config)$|^(?:Password|Secret|Text|Optional)$/;
const NAMES_SECRET =
  /(?:^|[_.])(?:pass(?:word|wd)?|pwd?|token|secret|key|cred\w*|cookie|auth)(?:$|_)|^[a-z]+[A-Z]\w*(?:Password|Token|Secret|Key)$/i;
/** What tools put before a file's line: `grep -n`, `cat -n`, an agent's reader, a diff. */
export const LINE_LEAD = String.raw`(?:[\w./-]{1,100}[:-](?=\d+[:-]|\s|$))?(?: {0,8}\d{1,7}(?:[:→\t|-]| [|│] ?))?[-+<>]?`;
const LINE_START = new RegExp(String.raw`^${LINE_LEAD}([ \t]*)(?:- |[#;] ?)?(?:export )?$`);

export function bareValue(text: string, assignment: Assignment): Value {
  const scheme = schemeLength(text.slice(assignment.start, assignment.start + 20));
  const start = assignment.start + scheme;
  if (text.startsWith(REDACTED, start)) return { start, end: start + REDACTED.length, secret: false };
  const whole =
    scheme > 0
      ? undefined
      : (cookies(text, assignment) ??
        quotedVariable(text, assignment) ??
        setting(text, assignment) ??
        fallback(text, assignment));
  if (whole) return whole;
  // A default may follow.
  if (text.startsWith("${", start)) return { start, end: start, secret: false };
  const value = wordAt(text, start, assignment);
  const end = start + value.length;
  const after = text.slice(end, end + 3);
  // After a scheme comes its credential, except in prose such as "token: basic usage is free".
  const isProse = /^[a-z]{1,7}$/.test(value) && after.startsWith(" ");
  const literal = scheme > 0 ? !isProse : isLiteral(value.slice(0, 200), after, assignment);
  const secret = literal && isSecretValue(assignment.name, value);
  // Code can go on to another name, as in `secret = env.SECRET || "…"`.
  return { start, end: !secret && /^ (?:\|\||\?\?)/.test(after) ? start : end, secret };
}

/** In a message, a password goes on past what would end a shell word. */
function wordAt(text: string, start: number, { separator }: Assignment): string {
  const word = matchAt(BARE_WORD, text, start);
  if (!/^: +$/.test(separator)) return word;
  const spaced = matchAt(/[^\s"'`\\]{0,100}[^\s"'`\\,;.)](?=[,;.)]?(?:\s|$))/y, text, start);
  return spaced.length > word.length &&
    /\d/.test(spaced) &&
    /[!@#%^&]\w/.test(spaced) &&
    !CALL_OR_LOOKUP.test(spaced)
    ? spaced
    : word;
}

function cookies(text: string, { name, separator, start }: Assignment): Value | undefined {
  if (!/cookie$/i.test(name) || !separator.startsWith(":")) return undefined;
  const { length } = matchAt(/[\w.-]{1,100}=(?:"[^\r\n"]*")?[^\r\n"'\\]*/y, text, start);
  return length > 0
    ? { start, end: start + length, secret: isSecretValue(name, text.slice(start, start + length)) }
    : undefined;
}

/** Quotes around both name and value, as in `Environment="NAME=…"` or `-e "NAME=…"`. */
function quotedVariable(text: string, { name, separator, before, start }: Assignment): Value | undefined {
  if (separator !== "=" || !/(?:Environment=|(?:^|\s)(?:-e?|--env) )["']$/.test(before)) return undefined;
  const value = matchAt(/[^\r\n"'\\]{1,400}(?=["'])/y, text, start);
  return value ? { start, end: start + value.length, secret: isSecretValue(name, value) } : undefined;
}

/** The default in `${NAME:-…}`, or in Spring's `${name:…}`. */
function fallback(text: string, { name, separator, before, start: from }: Assignment): Value | undefined {
  if (!before.endsWith("${") || !/^:?=?$/.test(separator)) return undefined;
  const start = from + matchAt(/-/y, text, from).length;
  const value = matchAt(/(?![?+]|\d+[:}])[^\s}]{1,200}(?=\})/y, text, start);
  return { start, end: start + value.length, secret: isSecretValue(name, value) };
}

/** A line that holds nothing but one setting, as in YAML, INI, properties and env files. */
function setting(text: string, assignment: Assignment): Value | undefined {
  const { name, separator, form, before, start } = assignment;
  const indent = LINE_START.exec(before)?.[1];
  if (indent === undefined || form === "flag" || !/^\s*[=:]?\s*$/.test(separator) || MEMBER.test(name))
    return undefined;
  const header = separator.includes(":")
    ? matchAt(/[|>][-+]?\r?\n(?: {0,8}\d{1,7}[:→\t])?[ \t]{1,40}/y, text, start)
    : "";
  if (header) {
    const value = matchAt(/[^\s]+(?=\r?\n|$)/y, text, start + header.length);
    const from = start + header.length;
    return { start: from, end: from + value.length, secret: isSecretValue(name, value) };
  }
  const value = matchAt(
    /[^\s"'`][^\s]{0,4000}(?: [a-z]{1,20}){0,23}(?=[ \t]{0,40}(?:\r?\n|$)|[ \t]{1,40}[#;] )/y,
    text,
    start,
  );
  if (
    !value ||
    value.includes(REDACTED) ||
    value.startsWith("${") ||
    CALL_OR_LOOKUP.test(value) ||
    EXPRESSION.test(value)
  )
    return undefined;
  const isSetting = value.includes(" ")
    ? isPassphrase(value, assignment)
    : isSettingWord(value, indent, text, assignment);
  return isSetting && isSecretValue(name, value)
    ? { start, end: start + value.length, secret: true }
    : undefined;
}

function isPassphrase(value: string, { name, form, separator }: Assignment): boolean {
  const isProse =
    /\b(?:the|an?|of|to|for|is|if|or|and|in|not|be|with|as|from|that|this|await|new|yield|str|string|optional|password|passphrase)\b/i.test(
      value,
    );
  const isShell = separator === "=" && ENV_NAME.test(name) && !/PHRASE|MNEMONIC/.test(name);
  return (
    form === "operator" &&
    !isShell &&
    /pass|psk|mnemonic/i.test(name) &&
    /^[a-z]+(?: [a-z]+){2,}$/i.test(value) &&
    !isProse
  );
}

function isSettingWord(
  word: string,
  indent: string,
  text: string,
  { name, separator, form, start }: Assignment,
): boolean {
  if (/["'`]|\\[nr]/.test(word) || SIZED_TYPE.test(word)) return false;
  if (separator === "=" && ENV_NAME.test(name)) return true;
  if (form !== "operator") {
    const isDirective = /^(?:requirepass|masterauth|rootpw|bindpw|auth_pass|\w+[_-]password)$/.test(name);
    return (
      (isDirective && !TYPE_NAME.test(word)) ||
      (/pass|secret|key|pw/i.test(name) &&
        !/^[(<[]/.test(word) &&
        !TYPE_NAME.test(word) &&
        looksLikePassword(word)) ||
      looksRandom(word)
    );
  }
  if (!IDENTIFIER.test(word))
    return (
      word.length >= (/pass/i.test(name) ? 4 : 8) &&
      !/^[/(<]|^\.+\/|^\w+:\/\//.test(word) &&
      !/^\w+[;&]\w+=/.test(word)
    );
  if (looksRandom(word)) return true;
  if (word === name || /[.:]\w/.test(word) || word.endsWith(".")) return false;
  if (separator.includes(":"))
    return (
      ENV_NAME.test(name) ||
      /^[a-z]+$|\d/.test(word) ||
      (!TYPE_NAME.test(word) &&
        !NAMES_SECRET.test(word) &&
        (/pass|secret|key/i.test(name) || (/^[A-Z][a-z]+[A-Z]/.test(word) && !/^token$/.test(name))))
    );
  if (NAMES_SECRET.test(word) && word.includes("_")) return false;
  // Code is mostly indented, and an INI file that is has a section above.
  return (
    (indent === "" && !/^[A-Z_]+$/.test(word)) ||
    looksLikePassword(word) ||
    /(?:^|\s)\[[\w "./:-]+\]\r?\n/.test(text.slice(Math.max(0, start - 400), start))
  );
}

/** Whether a word within a line is the secret itself. */
function isLiteral(word: string, after: string, { name, separator, form, before }: Assignment): boolean {
  const isCall = /^[(<]/.test(after) && !/[@#%^]/.test(word);
  const isPointer = word.endsWith("-") && after.startsWith(">");
  if (form === "directive" || isCall || isPointer || EXPRESSION.test(word) || SIZED_TYPE.test(word))
    return false;
  // A help text names a flag's value in capitals.
  if (form === "flag")
    return (
      !/^(?:-|[A-Z_]+$)/.test(word) &&
      (name.startsWith("--") || name === "-password" || looksLikePassword(word))
    );
  if (form === "setter") {
    const isLast = /^(?:$|\r?\n|[;"']| [-&|#/])/.test(after);
    return (
      !before.includes("define") &&
      !/^-|\.$/.test(word) &&
      (looksLikePassword(word) || (isLast && (/[_.]|.[A-Z]/.test(name) || before.includes("login "))))
    );
  }
  if (DECLARATION.test(before) || MEMBER.test(name) || /[|?<(,]/.test(separator)) return false;
  if (name.startsWith("--")) return separator === "=";
  // Outside a list of keyword arguments, `name=word` is an environment variable or a query.
  const inFlag = /(?:^| )--?[a-z][\w-]*[ =][^\s(]*$/.test(before);
  const inList = !inFlag && (/^[,)]/.test(after) || /[(,] ?$/.test(before));
  if (
    separator === "=" &&
    (!inList || ENV_NAME.test(name) || (/\w=[^\s,]+,$/.test(before) && !after.startsWith(")")))
  )
    return !(
      /^\s+$/.test(before) &&
      (NAMES_SECRET.test(word) || word.includes(".")) &&
      IDENTIFIER.test(word) &&
      !ENV_NAME.test(name)
    );
  if (looksRandom(word)) return true;
  // A statement.
  if (
    separator.includes("= ") &&
    (name.startsWith(".") || after.startsWith(";") || /^ [-+*/|&?<>^%]/.test(after))
  )
    return false;
  if (!IDENTIFIER.test(word))
    return (
      word.length >= 4 && !word.startsWith("/") && (/pass|pw|secret/i.test(name) || looksLikePassword(word))
    );
  if (/^password$/.test(name) && /\buser(?:name)?: [a-z]+, $/.test(before) && /^[a-z]+$/.test(word))
    return word.length >= 4 && !NAMES_SECRET.test(word);
  if (inList || after.startsWith(";") || /[.:]\w/.test(word)) return false;
  return (
    looksLikePassword(word) ||
    (/^x-/i.test(name) && /^: +$/.test(separator)) ||
    endsLabel(word, after, name, separator, before)
  );
}

/** As in `Admin password: tundra`, where a line ends with a label and one word. */
function endsLabel(word: string, after: string, name: string, separator: string, before: string): boolean {
  return (
    /^password$/i.test(name) &&
    /^:\*{0,2}\s+$/.test(separator) &&
    /^(?:$|\r?\n)/.test(after) &&
    /^\W*(?:[A-Za-z]+ ){0,2}$/.test(before) &&
    !/@|param/.test(before) &&
    word.length >= 8 &&
    !TYPE_NAME.test(word) &&
    !NAMES_SECRET.test(word)
  );
}
