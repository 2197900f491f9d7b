import type { VNode } from "preact";
import { useContext, useEffect } from "preact/hooks";
import { many } from "../../../export/report/html/format.js";
import { LinksContext } from "../../../export/report/html/links.js";
import { Badge, Standing } from "../../../export/report/html/parts.js";
import { Prompt } from "../../../export/report/html/prompt.js";
import { Message, StepItem, StepTitle } from "../../../export/report/html/timeline.js";
import type { PromptLine, RunScreen, StepLine } from "../../screens/run.js";
import type { Selection } from "./run-changes.js";

interface TimelineProps {
  data: RunScreen;
  selection: Selection;
  onMore: (what: "prompts" | "steps") => void;
}

export function Timeline({ data, selection, onMore }: TimelineProps): VNode {
  const links = useContext(LinksContext);
  const { step, prompt } = selection;
  const isListed = data.prompts.some(({ entries }) =>
    entries?.some((entry) => entry.kind === "step" && entry.step === step),
  );
  useEffect(revealSelected, [step, prompt, isListed]);
  const entries = ({ entries: listed, hiddenSteps }: PromptLine): VNode | null =>
    listed && (
      <ol class="entries">
        {hiddenSteps > 0 && (
          <li>
            <button type="button" onClick={() => onMore("steps")}>
              Show more of {many(hiddenSteps, "other step")}
            </button>
          </li>
        )}
        {listed.map((entry) =>
          entry.kind === "step" ? (
            <Step key={entry.step} line={entry} isSelected={entry.step === step} />
          ) : (
            <Message {...entry} />
          ),
        )}
      </ol>
    );
  return (
    <section class="timeline" aria-labelledby="timeline">
      <h2 id="timeline">
        Prompts <small>Newest first</small>
      </h2>
      <ol class="prompts">
        {data.prompts.map((line) => (
          <Prompt
            key={line.prompt}
            facts={line}
            text={line.text}
            href={links.prompt(line.prompt)}
            isSelected={step === undefined && line.prompt === prompt}
            isContrast={false}
            mark={line.verdict && line.verdict !== "allow" && <Badge action={line.verdict} />}
          >
            {entries(line)}
          </Prompt>
        ))}
        {data.earlierPrompts > 0 && (
          <li>
            <button type="button" onClick={() => onMore("prompts")}>
              Show more of {many(data.earlierPrompts, "earlier prompt")}
            </button>
          </li>
        )}
      </ol>
    </section>
  );
}

function Step({ line, isSelected }: { line: StepLine; isSelected: boolean }): VNode {
  return (
    <StepItem step={line}>
      <a href={useContext(LinksContext).step(line.step)} aria-current={isSelected ? "step" : undefined}>
        <StepTitle step={line}>
          {line.files > 0 && [<small>{many(line.files, "file")} </small>, <Standing {...line} />]}
        </StepTitle>
      </a>
    </StepItem>
  );
}

/** Scrolls the list alone, since the page itself moves to the changes. */
function revealSelected(): void {
  const list = document.querySelector(".prompts");
  const selected = list?.querySelector("[aria-current], .selected > header");
  if (!list || !selected) return;
  const [frame, box] = [list.getBoundingClientRect(), selected.getBoundingClientRect()];
  if (box.top < frame.top || box.bottom > frame.bottom)
    list.scrollBy(0, box.top - frame.top - frame.height / 3);
}
