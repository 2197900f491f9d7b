import { DAY_MS } from "../../journal/base/units.js";
import { type Cited, plain } from "./cited.js";
import { type Finding, finding, literalsIn, type Sentence } from "./sentence.js";

const WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split(" ");
const AMOUNT = `(§\\d+|${WORDS.join("|")})`;
const CHANGED = "(?:changed|touched|modified|updated|edited)";
/** "3 files in src" counts a part. */
const WHOLE =
  "(?! (?:in(?! (?:total|all|a single|one))|under|of|that|which|to|for|with(?! a blast)|from)\\b)";
const EXACTLY = "(?:only |just |exactly |a total of )?";

interface Figure {
  name: string;
  /** How an answer states it. `N` stands for the amount. */
  said: RegExp;
  /** Each value that the evidence allows. */
  recorded: (cited: Cited) => number[];
}

const pattern = (source: string): RegExp => new RegExp(`(?<!\\w)(?:${source.replaceAll("N", AMOUNT)})`, "gi");
const valuesOf = (shown: RegExp, { own }: Cited): number[] =>
  own.flatMap((line) => shown.exec(line)?.[1] ?? []).map(Number);
const countOf = (type: string, { changes }: Cited): number =>
  changes.filter((change) => change.type === type).length;
const totals = (cited: Cited): number[] => valuesOf(/, (\d+) changes?,/, cited);

const FIGURES: readonly Figure[] = [
  {
    name: "exit code",
    said: pattern("exit(?:ed)?(?: with)?(?: (?:exit )?(?:code|status))?(?: of| was)? N"),
    recorded(cited) {
      const codes = valuesOf(/exited with (\d+)/, cited);
      // A tool call's exit code is only in its text.
      if (cited.own.some((line) => /\(error\)|Reported error/.test(line))) return [];
      return cited.own.some((line) => line.includes(", passed,")) ? [0, ...codes] : codes;
    },
  },
  {
    name: "blast radius",
    said: pattern("blast radius(?: score)?(?: of| was| is)?(?: only| just)? \\(?N"),
    recorded: (cited) => valuesOf(/blast radius (\d+)/, cited),
  },
  {
    name: "number of changes",
    said: pattern(
      `${CHANGED} ${EXACTLY}N (?:files?|paths?)\\b${WHOLE}|made ${EXACTLY}N changes?\\b${WHOLE}|N files? (?:was |were )?${CHANGED}\\b${WHOLE}`,
    ),
    // The lines of a session are those of one prompt, and its total is that of all.
    recorded: (cited) =>
      totals(cited).length > 0
        ? [...totals(cited), cited.changes.length, countOf("modified", cited)].filter(
            (count, at) => count > 0 || at === 0,
          )
        : [],
  },
  ...["created", "deleted"].map((type) => ({
    name: `number of files ${type}`,
    said: pattern(`${type} N (?:new )?files?\\b${WHOLE}|N (?:new )?files? (?:was |were )${type}\\b${WHOLE}`),
    recorded: (cited: Cited) => (totals(cited).includes(cited.changes.length) ? [countOf(type, cited)] : []),
  })),
  {
    name: "number of steps",
    said: pattern(
      `(?:took|had|made|needed|ran|used|consisted of|over|across|in) ${EXACTLY}N (?:steps?|tool calls?)\\b`,
    ),
    recorded(cited) {
      const all = valuesOf(/, (\d+) steps?\b/, cited);
      return all.length > 0 ? [...all, cited.steps.length] : [];
    },
  },
];

/** Checks the figures that the evidence states in its own words, and a claim's dates. */
export function figureFindings(sentence: Sentence, cited: Cited): Finding[] {
  const asserted = sentence.clauses.filter(({ isNegated }) => !isNegated);
  const figures = FIGURES.flatMap(({ name, said, recorded }) =>
    asserted
      .flatMap(({ text }) => [...text.matchAll(said)])
      .flatMap((match) => {
        const written = match.slice(1).join("").toLowerCase();
        const amount = Number(
          literalsIn(written, sentence)[0]?.text.replaceAll(",", "") ?? WORDS.indexOf(written),
        );
        const values = recorded(cited);
        if (values.length === 0 || Number.isNaN(amount)) return [];
        return finding(
          values.includes(amount),
          `the ${name} was ${[...new Set(values)].join(" or ")}, not ${amount}`,
        );
      }),
  );
  const isAsserted = asserted.length === sentence.clauses.length;
  return [...figures, ...(isAsserted ? sentence.dates.map((date) => dateFinding(date, cited)) : [])];
}

/** A day's slack on each side allows for the reader's time zone. */
function dateFinding(date: string, { text }: Cited): Finding {
  const recorded = text.match(/\d{4}-\d\d-\d\d/g) ?? [];
  const hasDay = /^\d{4}-|\b\d\d?(?!\d)/.test(date);
  const fits = (day: string): boolean => {
    const year = /\d{4}/.test(date) ? "" : ` ${day.slice(0, 4)}`;
    const start = Date.parse(`${date.replace(/(?<=\d)(?:st|nd|rd|th)| of/g, "")}${year} UTC`);
    const later = Date.parse(day) - start;
    return later >= -DAY_MS && later <= (hasDay ? DAY_MS : 31 * DAY_MS);
  };
  return finding(
    text.includes(plain(date)) || recorded.some(fits),
    `the date ${date} is not in the cited evidence`,
  );
}
