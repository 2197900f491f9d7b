import { shorten } from "../../../../journal/base/text.js";
import type { Change } from "../../../../journal/run/changes.js";
import type { MessageView, StepView } from "../../../../projections/report/entries.js";
import { type RunView, rollbackCommand } from "../../../../projections/report/run-view.js";
import { toolName } from "../../rundiff/wording.js";
import { type Content, type Html, html } from "./markup.js";
import { badge, bounded, command, duration, excerpt, formatCount, note } from "./parts.js";

const ROLES: Record<MessageView["role"], string> = {
  system: "System prompt",
  user: "Prompt",
  assistant: "Agent",
};
export const STATUS_LABELS: Record<StepView["status"], string | false> = {
  ok: false,
  error: "failed",
  denied: "refused",
  paused: "paused",
  abandoned: "abandoned",
  unanswered: "no result",
};
const MOST_CHANGES = 8;
const FOLDED_FROM = 500;
const PREVIEW_WIDTH = 140;

export function timeline(view: RunView): Html {
  const { entries, cut } = view;
  return html`<section class="timeline" aria-labelledby="timeline">
    <h2 id="timeline">Timeline <small>What the agent reported${view.tree.length > 0 && ", and what each call changed"}</small></h2>
    <ol>${entries.map((entry) => (entry.kind === "message" ? message(entry) : step(entry, view)))}</ol>
    ${cut.entries > 0 && note(`${formatCount(cut.entries)} more entries are not shown. "agentdiff events" lists them all.`)}
  </section>`;
}

function message({ role, nested, text }: MessageView): Html {
  const label = html`<b>${ROLES[role]}</b>${nested && html` <span class="tag">sub-agent</span>`}`;
  const isLong = text && (role === "system" || text.cut > 0 || text.head.length > FOLDED_FROM);
  const body = isLong
    ? html`<details><summary>${label}
        <span class="preview">${shorten(text.head.replace(/\s+/g, " "), PREVIEW_WIDTH)}</span></summary>${excerpt(text)}</details>`
    : [label, excerpt(text)];
  return html`<li class="message ${role}" data-verdict="">${body}</li>`;
}

function step(entry: StepView, view: RunView): Html {
  const { step: number, changes, decisions, result, seconds } = entry;
  const [verdict] = entry.verdicts;
  const tags = [STATUS_LABELS[entry.status], entry.nested && "sub-agent"];
  const undeclared = new Set(entry.undeclared);
  const effects = [
    bounded(
      decisions,
      ({ action, subject, rule }) => html`<li class="${action}"><span class="sign"></span>
      <span><code>${subject}</code> ${action === "deny" ? "is denied" : "needs review"} by <code>${rule}</code></span></li>`,
      MOST_CHANGES,
    ),
    bounded(changes, (change) => effect(change, undeclared.has(change.path), view), MOST_CHANGES),
  ];
  const isRepeated = changes.length === 1 && changes[0]?.path === entry.gist;
  const canUndo = view.whyNoRollback === null && changes.some(({ reversible }) => reversible);
  return html`<li class="step ${verdict}" data-verdict="${entry.verdicts.join(" ")}"><span class="number">${number}</span><details>
      <summary><b>${toolName(entry.tool)}</b>${tags.map((tag) => tag && html` <span class="tag">${tag}</span>`)}
        ${verdict !== undefined && verdict !== "allow" && badge(verdict)} ${!isRepeated && html`<code class="preview">${entry.gist}</code>`}</summary>
      <div class="body" id="step-${number}">
        <h3>Arguments</h3>${excerpt(entry.args)}
        ${result !== undefined && html`<h3>Result${seconds !== null && ` after ${duration(seconds)}`}</h3>${excerpt(result)}`}
        ${remarks(entry)}
        ${canUndo && command(`Undo step ${number}`, rollbackCommand(view, "--step", String(number)))}
      </div>
    </details>${changes.length + decisions.length > 0 && html`<ul class="effects">${effects}</ul>`}</li>`;
}

function effect({ path, change_type, decision }: Change, isUndeclared: boolean, view: RunView): Html {
  const file = view.files.get(path);
  const name = html`<code>${path}</code>`;
  const remark = [
    change_type,
    isUndeclared && "not named in the call",
    !file && view.cut.files === 0 && "later changed back",
  ];
  return html`<li class="${decision}"><span class="sign" role="img" aria-label="${decision}"></span>
    <span>${file ? html`<a href="#file-${file.number}">${name}</a>` : name} ${remark.filter(Boolean).join(", ")}</span></li>`;
}

function remarks({ parallel, unfulfilled }: StepView): Content {
  const listed = (items: readonly (string | number)[]): string => shorten(items.join(", "), FOLDED_FROM);
  return [
    parallel.length > 0 &&
      note(`Step ${listed(parallel)} ran at the same time, and could have made these changes.`),
    unfulfilled.length > 0 && note(`It reported success, but did not change ${listed(unfulfilled)}.`),
  ];
}
