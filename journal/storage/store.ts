import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { JournalError } from "../base/errors.js";
import { type Project, storeDirectory } from "../base/location.js";
import { withLock } from "../base/lock.js";
import { storeFailure } from "../base/store-errors.js";
import type { Draft, EventData } from "../events/catalog.js";
import type { Head } from "../events/chain.js";
import type { EventOf, JournalEvent } from "../events/envelope.js";
import { storeLargePayload } from "../events/payloads.js";
import { STORE_STREAM, type StoreEventType } from "../events/store.js";
import { redactEvent } from "../secrets/redact-event.js";
import { ContentStore } from "./content/content-store.js";
import { Journal } from "./journal.js";
import { Database } from "./lmdb/database.js";
import { createStore, type Manifest, raiseFormat, readManifest } from "./manifest.js";
import type { Ports } from "./ports.js";
import { findSealer } from "./seals/signing-key.js";

/**
 * One project's journal and content. Reading a store that does not exist finds it empty; the first
 * write creates it. Files open on demand, so a store can be used again after `release`.
 */
export class Store {
  readonly project: Project;
  readonly ports: Ports;
  readonly directory: string;
  readonly database: Database;
  readonly journal: Journal;
  readonly content: ContentStore;
  #manifest: Manifest | undefined;
  #exclusive = false;

  constructor(project: Project, ports: Ports, directory = storeDirectory(project)) {
    this.project = project;
    this.ports = ports;
    this.directory = directory;
    this.#manifest = readManifest(directory);
    this.database = new Database(directory);
    this.journal = new Journal(this.database);
    this.content = new ContentStore(
      join(directory, "packs"),
      this.database,
      () => this.#ensure(),
      () => raiseFormat(directory),
    );
  }

  /**
   * Runs synchronous `work` while no other process captures, appends, rolls back or collects garbage.
   * Content that it puts and does not commit is dropped.
   */
  exclusive<Result>(work: () => Result): Result {
    if (this.#exclusive) return work();
    this.#ensure();
    if (!this.database.writable) throw storeFailure(this.directory, "it is read-only");
    this.#exclusive = true;
    try {
      return withLock(join(this.directory, "work.lock"), () => this.database.asOnlyAppender(work));
    } finally {
      this.#exclusive = false;
      this.content.reset();
    }
  }

  /** Runs `work` as one transaction, after the content that was put for it has become durable. */
  commit<Result>(work: () => Result): Result {
    return this.exclusive(() => {
      this.content.flush();
      const result = this.database.write(() => {
        const result = work();
        this.content.commit();
        return result;
      });
      // After a large commit this maps the file afresh, which frees the pages that LMDB keeps.
      this.database.refresh();
      return result;
    });
  }

  /**
   * Redacts and appends a run's events. The store stream learns of the run with its `run.started`,
   * and seals it with its `run.finished`, in the same transaction.
   */
  append(run: string, drafts: readonly Draft[]): Head {
    return this.commit(() => {
      if (this.entry("run.sealed", run)) {
        throw new JournalError("refused", `Run ${run} has finished, and takes no more events.`, {
          hint: "Start a new run.",
        });
      }
      const sealer = drafts.at(-1)?.type === "run.finished" ? findSealer() : undefined;
      const head = this.journal.append(
        run,
        drafts
          .toSpliced(-1, 0, ...(sealer?.notes ?? []))
          .map((draft) => storeLargePayload(this.content, redactEvent(draft))),
      );
      const [first] = drafts;
      if (first?.type === "run.started")
        this.enter({ type: "run.opened", data: { run, kind: first.data.kind } });
      if (sealer && head.hash) {
        this.enter({ type: "run.sealed", data: sealer.sign({ run, length: head.length, head: head.hash }) });
      }
      return head;
    });
  }

  /** Records a fact about a run in the store stream, once. */
  enter(draft: Draft<StoreEventType>): void {
    this.commit(() =>
      this.journal.append(STORE_STREAM, [{ ...draft, key: `${draft.type} ${draft.data.run}` }]),
    );
  }

  /** What the store stream says about a run. */
  entry<Type extends StoreEventType>(type: Type, run: string): EventOf<Type> | undefined {
    const event = this.journal.find(STORE_STREAM, `${type} ${run}`);
    return isOfType(event, type) ? event : undefined;
  }

  /** Every run, newest first. */
  *runs(): Generator<EventData["run.opened"]> {
    for (const event of this.journal.newestFirst(STORE_STREAM))
      if (event.type === "run.opened") yield event.data;
  }

  /** Every run's id, sorted. In a long history this is far cheaper than `runs`. */
  runIds(): string[] {
    return this.journal.keysUnder(STORE_STREAM, "run.opened ");
  }

  /** Closes the database. Call it before starting a child process, which would inherit write access. */
  release(): void {
    this.database.close();
  }

  [Symbol.dispose](): void {
    this.release();
  }

  #ensure(): Manifest {
    if (!this.#manifest && !readManifest(this.directory)) createStore(this.directory, this.project.root);
    this.#manifest ??= readManifest(this.directory);
    if (!this.#manifest) throw storeFailure(this.directory, "it is gone");
    return this.#manifest;
  }
}

/** Ids sort by time, such as `20261225T085054Z-1a7831c3ed94`. */
export function newRunId(): string {
  return `${compactTimestamp()}-${randomBytes(6).toString("hex")}`;
}

export function compactTimestamp(): string {
  return new Date().toISOString().replaceAll(/[-:]|\.\d+/g, "");
}

function isOfType<Type extends StoreEventType>(
  event: JournalEvent | undefined,
  type: Type,
): event is EventOf<Type> {
  return event?.type === type;
}
