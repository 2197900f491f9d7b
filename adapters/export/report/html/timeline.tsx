// A run's prompts, and the messages and steps that answer them.
import type { ComponentChildren, VNode } from "preact";
import { useContext } from "preact/hooks";
import { escapeLine, shorten } from "../../../../journal/base/text.js";
import type { MessageView, StepView } from "../../../../projections/report/entries.js";
import type { StepRow } from "../../../../projections/report/prompt-rows.js";
import { classes, duration, oneLine } from "./format.js";
import { Link, LinksContext } from "./links.js";
import { Badge, bounded, Name, Note, type Parent, Tag, Text } from "./parts.js";

const ROLES: Record<MessageView["role"], string> = {
  system: "System prompt",
  user: "Task",
  assistant: "Agent",
};
const STATUS_LABELS: Record<StepView["status"], string | false> = {
  ok: false,
  error: "failed",
  denied: "refused",
  paused: "paused",
  abandoned: "abandoned",
  unanswered: "no result",
};
const MOST_EFFECTS = 8;
const FOLDED_FROM = 500;
const PREVIEW_WIDTH = 140;
const TOOL_WIDTH = 60;

export function Message({ role, nested, text }: MessageView): VNode {
  const label = [<b>{ROLES[role]}</b>, " ", nested && <Tag>sub-agent</Tag>];
  const isLong = text && (role === "system" || text.cut > 0 || text.head.length > FOLDED_FROM);
  return (
    <li class={`message ${role}`} data-verdict="">
      {isLong ? (
        <details>
          <summary>
            {label} <span class="preview">{oneLine(text.head, PREVIEW_WIDTH)}</span>
          </summary>
          <Text of={text} />
        </details>
      ) : (
        [label, <Text of={text} />]
      )}
    </li>
  );
}

export function Tool({ name, status }: { name: string; status: StepView["status"] }): VNode {
  return (
    <>
      <b>{escapeLine(shorten(name, TOOL_WIDTH))}</b>{" "}
      {STATUS_LABELS[status] && <Tag>{STATUS_LABELS[status]}</Tag>}
    </>
  );
}

type StepFacts = Pick<StepRow, "step" | "tool" | "status" | "nested" | "verdicts" | "gist">;

/** A step's place on the line. */
export function StepItem({ step, children }: { step: StepFacts } & Parent): VNode {
  return (
    <li class={classes("step", step.verdicts[0])} data-verdict={step.verdicts.join(" ")}>
      <span class="number">{step.step}</span> {children}
    </li>
  );
}

/** A step in a line or two. `children` are further marks. */
export function StepTitle({ step, children }: { step: StepFacts } & Parent): VNode {
  const [verdict = "allow"] = step.verdicts;
  return (
    <>
      <Tool name={step.tool} status={step.status} /> {step.nested && <Tag>sub-agent</Tag>}{" "}
      {verdict !== "allow" && <Badge action={verdict} />} {children} <code class="preview">{step.gist}</code>
    </>
  );
}

export function StepCall({ args, result, seconds, parallel, unfulfilled }: StepView): VNode {
  const listed = (items: readonly (string | number)[]): string => oneLine(items.join(", "), FOLDED_FROM);
  return (
    <div class="call">
      <p class="label">Arguments</p>
      <Text of={args} />
      {result !== undefined && [
        <p class="label">Result{seconds !== null && ` after ${duration(seconds)}`}</p>,
        <Text of={result} />,
      ]}
      {parallel.length > 0 && (
        <Note>Step {listed(parallel)} ran at the same time, and could have made these changes.</Note>
      )}
      {unfulfilled.length > 0 && <Note>It reported success, but did not change {listed(unfulfilled)}.</Note>}
    </div>
  );
}

interface EffectsProps {
  step: Pick<StepView, "decisions" | "changes" | "undeclared">;
  remark?: (path: string) => string | false;
}

/** How a step was judged before it ran, and what it changed. */
export function StepEffects({ step, remark }: EffectsProps): VNode | null {
  const links = useContext(LinksContext);
  const undeclared = new Set(step.undeclared);
  const effect = (verdict: string, content: ComponentChildren): VNode => (
    <li class={verdict}>
      <span class="sign" role="img" aria-label={verdict} /> <span>{content}</span>
    </li>
  );
  if (step.changes.length + step.decisions.length === 0) return null;
  return (
    <ul class="effects">
      {bounded(
        step.decisions,
        ({ action, subject, rule }) =>
          effect(action, [
            <Name of={subject} />,
            action === "deny" ? " is denied by " : " needs review by ",
            <Name of={rule} />,
          ]),
        MOST_EFFECTS,
      )}
      {bounded(
        step.changes,
        ({ path, change_type, decision }) =>
          effect(decision, [
            <Link href={links.file(path)}>
              <Name of={path} />
            </Link>,
            ` ${[change_type, undeclared.has(path) && "not named in the call", remark?.(path)].filter(Boolean).join(", ")}`,
          ]),
        MOST_EFFECTS,
      )}
    </ul>
  );
}
