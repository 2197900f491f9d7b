// What a claim says happened to a file, against the cited changes.
import { type Cited, isNamed, plain } from "./cited.js";
import { type Finding, finding, literalsIn, NEGATION, type Sentence } from "./sentence.js";

const L = "§\\d+";
const LIST = `(?<files>${L}(?:(?:, | and |, and )${L})*)`;
const ARTICLES = "(?:(?:the|a|an|new|both|only|old|existing|files?|also),? )*";
const BE =
  "(?:was|were|is|are|got|has been|have been|stayed|remained|stays|remains|wasn['’]t|weren['’]t)(?: (?:not|never|also|then|only|newly|left))*";
/** "The badge in a.md was removed" and "added a.log to .gitignore" are about lines. */
const NO_OBJECT =
  "(?<!(?:to|for|from|in|of|on|with|about|at|inside) (?:the |both )?(?:file )?(?:§\\d+(?:,| and|, and) )*)";
const NO_PART =
  "(?!\\d|['’]s| (?!(?:and|as|during|which|that|at|on|by|with|too|itself|entirely|in step|from scratch|from the (?:repo|project))\\b)\\w)";

const UNCHANGED = "unchanged|untouched|unmodified|unaffected|alone|the same|as (?:it|they) (?:was|were|is)";

const ACTIONS: readonly { word: string; said: string; types: readonly string[] }[] = [
  { word: "created", said: "created|create|added|a new file|the new file|brand new", types: ["created"] },
  { word: "deleted", said: "deleted|delete|removed", types: ["deleted"] },
  {
    word: "changed",
    said: "modified|modify|edited|edit|changed|touched|touch|updated|rewrote|rewritten",
    types: [],
  },
  { word: "unchanged", said: UNCHANGED, types: [] },
];

const PATTERNS = ACTIONS.flatMap((action) =>
  [
    action.word === "unchanged"
      ? `\\b(?:left|kept) (?:[\\w,]+ ){0,3}${LIST},? (?:${action.said})\\b`
      : `\\b(?:${action.said}),? ${ARTICLES}${LIST}${NO_PART}`,
    `${NO_OBJECT}${LIST} ${BE} (?:${action.said})\\b(?! (?:to|from|in) (?!step))`,
  ].map((source) => ({ ...action, pattern: new RegExp(source, "gi") })),
);
const EXISTED = new RegExp(`${NO_OBJECT}${LIST} (?:already existed|existed (?:already|before))`, "gi");
const EXISTING = new RegExp(`\\bexisting (?:file )?${LIST}${NO_PART}`, "gi");
const CHANGED = "(?:changed|modified|edited|touched|updated)";
const ONLY = [
  `\\bonly ${LIST} (?:${BE} )?${CHANGED}`,
  `\\b(?:only ${CHANGED}|${CHANGED} (?:only|just|nothing but)) ${LIST}${NO_PART}`,
  `${LIST} ${BE} the only files?(?: that| to)?(?: ${BE})? (?:${CHANGED}|change)\\W*$`,
  `\\bonly files? (?:\\w+ ){0,2}${CHANGED} ${BE} ${LIST}`,
].map((source) => new RegExp(source, "gi"));

export function fileFindings(sentence: Sentence, cited: Cited): Finding[] {
  // Nothing was observed of an imported transcript, and a rollback does the reverse of a change.
  if (cited.own.some((line) => line.startsWith("REPORTED"))) return [];
  const isUndone = cited.own.some((line) => /rolled back|rollback undid/.test(line));
  return sentence.clauses.flatMap(({ text }) => {
    if (isUndone && /roll|undo|undid|revert|restor/i.test(text)) return [];
    const pathsIn = (match: RegExpExecArray): string[] =>
      literalsIn(match.groups?.files ?? "", sentence).flatMap(({ kind, text }) =>
        kind === "path" ? text : [],
      );
    const typesOf = (name: string): string[] =>
      cited.changes.filter(({ path }) => isNamed(path, name)).map(({ type }) => type);
    const existed = [...text.matchAll(EXISTED)]
      .concat([...text.matchAll(EXISTING)])
      .flatMap(pathsIn)
      .flatMap((name) => (typesOf(name).includes("created") ? finding(false, `${name} was created`) : []));
    const acted = PATTERNS.flatMap(({ word, types, pattern }) =>
      [...text.matchAll(pattern)].flatMap((match) => {
        const isNegated =
          NEGATION.test(text.slice(0, match.index + match[0].length)) !== (word === "unchanged");
        return pathsIn(match).flatMap((name) => {
          const seen = typesOf(name);
          if (seen.length === 0)
            return isNegated || !isOnlyQuoted(name, cited)
              ? []
              : finding(false, `the cited evidence shows no change to ${name}`);
          const fits = seen.some((type) => types.length === 0 || types.includes(type));
          const said = word === "unchanged" ? word : `${isNegated ? "not " : ""}${word}`;
          return finding(
            fits !== isNegated,
            `the cited evidence contradicts "${said}": ${name} was ${seen[0]}`,
          );
        });
      }),
    );
    const only = ONLY.flatMap((pattern) => [...text.matchAll(pattern)])
      .filter((match) => !NEGATION.test(text.slice(0, match.index)))
      .flatMap((match) => onlyFindings(pathsIn(match), cited));
    return [...existed, ...acted, ...only];
  });
}

/** "Only a.ts changed" may be said of one step, so only the changes of the same steps count against it. */
function onlyFindings(names: readonly string[], { changes }: Cited): Finding[] {
  const named = changes.filter(({ path }) => names.some((name) => isNamed(path, name)));
  const other = changes.find(
    (change) => !named.includes(change) && named.every(({ step }) => step === change.step),
  );
  return named.length > 0 ? [finding(!other, `${other?.path} was ${other?.type} too`)] : [];
}

/** A file that is only spoken of, by a request or in another file. `res.send` looks like a path, but is none. */
function isOnlyQuoted(name: string, { text: all, steps, diffs, changes }: Cited): boolean {
  const extension = (path: string): string | undefined => /\.\w+$/.exec(path)?.[0];
  const isFile = changes.some(({ path }) => extension(path) === extension(plain(name)));
  return (
    isFile &&
    all.includes(plain(name)) &&
    !steps.some(({ text }) => text.includes(plain(name))) &&
    !diffs.some(({ path }) => isNamed(path, name))
  );
}
