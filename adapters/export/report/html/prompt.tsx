import type { ComponentChildren, VNode } from "preact";
import type { PromptRow } from "../../../../projections/report/prompt-rows.js";
import { classes, many } from "./format.js";
import { Link } from "./links.js";
import { type Parent, Standing } from "./parts.js";

interface PromptFacts extends Pick<PromptRow, "prompt" | "undone" | "accepted"> {
  steps: number;
  files: number;
}

interface PromptProps extends Parent {
  facts: PromptFacts;
  text: ComponentChildren;
  /** In the live page, what selects it. */
  href?: string;
  isSelected?: boolean;
  isContrast: boolean;
  mark?: ComponentChildren;
}

/** A numbered prompt, which stays in sight above the entries that answer it. */
export function Prompt({ facts, text, href, isSelected, isContrast, mark, children }: PromptProps): VNode {
  const { prompt, steps, files } = facts;
  const counts = [steps > 0 && many(steps, "step"), files > 0 && many(files, "file")].filter(Boolean);
  return (
    <li class={classes("prompt", isSelected && "selected")} id={`prompt-${prompt}`} data-prompt={prompt}>
      <header>
        <h3>
          <Link href={href}>Prompt {prompt}</Link>
        </h3>{" "}
        <small>{counts.join(", ")}</small>{" "}
        <span class="marks">
          {files > 0 && <Standing {...facts} isContrast={isContrast} />} {mark}
        </span>
        <div class="asked">{text}</div>
      </header>
      {children}
    </li>
  );
}
