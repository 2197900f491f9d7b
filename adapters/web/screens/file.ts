import { baseName, parentPath } from "../../../journal/base/paths.js";
import { insideRoot } from "../../../journal/capture/root.js";
import { ABSENT, type PathState } from "../../../journal/events/workspace.js";
import { findMoment, stateAt, statesBelow } from "../../../journal/rollback/moment.js";
import type { StepRow } from "../../../projections/report/prompt-rows.js";
import { maskedLines } from "../../../projections/runs/hunks.js";
import { textsOf } from "../../../projections/runs/patch.js";
import type { Token } from "../../export/report/views.js";
import { views } from "../../export/report/views.js";
import { type BlameLine, blameLines } from "../../library/runs/blame-lines.js";
import { sourcesOf } from "../../library/runs/progress.js";
import { openProject } from "../../system/open-project.js";
import type { Projects, RunAddress } from "../projects.js";

const MOST_LINES = 10_000;

export interface FileScreen {
  path: string;
  kind: PathState["kind"];
  /** The run's number of steps, the one that is shown, and those that changed the path. */
  steps: number;
  step: Pick<StepRow, "prompt" | "tool" | "gist"> | undefined;
  changedIn: number[];
  lines: Token[][];
  /** What a folder holds. */
  entries: { path: string; name: string }[];
  cut: number;
  omitted: string | undefined;
}

/** A file or folder after a step, or without one at the run's end. It is masked as a diff is. */
export function fileScreen(
  projects: Projects,
  input: RunAddress & { step?: number | undefined; path: string },
): FileScreen {
  const project = projects.find(input.project);
  const { run_id, steps } = projects.read(input, (reader) => reader.outline());
  using store = openProject(project);
  const path = insideRoot(project.root, input.path || ".");
  const moment = findMoment(store, `${run_id}:${input.step ?? "end"}`);
  const state = stateAt(store, moment, path);
  const { renamed_from } =
    moment.run.mutations.get(path)?.find((one) => one.renamed_from !== undefined) ?? {};
  const { contents, secrets } = sourcesOf(store, run_id);
  const texts = textsOf({ path, before: ABSENT, after: state, renamed_from }, contents);
  const [text, omitted] = "omitted" in texts ? ["", texts.omitted] : [texts.current, undefined];
  const lines = maskedLines(text, secrets).map((line) => line.replace(/\r$/, ""));
  if (lines.at(-1) === "") lines.pop();
  const entries = [...(state.kind === "directory" ? statesBelow(store, moment, path) : [])]
    .filter(([name]) => name !== path && parentPath(name) === path)
    .filter(([, { kind }]) => kind !== "absent")
    .sort(([, a], [, b]) => Number(b.kind === "directory") - Number(a.kind === "directory"))
    .map(([name, { kind }]) => ({ path: name, name: baseName(name) + (kind === "directory" ? "/" : "") }));
  const shown = steps[(input.step ?? 0) - 1];
  return {
    path,
    kind: state.kind,
    steps: steps.length,
    step: shown && { prompt: shown.prompt, tool: shown.tool, gist: shown.gist },
    changedIn: [...new Set(moment.run.mutations.get(path)?.flatMap((mutation) => mutation.steps ?? []))],
    lines: views().tokenize(path, lines.slice(0, MOST_LINES)),
    entries: entries.slice(0, MOST_LINES),
    cut: Math.max(0, lines.length + entries.length - MOST_LINES),
    omitted,
  };
}

/** Lines that follow each other and have one author. */
export interface BlameBlock extends Omit<BlameLine, "text"> {
  lines: Token[][];
}

export function blameScreen(
  projects: Projects,
  input: { project: string; path: string },
): { blocks: BlameBlock[]; cut: number } {
  const all = blameLines(projects.find(input.project), input.path);
  const lines = all.slice(0, MOST_LINES);
  const tokens = views().tokenize(
    input.path,
    lines.map(({ text }) => text),
  );
  const blocks: BlameBlock[] = [];
  for (const [at, { text: _text, ...author }] of lines.entries()) {
    const last = blocks.at(-1);
    const isSame = (["run_id", "prompt", "step", "unknown"] as const).every(
      (key) => last?.[key] === author[key],
    );
    if (!isSame) blocks.push({ ...author, lines: [] });
    blocks.at(-1)?.lines.push(tokens[at] ?? []);
  }
  return { blocks, cut: all.length - lines.length };
}
