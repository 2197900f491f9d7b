import { Document } from "@langchain/core/documents";
import { BaseRetriever, type BaseRetrieverInput } from "@langchain/core/retrievers";
import { type StructuredToolInterface, tool } from "@langchain/core/tools";
import type * as z from "zod";
import { cardFacts } from "../../../cortex/pack/facts.js";
import { fit } from "../../../cortex/pack/pack.js";
import { MEMORY_TOOLS } from "../../../cortex/tools/definitions.js";
import { lookUp } from "../../library/ask/look-up.js";
import { PACK_DEFAULTS } from "../../library/memory/defaults.js";
import { openMemory } from "../../library/memory/open.js";
import { findHits, requireCount } from "../../library/memory/search.js";
import { openProject } from "../../system/open-project.js";
import { findProject, type ProjectOptions } from "../../system/project.js";

const BUDGET = 1500;

/** Whose memory is read, and how much of it at a time. */
export interface MemoryOptions extends ProjectOptions {
  /** The most runs that a search returns. */
  limit?: number | undefined;
  /** The most tokens of one document or one tool result, by an estimate. */
  budget?: number | undefined;
  /** Told of each run that is left out. By default it is a process warning. */
  onWarning?: ((warning: string) => void) | undefined;
}

/** Finds the verified runs that bear on a query. Each is a document of masked evidence that can be cited. */
export class JournalRetriever extends BaseRetriever {
  lc_namespace = ["agentdiff", "retrievers"];
  readonly #options: MemoryOptions;

  constructor(options: MemoryOptions & BaseRetrieverInput = {}) {
    super(options);
    this.#options = options;
  }

  override async _getRelevantDocuments(query: string): Promise<Document[]> {
    const { limit = PACK_DEFAULTS.cards, budget = BUDGET } = this.#options;
    requireCount(budget, "a budget");
    using store = openProject(findProject(this.#options));
    const memory = openMemory(store);
    const hits = await findHits(store, memory, query, { limit });
    const documents = hits.map((hit) => {
      const { text, refs } = fit(cardFacts(hit, memory.evidence, true, query), budget);
      const { run_id, created_at, label, outcome } = hit.card;
      const metadata = {
        run_id,
        prompt: hit.prompt ?? null,
        created_at,
        label,
        outcome,
        score: hit.score,
        refs,
      };
      return new Document({ id: run_id, pageContent: text, metadata });
    });
    warnOf(memory.evidence.warnings, this.#options);
    return documents;
  }
}

/** The read-only tools that `ask` offers: `search_memory`, `open_prompt` and `read_diff`. */
export function memoryTools(options: MemoryOptions = {}): StructuredToolInterface[] {
  const { limit, budget = BUDGET } = options;
  requireCount(budget, "a budget");
  const project = findProject(options);
  return Object.entries<{ description: string; schema: z.ZodObject }>(MEMORY_TOOLS).map(
    ([name, definition]) =>
      tool(
        async (args: unknown) => {
          const { text, warnings } = await lookUp(project, name, args, { limit, budget });
          warnOf(warnings, options);
          return text;
        },
        { name, ...definition },
      ),
  );
}

function warnOf(warnings: readonly string[], { onWarning }: MemoryOptions): void {
  for (const warning of warnings) (onWarning ?? process.emitWarning)(warning);
}
