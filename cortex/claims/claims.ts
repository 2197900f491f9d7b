// Checks what an answer says against the lines that it cites. Only what can be looked up is checked, and a doubt
// counts as unchecked, since refusing a true answer is a fault too.
import { citedIn, type Grounding, runOf, withoutCitations } from "../citations.js";
import { plain, readCited } from "./cited.js";
import { editFindings } from "./edits.js";
import { figureFindings } from "./figures.js";
import { fileFindings } from "./files.js";
import { literalFindings, occursIn } from "./literals.js";
import { outcomeFindings } from "./outcomes.js";
import { type Finding, readSentence } from "./sentence.js";

/** What a valid citation names, and what was wrong with the claims that rest on it. */
export interface Source {
  ref: string;
  /** The line of the evidence that it cites, or the closest of several. */
  line: string;
  problems: string[];
}

interface Line {
  ref: string;
  text: string;
}

const EVIDENCE_LINE = /^ *\[([^\]\s]+)\] (.*)$/gm;
/** Ends a sentence or a line, after any citations that follow its full stop. */
const CLAIM =
  /(?:"[^"\n]*"|`[^`\n]*`|\[[^\]\n]*\]|\b(?:e\.g|i\.e|vs)\.|[^.!?\n]|[.!?](?![\s[]|$))+[.!?]*(?:\s*[[【][^\]】\n]*[\]】]\.?)*/g;
/** A citation also ends a claim if the sentence goes on to another. */
const NEXT_CLAIM = /(?<=[\]】])[,;]? (?:and|but|while|whereas) (?![[【])/g;
/** It repeats the question's words, which are no evidence. */
const RETRIEVAL = "Retrieved for ";

/** A model that repeats itself writes longer ones, and the patterns would take seconds over them. */
const LONGEST_SENTENCE = 2000;

const CHECKS = [figureFindings, literalFindings, editFindings, fileFindings, outcomeFindings];

/** An answer's citations, with what was found of the claims that rest on them. */
export interface CheckedClaims extends Grounding {
  /** The line that each valid citation names, and what is wrong with the claims that cite it. */
  sources: Source[];
  /** The sentences that cite nothing, or hold nothing that can be looked up. */
  unchecked: string[];
}

/** Sets each citation's `supported`. An answer with a claim that its sources do not bear out is not grounded. */
export function checkClaims(answer: string, grounding: Grounding, evidence: string): CheckedClaims {
  const distinct = new Map(
    [...evidence.matchAll(EVIDENCE_LINE)].map(([, ref = "", text = ""]) => [`${ref} ${text}`, { ref, text }]),
  );
  const lines = [...distinct.values()].filter(({ text }) => !text.startsWith(RETRIEVAL));
  const valid = grounding.citations.flatMap(({ ref, valid }) => (valid ? ref : []));
  const claims = (answer.replace(NEXT_CLAIM, "\n").match(CLAIM) ?? []).map((claim) => {
    const refs = citedIn(claim).filter((ref) => valid.includes(ref));
    // A model often cites the line beside the one that it read, so the whole of each cited run counts.
    const ofRuns = lines.filter(({ ref }) => refs.map(runOf).includes(runOf(ref))).map(({ text }) => text);
    const said = withoutCitations(claim)
      .replace(/\s+/g, " ")
      .replace(/ (?=[.,;!?](?: |$))/g, "")
      .trim();
    return { refs, said, findings: refs.length > 0 ? findingsOf(said, ofRuns) : [] };
  });
  const citing = (ref: string): typeof claims => claims.filter(({ refs }) => refs.includes(ref));
  const findingsFor = (ref: string): Finding[] => citing(ref).flatMap(({ findings }) => findings);
  const sources = valid.map((ref) => ({
    ref,
    line: lineFor(
      ref,
      lines,
      citing(ref)
        .map(({ said }) => said)
        .join(" "),
    ),
    problems: [...new Set(findingsFor(ref).flatMap(({ problem }) => problem ?? []))],
  }));
  const citations = grounding.citations.map((citation) => {
    const found = findingsFor(citation.ref);
    return {
      ...citation,
      supported: found.length === 0 ? null : found.every(({ problem }) => problem === null),
    };
  });
  return {
    citations,
    grounded: grounding.grounded && citations.every(({ supported }) => supported !== false),
    sources,
    unchecked: claims
      .filter(({ said, findings }) => findings.length === 0 && /\p{L}/u.test(said))
      .map(({ said }) => said),
  };
}

function findingsOf(claim: string, lines: readonly string[]): Finding[] {
  if (claim.length > LONGEST_SENTENCE) return [{ problem: "the sentence is too long to check" }];
  const [sentence, cited] = [readSentence(claim), readCited(lines)];
  return CHECKS.flatMap((check) => check(sentence, cited));
}

/** A change and its diff share one citation. Of those, it is the line that has the most of what was said. */
function lineFor(ref: string, lines: readonly Line[], said: string): string {
  const own = lines.filter((line) => line.ref === ref);
  if (!ref.includes("#")) return (own[0] ?? lines.find((line) => runOf(line.ref) === ref))?.text ?? "";
  const { literals } = readSentence(said.slice(0, LONGEST_SENTENCE));
  const held = ({ text }: Line): number =>
    literals.filter((literal) => occursIn(plain(text), literal)).length;
  return own.toSorted((a, b) => held(b) - held(a))[0]?.text ?? "";
}
