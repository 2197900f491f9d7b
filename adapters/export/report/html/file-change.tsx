import type { ComponentChildren, VNode } from "preact";
import { escapeLine } from "../../../../journal/base/text.js";
import type { HunkView } from "../../../../projections/report/diffs.js";
import type { FileRow } from "../../../../projections/report/file-rows.js";
import type { PaintedDiff } from "../views.js";
import { Diff, Tally } from "./diff.js";
import { capitalize } from "./format.js";
import { Numbered } from "./links.js";
import { Badge, Name, Note, type Parent, Standing, Tag } from "./parts.js";

const TOLD_IN_SUMMARY = /^((partly )?(un|re)done$|moved from )/;

interface FileChangeProps extends Parent {
  file: FileRow;
  id?: string;
  /** The path, or its end where a folder above gives the rest. */
  name: string;
  diff: PaintedDiff | null;
  isOpen: boolean;
  /** Something of the run is undone. */
  isContrast: boolean;
  controls?: ComponentChildren;
  hunkControls?: (hunk: HunkView) => ComponentChildren;
}

/** One changed file: its verdict, what has become of it, who changed it, and its diff. */
export function FileChange(props: FileChangeProps): VNode {
  const { file, id, name, diff, isOpen, isContrast, controls, hunkControls, children } = props;
  const { path, decision, prompts, steps, renamed_from: earlier } = file;
  const { rule, reason } = file.policy_decision;
  const remarks = [...file.remarks.filter((remark) => !TOLD_IN_SUMMARY.test(remark)), ...(diff?.notes ?? [])];
  return (
    <li class="file" data-verdict={decision} data-path={escapeLine(path)} data-prompts={prompts.join(" ")}>
      <details open={isOpen}>
        <summary>
          <Name of={file.kind === "directory" ? `${name}/` : name} />{" "}
          <small>
            {earlier === undefined ? file.change_type : ["renamed from ", <Name of={earlier} />]}
            {diff && <Tally {...diff} />}
          </small>{" "}
          <span class="marks">
            {!file.reversible && <Tag>cannot be undone</Tag>} <Standing {...file} isContrast={isContrast} />{" "}
            <Badge action={decision} />
          </span>
        </summary>
        <div class="body" id={id}>
          <div class="toolbar">
            <p class="origin">
              {prompts.length > 0 && ["From ", <Numbered noun="prompt" numbers={prompts} />]}
              {steps.length > 0 && [" · ", <Numbered noun="step" numbers={steps} />]}
            </p>
            {controls}
          </div>
          {decision !== "allow" && (
            <p class="rule">
              <Name of={rule} /> {reason}
            </p>
          )}
          {remarks.length > 0 && <Note>{capitalize(remarks.join("; "))}.</Note>}
          {diff && <Diff diff={diff} controls={hunkControls} />}
          {children}
        </div>
      </details>
    </li>
  );
}
