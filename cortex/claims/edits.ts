// What a claim says was added, removed or replaced, against the two sides of the cited diffs.
import { type Cited, type CitedDiff, isNamed, plain } from "./cited.js";
import { occursIn, shown } from "./literals.js";
import { type Finding, finding, type Literal, literalsIn, NEGATION, type Sentence } from "./sentence.js";

type Side = "added" | "removed";

const L = "§\\d+";
/** The words that may stand between a verb and its literal, as in "added the option §0". */
const FILLER =
  "(?:(?!(?:to|for|from|in|into|of|on|with|by|about|that|and|after|before|at|as)\\b)[\\w-]+ ){0,2}";
const PASSIVE = "(?:was|were|is|are|got|has been|have been)(?: \\w+ed and| also| then| \\w+ly)?";
/** In "the badge in §0 was removed", the literal is only the place. */
const SUBJECT = "(?<!(?:to|for|from|in|(?<!(?:import|use|call)s? )of|on|with|about) (?:the )?)";
const ADDS = "(?:add(?:ed|s)|introduce[ds]|insert(?:ed|s)|gained|brought in)";
const REMOVES =
  "(?:remove[ds]|drop(?:ped|s)|delete[ds]|stripped|eliminated|got rid of|t(?:ook|aken) (?:out|off))";
const MOVES =
  "(?:upgraded|downgraded|bumped|raised|lowered|increased|decreased|reduced|updated|changed|set|pinned|switched|moved|migrated|renamed|corrected)";
/** Words that are not about what was there before. */
const GAP =
  "(?:(?!(?:from|of|than|not|no|longer|was|were|had|old|used|where|\\w+ly|replac\\w+|remov\\w+|drop\\w*|omit\\w*|lacks?|avoids?|skips?|supersedes?)\\b)[\\w§'’-]+ )";
const PRESENT =
  "(?:now|currently|(?:after|since) (?:this|that|the) \\w+,|afterwards,?|the new|ended up|(?:started|began) using)";
const FORMER =
  "(?:previously|formerly|originally|used to|had been|no longer|stopped using|before (?:this|that|the) \\w+,|the (?:old|previous|former))";

/** The groups `old` and `new` are the literals that a diff must have removed and added. */
const EDITS = [
  `from ${FILLER}(?<old>${L})(?: ?[a-z]+)? to ${FILLER}(?<new>${L})`,
  `to (?<new>${L}) from (?<old>${L})`,
  `(?<old>${L}) ?(?:→|->|became|${PASSIVE} (?:replaced (?:with|by)|(?:renamed|changed) to|renamed)) ?(?<new>${L})`,
  `(?:replaced|changed|renamed|swapped) ${FILLER}(?<old>${L}) (?:out )?(?:with|by|to|for) ${FILLER}(?<new>${L})`,
  `(?<new>${L}) (?:replace|supersede)[ds] ${FILLER}(?<old>${L})(?! ${FILLER}(?:with|by))`,
  `${MOVES} (?:(?!from )\\S+ ){0,3}to ${FILLER}(?<new>${L})`,
  `\\b${ADDS} ${FILLER}(?<new>${L})`,
  `${SUBJECT}(?<new>${L}) ${FILLER}${PASSIVE} ${ADDS}`,
  `\\b${REMOVES} ${FILLER}(?<old>${L})`,
  `\\btook ${FILLER}(?<old>${L}) ${FILLER}(?:out|off)\\b`,
  `(?<old>${L}) ${FILLER}(?:is|are) (?:now )?gone`,
  `(?<=\\b${PRESENT} ${GAP}{0,4})(?<new>${L})`,
  `(?<new>${L}) now\\W*$`,
  `\\b${FORMER} ${FILLER}(?:(?:at|on|to|as) )?(?<old>${L})`,
  `(?:instead of|rather than|in place of) (?<old>${L})`,
  `(?<old>${L}) ${FILLER}in favou?r of ${FILLER}(?<new>${L})`,
  `${SUBJECT}(?<old>${L}) ${FILLER}${PASSIVE} ${REMOVES}`,
].map((source) => new RegExp(source, "gi"));

