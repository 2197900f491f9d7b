import { shorten } from "../../journal/base/text.js";
import { counted, namesOf } from "../../journal/base/units.js";
import type { Comparison, NewSurface } from "../rundiff/report.js";
import type { Headline } from "./headline.js";

const NAME_WIDTH = 60;

/** What two runs differ in, the riskiest first. `surface` is the masked one. Its names are recorded text. */
export function comparisonHeadline(diff: Comparison, surface: readonly NewSurface[]): Headline {
  if (!diff.has_differences)
    return { tone: "allow", title: "No differences", reasons: [`${counted(diff.matched, "call")} matched`] };
  const { effects } = diff;
  const named = (kind: NewSurface["kind"]): string[] => {
    const names = surface.filter((item) => item.kind === kind).map(({ value }) => shorten(value, NAME_WIDTH));
    return names.length > 0 ? [`new ${kind}${names.length > 1 ? "s" : ""} ${namesOf(names)}`] : [];
  };
  const files = effects && [
    effects.only_in_candidate,
    effects.differing_verdicts,
    effects.only_in_baseline,
    effects.differing_content,
  ];
  const counts: [number, string, string][] = [
    [diff.new_errors.length, "call", "now failing"],
    [diff.added.length, "call", "added"],
    [diff.removed.length, "call", "removed"],
    [diff.reordered.length, "call", "moved"],
    [diff.arg_changes.length, "call", "with other arguments"],
    [diff.result_divergence.length, "call", "with another result"],
    [files?.flat().length ?? 0, "file", "changed differently"],
  ];
  const reasons = [
    ...named("host"),
    ...named("command"),
    ...(effects?.outcome_differs ? ["another outcome"] : []),
    ...counts.flatMap(([count, noun, rest]) => (count > 0 ? `${counted(count, noun)} ${rest}` : [])),
    ...(diff.final_answer.identical ? [] : ["another answer"]),
  ];
  return { tone: "review", title: "The runs differ", reasons };
}
