import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { RollbackResult } from "../../../journal/rollback/result.js";
import { Diff, Tally } from "../../export/report/html/diff.js";
import { capitalize, many } from "../../export/report/html/format.js";
import { Conflicts } from "../../export/report/html/overview.js";
import { bounded, FindingLists, Name, Note } from "../../export/report/html/parts.js";
import type { RunAddress } from "../projects.js";
import type { Preview, Target } from "../undo.js";
import { closeDialog, Dialog } from "./dialog.js";
import { Scrolling } from "./scrolling.js";
import { act, type Failure, failureOf } from "./server.js";
import { Loading } from "./states.js";

export interface Intent {
  verb: "Undo" | "Redo";
  target: Target;
  subject: string;
}

interface UndoDialogProps extends RunAddress {
  intent: Intent;
  onDone: (result: RollbackResult) => void;
  onClose: () => void;
}

/** Among several files, a longer diff starts closed, so that it does not push the others out of sight. */
const OPEN_LINES = 40;

const ACTIONS = {
  restored: "will be put back",
  removed: "will be removed",
  merged: "will be merged with later edits",
};

/** Shows what an undo would write, and does it when the user agrees. */
export function UndoDialog({ project, run, intent, onDone, onClose }: UndoDialogProps): VNode {
  const { verb, target, subject } = intent;
  const [preview, setPreview] = useState<Preview>();
  const [failure, setFailure] = useState<Failure>();
  const agree = useRef<HTMLButtonElement>(null);
  const fail = (error: unknown): void => setFailure(failureOf(error));
  const look = (): void => void act("preview", { project, run, target }).then(setPreview, fail);
  useEffect(look, []);
  useEffect(() => agree.current?.focus(), [preview]);
  const carryOut = async ({ fingerprint }: Preview): Promise<void> => {
    setPreview(undefined);
    setFailure(undefined);
    try {
      onDone(await act("undo", { project, run, target, fingerprint }));
      closeDialog();
    } catch (error) {
      fail(error);
      look();
    }
  };
  const count = preview?.result.actions.length ?? 0;
  return (
    <Dialog title={`${verb} ${subject}?`} onClose={onClose}>
      <Scrolling label="Preview">
        {failure && (
          <p class="banner deny" role="alert">
            <b>{failure.message}</b> {failure.hint}
          </p>
        )}
        {preview ? <Plan {...preview} /> : !failure && <Loading />}
      </Scrolling>
      <p class="buttons">
        <small>{count > 0 && "What this replaces is stored, so it can be taken back."}</small>
        <button type="button" onClick={closeDialog}>
          {preview && count === 0 ? "Close" : "Cancel"}
        </button>
        {preview && count > 0 && (
          <button type="button" class="primary" ref={agree} onClick={() => void carryOut(preview)}>
            {verb} {many(count, "change")}
          </button>
        )}
      </p>
    </Dialog>
  );
}

function Plan({ result: { actions, conflicts, uncertain, notes }, files }: Preview): VNode {
  const diffs = new Map(files.map(({ path, diff }) => [path, diff]));
  const lists = [
    { title: "These may hold edits of your own", items: uncertain },
    { title: "Notes", items: notes.map(capitalize) },
  ];
  return (
    <>
      <Conflicts title="Conflicts: these will be left as they are" conflicts={conflicts} />
      {actions.length + conflicts.length === 0 && (
        <p>Nothing is left to do: the files are that way already.</p>
      )}
      <FindingLists lists={lists.filter(({ items }) => items.length > 0)} />
      <ul>
        {bounded(actions, ({ action, path }) => {
          const diff = diffs.get(path);
          const title = (
            <>
              <Name of={path} />{" "}
              <small>
                {ACTIONS[action]}
                {diff && <Tally {...diff} />}
              </small>
            </>
          );
          if (!diff) return <li class="planned">{title}</li>;
          return (
            <li class="planned">
              <details open={files.length === 1 || diff.lines.length <= OPEN_LINES}>
                <summary>{title}</summary>
                <div class="body">
                  {diff.notes.length > 0 && <Note>{capitalize(diff.notes.join("; "))}.</Note>}
                  <Diff diff={diff} />
                  {diff.cutLines > 0 && <Note>And {many(diff.cutLines, "more line")}.</Note>}
                </div>
              </details>
            </li>
          );
        })}
      </ul>
    </>
  );
}