const EDITED = new RegExp(`\\b(?:${ADDS}|${REMOVES}|${MOVES}|fixed|replaced|defined|now|got|lives)\\b`, "i");
/** These deny that something is there, and so still tell what was. */
const CONTRAST = /\b(?:no longer|instead of|rather than)\b/gi;
/** What a rollback did is the reverse of the diff. */
const UNDOING = /\b(?:roll(?:ed)? ?back|revert|restor|undid|undo|back (?:from|to))/i;

export function editFindings(sentence: Sentence, cited: Cited): Finding[] {
  if (sentence.clauses.some(({ text }) => UNDOING.test(text))) return [];
  return sentence.clauses
    .filter(
      ({ text, isNegated }) =>
        !isNegated || (NEGATION.test(text) && !NEGATION.test(text.replace(CONTRAST, ""))),
    )
    .flatMap(({ text }) => [
      ...directionFindings(text, sentence, cited),
      ...text.split(/,? and |(?<!^In §\d+), (?!§)/).flatMap((piece) => placeFindings(piece, sentence, cited)),
    ]);
}

/** The diffs of the files that a piece of a claim names. */
function diffsNamed(piece: string, sentence: Sentence, diffs: readonly CitedDiff[]): CitedDiff[] {
  const names = literalsIn(piece, sentence).filter(({ kind }) => kind === "path");
  return diffs.filter(({ path }) => names.some(({ text }) => isNamed(path, text)));
}

function directionFindings(clause: string, sentence: Sentence, { diffs }: Cited): Finding[] {
  // Text that moved is removed from one file and added to another.
  const named = /\b(?:and|moved)\b/.test(clause) ? [] : diffsNamed(clause, sentence, diffs);
  const judge = (piece: string | undefined, side: Side): Finding[] =>
    literalsIn(piece ?? "", sentence).flatMap((literal) => {
      const isIn = (diff: CitedDiff, wanted: Side): boolean => occursIn(diff[wanted], literal, true);
      const own = named.filter((diff) => isIn(diff, "added") || isIn(diff, "removed"));
      const isOn = (wanted: Side): boolean =>
        (own.length > 0 ? own : diffs).some((diff) => isIn(diff, wanted));
      const other = side === "added" ? "removed" : "added";
      // A file or a count is no line of a diff.
      if (diffs.some(({ path }) => isNamed(path, literal.text)) || !isOn(other)) return [];
      return isOn(side) ? [] : finding(false, `the diff ${other} ${shown(literal)}, and not the reverse`);
    });
  return EDITS.flatMap((edit) => [...clause.matchAll(edit)]).flatMap(({ groups = {}, index, 0: whole }) => {
    const isCount =
      /^ (?:\w+ )?\w+s\b/.test(clause.slice(index + whole.length)) && !(groups.old && groups.new);
    if (isCount && literalsIn(whole, sentence).at(-1)?.kind === "number") return [];
    const [old, fresh] = literalsIn(`${groups.old} ${groups.new}`, sentence).map(({ text }) => plain(text));
    // A line that was made longer still holds its old text.
    if (old && fresh?.includes(old)) return judge(groups.new, "added");
    return [...judge(groups.old, "removed"), ...judge(groups.new, "added")].slice(0, 1);
  });
}

/** "x was changed in a.ts", where x is only in the diff of another file. */
function placeFindings(piece: string, sentence: Sentence, { diffs, besideDiffs }: Cited): Finding[] {
  const own = diffsNamed(piece, sentence, diffs);
  if (!EDITED.test(piece) || own.length === 0 || !own.every(({ isWhole }) => isWhole)) return [];
  const holding = (literal: Literal): string[] =>
    diffs.filter(({ added, removed }) => occursIn(`${added} ${removed}`, literal)).map(({ path }) => path);
  // One literal in the right file is enough, since the others may only say what the change is about.
  const literals = literalsIn(piece, sentence).filter(
    (literal) => literal.kind !== "path" && holding(literal).length > 0,
  );
  const isHere = (literal: Literal): boolean => own.some(({ path }) => holding(literal).includes(path));
  const stray = literals.find((literal) => !occursIn(besideDiffs, literal));
  if (!stray || literals.some(isHere)) return [];
  return [finding(false, `${shown(stray)} is not in the diff of ${own[0]?.path}`)];
}
