import { matchAt, type SecretRange } from "./span.js";

const OPENING_QUOTE = /(?:[bfruL@]|u8)?(?:"""|'''|\\{0,7}["'`])/y;

/** What lies between the quotes of the string that opens at `position`, or up to the end of its line. */
export function quotedAt(text: string, position: number): SecretRange | undefined {
  const opening = matchAt(OPENING_QUOTE, text, position);
  if (!opening) return undefined;
  const start = position + opening.length;
  const quote = opening.at(-1);
  // The quote may itself be escaped, as in JSON within JSON.
  const escapes = opening.length - opening.replaceAll("\\", "").length;
  let backslashes = 0;
  for (let end = start; end < text.length; end++) {
    const character = text[end];
    if (character === "\n" || character === "\r") return { start, end };
    if (character === quote && backslashes % (2 * escapes + 2) === escapes) {
      // SQL and YAML double a quote to escape it.
      if (quote === "'" && end > start && /^'\w/.test(text.slice(end + 1, end + 3))) end++;
      else return { start, end: end - escapes };
    }
    backslashes = character === "\\" ? backslashes + 1 : 0;
  }
  return { start, end: text.length };
}
