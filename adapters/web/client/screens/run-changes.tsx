import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { FileChange } from "../../../export/report/html/file-change.js";
import { VerdictFilter } from "../../../export/report/html/filters.js";
import { many } from "../../../export/report/html/format.js";
import { Numbered } from "../../../export/report/html/links.js";
import { Note, Standing, Text, VERDICTS } from "../../../export/report/html/parts.js";
import { StepCall, StepEffects, Tool } from "../../../export/report/html/timeline.js";
import type { RunAddress } from "../../projects.js";
import type { ChangesScreen, RunScreen } from "../../screens/run.js";
import type { Target } from "../../undo.js";
import { addressOf, amend } from "../address.js";
import { Controls } from "../controls.js";
import { Scrolling } from "../scrolling.js";
import { Answered } from "../states.js";
import { useQuery } from "../use-query.js";

export interface Selection extends RunAddress {
  prompt: number | undefined;
  step: number | undefined;
  verdict: string | undefined;
  text: string;
}

const FILES_AT_ONCE = 25;
/** The timeline comes first while an agent is at work. */
const REST_MS = 500;

interface ChangesProps {
  selection: Selection;
  run: RunScreen;
}

/** The changes of the whole run, or of the selected prompt or step. */
export function Changes({ selection, run }: ChangesProps): VNode {
  const { project, prompt, step } = selection;
  const section = useRef<HTMLElement>(null);
  const part = step === undefined ? prompt && `prompt ${prompt}` : `step ${step}`;
  useEffect(() => {
    const top = section.current?.getBoundingClientRect().top ?? 0;
    if (part && (top < 0 || top > innerHeight * 0.6)) section.current?.scrollIntoView();
  }, [part]);
  return (
    <section class="files" aria-labelledby="changes" ref={section}>
      <h2 id="changes">
        {part ? `Changes in ${part}` : "All changes"}{" "}
        <small>
          {part ? (
            <a href={addressOf("run", { project, run: selection.run })}>Show the whole run</a>
          ) : (
            "Worst verdict first"
          )}
        </small>
      </h2>
      <ChangeList key={part} selection={selection} run={run} />
    </section>
  );
}

function ChangeList({ selection, run }: ChangesProps): VNode {
  const [limit, setLimit] = useState(FILES_AT_ONCE);
  const [whole, setWhole] = useState<string[]>([]);
  const [isOpen, setOpen] = useState(true);
  const verdict = VERDICTS.find((action) => action === selection.verdict);
  const answer = useQuery("changes", { ...selection, verdict, limit, whole }, REST_MS);
  return (
    <Answered answer={answer}>
      {(data) => {
        const total = data.counts.allow + data.counts.review + data.counts.deny;
        const rest = data.matching - data.files.length;
        return (
          <>
            <Selected selection={selection} data={data} hasChanges={total > 0} />
            {total > 1 && (
              <search class="filters">
                <VerdictFilter
                  counts={data.counts}
                  chosen={verdict}
                  onChoose={(next) => amend("run", { ...selection, verdict: next })}
                />
                <button type="button" class="fold" onClick={() => setOpen(!isOpen)}>
                  {isOpen ? "Collapse all" : "Expand all"}
                </button>
                <input
                  type="search"
                  placeholder="Filter by path"
                  aria-label="Filter by path"
                  defaultValue={selection.text}
                  onInput={({ currentTarget }) => amend("run", { ...selection, text: currentTarget.value })}
                />
              </search>
            )}
            {data.files.length > 0 ? (
              <ul class="card">
                {data.files.map((shown) => (
                  <File
                    key={shown.file.path}
                    {...shown}
                    {...{ selection, run, isOpen }}
                    onWhole={() => setWhole([...whole, shown.file.path])}
                  />
                ))}
              </ul>
            ) : (
              <p class="card state note">
                {total > 0 ? "No change fits the filter. Clear it to see them all." : noChanges(run)}
              </p>
            )}
            {rest > 0 && (
              <button type="button" class="wide" onClick={() => setLimit(limit + FILES_AT_ONCE * 4)}>
                Show more of {many(rest, "other change")}
              </button>
            )}
          </>
        );
      }}
    </Answered>
  );
}

