import type { VNode } from "preact";
import { capitalize, oneLine } from "../../../export/report/html/format.js";
import { FindingLists, Name, Tag } from "../../../export/report/html/parts.js";
import type { Found } from "../../screens/across-runs.js";
import { addressOf, go } from "../address.js";
import { Answered, Empty, useTitle } from "../states.js";
import { Time } from "../time.js";
import { useQuery } from "../use-query.js";
import { ProjectChoice, submitting, useRuns } from "./project-choice.js";

const TITLE_WIDTH = 200;
/** A search takes longer than an agent's step, and its results need not follow each one. */
const REST_MS = 30_000;

interface SearchProps {
  project: string | undefined;
  text: string;
}

export function Search({ project, text }: SearchProps): VNode {
  useTitle("Search");
  const projects = useRuns(undefined, 1).data?.projects ?? [];
  return (
    <>
      <h1>Search what agents did</h1>
      <form class="fields" onSubmit={submitting("text", (typed) => go("search", { project, text: typed }))}>
        <ProjectChoice
          projects={projects}
          chosen={project}
          none="All projects"
          onChoose={(id) => go("search", { project: id, text })}
        />
        <label class="main">
          Words, a path, an error or a time
          <input type="search" name="text" key={text} defaultValue={text} />
        </label>
        <button type="submit" class="primary">
          Search
        </button>
      </form>
      {text.trim() ? (
        <Hits project={project} text={text} />
      ) : (
        <Empty title="Ask the memory of past runs">
          <p>Try “retry failed payments”, a file's name, or “what was denied yesterday”.</p>
        </Empty>
      )}
    </>
  );
}

function Hits({ project, text }: SearchProps): VNode {
  return (
    <Answered answer={useQuery("search", { only: project, text }, REST_MS)}>
      {({ hits, warnings }) => [
        hits.length > 0 ? (
          <ul class="card runs">
            {hits.map((hit) => (
              <Hit {...hit} />
            ))}
          </ul>
        ) : (
          <Empty title="No run fits">
            <p>Try fewer or other words, or the name of a file that was changed.</p>
          </Empty>
        ),
        warnings.length > 0 && <FindingLists lists={[{ title: "Left out", items: warnings }]} />,
      ]}
    </Answered>
  );
}

function Hit({
  project,
  run_id,
  prompt,
  prompt_text,
  task,
  command,
  created_at,
  paths,
  cautions,
  reasons,
}: Found): VNode {
  return (
    <li>
      <a href={addressOf("run", { project: project.id, run: run_id, prompt })}>
        <span class="subject">
          <b>{oneLine(prompt_text ?? task ?? command ?? run_id, TITLE_WIDTH)}</b>
          <small>
            {project.name} · {prompt !== undefined && `prompt ${prompt} · `}
            <Time at={created_at} /> · {reasons.join("; ")}
          </small>
          <small class="paths">
            {paths.map((path) => (
              <Name of={path} />
            ))}
          </small>
        </span>
        <span class="marks">
          {cautions.slice(0, 2).map((caution) => (
            <Tag>{oneLine(capitalize(caution), 40)}</Tag>
          ))}
        </span>
      </a>
    </li>
  );
}
