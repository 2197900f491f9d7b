import { JournalError } from "../../../journal/base/errors.js";
import type { Project } from "../../../journal/base/location.js";
import type { JournalEvent } from "../../../journal/events/envelope.js";
import { hydrate } from "../../../journal/events/payloads.js";
import { advance, type Cursor } from "../../../journal/events/projection.js";
import { STORE_STREAM } from "../../../journal/events/store.js";
import { changesOf } from "../../../journal/run/changes.js";
import { resolveRun, sealedEvents, withMaskedTexts } from "../../../journal/run/load-run.js";
import { gateOf } from "../../../journal/run/masking-gate.js";
import type { KnownSecrets } from "../../../journal/secrets/known-secrets.js";
import { maskedEvent } from "../../../journal/secrets/masked.js";
import { isLive } from "../../../journal/storage/lease.js";
import { type DiffView, diffOf } from "../../../projections/report/diffs.js";
import {
  type MessageView,
  messagesOf,
  type StepView,
  stepViewOf,
} from "../../../projections/report/entries.js";
import {
  type FileRow,
  filePatches,
  fileRow,
  withoutMoveSources,
} from "../../../projections/report/file-rows.js";
import {
  type OutlineFacts,
  type OutlineState,
  outlineOf,
  outlineProjection,
  type RunOutline,
} from "../../../projections/report/outline.js";
import { inScope, type Scope } from "../../../projections/runs/edits.js";
import { stepsProjection } from "../../../projections/runs/steps.js";
import { openProject } from "../../system/open-project.js";
import { factsReader } from "./facts.js";

/** One run, for a page that asks many questions. It folds the run once, and catches up at each question. */
export interface RunReader {
  /** The same object for as long as nothing has happened. */
  outline(): RunOutline;
  /** What a prompt or a step changed, also where a later one changed it back. */
  files(scope?: Scope): FileRow[];
  /** With `whole`, no line is cut. */
  fileDiff(path: string, options?: Scope & { whole?: boolean | undefined }): DiffView;
  stepDetail(step: number): StepView;
  messages(prompt: number): MessageView[];
  /** Answers all the questions of `ask` from one moment, and opens the store only once for them. */
  atOnce<Value>(ask: () => Value): Value;
}

interface Folded {
  cursor: Cursor<OutlineState>;
  secrets: KnownSecrets;
  readFacts: (live: boolean) => OutlineFacts;
}

interface Snapshot {
  moment: string;
  state: OutlineState;
  facts: OutlineFacts;
  outline?: RunOutline;
}

export function openRunReader(project: Project, reference: string): RunReader {
  using store = openProject(project);
  const id = resolveRun(store, reference);
  let folded: Folded | undefined;
  let last: Snapshot | undefined;
  let held: Snapshot | undefined;

  function catchUp(): Snapshot {
    // Read first, so that a run which finishes meanwhile is not taken for an interrupted one.
    const live = isLive(store, id);
    // This throws for a run that has been forgotten since.
    resolveRun(store, id);
    const secrets = gateOf(store).secrets(id);
    // A secret that has only now become known may stand in earlier events.
    const kept = folded?.secrets === secrets ? folded : undefined;
    const events = kept ? store.journal.read(id, kept.cursor.head) : sealedEvents(store, id);
    const cursor = advance(
      outlineProjection,
      kept?.cursor,
      withMaskedTexts(store, outlineProjection, events),
    );
    folded = { cursor, secrets, readFacts: kept?.readFacts ?? factsReader(store, cursor.state) };
    const moment = `${cursor.head.length} ${store.journal.head(STORE_STREAM).length} ${live}`;
    if (!kept || last?.moment !== moment)
      last = { moment, state: cursor.state, facts: folded.readFacts(live) };
    return last;
  }

  function read<Value>(answer: (snapshot: Snapshot) => Value): Value {
    if (held) return answer(held);
    using _ = store;
    held = catchUp();
    try {
      return answer(held);
    } finally {
      held = undefined;
    }
  }

  const withText = <Event extends JournalEvent>(event: Event): Event =>
    maskedEvent(
      hydrate(store.content, event),
      read(({ facts }) => facts.secrets),
    );
  const outline = (): RunOutline =>
    read((snapshot) => {
      snapshot.outline ??= outlineOf(snapshot.state, snapshot.facts);
      return snapshot.outline;
    });
  return {
    outline,
    atOnce: read,
    files: (scope = {}) =>
      read(({ facts }) =>
        withoutMoveSources(
          changesOf(facts.run, inScope(scope)).map((change) => fileRow(facts, change, scope)),
        ),
      ),
    fileDiff: (path, { whole, ...scope } = {}) =>
      read(({ facts }) => {
        if (!facts.run.mutations.has(path)) throw missing(id, `change to "${path}"`);
        return diffOf(filePatches(facts, path, scope), whole ? Number.POSITIVE_INFINITY : undefined);
      }),
    stepDetail: (number) =>
      read(({ state, facts }) => {
        const step = stepsProjection.output(state.table)[number - 1];
        const view = step && stepViewOf(facts.run, step, withText);
        if (!view) throw missing(id, `step ${number}`);
        return { ...view, undone: outline().steps[number - 1]?.undone ?? false };
      }),
    messages: (prompt) => read(({ facts }) => messagesOf(facts.run, prompt, withText)),
  };
}

function missing(run: string, what: string): JournalError {
  return new JournalError("usage", `Run ${run} has no ${what}.`, { hint: `See "agentdiff steps ${run}".` });
}
