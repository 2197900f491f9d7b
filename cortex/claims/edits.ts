// What a claim says was added, removed or replaced, against the two sides of the cited diffs.
import { type Cited, isNamed } from "./cited.js";
import { occursIn, shown } from "./literals.js";
import { type Finding, finding, type Literal, literalsIn, type Sentence } from "./sentence.js";

type Side = "added" | "removed";

const L = "§\\d+";
/** The words that may stand between a verb and its literal, as in "added the option §0". */
const FILLER =
  "(?:(?!(?:to|for|from|in|into|of|on|with|by|about|that|and|after|before|at|as)\\b)[\\w-]+ ){0,2}";
const PASSIVE = "(?:was|were|is|are|got|has been|have been)";
const ADDS = "(?:added|introduced|inserted)";
const REMOVES = "(?:removed|dropped|deleted)";
const MOVES =
  "(?:upgraded|downgraded|bumped|raised|lowered|increased|decreased|reduced|updated|changed|set|pinned|switched)";

/** The groups `old` and `new` are the literals that a diff must have removed and added. */
const EDITS = [
  `from ${FILLER}(?<old>${L})(?: ?[a-z]+)? to ${FILLER}(?<new>${L})`,
  `to (?<new>${L}) from (?<old>${L})`,
  `(?<old>${L}) ?(?:→|->|became|${PASSIVE} (?:replaced (?:with|by)|(?:renamed|changed) to)) ?(?<new>${L})`,
  `(?:replaced|changed|renamed|swapped) ${FILLER}(?<old>${L}) (?:with|by|to|for) ${FILLER}(?<new>${L})`,
  `${MOVES} (?:(?!from )\\S+ ){0,3}to ${FILLER}(?<new>${L})`,
  `\\b${ADDS} ${FILLER}(?<new>${L})`,
  `(?<!(?:to|for|from|in|of|on|with|about) (?:the )?)(?<new>${L}) ${FILLER}${PASSIVE} ${ADDS}`,
  `\\b${REMOVES} ${FILLER}(?<old>${L})`,
  `(?<!(?:to|for|from|in|of|on|with|about) (?:the )?)(?<old>${L}) ${FILLER}${PASSIVE} ${REMOVES}`,
].map((source) => new RegExp(source, "gi"));

const PLACED = new RegExp(`^(?<before>.*) (?:in|to|from) (?<file>${L})\\W*$`);
const EDITED = new RegExp(`\\b(?:${ADDS}|${REMOVES}|${MOVES}|corrected|fixed|replaced|renamed)\\b`, "i");
/** What a rollback did is the reverse of the diff. */
const UNDOING = /\b(?:roll(?:ed)? ?back|revert|restor|undid|undo|back (?:from|to))/i;

export function editFindings(sentence: Sentence, cited: Cited): Finding[] {
  if (sentence.clauses.some(({ text }) => UNDOING.test(text))) return [];
  return sentence.clauses
    .filter(({ isNegated }) => !isNegated)
    .flatMap(({ text }) => [
      ...directionFindings(text, sentence, cited),
      ...placeFindings(text, sentence, cited),
    ]);
}

function directionFindings(clause: string, sentence: Sentence, { diffs }: Cited): Finding[] {
  const judge = (piece: string | undefined, side: Side): Finding[] =>
    literalsIn(piece ?? "", sentence).flatMap((literal) => {
      const isOn = (wanted: Side): boolean => diffs.some((diff) => occursIn(diff[wanted], literal, true));
      const other = side === "added" ? "removed" : "added";
      // A file or a count is no line of a diff.
      if (literal.kind === "path" || !isOn(other)) return [];
      return isOn(side) ? [] : finding(false, `the diff ${other} ${shown(literal)}, and not the reverse`);
    });
  return EDITS.flatMap((edit) => [...clause.matchAll(edit)]).flatMap(({ groups = {}, index, 0: whole }) => {
    const isCount =
      /^ (?:\w+ )?\w+s\b/.test(clause.slice(index + whole.length)) && !(groups.old && groups.new);
    if (isCount && literalsIn(whole, sentence).at(-1)?.kind === "number") return [];
    return [...judge(groups.old, "removed"), ...judge(groups.new, "added")].slice(0, 1);
  });
}

/** "x was changed in a.ts", where x is only in the diff of another file. */
function placeFindings(clause: string, sentence: Sentence, { diffs, besideDiffs }: Cited): Finding[] {
  const { before = "", file = "" } = PLACED.exec(clause.split(/ and |, /).at(-1) ?? "")?.groups ?? {};
  const [named] = literalsIn(file, sentence);
  const own = diffs.filter(({ path }) => named?.kind === "path" && isNamed(path, named.text));
  if (!EDITED.test(before) || own.length === 0 || !own.every(({ isWhole }) => isWhole)) return [];
  const holding = (literal: Literal): string[] =>
    diffs.filter(({ added, removed }) => occursIn(`${added} ${removed}`, literal)).map(({ path }) => path);
  // One literal in the right file is enough, since the others may only say what the change is about.
  const literals = literalsIn(before, sentence).filter(
    (literal) => literal.kind !== "path" && holding(literal).length > 0,
  );
  const isHere = (literal: Literal): boolean => own.some(({ path }) => holding(literal).includes(path));
  const stray = literals.find((literal) => !occursIn(besideDiffs, literal));
  if (!stray || literals.some(isHere)) return [];
  return [finding(false, `${shown(stray)} is not in the diff of ${named?.text}`)];
}
