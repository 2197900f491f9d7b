import type { DiffLine, DiffView } from "../../../../projections/report/diffs.js";
import { type FileView, type RunView, rollbackCommand } from "../../../../projections/report/run-view.js";
import type { TreeNode } from "../../../../projections/report/tree.js";
import { block, type Content, type Html, html } from "./markup.js";
import { badge, capitalize, command, formatCount, note } from "./parts.js";

/** Past this many changes, only the folders that hold a denied one start open. */
const SMALL_RUN = 200;
/** How many of the changes that are not allowed start open. */
const FEW = 6;
const SIGNS: Partial<Record<DiffLine["kind"], string>> = { added: "+", removed: "−" };

export function files(view: RunView): Html {
  const { tree, cut, entries } = view;
  const shown = new Set(entries.flatMap((entry) => (entry.kind === "step" ? entry.step : [])));
  const branch = (node: TreeNode<FileView>): Html =>
    "file" in node
      ? file(node.name, node.file, view, shown)
      : html`<li class="folder"><details ${(view.files.size <= SMALL_RUN || node.decision === "deny") && "open"}>
          <summary class="${node.decision}"><code>${node.name}</code> <small>${formatCount(node.files)} changes</small>
            <span class="sign" role="img" aria-label="worst verdict: ${node.decision}"></span></summary>
          <ul>${node.children.map(branch)}</ul></details></li>`;
  return html`<section class="files" aria-labelledby="files">
    <h2 id="files">Changes <small>What really happened to the files</small></h2>
    ${tree.length > 0 ? html`<ul class="card">${tree.map(branch)}</ul>` : note("No file changed.")}
    ${cut.files > 0 && note(`${formatCount(cut.files)} more changes are not shown, none with a worse verdict than these. "agentdiff inspect" lists them all.`)}
  </section>`;
}

function file(name: string, change: FileView, view: RunView, shownSteps: ReadonlySet<number>): Html {
  const { path, decision, diff, steps, reversible } = change;
  const { rule, reason } = change.policy_decision;
  const { deny, review } = view.counts;
  const isOpen = decision !== "allow" && (decision === "deny" ? deny : deny + review) <= FEW;
  const stepLinks = steps.map((step, index) => [
    index > 0 && ", ",
    shownSteps.has(step) ? html`<a href="#step-${step}">step ${step}</a>` : `step ${step}`,
  ]);
  const remarks = [...change.remarks, ...(diff?.notes ?? [])];
  return html`<li class="file" data-verdict="${decision}" data-path="${path}"><details ${isOpen && "open"}>
    <summary><code>${name}${change.kind === "directory" && "/"}</code>
      <small>${change.change_type}${diff && tally(diff)}${!reversible && html` <span class="tag">cannot be undone</span>`}</small>${badge(decision)}</summary>
    <div class="body" id="file-${change.number}">
      <p class="rule"><code>${rule}</code> ${reason}${steps.length > 0 && [" · from ", stepLinks]}</p>
      ${remarks.length > 0 && note(`${capitalize(remarks.join("; "))}.`)}
      ${diff ? lines(diff) : note('This page has no room for more diffs. "agentdiff diff" shows this one.')}
      ${view.whyNoRollback === null && reversible && command("Undo this change", rollbackCommand(view, ...change.undoFlags))}
    </div></details></li>`;
}

function tally({ added, removed }: DiffView): Content {
  return [
    added > 0 && html` <ins>+${formatCount(added)}</ins>`,
    removed > 0 && html` <del>−${formatCount(removed)}</del>`,
  ];
}

function lines({ lines: rows, cutLines }: DiffView): Content {
  const row = ({ kind, old, new: current, text, cut }: DiffLine): Html =>
    html`<div class="${kind}"><i>${old}</i><i>${current}</i><i>${SIGNS[kind]}</i><span>${block(text)}${
      cut !== undefined && html`<span class="cut">${formatCount(cut)} characters left out</span>`
    }</span></div>`;
  return [
    rows.length > 0 && html`<div class="diff">${rows.map(row)}</div>`,
    cutLines > 0 &&
      note(`${formatCount(cutLines)} more lines are left out. "agentdiff diff" shows them all.`),
  ];
}
