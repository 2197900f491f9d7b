import { errnoOf } from "../../journal/errors.js";
import type { Draft } from "../../journal/events/catalog.js";
import { staysInEvent } from "../../journal/payloads.js";
import type { Store } from "../../journal/store.js";
import { mayQuoteSecret } from "../../projections/known-secrets.js";
import { maskedEvent } from "../../projections/report/masked.js";
import { secretFinder } from "../capsules/sensitive-files.js";

/**
 * Masks the values of the project's sensitive files in a task, a command line or short arguments. These stay
 * in their event for good, so no export can leave them behind. Finding the values takes a walk of the
 * baseline, which is made only for a text that could hold one.
 */
export function withoutQuotedSecrets(store: Store, run: string, drafts: readonly Draft[]): readonly Draft[] {
  const suspects = new Set(drafts.filter((draft) => lastingTexts(draft).some(mayQuoteSecret)));
  if (suspects.size === 0) return drafts;
  const baseline = store.journal.at(run, 1);
  try {
    const { values } = secretFinder(store.content)(baseline ? [baseline, ...drafts] : drafts);
    // A pair such as NODE_ENV=test gives away a copy of the file, but is no secret in a command.
    const secrets = { values, assignments: new Set<string>() };
    return drafts.map((draft) => (suspects.has(draft) ? maskedEvent(draft, secrets) : draft));
  } catch (error) {
    // The run must be recorded all the same. An export meets this damage too, and refuses.
    if (errnoOf(error) === "damaged") return drafts;
    throw error;
  }
}

function lastingTexts({ type, data }: Draft): string[] {
  if (type === "run.started") return [data.task ?? "", ...(data.command ?? [])];
  if (type === "process.ended") return data.survivors.map(({ command }) => command);
  if (type !== "tool.requested") return [];
  const { args, surface } = data;
  return "text" in args && staysInEvent(args.text) ? [args.text] : (surface?.hosts ?? []);
}
