// Separates what a question says about history (which run, when, how it ended) from its topic.
import { wordsIn } from "../../projections/memory/terms.js";
import type { Trait } from "../../projections/memory/weights.js";
import type { Period } from "../memory.js";
import { COUNT, countOf, periodIn } from "./period.js";
import { JOURNAL_TERMS, VAGUE_TERMS } from "./vocabulary.js";

/** Whether a run was rolled back is no trait, since it can change after the run. */
export type State = Trait | "rolled_back";

export interface Question {
  /** All of it, on one line. */
  text: string;
  /** Whole run ids, or their last twelve digits. */
  runs: string[];
  /** Any of these will do. */
  states: State[];
  /** The states describe runs, as in "denied runs", and are not part of the topic, as in "failed payments". */
  strict: boolean;
  time: { phrase: string; period: Period } | undefined;
  /** It asks for this many runs in the order of time. */
  newest: number | undefined;
  /** That order starts from the oldest. */
  oldest: boolean;
  /** It asks for the prompts next to some other work, and not for their whole runs. */
  nearest?: boolean;
  /** The kind of run, or its agent. A run must have all of these traits. */
  kinds: string[];
  /** It selects runs independently of its topic: "did the last run touch X", unlike "the last run that touched X". */
  selectsRuns: boolean;
  /** The question without its run ids and its words of time and kind. */
  topic: string;
  /** The words of `topic` that gave `states`. */
  stateWords: string;
}

const STATES: readonly (readonly [string, readonly State[]])[] = [
  ["den(?:y|ied|ials?)|block(?:ed)?|refused|rejected|forbidden|not allowed", ["denied"]],
  ["(?:violat\\w+|br(?:eak|oke)n?|against)(?: \\w+)? (?:policy|rules?)|(?:policy )?violations?", ["denied"]],
  ["fail(?:s|ed|ing|ures?)?|crash(?:ed|es)?|errored|unsuccessful", ["failed"]],
  // Elsewhere "errors" is a topic, as in "which errors do we log?".
  [
    "(?:what|which|any) errors?(?: (?:have|has|did) (?:the )?\\w+ (?:hit|seen?|had|get|r[au]n into)| occurred| came up|(?=\\W*$))",
    ["failed"],
  ],
  ["(?:went|go|goes|gone) wrong|broke|(?:any|some)thing break", ["failed", "denied"]],
  ["tim(?:ed?|ing) out|hung|(?:took|takes?) too long|r[au]n out of time", ["timed_out"]],
  ["interrupted|killed|aborted|cancell?ed", ["interrupted"]],
  ["roll(?:ed)?[ -]?backs?|revert(?:ed)?|und(?:o|one|id)", ["rolled_back"]],
  [
    "(?:need(?:s|ed|ing)?|(?:a?wait(?:s|ing)? )?for|await(?:s|ing)|pending) (?:a )?review|flagged",
    ["review"],
  ],
  ["lost|los[se]es|destroyed|wiped", ["lost"]],
  [
    "(?:delet|remov)ed? (?:any )?files(?=\\W*$| (?:in|on|since|last|this|today|yesterday)\\b)|files (?:were|got) (?:delet|remov)ed",
    ["deleted_files"],
  ],
  ["passed|succe(?:eded|ssful)|clean(?! up)", ["passed"]],
  ["risk(?:y|iest)|dangerous|high[ -]risk", ["risky"]],
];

const KINDS: readonly (readonly [string, string])[] = [
  ["wrapped commands?|wrapped(?= runs?)", "command"],
  ["imported (?:transcripts?|logs?|sessions?)|imported(?= runs?)", "import"],
  ...["claude", "codex", "gemini", "cursor", "langchain"].map(
    (agent) => [`${agent}(?: code)?(?= (?:runs?|sessions?|conversations?)\\b)`, agent] as const,
  ),
];

const RUN_ID = /\b(?:\d{8}T\d{6}Z-)?[0-9a-f]{12}\b/g;
const STATE = `(?:${STATES.map(([pattern]) => pattern).join("|")})`;
/** Not as in "session cookie". */
const SESSIONS = "conversations?|sessions?(?! (?!where)[a-z]{2,}(?<!tha|abou)(?:e|r|t|ion)\\b)";
const RUNS = `(?:agent )?(?:runs?|attempts?|${SESSIONS})`;
const NEWEST = "(?:last|latest|newest|previous|(?:most )?recent)";
/** Not as in "stop at the first failure". */
const OLDEST = "(?<!\\b(?:on|at|after|before|until|from) (?:the )?)(?:first|earliest|oldest)";
const QUESTION = /^\W*(?:wh(?:at|en|ere|ich|o|y)|how|did|do|does|has|have|was|were|is|are)\b/i;
const GENERAL_QUESTION = `^${NEWEST}$|(?:what|show|list|summari[sz]e|describe)\\b.* (?:agents?|runs|history|happened|going on)`;
const NARROWS = "(?:that|which|to|on|about|for|where|with|in|of|under|\\w+ing)\\b";

