import type { Comparison } from "../../../projections/rundiff/report.js";
import { compareSideBySide } from "../../library/review/comparison.js";
import type { CompareOptions, RunSource } from "../../library/rundiff/compare.js";
import { comparisonView } from "./comparison-view.js";
import { views } from "./views.js";

/** What `compareRuns` gives, and a page that shows the two runs side by side. */
export async function renderComparison(
  baseline: RunSource,
  candidate: RunSource,
  options: CompareOptions = {},
): Promise<{ comparison: Comparison; html: string }> {
  const compared = await compareSideBySide(baseline, candidate, options);
  return { comparison: compared.comparison, html: views().comparisonPage(comparisonView(compared)) };
}
