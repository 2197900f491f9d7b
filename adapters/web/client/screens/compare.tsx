import type { VNode } from "preact";
import { ComparisonOfRuns } from "../../../export/report/html/comparison.js";
import { oneLine } from "../../../export/report/html/format.js";
import { addressOf, go } from "../address.js";
import { Answered, Empty, useTitle } from "../states.js";
import { formatMoment } from "../time.js";
import { useQuery } from "../use-query.js";
import { nameOf } from "./home-runs.js";
import { ProjectChoice, useRuns } from "./project-choice.js";

const MOST_RUNS = 200;
const NAME_WIDTH = 70;
const REST_MS = 2000;

type Choice = Record<"project" | "baseline" | "candidate", string>;

export function Compare(choice: { [Key in keyof Choice]: string | undefined }): VNode {
  useTitle("Compare");
  const { data } = useRuns(choice.project, MOST_RUNS);
  const { id: project, root } = data?.projects.find(({ id }) => id === (choice.project ?? id)) ?? {};
  const { baseline, candidate } = choice;
  const runs = (data?.runs ?? [])
    .filter((run) => run.root === root && run.kind !== "rollback")
    .sort((a, b) => b.created_at.localeCompare(a.created_at));
  const side = (name: "baseline" | "candidate", label: string): VNode => (
    <label class="main">
      {label}
      <select
        name={name}
        value={choice[name] ?? ""}
        onChange={({ currentTarget }) => go("compare", { ...choice, project, [name]: currentTarget.value })}
      >
        <option value="">Choose a run</option>
        {runs.map((run) => (
          <option key={run.run_id} value={run.run_id}>
            {formatMoment(run.created_at)} · {oneLine(nameOf(run), NAME_WIDTH)} · {run.status}
          </option>
        ))}
      </select>
    </label>
  );
  return (
    <>
      <h1>Two runs side by side</h1>
      <div class="fields">
        <ProjectChoice
          projects={data?.projects ?? []}
          chosen={project}
          onChoose={(id) => go("compare", { project: id })}
        />
        {side("baseline", "Baseline")}
        {side("candidate", "Candidate")}
      </div>
      {choice.project && baseline && candidate ? (
        <Compared project={choice.project} baseline={baseline} candidate={candidate} />
      ) : (
        <Empty title={data && runs.length < 2 ? "This needs two runs of one project" : "Choose two runs"}>
          <p>Their tool calls are matched, and what differs in their calls, files and answers is marked.</p>
        </Empty>
      )}
    </>
  );
}

function Compared(choice: Choice): VNode {
  return (
    <Answered answer={useQuery("compare", choice, REST_MS)}>
      {(view) => (
        <ComparisonOfRuns
          view={view}
          linkTo={(side) => addressOf("run", { project: choice.project, run: choice[side] })}
        />
      )}
    </Answered>
  );
}
