// A run as a document that needs no script. The live page arranges the same components.
import type { VNode } from "preact";
import type { Verification } from "../../../../journal/maintenance/verify.js";
import type { RunView } from "../../../../projections/report/run-view.js";
import { curveOf } from "../score-curve.js";
import { Command } from "./command.js";
import { VerdictFilter } from "./filters.js";
import { formatCount, many } from "./format.js";
import { type Links, LinksContext } from "./links.js";
import { Conflicts, Heading, Losses, OtherFindings, Overview } from "./overview.js";
import { FindingLists, Note, type Parent } from "./parts.js";
import { ReportFiles } from "./report-files.js";
import { ReportTimeline } from "./report-timeline.js";

interface RunReportProps extends Parent {
  view: RunView;
  integrity: Verification;
  damage: string[];
}

export function RunReport({ view, integrity, damage, children }: RunReportProps): VNode {
  const { result, headline } = view;
  const hasTimeline = view.entries.length > 0;
  const hasFiles = headline.tone !== "neutral";
  return (
    <LinksContext.Provider value={anchorsOf(view)}>
      <Heading
        run={view}
        project={view.project}
        started={view.started_at.replace(/T(\d\d:\d\d).*Z$/, " $1 UTC")}
        calls={view.steps.length}
        more={{ Record: integrityLabel(integrity), Since: view.since }}
      />
      {damage.length > 0 && <FindingLists lists={[{ title: "This record is damaged", items: damage }]} />}
      {children}
      <Overview headline={headline} score={result.blast_radius} curve={curveOf(view.steps)}>
        <Recovery view={view} />
      </Overview>
      <Conflicts title="Conflicts: these were left as they were" conflicts={view.rollback?.conflicts ?? []} />
      <Losses
        losses={result.losses}
        remedy={({ how }) => view.whyNoRollback === null && <code>{how}</code>}
      />
      <OtherFindings findings={view.findings} />
      {(hasTimeline || view.tree.length > 0) && (
        <>
          <form class="filters" aria-label="Filters" autocomplete="off">
            {hasFiles && <VerdictFilter counts={view.counts} chosen={undefined} />}
            <output />
            <label class="mentions" hidden>
              <input type="checkbox" name="mentions" /> <span />
            </label>
            <input
              type="search"
              name="text"
              placeholder="Filter by path, tool or text"
              aria-label="Filter by path, tool or text"
            />
          </form>
          <div class="record">
            {hasTimeline && <ReportTimeline view={view} />}
            {hasFiles && <ReportFiles view={view} />}
          </div>
        </>
      )}
    </LinksContext.Provider>
  );
}

function anchorsOf({ entries, files }: RunView): Links {
  const steps = new Set(entries.flatMap((entry) => (entry.kind === "step" ? entry.step : [])));
  return {
    prompt: (number) => (entries.length > 0 ? `#prompt-${number}` : undefined),
    step: (number) => (steps.has(number) ? `#step-${number}` : undefined),
    file: (path) => (files.has(path) ? `#file-${files.get(path)?.number}` : undefined),
  };
}

function Recovery({ view: { result, whyNoRollback, commands } }: { view: RunView }): VNode | null {
  const { changes, losses } = result;
  if (changes.length + losses.length === 0) return null;
  const stuck = changes.filter(({ reversible }) => !reversible).length;
  const forGood = losses.filter(({ undone, undoable }) => !undone && !undoable).length;
  return (
    <div class="recovery">
      {commands.map((command) => (
        <Command {...command} />
      ))}
      {whyNoRollback === null ? (
        <Note>
          {forGood > 0 && <b>{many(forGood, "loss", "losses")} cannot be undone. </b>}
          {stuck > 0 && (
            <b>{`${formatCount(stuck)} of ${formatCount(changes.length)} changes cannot be undone. `}</b>
          )}
          {commands.length > 0 &&
            "Run these in the project's root, where it was recorded. Later edits are kept."}
        </Note>
      ) : (
        <Note>No rollback is offered: {whyNoRollback}.</Note>
      )}
    </div>
  );
}

function integrityLabel({ ok, signed, trusted }: Verification): string {
  if (!ok) return "Fails verification";
  if (!signed) return "Intact, not signed";
  return trusted ? "Intact, signed, trusted" : "Intact, signed by an unknown key";
}
