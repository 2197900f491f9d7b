import type { Evidence, RememberedPrompt } from "../../../cortex/memory.js";
import { JournalError } from "../../../journal/base/errors.js";
import { memoize } from "../../../journal/base/memoize.js";
import { counted } from "../../../journal/base/units.js";
import type { JournalEvent } from "../../../journal/events/envelope.js";
import { advance, fold } from "../../../journal/events/projection.js";
import { verifyRun } from "../../../journal/maintenance/verify.js";
import { type RollbacksOf, rollbackRowOf, standingRollbacks } from "../../../journal/rollback/standing.js";
import { byTheRun } from "../../../journal/run/changes.js";
import { resolveRun } from "../../../journal/run/load-run.js";
import { gateOf } from "../../../journal/run/masking-gate.js";
import { foldRun } from "../../../journal/run/run.js";
import { isLive } from "../../../journal/storage/lease.js";
import { loadTrust } from "../../../journal/storage/seals/trust.js";
import type { Store } from "../../../journal/storage/store.js";
import { type Card, type Circumstances, cardOf, factsProjection } from "../../../projections/memory/card.js";
import { incidentsProjection, type PathIncident } from "../../../projections/memory/fragile.js";
import { outlinesOf, type PromptOutline } from "../../../projections/memory/prompt.js";
import type { FilePatch } from "../../../projections/runs/patch.js";
import { patchesOf, shownContents } from "../runs/diff.js";
import { readTexts } from "./texts.js";

const MOST_WARNINGS = 10;

/** A run's events, or why they are no evidence. */
type Reading = readonly JournalEvent[] | JournalError;

/** Reads runs for one query. Trust, content and rollbacks all change over time, so nothing is kept beyond it. */
export class VerifiedRuns implements Evidence {
  readonly #store: Store;
  readonly #rollbacksOf: (run: string) => string[];
  readonly #readings = new Map<string, Reading>();
  readonly #warnings = new Set<string>();
  readonly #trust = loadTrust();
  readonly #prompts = new Map<string, RememberedPrompt>();
  readonly #folded = memoize((run: string) => {
    const history = this.history(run);
    const state = history && advance(factsProjection, undefined, history).state;
    const facts = state && factsProjection.output(state);
    return state && facts && { run: state.run, facts, outlines: outlinesOf(state.run, facts) };
  });

  /** `rollbacksOf` only suggests runs. What each of them did is read from its own events. */
  constructor(store: Store, rollbacksOf: (run: string) => string[]) {
    this.#store = store;
    this.#rollbacksOf = rollbacksOf;
  }

  get warnings(): string[] {
    const all = [...this.#warnings];
    const more = all.splice(MOST_WARNINGS).length;
    return more > 0 ? [...all, `There are ${counted(more, "more warning")} like these.`] : all;
  }

  warn(message: string): void {
    this.#warnings.add(message);
  }

  leaveOut({ message, hint }: JournalError): void {
    this.warn(`${message} It is left out. ${hint}`);
  }

  history(run: string): readonly JournalEvent[] | undefined {
    const reading = this.#read(run);
    if (!(reading instanceof JournalError)) return reading;
    this.leaveOut(reading);
    return undefined;
  }

  card(run: string): Card | undefined {
    const history = this.history(run);
    const facts = this.#folded(run)?.facts;
    if (!history || !facts) return undefined;
    const { rollbacks, doubt } = this.#undoing(run);
    const unknown = history.some(({ type }) => type === "unknown")
      ? "a later release wrote part of it"
      : undefined;
    const outcome = facts.outcome === "running" && !isLive(this.#store, run) ? "interrupted" : facts.outcome;
    return cardOf(
      { ...facts, outcome },
      { rollbacks, doubt: doubt ?? unknown, imported: this.#isImported(run) },
    );
  }

  /** The card of a run that the user named. Where `card` would warn or find nothing, this throws. */
  require(reference: string): Card {
    const run = resolveRun(this.#store, reference);
    const reading = this.#read(run);
    if (reading instanceof JournalError) throw reading;
    const card = this.card(run);
    if (card) return card;
    const { kind } = foldRun(reading).started;
    if (kind === "ask" || kind === "rollback") {
      throw new JournalError("usage", `Run ${run} is of kind ${kind}, which memory holds no card for.`, {
        hint: 'Name a command, session or import from "agentdiff runs".',
      });
    }
    throw new JournalError("usage", `Run ${run} has not finished.`, {
      hint: `Wait for it, or if it was interrupted, close it with "agentdiff recover ${run}".`,
    });
  }

  incidents(run: string): PathIncident[] {
    const history = this.history(run);
    if (!history) return [];
    const target = targetOf(history);
    const isRedo = target !== undefined && targetOf(this.history(target) ?? []) !== undefined;
    const isRedone = target !== undefined && this.#undoing(run).rollbacks.length > 0;
    return isRedo || isRedone ? [] : fold(incidentsProjection, history);
  }

  outlines(run: string): readonly PromptOutline[] {
    return this.#folded(run)?.outlines ?? [];
  }

  prompt(id: string, number?: number): RememberedPrompt | undefined {
    const { run, outlines } = this.#folded(id) ?? {};
    const outline = outlines?.at(number === undefined ? -1 : number - 1);
    if (!run || !outline) return undefined;
    const key = `${id} ${outline.number}`;
    const prompt = this.#prompts.get(key) ?? { outline, texts: readTexts(this.#store, run, outline) };
    this.#prompts.set(key, prompt);
    return prompt;
  }

  patches(id: string, path: string, prompt?: number): FilePatch[] {
    const run = this.#folded(id)?.run;
    const made = (prompt && this.prompt(id, prompt)?.outline.made) || byTheRun;
    return run
      ? patchesOf(run, shownContents(this.#store, id), (mutation) => mutation.path === path && made(mutation))
      : [];
  }

  #undoing(run: string): Pick<Circumstances, "rollbacks" | "doubt"> {
    const verified: RollbacksOf = (target) =>
      this.#rollbacksOf(target).flatMap((id) => {
        const history = this.history(id);
        return history && targetOf(history) === target ? rollbackRowOf(foldRun(history)) : [];
      });
    const unverified = this.#rollbacksOf(run).findLast((id) => !this.history(id));
    return {
      rollbacks: standingRollbacks(verified, run).map(({ rollback }) => rollback),
      doubt: unverified && `its rollback ${unverified} cannot be verified`,
    };
  }

  #isImported(run: string): boolean {
    return this.#store.entry("run.imported", run) !== undefined;
  }

  #read(run: string): Reading {
    const reading = this.#readings.get(run) ?? this.#verify(run);
    this.#readings.set(run, reading);
    return reading;
  }

  #verify(run: string): Reading {
    const { issues, trusted } = verifyRun(this.#store, run, undefined, this.#trust);
    const hint = `See "agentdiff verify ${run}".`;
    const [issue] = issues;
    if (issue)
      return new JournalError("damaged", `Run ${run} fails verification: ${issue.reason}.`, { hint });
    if (this.#isImported(run) && !trusted)
      return new JournalError("refused", `Run ${run} was imported, and no trusted key has signed it.`, {
        hint,
      });
    const events = this.#store.journal.read(run);
    if (events[0]?.type === "run.started") return gateOf(this.#store).events(events);
    return new JournalError("refused", `Run ${run} was written by a later release.`, {
      hint: "Upgrade agentdiff-journal.",
    });
  }
}

export function targetOf([first]: readonly JournalEvent[]): string | undefined {
  return first?.type === "run.started" ? first.data.target : undefined;
}
