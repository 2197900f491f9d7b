// The way to the components in html/. They are bundled with packages that are not installed with the product and that
// no other command should load, and they are compiled apart, since those packages' types bring the browser's globals.
import { createRequire } from "node:module";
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
  // oxlint-disable-next-line typescript/no-unsafe-assignment -- the build makes this bundle from the typed source
  const bundle: { views: Views } = createRequire(import.meta.url)("#views");
  return bundle.views;
}
