import type { VNode } from "preact";
import type { FileView, RunView } from "../../../../projections/report/run-view.js";
import type { TreeNode } from "../../../../projections/report/tree.js";
import { Command } from "./command.js";
import { FileChange } from "./file-change.js";
import { formatCount } from "./format.js";
import { paintDiff } from "./paint.js";
import { Name, Note } from "./parts.js";

/** Past this many changes, only the folders that hold a denied one start open. */
const SMALL_RUN = 200;
/** How many of the changes that are not allowed start open. */
const FEW = 6;
/** Colours double a diff's size, so the later diffs of a large run stay plain. */
const PAINTED_LINES = 10_000;

/** A report's changes as a tree, the worst verdict first. */
export function ReportFiles({ view }: { view: RunView }): VNode {
  const { deny, review } = view.counts;
  let painted = 0;
  const leaf = (name: string, file: FileView): VNode => {
    const { path, decision, diff, undo_command: command } = file;
    painted += diff.lines.length;
    return (
      <FileChange
        file={file}
        id={`file-${file.number}`}
        name={name}
        diff={painted <= PAINTED_LINES ? paintDiff(path, diff) : diff}
        isOpen={decision !== "allow" && (decision === "deny" ? deny : deny + review) <= FEW}
        isContrast={view.undone !== null}
      >
        {diff.cutLines > 0 && (
          <Note>{formatCount(diff.cutLines)} more lines are left out. "agentdiff diff" shows them all.</Note>
        )}
        {command && <Command label={`${view.rollback?.undoWord ?? "Undo"} this change`} command={command} />}
      </FileChange>
    );
  };
  const branch = (node: TreeNode<FileView>): VNode =>
    "file" in node ? (
      leaf(node.name, node.file)
    ) : (
      <li class="folder">
        <details open={view.files.size <= SMALL_RUN || node.decision === "deny"}>
          <summary class={node.decision}>
            <Name of={node.name} /> <small>{formatCount(node.files)} changes</small>
            <span class="sign" role="img" aria-label={`worst verdict: ${node.decision}`} />
          </summary>
          <ul>{node.children.map(branch)}</ul>
        </details>
      </li>
    );
  return (
    <section class="files" aria-labelledby="files">
      <h2 id="files">
        Changes <small>What really happened to the files</small>
      </h2>
      {view.tree.length > 0 ? <ul class="card">{view.tree.map(branch)}</ul> : <Note>No file changed.</Note>}
      {view.cut.files > 0 && (
        <Note>
          {formatCount(view.cut.files)} more changes are not shown, none with a worse verdict than these.
          "agentdiff inspect" lists them all.
        </Note>
      )}
    </section>
  );
}
