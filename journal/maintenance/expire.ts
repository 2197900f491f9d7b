import { existsSync } from "node:fs";
import * as z from "zod";
import { JournalError } from "../base/errors.js";
import { DAY_MS, parseBytes } from "../base/units.js";
import type { Policy } from "../events/policy.js";
import { currentLosses } from "../rollback/current-losses.js";
import { type RollbacksOf, storedRollbacks } from "../rollback/standing.js";
import { type Acceptances, readAcceptances } from "../run/acceptance.js";
import { lossEffect } from "../run/effects.js";
import { loadRun } from "../run/load-run.js";
import type { Run } from "../run/run.js";
import { readJsonRow, writeJsonRow } from "../storage/json-rows.js";
import type { Store } from "../storage/store.js";
import { type GcResult, runGc } from "./gc.js";
import { decideRetention, type RunAge } from "./retention.js";

const LAST_EXPIRY = ["last expiry"];
const lastExpirySchema = z.object({ at: z.number(), setting: z.string() });

/**
 * Runs `gc` by the policy's retention setting, at most once a day. Nobody is asked, so it spares more than the
 * command does. Returns undefined if there is no setting or it is not due.
 */
export function expireByPolicy(store: Store, retention: Policy["retention"]): GcResult | undefined {
  const { keep_days, max_size } = retention ?? {};
  if (!hasRetention({ retention }) || !existsSync(store.directory)) return undefined;
  const limits = { keepDays: keep_days ?? Number.POSITIVE_INFINITY, maxSize: bytesOf(max_size) };
  const setting = `${keep_days} ${max_size}`;
  return store.exclusive(() => {
    const last = readJsonRow(store, lastExpirySchema, LAST_EXPIRY);
    if (last?.setting === setting && Math.abs(Date.now() - last.at) < DAY_MS) return undefined;
    // Noted first, so that a store which `gc` refuses is not tried again in every idle moment.
    writeJsonRow(store, LAST_EXPIRY, { at: Date.now(), setting });
    return runGc(store, limits, [], (runs, now, keepDays) =>
      decideRetention(runs, now, keepDays, reasonsToSpare(store, runs)),
    );
  });
}

function reasonsToSpare(store: Store, runs: readonly RunAge[]): Map<string, string> {
  const rollbacksOf = storedRollbacks(store);
  const acceptances = readAcceptances(store);
  const covered = runsUnderTheSetting(store);
  const reasons = new Map<string, string>();
  for (const { id } of runs) {
    if (!covered.has(id)) reasons.set(id, "it was recorded without the retention setting");
    else if (hasOpenLoss(store, loadRun(store, id), rollbacksOf, acceptances))
      reasons.set(id, "it has the only copy of a loss that was neither undone nor accepted");
  }
  return reasons;
}

function hasOpenLoss(store: Store, run: Run, rollbacksOf: RollbacksOf, acceptances: Acceptances): boolean {
  const losses = run.prompts.list.flatMap((prompt) =>
    prompt.losses.filter((loss) => !acceptances.covers(run.id, lossEffect(prompt, loss))),
  );
  return currentLosses(store, run, rollbacksOf, losses).some(({ undoable, undone }) => undoable && !undone);
}

/** A run without a policy of this project, such as a rollback or an import, goes by the last run that had one. */
function runsUnderTheSetting(store: Store): Set<string> {
  const covered = new Set<string>();
  let isSet = false;
  for (const { run } of [...store.runs()].reverse()) {
    const first = store.entry("run.imported", run) ? undefined : store.journal.at(run, 0);
    const policy = first?.type === "run.started" ? first.data.rules?.policy : undefined;
    if (policy) isSet = hasRetention(policy);
    if (isSet) covered.add(run);
  }
  return covered;
}

function hasRetention({ retention }: Pick<Policy, "retention">): boolean {
  return (retention?.keep_days ?? retention?.max_size) !== undefined;
}

function bytesOf(size: string | undefined): number | undefined {
  const bytes = size === undefined ? undefined : parseBytes(size);
  if (size === undefined || bytes !== undefined) return bytes;
  throw new JournalError("bad-input", `The policy's retention.max_size is "${size}", which is not a size.`, {
    hint: "Write one such as 5GB. Nothing was removed.",
  });
}
