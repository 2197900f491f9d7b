// Formats in which a secret's name is an element, an attribute's value or a neighbouring field.
import { LINE_LEAD } from "./bare-values.js";
import { isPlaceholder, isSecretValue, looksLikePassword, mayNameSecret, NAME_ENDING } from "./names.js";
import type { SecretRange } from "./span.js";

const NAME = String.raw`${NAME_ENDING}(?![^\s"'<>,\\|])(?<=([\w.:-]{1,100}))`;
const QUOTE = String.raw`(?:\\?["'])?`;
const NEXT_LINE = String.raw`[ \t]{0,40}\r?\n${LINE_LEAD}[ \t]{0,40}`;
const SCALAR = String.raw`(?:\\?"([^"\n\\]{1,4000})|'([^'\n]{1,4000})|(?![a-z]{1,40}\.[a-z]|\w{1,40} \?|\x60)([^\s"',}\\]{1,4000}))`;
const XML_TEXT = String.raw`\s{0,40}(?:<!\[CDATA\[([^\]]{1,4000})|([^<>\s](?:[^<>\n]{0,4000}[^<>\s])?)(?=\s{0,40}</))`;
/** The name is the value of a field that is itself called `name` or `key`. */
const AS_FIELD = String.raw`(?<=(?:name|key|id|<input type)${QUOTE} {0,20}[:=]>? {0,20}${QUOTE}[\w.:-]{1,100})`;

// In each, the secret is the last group that matched.
const PAIR = new RegExp(
  `${NAME}(?:${[
    // <password>…</password>
    String.raw`(?<=<[\w.:-]{1,100})(?: [^<>]{0,200})?(?<!/)>${XML_TEXT}`,
    // <name>password</name><value>…</value>, and a property list's <key> and <string>
    String.raw`</(?:[\w-]{0,20}name|key)>\s{0,80}<(?:[\w-]{0,20}value|string)>${XML_TEXT}`,
    // <property name="password">…</property>
    `${AS_FIELD}${QUOTE}>${XML_TEXT}`,
    // <setting name="password" …><value>…</value>
    String.raw`${AS_FIELD}"[^<>]{0,100}>\s{0,80}<value>${XML_TEXT}`,
    // name: DB_PASSWORD, and then value: …, in YAML, HCL, XML attributes, code and CloudFormation's parameters
    `${AS_FIELD}${QUOTE},?(?:${NEXT_LINE}| {0,20})${QUOTE}(?:Parameter|android:)?value${QUOTE} {0,20}[:=]>? {0,20}${SCALAR}`,
    // The same with the value first.
    String.raw`(?<=- value: ["']?([^\s"']{1,400})["']?${NEXT_LINE}name: ["']?[\w.-]{1,100})`,
    // Terraform's variable "password" { default = "…" }
    String.raw`(?<=variable "[\w-]{1,100})" \{[^{}]{0,300}?\sdefault {0,20}= "([^"\n]{1,4000})`,
    // A row of a table.
    String.raw`(?<=[|│] {1,40}[\w .-]{1,40}) {1,40}[|│] {1,40}\x60?([^\s|│\x60]{6,200})(?=\x60? {1,40}[|│])`,
  ].join("|")})`,
  "dgi",
);

export function pairedSecrets(text: string): SecretRange[] {
  if (!/value|<[/!]|variable "|[|│] .{6,200} [|│]/i.test(text) || !mayNameSecret(text)) return [];
  const ranges: SecretRange[] = [];
  PAIR.lastIndex = 0;
  for (let match = PAIR.exec(text); match; match = PAIR.exec(text)) {
    const [whole, name = ""] = match;
    const [start = 0, end = 0] = match.indices?.findLast((group) => group !== undefined) ?? [];
    const value = text.slice(start, end);
    const isCell = /^[^<"'=:]*[|│]/.test(whole);
    if (isSecretValue(name, value) && (!isCell || looksLikePassword(value))) ranges.push({ start, end });
    // The text of <key> is the next name.
    else if (name === "key" && value.length <= 100) PAIR.lastIndex -= value.length;
  }
  return ranges;
}

const DATA = new RegExp(String.raw`^${LINE_LEAD}( *)(?:stringData|data):\s*$`);
const ENTRY = new RegExp(String.raw`^${LINE_LEAD}( *)[\w.-]+: +["']?`);

/** Every value under `data` or `stringData` in the manifest of a Kubernetes Secret. */
export function kubernetesSecrets(text: string): SecretRange[] {
  if (!text.includes("kind: Secret")) return [];
  const ranges: SecretRange[] = [];
  let position = 0;
  for (const manifest of text.split(/(?<=---\r?\n)|(?=apiVersion: )/)) {
    let depth = Number.POSITIVE_INFINITY;
    const lines = /kind: Secret\s/.test(`${manifest}\n`) ? manifest.matchAll(/.+/g) : [];
    for (const { 0: line, index } of lines) {
      const [lead = "", indent = ""] = ENTRY.exec(line) ?? [];
      const value = line.slice(lead.length).trimEnd().replace(/["']$/, "");
      const start = position + index + lead.length;
      if (lead && indent.length > depth) {
        if (!isPlaceholder(value)) ranges.push({ start, end: start + value.length });
      } else if (lead || line.trimEnd().endsWith(":"))
        depth = DATA.exec(line)?.[1]?.length ?? Number.POSITIVE_INFINITY;
    }
    position += manifest.length;
  }
  return ranges;
}
