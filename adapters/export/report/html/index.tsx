import type { Views } from "../views.js";
import { ComparisonOfRuns } from "./comparison.js";
import { renderDocument } from "./document.js";
import { titleOf } from "./overview.js";
import { paintDiff } from "./paint.js";
import { UndoWord } from "./parts.js";
import { RunReport } from "./run-report.js";
import { tokenize } from "./syntax.js";

export const views: Views = {
  runPage: (view, integrity, damage, comparison) =>
    renderDocument(
      `${view.headline.title}: ${titleOf(view)}`,
      ["Run ", <code>{view.run_id}</code>],
      <UndoWord.Provider value={view.rollback?.undoWord ?? "Undo"}>
        <RunReport view={view} integrity={integrity} damage={damage}>
          {comparison && [<ComparisonOfRuns view={comparison} />, <h2 class="part">This run in full</h2>]}
        </RunReport>
      </UndoWord.Provider>,
    ),
  comparisonPage: (comparison) =>
    renderDocument(comparison.headline.title, "Comparison", [
      <h1>Two runs side by side</h1>,
      <ComparisonOfRuns view={comparison} />,
    ]),
  paintDiff,
  tokenize,
};
