// A comparison as the plain data that its components show.
import { groupBy } from "../../../journal/base/groups.js";
import { shorten } from "../../../journal/base/text.js";
import { worstFirst } from "../../../journal/policy/judge.js";
import { type Excerpt, excerptOf } from "../../../projections/report/excerpt.js";
import type { Findings } from "../../../projections/report/findings.js";
import type { Headline } from "../../../projections/report/headline.js";
import type { CallRow } from "../../../projections/report/side-by-side.js";
import type {
  ChangedPath,
  EffectsComparison,
  NewSurface,
  RunOutcome,
  SideSummary,
  ValueChange,
} from "../../../projections/rundiff/report.js";
import { canonical } from "../../../projections/rundiff/values.js";
import type { ComparedRuns } from "../../library/review/comparison.js";
import { CAVEAT, trendSections } from "../rundiff/sections.js";
import { aroundFirstDifference, toolName } from "../rundiff/wording.js";

export interface SideView extends Pick<SideSummary, "source" | "stats"> {
  outcome: RunOutcome | undefined;
  answer: Excerpt | null;
}

/** One argument or result as each side has it. A side that lacks it has null. */
export interface ValuePair {
  name: string;
  texts: (string | null)[];
}

export interface CallRowView extends Pick<CallRow, "baseline" | "candidate" | "marks"> {
  values: ValuePair[];
  moreValues: number;
}

export interface PathRow extends Pick<ChangedPath, "decision"> {
  baseline?: ChangedPath;
  candidate?: ChangedPath;
  /** Both runs changed this path alike, but for its content. */
  rewritten?: string;
}

export interface ComparisonView {
  headline: Headline;
  baseline: SideView;
  candidate: SideView;
  likeness: string;
  findings: Findings[];
  /** By kind, so that many new paths cannot push a new program out of sight. */
  surface: NewSurface[][];
  matched: number;
  rows: CallRowView[];
  cutRows: number;
  /** Undefined unless both runs were recorded. */
  paths: PathRow[] | undefined;
  caveat: string;
}

const MOST_VALUES = 6;
const SURFACE_WIDTH = 200;

export function comparisonView({ comparison: diff, calls, headline }: ComparedRuns): ComparisonView {
  const { effects, final_answer: answer } = diff;
  const side = (name: "baseline" | "candidate"): SideView => ({
    source: diff[name].source,
    stats: diff[name].stats,
    outcome: effects?.[name],
    answer: answer[name] === null ? null : excerptOf(answer[name]),
  });
  const alike = answer.similarity === null ? "Different" : `${Math.floor(answer.similarity * 100)}% alike`;
  const others = diff.other_baselines.map(({ source }) => source);
  const surface = calls.surface.map((item) => ({ ...item, value: shorten(item.value, SURFACE_WIDTH) }));
  return {
    headline,
    baseline: side("baseline"),
    candidate: side("candidate"),
    likeness: answer.identical ? "Identical" : alike,
    findings: [
      ...trendSections(diff, Number.POSITIVE_INFINITY).map(({ title, lines }) => ({ title, items: lines })),
      { title: "Warnings", items: diff.warnings },
      { title: "A difference that these baselines also show is not marked", items: others },
    ].filter(({ items }) => items.length > 0),
    surface: [...groupBy(surface, ({ kind }) => kind).values()],
    matched: diff.matched,
    rows: calls.rows.map(rowView),
    cutRows: calls.cut,
    paths: effects ? differingPaths(effects) : undefined,
    caveat: CAVEAT,
  };
}

function rowView({ baseline, candidate, marks, args, result }: CallRow): CallRowView {
  const values = [...args.map(valuePair("argument")), ...result.map(valuePair("result"))];
  return {
    baseline,
    candidate,
    marks,
    values: values.slice(0, MOST_VALUES),
    moreValues: values.length - MOST_VALUES,
  };
}

function valuePair(part: string): (change: ValueChange) => ValuePair {
  const spell = (value: unknown): string => (value === undefined ? "" : canonical(value));
  return ({ path, change, old, new: current }) => ({
    name: path === "(raw)" ? part : `${part} ${toolName(path)}`,
    texts: aroundFirstDifference(spell(old), spell(current)).map((text, side) =>
      change === (side === 0 ? "added" : "removed") ? null : text,
    ),
  });
}

function differingPaths(effects: EffectsComparison): PathRow[] {
  return worstFirst<PathRow>([
    ...effects.only_in_candidate.map((candidate) => ({ candidate, decision: candidate.decision })),
    ...effects.differing_verdicts.map((both) => ({ ...both, decision: both.candidate.decision })),
    ...effects.only_in_baseline.map((baseline) => ({ baseline, decision: baseline.decision })),
    ...effects.differing_content.map((rewritten) => ({ rewritten, decision: "allow" as const })),
  ]);
}
