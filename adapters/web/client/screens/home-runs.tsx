import type { VNode } from "preact";
import type { RunSummary } from "../../../../projections/runs/status.js";
import { capitalize, cost, many, oneLine } from "../../../export/report/html/format.js";
import { type Parent, Standing, Tag } from "../../../export/report/html/parts.js";
import type { Overview } from "../../../library/projects/overview.js";
import { addressOf } from "../address.js";
import { Time } from "../time.js";

const NAME_WIDTH = 200;
/** The others are told by the verdict. */
const NOTABLE_STATUSES = new Set(["failed", "timed_out", "error", "blocked"]);

export function nameOf({ task, command, kind }: RunSummary): string {
  return oneLine(task || command?.join(" ") || capitalize(kind), NAME_WIDTH);
}

interface RunListProps extends Parent, Pick<Overview, "projects" | "runs"> {
  title: string;
}

/** `children` say what an empty list means. */
export function RunList({ title, projects, runs, children }: RunListProps): VNode {
  const byRoot = new Map(projects.map((project) => [project.root, project]));
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {runs.length === 0 ? (
        <p class="card note none">{children}</p>
      ) : (
        <ul class="card runs">
          {runs.map((run) => (
            <Row key={run.root + run.run_id} run={run} project={byRoot.get(run.root)} />
          ))}
        </ul>
      )}
    </section>
  );
}

function Row({
  run,
  project,
}: {
  run: Overview["runs"][number];
  project: Overview["projects"][number] | undefined;
}): VNode {
  const { attention, status, undone, safety_outcome: verdict } = run;
  const facts = [
    project?.name,
    run.agent,
    run.steps > 0 && many(run.steps, "step"),
    run.changes > 0 && many(run.changes, "change"),
    cost(run.cost_usd),
  ];
  const isIncomplete = run.kind === "rollback" && status === "failed";
  const tone = attention.length === 0 ? "neutral" : verdict === "deny" ? "deny" : "review";
  return (
    <li>
      <a href={addressOf("run", { project: project?.id, run: run.run_id })}>
        <span class={`radius-chip ${tone}`} title="Blast radius">
          <span class="unseen">Blast radius </span>
          {run.blast_radius.score}
        </span>
        <span class="subject">
          <b>{nameOf(run)}</b>
          <small>{facts.filter(Boolean).join(" · ")}</small>
        </span>
        <span class="marks">
          {status === "running" && <span class="standing running">Running</span>}
          {NOTABLE_STATUSES.has(status) && (
            <Tag>{isIncomplete ? "incomplete" : status.replace("_", " ")}</Tag>
          )}
          {attention.map((reason) => (
            <span class={`badge plain ${/review/.test(reason) ? "review" : tone}`}>{reason}</span>
          ))}
          <Standing
            undone={undone ? (undone.partly ? "partly" : "all") : "none"}
            accepted={run.accepted && run.changes > 0}
          />
        </span>
        <small class="when">
          <Time at={run.updated_at} />
        </small>
      </a>
    </li>
  );
}
