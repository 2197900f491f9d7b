import { matchAt, type SecretRange } from "./span.js";

// Every pattern here is linear. An open-ended run either ends its pattern, so that it is consumed, or
// cannot hold the pattern's own start. A long run is `{n}` and then `*`, since V8 keeps a stack for `{n,}`.
const run = (characters: string, least: number): string => `[${characters}]{${least}}[${characters}]*`;
const anyOf = (patterns: string): string => `(?:${patterns.split(/\s+/).join("|")})`;
const ALNUM = "A-Za-z0-9";
const WORD = "\\w-";

const TOKEN_SHAPES = {
  "Anthropic, OpenAI and alike": `sk-(?:(?:ant|proj|svcacct|admin|or|live|test)-${run(WORD, 8)}|${run(ALNUM, 20)})`,
  GitHub: `gh[pousr]_${run(ALNUM, 20)}|github_pat_${run("\\w", 20)}`,
  GitLab: `(?:gl(?:pat|rt|dt|ptt|cbt|ft|ffct|imt|agent|oas|soat)-|GR1348941)${run(WORD, 20)}(?:\\.[a-z\\d.]{9,12})?`,
  AWS: "(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])",
  Google: `AIza${run(WORD, 30)}|ya29\\.${run(WORD, 20)}|GOCSPX-${run(WORD, 20)}`,
  Slack: `(?:(?:xoxe\\.)?xox[abeoprs]|xapp)-${run(WORD, 10)}`,
  Stripe: `[sr]k_(?:live|test|prod)_${run(ALNUM, 10)}|whsec_${run(ALNUM, 20)}`,
  "package registries": `npm_${run(ALNUM, 30)}|pypi-Ag${run(WORD, 30)}|dckr_pat_${run(WORD, 20)}`,
  "model hosts": `(?:hf_|gsk_|r8_|xai-|pplx-)${run(ALNUM, 30)}|lsv2_(?:pt|sk)_${run("\\w", 30)}`,
  "a prefix, then letters and digits": `${anyOf(`do[opr]_v1_ shp(?:at|ca|pa|ss)_ lin_api_ sbp_ ntn_ glsa_ sntryu_ pul- pnu_ rdme_
    rubygems_ nfp_ ico- p8e- CLOJARS_ api_org_ shippo_(?:live|test)_ AKCp cmVmd EZ[AT]K EAA[CM] s-s4t2(?:ud|af)-
    sgp_(?:\\w{5,16}_)? FLWSECK(?:_TEST)?- _gitlab_session= v1\\.0-[a-f\\d]{24}-`)}${run(ALNUM, 30)}(?:_[${ALNUM}]{8,40})?`,
  "a prefix, then dots and dashes too": `${anyOf(`HRKU- fio-u- tk-us- PMAK- xkeysib- fo1_ sha256~ tskey- nvapi- tvly- pcsk_ figd_
    sb_secret_ ATATT3 duffel_(?:test|live)_ pscale_(?:tkn|oauth|pw)_ dp\\.(?:pt|st|sa|ct)\\. dt0c01\\. hv[sb]\\.
    [ps]at\\.[\\w-]{22}\\.`)}${run("\\w.=-", 24)}(?<!\\.)`,
  // The last is the first line of a PEM private key.
  "a prefix, then base64": `${anyOf(`ABSK bedrock-api-key- glc_ ops_eyJ sntrys_ fm[12][ar]?_ eyJrIjoi
    LS0tLS1CRUdJTiB(?:SU0EgUFJ|FQyB|QUklW|PUEVO)`)}${run("\\w+/=", 28)}`,
  "of a fixed length": `${anyOf(`(?:dapi|key-|SK)[a-f\\d]{32} LTAI[${ALNUM}]{20} EAAA(?!A)[\\w-]{60} sq0(?:atp|csp)-[\\w-]{22,60}
    pat[${ALNUM}]{14}\\.[a-f\\d]{64} API-[A-Z\\d]{26} A3-[A-Z\\d]{6}-[A-Z\\d-]{29,30} sm_[aps]at_[${ALNUM}]{16}`)}(?![\\w+/])`,
  SendGrid: `SG\\.[\\w-]{22}\\.${run(WORD, 30)}`,
  age: `AGE-SECRET-KEY-1${run("A-Z0-9", 50)}`,
  "a JWT in base64": `ZXlK${run("\\w+/=", 60)}`,
  PostgreSQL: "(?<=[\"'])md5[a-f\\d]{32}(?=[\"'])",
  JWT: `(?<![-_])eyJ${run(WORD, 8)}\\.${run(WORD, 8)}\\.[\\w-]*`,
};
// A token may follow an escape such as `\n` or `%3D`, but is never the tail of a longer word.
const TOKEN = new RegExp(
  `(?<![A-Za-z0-9](?<!\\\\[nrt]|%3D|%20))(?:${Object.values(TOKEN_SHAPES).join("|")})`,
  "g",
);

const PEM_BEGIN = /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;

/** Secrets that are recognised by their format, whatever their name. */
export function shapedSecrets(text: string): SecretRange[] {
  // Compiling the pattern takes longer than all else that a hook does with a short command.
  if (!/[\w-]{12}|-{5}/.test(text)) return [];
  const ranges: SecretRange[] = [];
  TOKEN.lastIndex = 0;
  for (let match = TOKEN.exec(text); match; match = TOKEN.exec(text)) {
    ranges.push({ start: match.index, end: TOKEN.lastIndex });
  }
  return ranges.concat(privateKeys(text));
}

/** The bodies of PEM private keys, also of one that was cut short. Code that names the markers stays. */
function privateKeys(text: string): SecretRange[] {
  if (!text.includes("-----BEGIN ")) return [];
  return Array.from(text.matchAll(PEM_BEGIN)).flatMap((match) => {
    const after = match.index + match[0].length;
    const gap = matchAt(/(?:\s|\\{1,4}[nr]){0,40}/y, text, after);
    const start = after + gap.length;
    const marker = text.indexOf("-----", start);
    const closed = marker >= 0 && text.startsWith("-----END ", marker);
    const body = closed ? text.slice(start, marker) : matchAt(/[\s\w+/=\\]*/y, text, start);
    const isKey =
      /[A-Za-z0-9+/]{40}/.test(body) || (closed && gap !== "" && /^[\w+/][\s\w+/=\\.]*$/.test(body));
    return isKey ? [{ start, end: start + body.trimEnd().length }] : [];
  });
}
