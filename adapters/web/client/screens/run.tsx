import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Links, LinksContext } from "../../../export/report/html/links.js";
import {
  Conflicts,
  Heading,
  Losses,
  OtherFindings,
  Overview,
  titleOf,
} from "../../../export/report/html/overview.js";
import { Name, Note } from "../../../export/report/html/parts.js";
import type { RunAddress } from "../../projects.js";
import type { RunScreen } from "../../screens/run.js";
import { addressOf } from "../address.js";
import { Controls, RedoButton, Reviewing, UndoButton } from "../controls.js";
import { Answered, useTitle } from "../states.js";
import { Time } from "../time.js";
import { useQuery } from "../use-query.js";
import { Changes, type Selection } from "./run-changes.js";
import { Timeline } from "./run-timeline.js";

const FIRST = { prompts: 20, steps: 25 };

export function Run(selection: Selection): VNode {
  const { project, run, prompt, step } = selection;
  const [room, setRoom] = useState(FIRST);
  const answer = useQuery("run", { project, run, prompt, step, ...room });
  useTitle(answer.data && titleOf(answer.data));
  const links: Links = {
    prompt: (number) => addressOf("run", { project, run, prompt: number }),
    step: (number) => addressOf("run", { project, run, step: number }),
    file: () => undefined,
  };
  return (
    <LinksContext.Provider value={links}>
      <Answered answer={{ ...answer, isStale: false }}>
        {(data) => (
          <Reviewing
            project={project}
            run={data.run_id}
            canUndo={data.whyNoRollback === null}
            rollback={data.rollback}
          >
            <Summary project={project} run={data.run_id} data={data} />
            <div class="record">
              {data.prompts.length > 0 && (
                <Timeline
                  data={data}
                  selection={selection}
                  onMore={(what) => setRoom({ ...room, [what]: room[what] * 4 })}
                />
              )}
              <Changes selection={selection} run={data} />
            </div>
          </Reviewing>
        )}
      </Answered>
    </LinksContext.Provider>
  );
}

function Summary({ project, run, data }: RunAddress & { data: RunScreen }): VNode {
  const { counts, undone, whyNoRollback, rollback, losses } = data;
  const hasWork = counts.allow + counts.review + counts.deny + losses.length > 0;
  const isUndone = undone !== null && !undone.partly;
  const isMixed = counts.allow > 0 && counts.review + counts.deny > 0;
  const more = {
    Run: <Name of={run} />,
    Since: data.since ?? (data.accepted && hasWork && "Kept"),
    Undoes: rollback?.target && <a href={addressOf("run", { project, run: rollback.target })}>Its run</a>,
  };
  return (
    <>
      <Heading
        run={data}
        project={<a href={addressOf("", { project })}>{data.project}</a>}
        started={<Time at={data.started_at} />}
        calls={data.curve.steps}
        more={more}
      />
      <Overview headline={data.headline} score={data.blast_radius} curve={data.curve}>
        <div class="recovery">
          {hasWork && (
            <Controls
              target={{}}
              subject="the whole run"
              noun="all"
              standing={{ undone: isUndone, accepted: data.accepted && losses.every((loss) => loss.undone) }}
            >
              {isMixed && !isUndone && (
                <UndoButton
                  target={{ disallowed: true }}
                  subject="what was not allowed"
                  noun="what was not allowed"
                />
              )}
              {undone && !rollback && <RedoButton />}
            </Controls>
          )}
          {hasWork && whyNoRollback && <Note>It cannot be undone here: {whyNoRollback}.</Note>}
          <p class="elsewhere">
            {!rollback && <a href={addressOf("file", { project, run })}>Browse its files</a>}
            {!rollback && (
              <a href={addressOf("compare", { project, candidate: run })}>Compare with another run</a>
            )}
          </p>
        </div>
      </Overview>
      <Conflicts title="Conflicts: these were left as they were" conflicts={rollback?.conflicts ?? []} />
      <Losses
        losses={losses}
        remedy={({ step }) => {
          const subject = step === null ? "the whole run" : `step ${step}`;
          return (
            <UndoButton target={step === null ? {} : { steps: [step] }} subject={subject} noun={subject} />
          );
        }}
      />
      <OtherFindings findings={data.findings} />
    </>
  );
}
