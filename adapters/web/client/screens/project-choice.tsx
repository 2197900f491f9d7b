import type { VNode } from "preact";
import type { Overview } from "../../../library/projects/overview.js";
import { type Answer, useQuery } from "../use-query.js";

const REST_MS = 2000;

/** The projects, and the runs of one of them or of all. */
export function useRuns(project: string | undefined, limit: number): Answer<Overview> {
  return useQuery("home", { only: project, limit }, REST_MS);
}

interface ProjectChoiceProps {
  projects: Overview["projects"];
  chosen: string | undefined;
  /** The label for choosing none. */
  none?: string;
  onChoose: (project: string) => void;
}

export function ProjectChoice({ projects, chosen, none, onChoose }: ProjectChoiceProps): VNode {
  return (
    <label>
      Project
      <select
        name="project"
        value={chosen ?? ""}
        onChange={({ currentTarget }) => onChoose(currentTarget.value)}
      >
        {none && <option value="">{none}</option>}
        {projects.map(({ id, name }) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}

/** Makes a form's handler, which gets what was typed in its field `name`. */
export function submitting(name: string, use: (text: string) => void): (event: SubmitEvent) => void {
  return (event) => {
    event.preventDefault();
    const text = event.target instanceof HTMLFormElement ? new FormData(event.target).get(name) : null;
    if (typeof text === "string") use(text.trim());
  };
}