function noChanges({ headline, open }: RunScreen): string {
  if (headline.tone === "neutral")
    return "No files were watched. Select a step to see what the agent reported.";
  return open ? "No file has changed so far. Changes appear here as they happen." : "No file changed.";
}

function targetOf({ prompt, step }: Selection): Target | undefined {
  if (step !== undefined) return { steps: [step] };
  return prompt === undefined ? undefined : { prompts: [prompt] };
}

function Selected({
  selection,
  data,
  hasChanges,
}: {
  selection: Selection;
  data: ChangesScreen;
  hasChanges: boolean;
}): VNode | null {
  const { step, asked, standing } = data;
  const target = targetOf(selection);
  if (!standing || !target) return null;
  const subject = step ? `step ${step.step}` : `prompt ${selection.prompt}`;
  return (
    <div class="card selection">
      <div class="toolbar">
        <p>
          {step ? (
            [
              <Tool name={step.tool} status={step.status} />,
              <small>
                {" "}
                in <Numbered noun="prompt" numbers={[step.prompt]} />
              </small>,
            ]
          ) : (
            <b>Prompt {selection.prompt}</b>
          )}{" "}
          {hasChanges && <Standing {...standing} />}
        </p>
        {step?.captured && (
          <a href={addressOf("file", { project: selection.project, run: selection.run, step: step.step })}>
            Files after it
          </a>
        )}
        {hasChanges && <Controls target={target} subject={subject} noun={subject} standing={standing} />}
      </div>
      {asked && (
        <Scrolling label="The prompt">
          <Text of={asked.text} />
        </Scrolling>
      )}
      {step && [
        <StepEffects step={step} />,
        <details class="call" open={!hasChanges}>
          <summary>
            <small>Arguments and result</small> <code class="preview">{step.gist}</code>
          </summary>
          <Scrolling label="Arguments and result">
            <StepCall {...step} />
          </Scrolling>
        </details>,
      ]}
    </div>
  );
}

type FileProps = ChangesScreen["files"][number] & ChangesProps & { isOpen: boolean; onWhole: () => void };

function File({ file, diff, selection, run, isOpen, onWhole }: FileProps): VNode {
  const { path, paths, prompts, steps } = file;
  const { project } = selection;
  // Without its prompts, a path would also take back what the user did to it between them.
  const scope = targetOf(selection) ?? (prompts.length > 0 ? { prompts } : {});
  const isCut = diff.cutLines > 0 || diff.lines.some(({ cut, skipped }) => cut || skipped);
  const isThere = file.change_type !== "deleted";
  const step = isThere ? steps.at(-1) : (steps[0] ?? 1) - 1;
  return (
    <FileChange
      file={file}
      name={path}
      diff={diff}
      isOpen={isOpen}
      isContrast={run.undone !== null}
      controls={[
        !run.rollback && <a href={addressOf("file", { project, run: run.run_id, step, path })}>View</a>,
        isThere && file.kind === "file" && <a href={addressOf("blame", { project, path })}>Blame</a>,
        <Controls
          target={{ ...scope, paths }}
          subject={path}
          noun="file"
          standing={file}
          canUndo={file.reversible}
        />,
      ]}
      hunkControls={(hunk) =>
        file.change_type === "modified" &&
        !run.rollback && (
          <Controls
            target={{ hunks: [hunk.id] }}
            subject={`a hunk of ${path}`}
            noun="hunk"
            standing={hunk}
            canUndo={file.reversible}
          />
        )
      }
    >
      {isCut && (
        <Note>
          <button type="button" onClick={onWhole}>
            Show the whole diff
          </button>{" "}
          {diff.cutLines > 0 && `${many(diff.cutLines, "more line")}`}
        </Note>
      )}
    </FileChange>
  );
}
