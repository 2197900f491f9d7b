import type { ComponentChildren, VNode } from "preact";
import type { CallCell, CallDifference } from "../../../../projections/report/side-by-side.js";
import type { CallRowView, ComparisonView } from "../comparison-view.js";
import { formatCount } from "./format.js";
import { Note, type Parent, Text } from "./parts.js";
import { Tool } from "./timeline.js";

const DIFFERENCE_LABELS: Record<CallDifference, string> = {
  added: "Added",
  removed: "Removed",
  moved: "Moved",
  arguments: "Other arguments",
  result: "Other result",
  fails: "Now fails",
};
const FOLDED_FROM = 4;

export function Rows({ children }: Parent): VNode {
  return (
    <>
      <div class="pair columns" aria-hidden="true">
        <div>Baseline</div>
        <div>Candidate</div>
      </div>
      <ul class="rows">{children}</ul>
    </>
  );
}

/** The baseline on the left and the candidate on the right. Each side is named for those who cannot see that. */
export function Pair({ baseline, candidate }: Record<"baseline" | "candidate", ComponentChildren>): VNode {
  const side = (name: string, content: ComponentChildren): VNode => (
    <div>{Boolean(content) && [<span class="side">{name} </span>, content]}</div>
  );
  return (
    <div class="pair">
      {side("Baseline", baseline)}
      {side("Candidate", candidate)}
    </div>
  );
}

/** Long stretches without a difference are folded. */
export function CallRows({ rows, cutRows }: Pick<ComparisonView, "rows" | "cutRows">): VNode {
  const stretches: CallRowView[][] = [];
  for (const next of rows) {
    const open = stretches.at(-1);
    if (next.marks.length === 0 && open?.[0]?.marks.length === 0) open.push(next);
    else stretches.push([next]);
  }
  const show = (stretch: CallRowView[]): ComponentChildren => {
    const items = stretch.map((row) => <Row {...row} />);
    if (stretch.length < FOLDED_FROM) return items;
    return (
      <li>
        <details class="same">
          <summary>{formatCount(stretch.length)} calls without a difference</summary>
          <ul class="rows">{items}</ul>
        </details>
      </li>
    );
  };
  return (
    <>
      <Rows>{stretches.map(show)}</Rows>
      {cutRows > 0 && (
        <Note>
          {formatCount(cutRows)} more calls are not shown, those without a difference first. "rundiff --json"
          lists every difference.
        </Note>
      )}
    </>
  );
}

function Row({ baseline, candidate, marks, values, moreValues }: CallRowView): VNode {
  const labels = marks.map((mark) => [" ", <span class="mark">{DIFFERENCE_LABELS[mark]}</span>]);
  const valuesOf = (side: 0 | 1): ComponentChildren =>
    values.map(
      ({ name, texts }) =>
        texts[side] !== null && (
          <p class="value">
            <small>{name}</small> {side === 0 ? <del>{texts[0]}</del> : <ins>{texts[1]}</ins>}
          </p>
        ),
    );
  const kind = candidate ? (baseline ? "changed" : "added") : "removed";
  return (
    <li class={marks.length > 0 ? kind : undefined}>
      <Pair
        baseline={baseline && [<Cell call={baseline}>{!candidate && labels}</Cell>, valuesOf(0)]}
        candidate={
          candidate && [
            <Cell call={candidate}>{labels}</Cell>,
            valuesOf(1),
            moreValues > 0 && <Note>and {formatCount(moreValues)} more differences</Note>,
          ]
        }
      />
    </li>
  );
}

function Cell({ call: { step, tool, gist, status, args }, children }: { call: CallCell } & Parent): VNode {
  return (
    <details class="call">
      <summary>
        <small>{step}</small> <Tool name={tool} status={status} />
        {children} <code class="preview">{gist}</code>
      </summary>
      <Text of={args} />
    </details>
  );
}
