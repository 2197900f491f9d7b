// The top of a run's page: what the run was, its verdict, its score and its losses.
import type { ComponentChildren, VNode } from "preact";
import { escapeLine, shorten } from "../../../../journal/base/text.js";
import type { Conflict } from "../../../../journal/events/rollback.js";
import type { BlastRadius } from "../../../../journal/events/score.js";
import type { Loss } from "../../../../journal/run/losses.js";
import type { Headline } from "../../../../projections/report/headline.js";
import type { RunOutline } from "../../../../projections/report/outline.js";
import type { ScoreCurve } from "../score-curve.js";
import { capitalize, cost, duration, formatCount, oneLine, tokens } from "./format.js";
import { Numbered } from "./links.js";
import { bounded, Facts, FindingLists, Name, type Parent, Standing } from "./parts.js";
import { Score, ScoreChart } from "./score.js";

const TASK_WIDTH = 240;
/** A command that stands in for the task is no sentence, and gets one line. */
const TITLE_WIDTH = 56;
const COMMAND_WIDTH = 400;

type Subject = Pick<RunOutline, "task" | "command" | "kind">;

export function titleOf({ task, command, kind }: Subject): string {
  return oneLine(task || command || `${capitalize(kind)} run`, task ? TASK_WIDTH : TITLE_WIDTH);
}

interface HeadingProps {
  run: Subject & Pick<RunOutline, "agent" | "seconds" | "usage" | "models">;
  project: ComponentChildren;
  started: ComponentChildren;
  calls: number;
  more?: Record<string, ComponentChildren>;
}

export function Heading({ run, project, started, calls, more }: HeadingProps): VNode {
  const title = titleOf(run);
  const values = {
    Project: project,
    Agent: run.agent,
    Model: run.models.join(", "),
    [run.kind === "import" ? "Imported" : "Started"]: started,
    Took: typeof run.seconds === "number" && duration(run.seconds),
    "Tool calls": calls > 0 && formatCount(calls),
    Tokens: tokens(run.usage),
    "Estimated cost": cost(run.usage.cost_usd) || (tokens(run.usage) && "Unknown"),
    ...more,
    Command: run.command && run.command !== title && <Name of={shorten(run.command, COMMAND_WIDTH)} />,
  };
  return (
    <>
      <h1>{title}</h1>
      <Facts values={values} />
    </>
  );
}

export function Verdict({ tone, title, reasons }: Headline): VNode {
  return (
    <div class={`verdict ${tone}`}>
      <h2>{title}</h2> <p>{capitalize(reasons.join(" · "))}</p>
    </div>
  );
}

interface OverviewProps extends Parent {
  headline: Headline;
  score: BlastRadius;
  curve: ScoreCurve;
}

/** `children` are the ways to undo the run. */
export function Overview({ headline, score, curve, children }: OverviewProps): VNode {
  const isJudged = headline.tone !== "neutral";
  return (
    <div class="overview">
      <section class="card outcome" aria-label="Verdict">
        <Verdict {...headline} />
        {isJudged && children}
      </section>
      {isJudged && (
        <section class="card radius" aria-label="Blast radius">
          <Score {...score} />
          {curve.steps > 1 && <ScoreChart {...curve} />}
        </section>
      )}
    </div>
  );
}

interface LossesProps {
  losses: readonly Loss[];
  /** How to bring back one that can be. */
  remedy: (loss: Loss) => ComponentChildren;
}

export function Losses({ losses, remedy }: LossesProps): VNode | null {
  if (losses.length === 0) return null;
  return (
    <section class="card troubles" aria-label="Losses">
      <h2>Losses</h2>
      <ul>
        {bounded(losses, (loss) => (
          <li class={loss.undone ? "neutral" : "deny"}>
            <p>
              <span class="sign" /> <Name of={loss.subject} />: {escapeLine(loss.what)}
              {loss.step !== null && [" (", <Numbered noun="step" numbers={[loss.step]} />, ")"]}
            </p>
            <Standing undone={loss.undone} accepted={false} />
            {!loss.undone &&
              (loss.undoable ? remedy(loss) : <small>No rollback undoes it: {loss.how}</small>)}
          </li>
        ))}
      </ul>
    </section>
  );
}

/** The findings that have no place of their own. */
export function OtherFindings({ findings }: Pick<RunOutline, "findings">): VNode {
  return <FindingLists lists={findings.filter(({ title }) => !/^(Losses|Conflicts)/.test(title))} />;
}

export function Conflicts({
  title,
  conflicts,
}: {
  title: string;
  conflicts: readonly Conflict[];
}): VNode | null {
  if (conflicts.length === 0) return null;
  return (
    <section class="card troubles" aria-label="Conflicts">
      <h2>{title}</h2>
      <ul>
        {bounded(conflicts, ({ path, reason }) => (
          <li class="review">
            <p>
              <span class="sign" /> <Name of={path} />: {reason}
            </p>
          </li>
        ))}
      </ul>
    </section>
  );
}
