import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";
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
  const blocks = useMemo(() => blocksOf(diff.lines), [diff]);
  const hunks = new Map(diff.hunks.map((hunk) => [hunk.id, hunk]));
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
          {blocks.map(({ first, rows }) => {
            const hunk = hunks.get(first.hunk);
            const buttons = hunk && diff.hunks.length > 1 && controls?.(hunk);
            return (
              <div
                key={first.hunk}
                class={classes("hunk", hunk?.undone && "undone")}
                tabIndex={buttons ? -1 : undefined}
              >
                {first.kind === "hunk" && !isWhole && (
                  <div class="hunk-head">
                    <span>{first.text}</span> {hunk && <Standing {...hunk} isContrast={isContrast} />}
                    {buttons}
                  </div>
                )}
                {rows}
              </div>
            );
          })}
        </div>
      )}
    </>
  );
}

/** The lines by hunk. They are most of a page, and Preact skips the elements that it has drawn before. */
function blocksOf(lines: readonly PaintedLine[]): { first: PaintedLine; rows: VNode[] }[] {
  const blocks: ReturnType<typeof blocksOf> = [];
  for (const line of lines) {
    if (line.kind === "hunk" || blocks.length === 0) blocks.push({ first: line, rows: [] });
    if (line.kind !== "hunk") blocks.at(-1)?.rows.push(<Line {...line} />);
  }
  return blocks;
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
