import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { closeDialog, Dialog } from "./dialog.js";

/** What `j` and `k` move between. */
const STOPS =
  ".hunk[tabindex], .file:not(:has([open] .hunk[tabindex])) > details > summary, .runs > li > a, button.wide";
const KEYS = {
  "j, k": "Next or previous hunk, file or run",
  y: "Keep it, and go to the next",
  u: "Undo it, after a preview",
  "], [": "Next or previous prompt or step",
  "/": "Filter or search",
  Esc: "Leave the field, or close a dialog",
  "?": "This list",
};

export function Shortcuts(): VNode {
  const [isShown, show] = useState(false);
  useEffect(() => {
    const actions: Partial<Record<string, () => void>> = {
      j: () => move(1),
      k: () => move(-1),
      y: () => press("keep") && move(1),
      u: () => press("undo"),
      "]": () => select(1),
      "[": () => select(-1),
      "/": () => document.querySelector<HTMLElement>("input[type=search]")?.focus(),
      "?": () => show(true),
    };
    document.addEventListener("keydown", (event) => {
      const field = document.querySelector<HTMLElement>("input[type=search]:focus");
      // The browser would clear the field, and leave the focus in it.
      if (field && event.key === "Escape") {
        event.preventDefault();
        field.closest("search, form")?.querySelector("button")?.focus();
      }
      const isTaken = field ?? document.querySelector("dialog[open], select:focus");
      const action =
        isTaken || event.ctrlKey || event.metaKey || event.altKey ? undefined : actions[event.key];
      if (action) event.preventDefault();
      action?.();
    });
  }, []);
  return (
    <>
      <button type="button" class="keys-button" aria-label="Keyboard shortcuts" onClick={() => show(true)}>
        ?
      </button>
      {isShown && (
        <Dialog title="Keyboard" onClose={() => show(false)}>
          <dl class="shortcuts">
            {Object.entries(KEYS).map(([keys, meaning]) => (
              <div key={keys}>
                <dt>
                  {keys.split(", ").map((key) => (
                    <kbd>{key}</kbd>
                  ))}
                </dt>
                <dd>{meaning}</dd>
              </div>
            ))}
          </dl>
          <p class="buttons">
            <button type="button" onClick={closeDialog}>
              Close
            </button>
          </p>
        </Dialog>
      )}
    </>
  );
}

function move(by: 1 | -1): void {
  const here = document.activeElement ?? document.body;
  const stops = [...document.querySelectorAll<HTMLElement>(STOPS)].filter((stop) => stop.checkVisibility());
  const lies = (side: number) => (stop: HTMLElement) =>
    !stop.contains(here) && (here.compareDocumentPosition(stop) & side) !== 0;
  const next =
    by > 0
      ? stops.find(lies(Node.DOCUMENT_POSITION_FOLLOWING))
      : stops.findLast(lies(Node.DOCUMENT_POSITION_PRECEDING));
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: next.offsetHeight > innerHeight / 2 ? "start" : "center" });
}

/** Presses a button of the hunk or file that has the focus, and never one of a larger part. */
function press(action: "keep" | "undo"): boolean {
  const part = document.activeElement?.closest(".hunk, .file");
  const button = part?.querySelector(".controls")?.querySelector<HTMLElement>(`[data-action=${action}]`);
  button?.click();
  return Boolean(part);
}

function select(by: 1 | -1): void {
  const links = [...document.querySelectorAll<HTMLElement>(".prompt h3 a, .step > a")];
  const current = document.querySelector<HTMLElement>(".step > a[aria-current], .prompt.selected h3 a");
  const next = links[current ? links.indexOf(current) + by : 0];
  next?.focus();
  next?.click();
}
