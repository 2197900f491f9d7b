// The lines of evidence that a claim cites, read back into what can be looked up.

const JSON_STRING = /"(?:[^"\\]|\\.)*"/g;
const JSON_ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g;

export interface CitedChange {
  path: string;
  type: string;
  verdict: string;
  /** Such as " in step 2". Empty for a wrapped command. */
  step: string;
}

export interface CitedDiff {
  path: string;
  added: string;
  removed: string;
  isWhole: boolean;
}

export interface Cited {
  /** Each line in the pack's own words, without the recorded text that it quotes. */
  own: string[];
  /** All of the lines, as `plain` text. */
  text: string;
  /** The same without the diffs' lines. */
  besideDiffs: string;
  /** What users, agents and files said. */
  recorded: string;
  changes: CitedChange[];
  diffs: CitedDiff[];
  steps: { step: number; isError: boolean; text: string }[];
}

export function readCited(lines: readonly string[]): Cited {
  const parsed = lines.map((line) => ({
    own: line.replace(JSON_STRING, '""'),
    quoted: (line.match(JSON_STRING) ?? []).map(unquote),
  }));
  const cited: Cited = {
    own: parsed.map(({ own }) => own),
    text: "",
    besideDiffs: "",
    recorded: "",
    changes: [],
    diffs: [],
    steps: [],
  };
  for (const { own, quoted } of parsed) {
    const [path = "", ...rest] = quoted;
    const isDiff = own.startsWith('Diff of ""');
    const side = (signs: RegExp): string =>
      plain(rest.flatMap((line) => (signs.test(line) ? line.slice(1) : [])).join("\n"));
    const recorded = isDiff ? side(/^[+-]/) : plain(quoted.join("\n"));
    cited.recorded += ` ${recorded}`;
    cited.text += ` ${plain(`${own} ${isDiff ? path : ""}`)} ${recorded}`;
    if (!isDiff) cited.besideDiffs += ` ${recorded}`;
    const isWhole = own.startsWith('Diff of "":') && !rest.some((line) => line.endsWith("…"));
    if (isDiff) cited.diffs.push({ path: plain(path), added: side(/^\+/), removed: side(/^-/), isWhole });
    const [, type, during = "", verdict = ""] = /^(\w+) ""([^:]*): (\w+) by rule/.exec(own) ?? [];
    if (type) cited.changes.push({ path: plain(path), type, verdict, step: during });
    const [, step, status] = /^Reported step (\d+) \((ok|error)\)/.exec(own) ?? [];
    if (step) cited.steps.push({ step: Number(step), isError: status === "error", text: recorded });
  }
  return cited;
}

/** Stored evidence is masked once more, which can cut into an escape and leave a string that is not JSON. */
function unquote(literal: string): string {
  return literal.slice(1, -1).replace(JSON_ESCAPE, (escaped) => String(JSON.parse(`"${escaped}"`)));
}

/** Without what a model changes when it quotes: case, quotation marks and spacing. */
export function plain(text: string): string {
  return text
    .toLowerCase()
    .replace(/["'‘’“”`\\\p{Cf}]/gu, "")
    .replace(/\s+/g, " ")
    .trim();
}

/** Whether `path` is the file or folder that a claim calls `name`, which may leave out the folders above it. */
export function isNamed(path: string, name: string): boolean {
  const wanted = plain(name).replace(/^\.?\//, "");
  return wanted.endsWith("/") ? `/${path}`.includes(`/${wanted}`) : `/${path}`.endsWith(`/${wanted}`);
}
