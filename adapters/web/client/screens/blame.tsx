import type { VNode } from "preact";
import { many } from "../../../export/report/html/format.js";
import { Note, Tag } from "../../../export/report/html/parts.js";
import type { BlameBlock } from "../../screens/file.js";
import { addressOf, go } from "../address.js";
import { Answered, Empty, useTitle } from "../states.js";
import { useQuery } from "../use-query.js";
import { Listing } from "./listing.js";
import { ProjectChoice, submitting, useRuns } from "./project-choice.js";

const REST_MS = 1000;

export function Blame({ project: given, path }: { project: string | undefined; path: string }): VNode {
  useTitle(path ? `Blame ${path}` : "Blame");
  const projects = useRuns(undefined, 1).data?.projects ?? [];
  const project = given ?? projects[0]?.id;
  return (
    <>
      <h1>Which prompt wrote each line</h1>
      <form class="fields" onSubmit={submitting("path", (typed) => go("blame", { project, path: typed }))}>
        <ProjectChoice projects={projects} chosen={project} onChoose={(id) => go("blame", { project: id })} />
        <label class="main">
          File, from the project's root
          <input type="search" name="path" key={path} defaultValue={path} spellcheck={false} />
        </label>
        <button type="submit" class="primary">
          Blame
        </button>
      </form>
      {project && path ? (
        <Blocks project={project} path={path} />
      ) : (
        <Empty title="Name a file">
          <p>Each of its lines, as it is now, leads to the prompt and the step that wrote it.</p>
        </Empty>
      )}
    </>
  );
}

function Blocks({ project, path }: { project: string; path: string }): VNode {
  const author = ({ run_id: run, prompt, step, prompt_text, uncertain, unknown }: BlameBlock): VNode => {
    if (!run) return <small>{unknown ? "Its history has expired" : "No recorded run"}</small>;
    return (
      <a
        href={addressOf("run", { project, run, ...(step ? { step } : { prompt }) })}
        title={prompt_text ?? undefined}
      >
        <b>
          Prompt {prompt}
          {step && `, step ${step}`}
        </b>{" "}
        {uncertain && <Tag>uncertain</Tag>} {prompt_text}
      </a>
    );
  };
  return (
    <Answered answer={useQuery("blame", { project, path }, REST_MS)}>
      {({ blocks, cut }) => [
        <ol class="card blame">
          {blocks.map((block) => (
            <li class={block.run_id ? "written" : undefined}>
              <p>{author(block)}</p>
              <Listing lines={block.lines} first={block.line} />
            </li>
          ))}
          {blocks.length === 0 && <li class="state note">This file is empty.</li>}
        </ol>,
        cut > 0 && <Note>"agentdiff blame --lines" shows {many(cut, "more line")}.</Note>,
      ]}
    </Answered>
  );
}
