// Takes a claim apart: its literals, and the clauses that say something about them.

export interface Literal {
  kind: "quote" | "path" | "name" | "number";
  text: string;
}

export interface Clause {
  /** With `§N` in place of the literal of that index, so that a quoted word is not taken for the claim's own. */
  text: string;
  /** It denies something, so what it names need not be in the evidence. */
  isNegated: boolean;
  /** It tells more of the thing before it, as after "which". */
  isRelative: boolean;
}

export interface Sentence {
  literals: Literal[];
  /** Up to the first piece of advice, guess or condition, which says nothing of what happened. */
  clauses: Clause[];
  /** The dates that it gives, as they are written. */
  dates: string[];
}

/** One checked detail of a claim. `problem` is null if the evidence bears it out. */
export interface Finding {
  problem: string | null;
}

export const finding = (holds: boolean, problem: string): Finding => ({ problem: holds ? null : problem });

export const NEGATION =
  /\b(?:not|never|no|none|nothing(?! but)|neither|nor|without|instead of|rather than)\b|n['’]t\b/i;
const HEDGE =
  /\b(?:should|could|would|can|may|might|will|must|if|unless|whether|try|consider|probably|perhaps|to (?:undo|fix|avoid))\b/i;
const CLAUSE_START =
  /;|: | [—–-] |—|,? (?=(?:(?<!nothing )but|because|while|whereas|although|so|which|without|instead of|rather than) )|, (?=(?:and|not) )/i;

const MONTH =
  "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\\b\\.?";
const DAY = "\\d\\d?(?:st|nd|rd|th)?\\b";
const DATE = new RegExp(
  `\\b\\d{4}-\\d\\d-\\d\\d|\\b(?:${DAY} (?:of )?${MONTH}|${MONTH} ${DAY})(?:,? \\d{4})?|\\b${MONTH},? \\d{4}`,
  "g",
);
/** An answer may give a time in any zone or form, and may number its points. */
const UNCHECKED =
  /T?\d\d?:\d\d[\d:.]*Z?|\d+\/\d+\/\d+|\b(?:in|of|since) 20\d\d\b|\d+ \w+ ago|^\s*\d+[.)]|\b(?:e\.g|i\.e)\.|\*\*/g;

/** With an extension, a leading dot, a closing slash or a well-known name. `and/or` and `Node.js` are no paths. */
const PATH =
  /(?![A-Z][a-z]+\.js\b)(?:[\w.@-]+\/)*(?:[\w-]{2,}(?:\.[\w-]+)*\.[a-z]\w*|\.[a-z][\w.-]*\w|[A-Z][a-z]+file\b|(?<=\w\/)(?!\.?[\w@*-]))/
    .source;
/** A proper name as the very thing that was edited. Elsewhere it may be the model's own word, as in "a Markdown file". */
const EDITED_NAME =
  /(?<=\b(?:added|removed|dropped|replaced|upgraded|bumped|installed|(?:replaced|swapped) (?:\S+ )?(?:with|by|for)|(?:switched|migrated|moved) (?:from \S+ )?to) )[A-Z][a-z]\w+(?= (?:to|from|with|for|in|as|and)\b|[.,;]?$)/g;
const LITERALS: readonly (readonly [Literal["kind"], RegExp])[] = [
  ["quote", /`([^`]+)`|"([^"]+)"|“([^”]+)”|(?<!\w)['‘]([^'‘’]+)['’](?!\w)/g],
  ["name", /https?:\/\/[^\s)]*\w\/?|(?<![\w./§-])(?:[\w.]+\(\)|--[a-z][\w-]+)/g],
  ["path", new RegExp(`(?<![\\w./:§-])${PATH}`, "g")],
  [
    "name",
    /(?<![\w§])(?:[a-zA-Z]\w*_\w+|[a-z]{2,}[A-Z][a-z]\w*|(?:[A-Z][a-z]+){3,}|(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,40})\b/g,
  ],
  ["name", EDITED_NAME],
  ["number", /(?<![\w.§])[v^~]?\d+(?:\.\d+|,\d{3}\b)*(?!\w*\d)/g],
];
const WHOLE_PATH = new RegExp(`^${PATH}$`);

export function readSentence(claim: string): Sentence {
  const literals: Literal[] = [];
  const dates: string[] = [];
  let text = claim.replaceAll("§", "");
  for (const [index, [kind, pattern]] of LITERALS.entries()) {
    text = text.replace(pattern, (whole) => {
      const inner = kind === "quote" ? whole.slice(1, -1) : whole;
      return `§${literals.push({ kind: WHOLE_PATH.test(inner) ? "path" : kind, text: inner }) - 1}`;
    });
    if (index > 0) continue;
    dates.push(...(text.match(DATE) ?? []));
    text = text.replace(DATE, " ").replace(UNCHECKED, "");
  }
  const pieces = text.split(CLAUSE_START);
  const hedged = pieces.findIndex((piece) => HEDGE.test(piece));
  const clauses = pieces.slice(0, hedged < 0 ? undefined : hedged).map((piece, at): Clause => {
    // What follows a colon is the list that the words before it deny.
    const isDenied = text.includes(`: ${piece}`) && NEGATION.test(pieces[at - 1] ?? "");
    return { text: piece, isNegated: isDenied || NEGATION.test(piece), isRelative: /^which /i.test(piece) };
  });
  return { literals, clauses, dates: hedged < 0 ? dates : [] };
}

/** The literals that a piece of a clause holds. */
export function literalsIn(text: string, { literals }: Sentence): Literal[] {
  return [...text.matchAll(/§(\d+)/g)].flatMap(([, index]) => literals[Number(index)] ?? []);
}
