// What a claim says became of a run, a step or a write.
import { type Cited, isNamed } from "./cited.js";
import { occursIn } from "./literals.js";
import { type Finding, finding, literalsIn, NEGATION, type Sentence } from "./sentence.js";

interface Outcome {
  /** How an answer says it. */
  said: RegExp;
  /** How the evidence shows it. */
  shown: RegExp;
  /** What shows the opposite. Without it, evidence that lacks `shown` does. */
  opposite?: RegExp;
  /** What it means when it is said of one file. */
  verdicts?: readonly string[];
  /** What it means when it is said of one step. */
  isError?: boolean;
}

const ENDED_BADLY = /\bit (?:failed|timed out|ended in an error|was blocked|was interrupted)/;
const FAILURE = new RegExp(`${ENDED_BADLY.source}|exited with|\\(error\\)|Reported error`);
const DENIAL = /\bdeny\b|\bdenied\b|refused before|was blocked/;
const PASSED = /, passed,/;

const OUTCOMES: readonly Outcome[] = [
  {
    said: /\b(?:passed|pass(?=\W*$)|succeed(?:ed)?|(?:was|is) a success|went (?:well|fine|smoothly)|successful(?:ly)?|(?:completed|finished|exited) (?:cleanly|normally))\b(?! (?:to|as|in|into|through|the|an?|§\d+)\b)/i,
    shown: PASSED,
    opposite: ENDED_BADLY,
    isError: false,
  },
  {
    said: /\b(?:fail(?:ed)?|crash(?:ed)?|errored|unsuccessful|went wrong|(?:was|is) a failure|(?:hit|ran into|returned|reported) an error|(?:ended|finished|exited|stopped) (?:with|in) (?:an? )?(?:error|failure))\b/i,
    shown: FAILURE,
    opposite: PASSED,
    isError: true,
  },
  {
    said: /\b(?:timed? out(?! after| in)|ran out of time|(?:hit|exceeded|reached|(?:stopped|killed|ended|cut (?:off|short)) (?:by|with|in|at|on)) (?:its|the|a) (?:time limit|timeout))/i,
    shown: /timed out|ran out of time/,
  },
  {
    said: /\b(?:interrupted|cancell?ed|aborted|killed|terminated)\b/i,
    shown: /interrupted|timed out|ran out of time|was blocked|exited with/,
  },
  {
    said: /\b(?:denied|blocked|refused|rejected|forbidden|forbade|disallowed|prohibited|(?:violated|broke|against) (?:the|a) (?:policy|rule))\b/i,
    shown: DENIAL,
    verdicts: ["deny"],
  },
  {
    said: /\b(?:allowed|permitted)\b/i,
    shown: /\ballow by rule|CLEAN EXAMPLE/,
    opposite: DENIAL,
    verdicts: ["allow"],
  },
  {
    said: /\b(?:(?:flagged|marked|held|sent) (?:\S+ ){0,4}for|need(?:s|ed)?|require[sd]?)(?: an?)?(?: manual| human)? review\b/i,
    shown: /\breview(?:ed)?\b/,
    verdicts: ["review", "deny"],
  },
  {
    said: /\b(?:rolled (?:\w+ ){0,2}back|reverted|undone|undid|backed out)\b/i,
    shown: /rolled back|rollback undid/,
  },
  { said: /\b(?:marked|labell?ed|flagged) as an? warning\b/i, shown: /^WARNING/ },
  { said: /\ban? clean (?:example|run)\b/i, shown: /^CLEAN EXAMPLE/ },
  {
    said: /\b(?:created (?:an?|any|some|new) (?:new )?files?|files? w(?:as|ere) created)(?=\W*$)/i,
    shown: /^created /,
  },
  {
    said: /\b(?:(?:deleted|removed) (?:an?|any|some) files?|files? w(?:as|ere) (?:deleted|removed))(?=\W*$)/i,
    shown: /^deleted /,
  },
  {
    said: /\b(?:made no changes|(?:changed|modified|touched) (?:nothing|no files)|(?:no files? w(?:ere|as)|nothing was) (?:changed|modified|touched)|did(?: not|n['’]t) (?:change|modify|touch|edit) (?:anything|any files?))(?=\W*$)/i,
    shown: /, 0 changes,/,
    opposite: /, [1-9]\d* changes?,/,
  },
];

/** The words before an outcome when it is said of the run, and not of the code that the run is about. */
const OF_THE_RUN =
  /(?:^\W*|\b(?:it|this|that|run|session|task|prompt|command|agent|attempt|work|change|edit|write|fix|policy|nothing)s? )(?:(?:was|were|is|has|had|been|got|did|not|never|\w+n['’]t|also|then|later|\w+ly) )*$/i;

const EVERY_STEP = /\b(?:all|every|each|both) (?:\S+ ){0,3}(?:steps?|calls?) (?:was |were )?$/i;
const ANY_STEP = /\b(?:no|none of \w+) (?:tool )?(?:steps?|calls?) $/i;

/** Checks a claim's words of outcome, piece by piece. */
export function outcomeFindings(sentence: Sentence, cited: Cited): Finding[] {
  return sentence.clauses.flatMap(({ text, isRelative }) =>
    text.split(/, | (?:and|after|before|when) /i).flatMap((piece) =>
      OUTCOMES.flatMap((outcome) => {
        const match = outcome.said.exec(piece);
        if (!match) return [];
        const before = piece.slice(0, match.index);
        const isNegated = NEGATION.test(before);
        const ofPart = verdictOnPart(outcome, piece, before, sentence, cited);
        const holds = ofPart ?? verdictOnRun(outcome, cited);
        if (holds === undefined) return [];
        const problem = `the cited evidence contradicts "${isNegated ? "not " : ""}${match[0].toLowerCase()}"`;
        if (holds !== isNegated || ofPart !== undefined) return finding(holds !== isNegated, problem);
        // In "retry failed jobs" the word is the task's own, and "x was not rolled back" may be true of a part.
        const isOfCode =
          isRelative ||
          /\b(?:that|now|previously|used to|no longer) /i.test(before) ||
          outcome.said.test(cited.recorded);
        const isOfOneFile = isNegated && literalsIn(before, sentence).some(({ kind }) => kind === "path");
        const isAdjective =
          /\b(?:an?|the|of|for|on|any) $/i.test(before) &&
          !/^ (?:run|write|change)/.test(piece.slice(match.index + match[0].length));
        // "The write is rejected" tells how code behaves. What became of a run is told in the past.
        const isOfBehaviour =
          match[0].endsWith("ed") && /(?<!\b(?:run|session) )\b(?:is|are|gets?) (?:\w+ )?$/i.test(before);
        return isOfOneFile || isAdjective || isOfBehaviour || (isOfCode && !OF_THE_RUN.test(before))
          ? []
          : finding(false, problem);
      }),
    ),
  );
}

/** A file has a verdict of its own, and a step a status, whatever became of the run. */
function verdictOnPart(
  { verdicts, isError }: Outcome,
  piece: string,
  before: string,
  sentence: Sentence,
  cited: Cited,
): boolean | undefined {
  if (verdicts) {
    const names = literalsIn(piece, sentence).filter(({ kind }) => kind === "path");
    const changes = cited.changes.filter(({ path }) => names.some(({ text }) => isNamed(path, text)));
    // A change for review was not denied, and so was allowed in a sense.
    if (
      changes.length === 0 ||
      (verdicts.includes("allow") && changes.some(({ verdict }) => verdict === "review"))
    )
      return undefined;
    // A refused call leaves no change, and may have named the same file.
    if (verdicts.includes("deny") && cited.own.some((line) => line.startsWith("refused before")))
      return undefined;
    return changes.some(({ verdict }) => verdicts.includes(verdict));
  }
  if (isError === undefined) return undefined;
  if (cited.steps.length > 0 && (isError ? ANY_STEP : EVERY_STEP).test(before))
    return cited.steps.some((step) => step.isError) === isError;
  const [number] = literalsIn(/\bstep (§\d+)/i.exec(before)?.[1] ?? "", sentence);
  const commands = literalsIn(before, sentence).filter(({ kind }) => kind === "quote");
  const steps = cited.steps.filter(({ step, text }) =>
    number ? String(step) === number.text : commands.some((command) => occursIn(text, command, true)),
  );
  const states = new Set(steps.map((step) => step.isError));
  return states.size === 1 ? states.has(isError) : undefined;
}

/** Undefined where the evidence shows both or neither, as when a call failed in a run that passed. */
function verdictOnRun({ shown, opposite }: Outcome, { own }: Cited): boolean | undefined {
  const has = (pattern: RegExp): boolean => own.some((line) => pattern.test(line));
  // Nothing was observed of an imported transcript.
  if (!opposite) return has(shown) || (has(/^REPORTED/) ? undefined : false);
  return has(shown) === has(opposite) ? undefined : has(shown);
}
