import type { Project } from "../../../journal/base/location.js";
import type { Card } from "../../../projections/memory/card.js";
import { byPath, type PathIncident } from "../../../projections/memory/fragile.js";
import { openProject } from "../../system/open-project.js";
import { openEvidence } from "./open.js";
import { countEmbeddings } from "./vector-rows.js";

const MOST_PATHS = 10;

export interface MemoryStats extends Record<Card["label"], number> {
  cards: number;
  rolled_back: number;
  /** The runs that fail verification, or come from a signer who is not trusted. */
  left_out: number;
  outcomes: Record<string, number>;
  /** Those with the most denials, rollbacks and conflicts first. */
  fragile_paths: ({ path: string } & Record<PathIncident["cause"], number>)[];
  /** For each model, how many runs it has embedded. */
  embeddings: Record<string, number>;
  warnings: string[];
}

/** Counts what memory holds. It verifies every run, so unlike a search it takes longer as history grows. */
export function memoryStats(project: Project): MemoryStats {
  using store = openProject(project);
  const evidence = openEvidence(store);
  const counts = { cards: 0, clean: 0, warning: 0, reported: 0, rolled_back: 0, left_out: 0 };
  const outcomes: MemoryStats["outcomes"] = {};
  const incidents: PathIncident[][] = [];
  for (const { run, kind } of store.runs()) {
    if (kind === "ask") continue;
    if (!evidence.history(run)) counts.left_out++;
    incidents.push(evidence.incidents(run));
    const card = evidence.card(run);
    if (!card) continue;
    counts.cards++;
    counts[card.label]++;
    if (card.rolled_back) counts.rolled_back++;
    if (card.label !== "reported") outcomes[card.outcome] = (outcomes[card.outcome] ?? 0) + 1;
  }
  const fragile_paths = byPath(incidents.flat())
    .slice(0, MOST_PATHS)
    .map(([path, found]) => {
      const count = (wanted: PathIncident["cause"]): number =>
        found.filter(({ cause }) => cause === wanted).length;
      return {
        path,
        denied: count("denied"),
        rolled_back: count("rolled_back"),
        conflict: count("conflict"),
      };
    });
  return {
    ...counts,
    outcomes,
    fragile_paths,
    embeddings: countEmbeddings(store),
    warnings: evidence.warnings,
  };
}
