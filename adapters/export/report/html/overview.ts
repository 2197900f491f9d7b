import { shorten } from "../../../../journal/base/text.js";
import { counted } from "../../../../journal/base/units.js";
import type { BlastRadius } from "../../../../journal/events/score.js";
import type { Verification } from "../../../../journal/maintenance/verify.js";
import { describeParts } from "../../../../journal/rollback/undone-parts.js";
import type { Headline } from "../../../../projections/report/headline.js";
import { type RunView, rollbackCommand } from "../../../../projections/report/run-view.js";
import { type Content, type Html, html } from "./markup.js";
import { capitalize, command, duration, facts, formatCount, note, tokens } from "./parts.js";

const TASK_WIDTH = 240;
/** A command that stands in for the task is no sentence, and gets one line. */
const TITLE_WIDTH = 56;
const COMMAND_WIDTH = 400;
/** The list of losses below has the others. */
const MOST_REMEDIES = 3;
const SHADES = 5;

export function titleOf({ task, command: line, result }: RunView): string {
  const title = (task || line || `${capitalize(result.kind)} run`).replace(/\s+/g, " ");
  return shorten(title, task ? TASK_WIDTH : TITLE_WIDTH);
}

/** What the run was, and how far its record can be trusted. */
export function heading(view: RunView, integrity: Verification): Html {
  const title = titleOf(view);
  const values = {
    Project: view.project,
    Agent: view.agent,
    [view.result.kind === "import" ? "Imported" : "Started"]: view.started_at.replace(
      /T(\d\d:\d\d).*Z$/,
      " $1 UTC",
    ),
    Took: view.seconds !== undefined && duration(view.seconds),
    "Tool calls": view.steps.length > 0 && formatCount(view.steps.length),
    Tokens: tokens(view.usage),
    Record: integrityLabel(integrity),
    Since:
      view.undone !== null &&
      (view.undone.partly ? `Partly undone: ${describeParts(view.undone)}` : "Rolled back"),
    Command:
      view.command && view.command !== title && html`<code>${shorten(view.command, COMMAND_WIDTH)}</code>`,
  };
  return html`<h1>${title}</h1>${facts(values)}`;
}

export function overview(view: RunView): Html {
  const judged = view.headline.tone !== "neutral";
  return html`<div class="overview">
    <section class="card outcome" aria-label="Verdict">${verdict(view.headline)}${judged && recovery(view)}</section>
    ${judged && html`<section class="card" aria-label="Blast radius">${score(view.result.blast_radius)}</section>`}
  </div>`;
}

export function verdict({ tone, title, reasons }: Headline): Html {
  return html`<div class="verdict ${tone}"><h2>${title}</h2><p>${capitalize(reasons.join(" · "))}</p></div>`;
}

export function score({ score: points, raw_score, level, components }: BlastRadius): Html {
  const scoring = components.filter((component) => component.points > 0);
  const scale = 100 / Math.max(100, raw_score);
  let edge = 0;
  // The policy allows no inline style, so the bar is drawn by attributes.
  const segments = scoring.map((component, index) => {
    const [x, width] = [edge, component.points * scale];
    edge += width;
    return html`<rect class="shade-${index % SHADES}" x="${x}%" width="${width}%" height="100%"/>`;
  });
  const rows = scoring.map(
    (component, index) =>
      html`<li class="shade-${index % SHADES}"><span title="${component.name}: ${component.count} × ${component.weight}">${capitalize(component.detail)}</span><b>+${formatCount(component.points)}</b></li>`,
  );
  return html`<div class="score">
    <p><span>Blast radius</span> <span><strong>${points}</strong> / 100 · <b>${capitalize(level)}</b></span></p>
    <svg aria-hidden="true">${segments}</svg>
    ${rows.length > 0 ? html`<ul>${rows}</ul>` : note("Nothing adds to the score.")}
    ${raw_score > 100 && note(`The points add up to ${formatCount(raw_score)}. The score stops at 100.`)}
  </div>`;
}

function recovery(view: RunView): Content {
  const { changes, losses } = view.result;
  if (changes.length + losses.length === 0) return false;
  if (view.whyNoRollback !== null)
    return html`<div class="recovery">${note(`No rollback is offered: ${view.whyNoRollback}.`)}</div>`;
  const undoable = changes.filter(({ reversible }) => reversible);
  const lost = changes.length - undoable.length;
  const isMixed = view.counts.allow > 0 && undoable.some(({ decision }) => decision !== "allow");
  const standing = losses.filter(({ undone }) => !undone);
  const remedies = new Set(standing.flatMap(({ undoable: isUndoable, how }) => (isUndoable ? how : [])));
  const forGood = standing.filter((loss) => !loss.undoable).length;
  return html`<div class="recovery">
    ${[...remedies].slice(0, MOST_REMEDIES).map((how) => command("Bring back what was lost", how))}
    ${isMixed && command("Undo what was not allowed, and keep the rest", rollbackCommand(view, "--safe-only"))}
    ${undoable.length > 0 && command("Undo everything", rollbackCommand(view, "--all"))}
    ${note([
      forGood > 0 && html`<b>${counted(forGood, "loss", "losses")} cannot be undone.</b> `,
      lost > 0 &&
        html`<b>${formatCount(lost)} of ${formatCount(changes.length)} changes cannot be undone.</b> `,
      undoable.length + remedies.size > 0 &&
        "Run these in the project's root, where it was recorded. Later edits are kept.",
    ])}
  </div>`;
}

function integrityLabel({ ok, signed, trusted }: Verification): string {
  if (!ok) return "Fails verification";
  if (!signed) return "Intact, not signed";
  return trusted ? "Intact, signed, trusted" : "Intact, signed by an unknown key";
}
