// The buttons that keep and undo, the preview that comes before an undo, and the note that follows.
import { createContext, type VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import type { RollbackResult } from "../../../journal/rollback/result.js";
import { many } from "../../export/report/html/format.js";
import { type Parent, UndoWord } from "../../export/report/html/parts.js";
import type { RunAddress } from "../projects.js";
import type { RunScreen } from "../screens/run.js";
import type { Target } from "../undo.js";
import { announceChange } from "./connection.js";
import { act, failureOf } from "./server.js";
import { type Intent, UndoDialog } from "./undo-dialog.js";

interface Reviewer {
  keep(target: Target, subject: string): void;
  undo: (intent: Intent) => void;
  canKeep: boolean;
  canUndo: boolean;
}

interface Outcome {
  text: string;
  canRedo?: boolean;
}

const ReviewerContext = createContext<Reviewer | undefined>(undefined);

export function Reviewing({
  project,
  run,
  canUndo,
  rollback,
  children,
}: RunAddress & Pick<Reviewer, "canUndo"> & Pick<RunScreen, "rollback"> & Parent): VNode {
  const [intent, setIntent] = useState<Intent>();
  const [outcome, setOutcome] = useState<Outcome>();
  const report = (next: Outcome): void => {
    setOutcome(next);
    announceChange(project);
  };
  const keep = (target: Target, subject: string): void =>
    void act("keep", { project, run, target }).then(
      () => report({ text: `Kept ${subject}.` }),
      (error: unknown) => report({ text: `${failureOf(error).message} ${failureOf(error).hint}` }),
    );
  const finish = ({ actions, conflicts, redo }: RollbackResult): void => {
    const left = conflicts.length > 0 ? ` ${many(conflicts.length, "conflict")} stayed.` : "";
    report({ text: `${redo ? "Redid" : "Undid"} ${many(actions.length, "change")}.${left}`, canRedo: !redo });
  };
  return (
    <ReviewerContext.Provider value={{ keep, undo: setIntent, canUndo, canKeep: !rollback }}>
      <UndoWord.Provider value={rollback?.undoWord ?? "Undo"}>{children}</UndoWord.Provider>
      {intent && (
        <UndoDialog {...{ project, run, intent }} onDone={finish} onClose={() => setIntent(undefined)} />
      )}
      <div role="status">
        {outcome && (
          <p class="toast">
            <span>{outcome.text}</span>
            {outcome.canRedo && <RedoButton />}
            <button type="button" aria-label="Dismiss" onClick={() => setOutcome(undefined)}>
              ✕
            </button>
          </p>
        )}
      </div>
    </ReviewerContext.Provider>
  );
}

interface ControlProps {
  target: Target;
  /** Such as `prompt 2`. */
  subject: string;
  /** What follows the verb on the button, where its place does not say. */
  noun?: string;
}

export function UndoButton({ target, subject, noun }: ControlProps): VNode | null {
  const { undo, canUndo } = useContext(ReviewerContext) ?? {};
  const verb = useContext(UndoWord);
  if (!canUndo) return null;
  return (
    <button
      type="button"
      data-action="undo"
      title={`${verb} ${subject}`}
      onClick={() => undo?.({ verb, target, subject })}
    >
      {verb} {noun}
    </button>
  );
}

export function RedoButton(): VNode {
  const reviewer = useContext(ReviewerContext);
  const intent: Intent = { verb: "Redo", target: { redo: true }, subject: "what was last undone" };
  return (
    <button type="button" onClick={() => reviewer?.undo(intent)}>
      Redo
    </button>
  );
}

/** A button goes once its work is done. The focus moves to its hunk or file first, so that the keyboard goes on from there. */
function holdPlace({ currentTarget: controls }: { currentTarget: HTMLElement }): void {
  const place = controls.closest<HTMLElement>(".hunk") ?? controls.closest(".file")?.querySelector("summary");
  place?.focus({ preventScroll: true });
}

interface ControlsProps extends ControlProps, Parent {
  standing: { undone: boolean | string; accepted: boolean };
  canUndo?: boolean;
}

/** What can still be done with a part of a run. */
export function Controls({ standing, canUndo = true, children, ...part }: ControlsProps): VNode {
  const reviewer = useContext(ReviewerContext);
  const isUndone = standing.undone === true || standing.undone === "all";
  return (
    <span class="controls" onClickCapture={holdPlace}>
      {reviewer?.canKeep && !standing.accepted && !isUndone && (
        <button
          type="button"
          data-action="keep"
          title={`Keep ${part.subject}`}
          onClick={() => reviewer?.keep(part.target, part.subject)}
        >
          Keep {part.noun}
        </button>
      )}
      {canUndo && !isUndone && <UndoButton {...part} />}
      {children}
    </span>
  );
}