const phrase = (pattern: string, flags = "i"): RegExp =>
  new RegExp(`(?<![\\w/.-])(?:${pattern})(?![\\w/-]|\\.\\w)`, flags);

export const isInterrogative = (text: string): boolean => QUESTION.test(text);

export function parseQuestion(text: string, now: Date): Question {
  const plain = text.replaceAll(/\s+/g, " ").replaceAll("’", "'");
  const time = periodIn(plain, now);
  const timeless = plain.replace(RUN_ID, " ").replace(time?.phrase ?? /^$/, " ");
  const named = KINDS.filter(([pattern]) => phrase(pattern).test(timeless));
  // "The last wrapped command" is then read as "the last run".
  const rest = named
    .reduce(
      (soFar, [pattern]) => soFar.replace(phrase(pattern), (found) => (found.endsWith("s") ? "runs" : "run")),
      timeless,
    )
    .replace(/\brun (?=runs?\b|sessions?\b|conversations?\b)/i, "");
  const order = orderIn(rest);
  const describesRuns = phrase(`${STATE}(?: \\S+)? ${RUNS}|\\S+ ${RUNS}(?: \\S+){0,3} ${STATE}`).test(rest);
  const pointer = `(?:^|the|my|our|that|this|'s|${NEWEST}|${OLDEST})`;
  const isOfSessions = phrase(`(?:which|list|all|my|${NEWEST}|${OLDEST}) (?:(?:${COUNT}) )?(?:${SESSIONS})`);
  const kinds = [
    ...named.map(([, kind]) => kind),
    ...(named.length === 0 && isOfSessions.test(rest) ? ["session"] : []),
  ];
  const states = new Set(STATES.flatMap(([pattern, states]) => (phrase(pattern).test(rest) ? states : [])));
  // A conversation goes on after a failure, so there it is a call that fails and never the run.
  const isOfLastRun = phrase(`${NEWEST} ${RUNS} ${STATE}`).test(rest);
  if (states.has("failed") && (!describesRuns || isOfLastRun || kinds.some((kind) => kind !== "command")))
    states.add("call_failed");
  return {
    text: plain,
    runs: plain.match(RUN_ID) ?? [],
    states: [...states],
    strict: describesRuns || time !== undefined || order.newest !== undefined || kinds.length > 0,
    time,
    ...order,
    kinds,
    selectsRuns: phrase(`${pointer} ?(?:(?:${COUNT}) )?(?:${STATE} )*${RUNS}(?! ${NARROWS})`).test(rest),
    topic: rest,
    stateWords: (rest.match(phrase(STATE, "gi")) ?? []).join(" "),
  };
}

function orderIn(text: string): Pick<Question, "newest" | "oldest"> {
  if (phrase(`${RUNS} before (?:the )?last`).test(text)) return { newest: 2, oldest: false };
  const nouns = `(?:\\S+ ){0,2}?(?:${RUNS}|failures?|denials?|rollbacks?)|(?:change|edit|commit|prompt|thing)s?|one|time`;
  for (const end of [NEWEST, OLDEST]) {
    const oldest = end === OLDEST;
    const [whole, count, noun = ""] = phrase(`${end} (?:(${COUNT}) )?(${nouns})`).exec(text) ?? [];
    if (count !== undefined) return { newest: countOf(count.toLowerCase()), oldest };
    if (whole !== undefined) return { newest: noun.endsWith("s") ? Number.POSITIVE_INFINITY : 1, oldest };
    // "What was the most recent bump?", but not "the last page is empty".
    const opening =
      "^\\W*(?:(?:what|when|which|where|who)(?: \\w+){0,2}? (?:was|is|were) |(?=the (?!last|first)))";
    if (new RegExp(`${opening}the (?:very )?${end} `, "i").test(text)) return { newest: 1, oldest };
    // "Who last edited it?", "When did we first use it?", "Who touched it last?"
    const adverb = oldest ? "(?:first|originally)" : "(?:last|most recently)";
    const asAdverb = `(?<!\\b(?:the|a|its|their|our|my) )${adverb}(?= [a-z]+|\\W*$)`;
    if (/^\W*(?:who|when|which)\b/i.test(text) && phrase(asAdverb).test(text)) return { newest: 1, oldest };
  }
  const isRecent = phrase("recently|lately").test(text) || isGeneralQuestion(text);
  return { newest: isRecent ? Number.POSITIVE_INFINITY : undefined, oldest: false };
}

/** "What did the agent do?" names no topic. It asks for the newest runs, not for those with the word "agent". */
function isGeneralQuestion(text: string): boolean {
  return (
    phrase(GENERAL_QUESTION).test(text) &&
    wordsIn(text).every(({ term }) => VAGUE_TERMS.has(term) || JOURNAL_TERMS.has(term))
  );
}
