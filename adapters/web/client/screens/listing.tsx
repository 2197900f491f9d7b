import type { VNode } from "preact";
import { Code } from "../../../export/report/html/diff.js";
import type { Token } from "../../../export/report/views.js";

/** Numbered lines of a file. */
export function Listing({ lines, first = 1 }: { lines: readonly Token[][]; first?: number }): VNode {
  return (
    <div class="listing">
      {lines.map((tokens, at) => (
        <div class="line">
          <i>{first + at}</i>
          <span>
            <Code tokens={tokens} />
          </span>
        </div>
      ))}
    </div>
  );
}
