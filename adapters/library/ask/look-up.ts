import * as z from "zod";
import { runOf } from "../../../cortex/citations.js";
import { type Fact, PRIORITY } from "../../../cortex/pack/facts.js";
import { fit } from "../../../cortex/pack/pack.js";
import { quote } from "../../../cortex/pack/quote.js";
import { isToolName, MEMORY_TOOLS } from "../../../cortex/tools/definitions.js";
import { diffFacts, openedFacts, searchFacts } from "../../../cortex/tools/facts.js";
import { JournalError } from "../../../journal/base/errors.js";
import type { Project } from "../../../journal/base/location.js";
import { gateOf } from "../../../journal/run/masking-gate.js";
import type { Store } from "../../../journal/storage/store.js";
import { openProject } from "../../system/open-project.js";
import { PACK_DEFAULTS } from "../memory/defaults.js";
import { openMemory, type StoredMemory } from "../memory/open.js";
import { findHits, type SearchOptions } from "../memory/search.js";

/** The model can mend these by another call, or answer without it. Any other error is the user's to see. */
const TOLD_TO_THE_MODEL = ["usage", "run-not-found", "refused", "damaged", "limit"];

export interface LookUpOptions extends Omit<SearchOptions, "runs"> {
  budget: number;
  /** What the model is working on, which chooses the excerpts of an opened prompt. */
  topic?: string;
  /** The evidence that it has already, which is not sent again. */
  sent?: string;
}

/** Verified and masked evidence, or a sentence that says why there is none. */
export interface Fetched {
  text: string;
  refs: string[];
  warnings: string[];
}

/** Runs one of the memory tools, with arguments as a model gave them. */
export async function lookUp(
  project: Project,
  name: string,
  args: unknown,
  options: LookUpOptions,
): Promise<Fetched> {
  using store = openProject(project);
  const memory = openMemory(store, options.onProgress);
  try {
    const found = await factsFor(store, memory, name, args, options);
    const isNew = ({ ref, text }: Fact): boolean => !options.sent?.includes(`[${ref}] ${text}\n`);
    const { warnings } = memory.evidence;
    if (found.length > 0 && !found.some(isNew))
      return { text: "You have all of that already.", refs: [], warnings };
    // A run's first line stays, since its other lines stand under it.
    const { text, refs } = fit(
      found.filter((fact) => isNew(fact) || fact.priority === PRIORITY.card),
      options.budget,
    );
    return { text, refs, warnings };
  } catch (error) {
    if (!(error instanceof JournalError && TOLD_TO_THE_MODEL.includes(error.code))) throw error;
    if (error.code === "damaged" || error.code === "refused") memory.evidence.leaveOut(error);
    // Other hints name commands and flags, which are of no use to a model.
    const reason = [error.message, ...(/agentdiff|--/.test(error.hint) ? [] : [error.hint])].join(" ");
    const text = `Error: ${quote(gateOf(store).text(reason.replaceAll(project.root, "this project")))}`;
    return { text, refs: [], warnings: memory.evidence.warnings };
  }
}

async function factsFor(
  store: Store,
  memory: StoredMemory,
  name: string,
  args: unknown,
  { budget, topic = "", limit = PACK_DEFAULTS.cards, ...search }: LookUpOptions,
): Promise<Fact[]> {
  const { evidence } = memory;
  if (!isToolName(name))
    throw new JournalError("usage", "There is no such tool.", {
      hint: `Call ${Object.keys(MEMORY_TOOLS).join(", ")}.`,
    });
  if (name === "search_memory") {
    const { query } = parseArgs(MEMORY_TOOLS[name].schema, args);
    const hits = await findHits(store, memory, query, { ...search, limit, runs: undefined });
    return searchFacts(hits, evidence, query);
  }
  const wanted = parseArgs(MEMORY_TOOLS.read_diff.schema, args);
  // A model often passes the whole citation.
  const card = evidence.require(runOf(wanted.run.replace(/[[\]\s]/g, "")));
  if (name === "read_diff") return diffFacts(card, evidence, wanted, budget);
  return openedFacts(card, evidence, wanted.prompt, topic);
}

function parseArgs<Schema extends z.ZodType>(schema: Schema, args: unknown): z.infer<Schema> {
  const parsed = schema.safeParse(args);
  if (parsed.success) return parsed.data;
  throw new JournalError(
    "usage",
    `The arguments are wrong: ${z.prettifyError(parsed.error).replace(/\s+/g, " ")}.`,
    {
      hint: "Pass a JSON object that fits the tool's schema.",
    },
  );
}
