// The way to the components in html/. They are bundled with packages that are not installed with the product and that
// no other command should load, and they are compiled apart, since those packages' types bring the browser's globals.
import { loadBundled } from "../../../journal/base/bundled.js";
import type { Verification } from "../../../journal/maintenance/verify.js";
import type { DiffLine, DiffView } from "../../../projections/report/diffs.js";
import type { RunView } from "../../../projections/report/run-view.js";
import type { ComparisonView } from "./comparison-view.js";

/** A stretch of a line, with the CSS classes that colour it. */
export interface Token {
  text: string;
  classes: string;
}

/** A line without `tokens` is shown plain. */
export type PaintedLine = DiffLine & { tokens?: Token[] };

export interface PaintedDiff extends Omit<DiffView, "lines"> {
  lines: PaintedLine[];
}

export interface Views {
  /** The report on one run. `damage` is what its verification found. A comparison goes above its own verdict. */
  runPage(view: RunView, integrity: Verification, damage: string[], comparison?: ComparisonView): string;
  comparisonPage(comparison: ComparisonView): string;
  paintDiff(path: string, diff: DiffView): PaintedDiff;
  tokenize(path: string, lines: readonly string[]): Token[][];
}

export function views(): Views {
  const bundle = loadBundled<{ views: Views }>("#views");
  return bundle.views;
}
