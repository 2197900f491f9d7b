import type { ComponentChildren, VNode } from "preact";
import type { HunkView } from "../../../../projections/report/diffs.js";
import type { PaintedDiff, PaintedLine, Token } from "../views.js";
import { classes, formatCount } from "./format.js";
import { Cut, Name, Standing } from "./parts.js";

const SIGNS: Partial<Record<PaintedLine["kind"], string>> = { added: "+", removed: "−" };

interface DiffProps {
  diff: PaintedDiff;
  /** For each hunk of a file that has several. */
  controls?: ((hunk: HunkView) => ComponentChildren) | undefined;
}

export function Diff({ diff, controls }: DiffProps): VNode {
  const blocks: PaintedLine[][] = [];
  for (const line of diff.lines) {
    if (line.kind === "hunk" || blocks.length === 0) blocks.push([]);
    blocks.at(-1)?.push(line);
  }
  const hunks = new Map<string | undefined, HunkView>(diff.hunks.map((hunk) => [hunk.id, hunk]));
  // One hunk from the first line on needs no heading.
  const isWhole = diff.hunks.length === 1 && diff.hunks.every(({ newStart }) => newStart <= 1);
  const isContrast = diff.hunks.some(({ undone }) => undone);
  return (
    <>
      {diff.keys.length > 0 && (
        <ul class="keys" aria-label="Keys that changed">
          {diff.keys.map(({ name, change }) => (
            <li key={name}>
              <Name of={name} /> <small>{change}</small>
            </li>
          ))}
        </ul>
      )}
      {blocks.length > 0 && (
        <div class="diff">
          {blocks.map((lines) => {
            const [first] = lines;
            const hunk = hunks.get(first?.hunk);
            const buttons = hunk && diff.hunks.length > 1 && controls?.(hunk);
            return (
              <div class={classes("hunk", hunk?.undone && "undone")} tabIndex={buttons ? -1 : undefined}>
                {first?.kind === "hunk" && !isWhole && (
                  <div class="hunk-head">
                    <span>{first.text}</span> {hunk && <Standing {...hunk} isContrast={isContrast} />}
                    {buttons}
                  </div>
                )}
                {lines.map((line) => line.kind !== "hunk" && <Line {...line} />)}
              </div>
            );
          })}
        </div>
      )}
    </>
  );
}

function Line({ kind, old, new: current, text, tokens, skipped, cut }: PaintedLine): VNode {
  return (
    <div class={`line ${kind}`}>
      <i>{old}</i>
      <i>{current}</i>
      <i>{SIGNS[kind]}</i>
      <span>
        <Cut count={skipped} />
        {tokens ? <Code tokens={tokens} /> : text}
        <Cut count={cut} />
      </span>
    </div>
  );
}

export function Code({ tokens }: { tokens: readonly Token[] }): VNode {
  return <>{tokens.map(({ text, classes: names }) => (names ? <span class={names}>{text}</span> : text))}</>;
}

export function Tally({ added, removed }: Pick<PaintedDiff, "added" | "removed">): VNode {
  return (
    <>
      {added > 0 && <ins> +{formatCount(added)}</ins>}
      {removed > 0 && <del> −{formatCount(removed)}</del>}
    </>
  );
}
