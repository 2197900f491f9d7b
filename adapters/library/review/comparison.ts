import { comparisonHeadline } from "../../../projections/report/comparison-headline.js";
import type { Headline } from "../../../projections/report/headline.js";
import { type SideBySide, sideBySide } from "../../../projections/report/side-by-side.js";
import type { Comparison } from "../../../projections/rundiff/report.js";
import { alignSides, compareSides } from "../../../projections/rundiff/rundiff.js";
import { type CompareOptions, type RunSource, readSides } from "../rundiff/compare.js";

/** All that a page shows of two runs. */
export interface ComparedRuns {
  comparison: Comparison;
  calls: SideBySide;
  headline: Headline;
}

export async function compareSideBySide(
  baseline: RunSource,
  candidate: RunSource,
  options: CompareOptions = {},
): Promise<ComparedRuns> {
  const sides = await readSides(baseline, candidate, options);
  const comparison = compareSides(...sides);
  const calls = sideBySide(comparison, alignSides(...sides));
  return { comparison, calls, headline: comparisonHeadline(comparison, calls.surface) };
}
