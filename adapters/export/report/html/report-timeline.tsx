import type { VNode } from "preact";
import { groupBy } from "../../../../journal/base/groups.js";
import type { StepView, TimelineItem } from "../../../../projections/report/entries.js";
import type { PromptRow } from "../../../../projections/report/prompt-rows.js";
import type { RunView } from "../../../../projections/report/run-view.js";
import { Command } from "./command.js";
import { formatCount, oneLine } from "./format.js";
import { Note, Standing, Text } from "./parts.js";
import { Prompt } from "./prompt.js";
import { Message, StepCall, StepEffects, StepItem, StepTitle } from "./timeline.js";

/** The start of a prompt that stays in sight. A longer one can be opened below it. */
const SHOWN_WIDTH = 200;

export function ReportTimeline({ view }: { view: RunView }): VNode {
  const byPrompt = groupBy(view.entries, ({ prompt }) => prompt);
  const numbers = new Set<unknown>(view.prompts.map(({ prompt }) => prompt));
  const opening = view.entries.filter(({ prompt }) => !numbers.has(prompt));
  return (
    <section class="timeline" aria-labelledby="timeline">
      <h2 id="timeline">
        Timeline{" "}
        <small>What the agent reported{view.tree.length > 0 && ", and what each call changed"}</small>
      </h2>
      {opening.length > 0 && <Entries entries={opening} view={view} />}
      <ol>
        {view.prompts.map((row) => (
          <ReportPrompt row={row} entries={byPrompt.get(row.prompt) ?? []} view={view} />
        ))}
      </ol>
      {view.cut.entries > 0 && (
        <Note>
          {formatCount(view.cut.entries)} more entries are not shown. "agentdiff events" lists them all.
        </Note>
      )}
    </section>
  );
}

interface EntriesProps {
  entries: readonly TimelineItem[];
  view: RunView;
}

function ReportPrompt({ row, entries, view }: EntriesProps & { row: PromptRow }): VNode {
  const asked = entries.find((entry) => entry.kind === "message" && entry.role === "user" && !entry.nested);
  const whole = asked?.kind === "message" ? asked.text : null;
  const isLong = whole !== null && (whole.head.length > SHOWN_WIDTH || whole.head.trim().includes("\n"));
  return (
    <Prompt
      facts={{ ...row, steps: row.steps.length, files: row.paths.length }}
      text={row.text && oneLine(row.text, SHOWN_WIDTH)}
      isContrast={view.undone !== null}
    >
      {(isLong || row.undo_command) && (
        <details class="more">
          <summary>
            {[isLong && "In full", row.undo_command && "How to undo it"].filter(Boolean).join(" · ")}
          </summary>
          {isLong && <Text of={whole} />}
          {row.undo_command && <Command label={`Undo prompt ${row.prompt}`} command={row.undo_command} />}
        </details>
      )}
      <Entries entries={entries.filter((entry) => entry !== asked)} view={view} />
    </Prompt>
  );
}

function Entries({ entries, view }: EntriesProps): VNode {
  return (
    <ol class="entries">
      {entries.map((entry) =>
        entry.kind === "message" ? <Message {...entry} /> : <Step step={entry} view={view} />,
      )}
    </ol>
  );
}

function Step({ step, view }: { step: StepView; view: RunView }): VNode {
  const command = view.steps[step.step - 1]?.undo_command;
  const isRepeated = step.changes.length === 1 && step.changes[0]?.path === step.gist;
  return (
    <StepItem step={step}>
      <details>
        <summary>
          <StepTitle step={isRepeated ? { ...step, gist: "" } : step}>
            <Standing undone={step.undone} accepted={false} />
          </StepTitle>
        </summary>
        <div class="body" id={`step-${step.step}`}>
          <StepCall {...step} />
          {command && <Command label={`Undo step ${step.step}`} command={command} />}
        </div>
      </details>
      <StepEffects
        step={step}
        remark={(path) => !view.files.has(path) && view.cut.files === 0 && "later changed back"}
      />
    </StepItem>
  );
}
