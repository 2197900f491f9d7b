import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { FindingLists } from "../../../export/report/html/parts.js";
import type { Overview } from "../../../library/projects/overview.js";
import { addressOf } from "../address.js";
import { Answered, Empty, useTitle } from "../states.js";
import { useQuery } from "../use-query.js";
import { Activity } from "./home-activity.js";
import { RunList } from "./home-runs.js";

const PERIODS = [7, 14, 30, 90];
const DEFAULT_PERIOD = 14;
const RUNS_AT_ONCE = 50;
const REST_MS = 500;

export function Home({
  project,
  days: given,
}: {
  project: string | undefined;
  days: number | undefined;
}): VNode {
  const days = PERIODS.find((count) => count === given) ?? DEFAULT_PERIOD;
  const [limit, setLimit] = useState(RUNS_AT_ONCE);
  const answer = useQuery("home", { only: project, limit }, REST_MS);
  const chosen = answer.data?.projects.find(({ id }) => id === project);
  useTitle(chosen?.name);
  return (
    <Answered answer={answer}>
      {({ projects, runs, more, days: activity, warnings }) =>
        projects.length + warnings.length === 0 ? (
          <Welcome />
        ) : (
          <div class="home">
            <ProjectList projects={projects} chosen={project} />
            <div>
              <h1>{chosen?.name ?? "All projects"}</h1>
              {chosen && !chosen.exists && (
                <p class="banner review">
                  Its folder is gone. If it has moved, run <code>agentdiff store relink</code> there.
                </p>
              )}
              {warnings.length > 0 && <FindingLists lists={[{ title: "Left out", items: warnings }]} />}
              <RunList
                title="Needs attention"
                projects={projects}
                runs={runs.filter(({ attention }) => attention.length > 0)}
              >
                Nothing does. A loss, a denied change or one to review would be listed here until you keep or
                undo it.
              </RunList>
              <section aria-label="By day">
                <div class="toolbar">
                  <h2>By day</h2>{" "}
                  <nav class="periods" aria-label="Period">
                    {PERIODS.map((count) => (
                      <a
                        href={addressOf("", { project, days: count })}
                        aria-current={count === days ? "true" : undefined}
                      >
                        {count} days
                      </a>
                    ))}
                  </nav>
                </div>
                <Activity days={activity} count={days} />
              </section>
              <RunList
                title="Other runs"
                projects={projects}
                runs={runs.filter(({ attention }) => attention.length === 0)}
              >
                None. A run appears here as soon as an agent starts.
              </RunList>
              {more > 0 && (
                <button type="button" class="wide" onClick={() => setLimit(limit * 2)}>
                  Show more runs
                </button>
              )}
            </div>
          </div>
        )
      }
    </Answered>
  );
}

function ProjectList({
  projects,
  chosen,
}: {
  projects: Overview["projects"];
  chosen: string | undefined;
}): VNode {
  const item = (id: string | undefined, name: string, attention: number, root?: string): VNode => (
    <a
      key={id}
      href={addressOf("", { project: id })}
      title={root}
      aria-current={id === chosen ? "true" : undefined}
    >
      <span>{name}</span>
      {attention > 0 && (
        <span class="count">
          {attention}
          <span class="unseen"> to look at</span>
        </span>
      )}
    </a>
  );
  return (
    <nav class="projects" aria-label="Projects">
      {item(
        undefined,
        "All projects",
        projects.reduce((sum, { attention }) => sum + attention, 0),
      )}
      {projects.map(({ id, name, attention, root }) => item(id, name, attention, root))}
    </nav>
  );
}

function Welcome(): VNode {
  return (
    <>
      <h1 class="unseen">Runs</h1>
      <Empty title="Nothing is recorded yet">
        <p>In a project's folder, set up recording for your agents:</p>
        <pre>agentdiff init</pre>
        <p>Or record one command:</p>
        <pre>agentdiff run -- npm test</pre>
        <p>Leave this page open. The run appears here as soon as it starts.</p>
      </Empty>
    </>
  );
}
